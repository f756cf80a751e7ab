//! A witness program of either kind.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use crate::native::Native;
use crate::signals::{Names, Signals};
use crate::wasm::Module;
use crate::{Arithmetic, Error, Input, Options, Output, Result};

const WASM_MAGIC: &[u8] = b"\0asm";

/// A circuit's witness program: the `.wasm` of circom 2, or the executable built from its C++.
///
/// Any number of threads may call [`Self::calculate`] at once. Clones share the compiled module and
/// its idle instances.
#[derive(Clone)]
pub struct Program(Arc<Kind>);

enum Kind {
    Wasm(Module),
    Native(Native),
}

impl Program {
    /// Opens a module or a native program, which are told apart by their first bytes. `options` may
    /// be just the [`Limits`](crate::Limits).
    ///
    /// A native program is not sandboxed: it runs with all the rights of this process.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the file cannot be read, [`Error::DataFile`] if a native program has no
    /// valid `.dat` beside it, and those of [`Self::from_wasm`].
    pub fn open(path: impl AsRef<Path>, options: impl Into<Options>) -> Result<Self> {
        let (path, options) = (path.as_ref(), options.into());
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.by_ref().take(WASM_MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if Native::is_executable(&bytes) {
            return Ok(Self(Arc::new(Kind::Native(Native::open(path, options.limits)?))));
        }
        if bytes == WASM_MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        Self::compile(&bytes, &options, Names::beside(path))
    }

    /// Compiles a module, on all cores.
    ///
    /// # Errors
    ///
    /// [`Error::WrongProgram`] unless the bytes are a module of circom 2, and
    /// [`Error::MemoryLimit`] if its signals alone need more memory than the limit.
    pub fn from_wasm(wasm: &[u8], options: impl Into<Options>) -> Result<Self> {
        Self::compile(wasm, &options.into(), Names::default())
    }

    fn compile(wasm: &[u8], options: &Options, names: Names) -> Result<Self> {
        if !wasm.starts_with(WASM_MAGIC) {
            return Err(Error::wrong_program(limbwise_circom::container::describe(
                &wasm[..wasm.len().min(WASM_MAGIC.len())],
            )));
        }
        Ok(Self(Arc::new(Kind::Wasm(Module::compile(wasm, options, names)?))))
    }

    /// Returns the number of values in a witness, or `None` for a native program, which does not
    /// tell it.
    pub fn witness_len(&self) -> Option<usize> {
        match &*self.0 {
            Kind::Wasm(module) => Some(module.witness_len()),
            Kind::Native(_) => None,
        }
    }

    /// Returns the number of values in a whole input.
    pub fn input_len(&self) -> usize {
        self.signals().value_count()
    }

    /// Checks that an input sets each of the circuit's signals, without running the circuit.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownSignal`], [`Error::SignalLength`], [`Error::RepeatedSignal`] or
    /// [`Error::MissingSignals`].
    pub fn check(&self, input: &Input) -> Result<()> {
        self.signals().check(input)
    }

    fn signals(&self) -> &Signals {
        match &*self.0 {
            Kind::Wasm(module) => &module.signals,
            Kind::Native(native) => &native.signals,
        }
    }

    /// Returns the arithmetic that the program runs on. It is [`Arithmetic::Original`] for a native
    /// program, and for a module that was not recognised.
    pub fn arithmetic(&self) -> Arithmetic {
        match &*self.0 {
            Kind::Wasm(module) => module.arithmetic(),
            Kind::Native(_) => Arithmetic::Original,
        }
    }

    /// Computes the witness of `input` on the calling thread, or in a process of its own. No run
    /// affects a later one, however it ends.
    ///
    /// # Errors
    ///
    /// One for which [`Error::is_input_fault`] holds, if the input does not fit the circuit or fails
    /// an assertion. Otherwise [`Error::MemoryLimit`], [`Error::TimeLimit`], [`Error::Crashed`], or
    /// [`Error::Io`] if a native program cannot be started.
    pub fn calculate(&self, input: &Input) -> Result<Output> {
        self.check(input)?;
        match &*self.0 {
            Kind::Wasm(module) => module.calculate(input),
            Kind::Native(native) => native.calculate(input),
        }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("witness_len", &self.witness_len())
            .field("arithmetic", &self.arithmetic())
            .finish_non_exhaustive()
    }
}
