//! A compiled module, and the pool of its instances.

mod engine;
mod fast;
mod host;
mod instance;
mod outline;

use num_bigint::BigUint;
use parking_lot::Mutex;
use wasmtime::InstancePre;

use self::host::Host;
use self::instance::Instance;
use self::outline::{Image, Outline};
use crate::signals::{Names, Signals};
use crate::{Arithmetic, Error, Input, Limits, Options, Output, Result};

pub(crate) struct Module {
    linked: InstancePre<Host>,
    limits: Limits,
    shape: Shape,
    pub(crate) signals: Signals,
    /// The memory of a new instance, if the module has no other state.
    image: Option<Image>,
    /// Instances that have not run, or whose last run succeeded.
    idle: Mutex<Vec<Instance>>,
}

/// What a module says about its field and its witness.
struct Shape {
    prime: BigUint,
    /// The bytes in a value.
    width: usize,
    /// The address through which values pass in and out.
    mailbox: usize,
    witness_len: usize,
    arithmetic: Arithmetic,
}

impl Module {
    pub(crate) fn compile(wasm: &[u8], options: &Options, names: Names) -> Result<Self> {
        let outline = Outline::parse(wasm).map_err(damaged)?;
        outline.check_is_circom_2()?;
        let engine = engine::start()?;
        let rewritten = match options.arithmetic {
            Arithmetic::Fast => fast::rewrite(wasm, &outline),
            Arithmetic::Original => None,
        };
        let compile = |wasm: &[u8]| engine::compile(&engine, wasm, options.cache.as_ref());
        // If the rewritten module is invalid then so is the original, whose error has true offsets.
        let (module, arithmetic) = match rewritten.as_deref().map(compile) {
            Some(Ok(module)) => (module, Arithmetic::Fast),
            _ => (compile(wasm).map_err(damaged)?, Arithmetic::Original),
        };
        let linked = host::link(&module).map_err(foreign)?;
        let mut first = Instance::new(&linked, options.limits)?;
        let shape = first.shape(arithmetic)?;
        let signals = first.signals(&shape, names)?;
        let (image, idle) = (outline.image(), Mutex::new(vec![first]));
        Ok(Self { linked, limits: options.limits, shape, signals, image, idle })
    }

    pub(crate) fn witness_len(&self) -> usize {
        self.shape.witness_len
    }

    pub(crate) fn arithmetic(&self) -> Arithmetic {
        self.shape.arithmetic
    }

    /// The input must have passed the check of the signals.
    pub(crate) fn calculate(&self, input: &Input) -> Result<Output> {
        let idle = self.idle.lock().pop();
        let mut instance = idle.map_or_else(|| Instance::new(&self.linked, self.limits), Ok)?;
        if let Some(image) = &self.image {
            instance.reset(image);
        }
        let output = instance
            .run(&self.shape, input)
            .map_err(|error| error.with_log(instance.take_log()))?;
        if self.image.is_some() {
            self.idle.lock().push(instance);
        }
        Ok(output)
    }
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::wrong_program(format_args!("damaged WebAssembly: {error:#}"))
}

fn foreign(error: impl std::fmt::Display) -> Error {
    Error::wrong_program(format_args!("another WebAssembly module: {error:#}"))
}
