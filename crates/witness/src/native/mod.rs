//! The executable that is built from circom's C++ output.

mod prime;
mod process;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::iter;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};

use limbwise_circom::RawWitness;
use num_bigint::BigUint;

use self::process::Ended;
use crate::input::Value;
use crate::signals::{MIN_SLOTS, Names, Signals, Slot};
use crate::{Error, Input, Limits, Log, Output, Result};

const FAILED_ASSERTION: &str = "Failed assert in template";
const TRACE: &str = "Followed trace of components";

pub(crate) struct Native {
    path: PathBuf,
    limits: Limits,
    pub(crate) signals: Signals,
    /// This is `None` if the compiler has folded the constant away.
    prime: Option<BigUint>,
}

impl Native {
    /// Only the executable itself counts. A script around it would hide its prime, and would not pass
    /// on the signal that ends it with this process.
    pub(crate) fn is_executable(start: &[u8]) -> bool {
        start.starts_with(b"\x7fELF")
    }

    pub(crate) fn open(path: &Path, limits: Limits) -> Result<Self> {
        // A bare name would be looked up on `PATH`.
        let path = path::absolute(path)?;
        let dat = path.with_added_extension("dat");
        let signals = read_signals(&dat, Names::beside(&path))
            .map_err(|cause| Error::DataFile { path: dat, cause })?;
        if path.metadata()?.permissions().mode() & 0o111 == 0 {
            return Err(Error::wrong_program("a program that may not be run; use `chmod +x`"));
        }
        let prime = prime::find_in(&std::fs::read(&path)?);
        Ok(Self { path, limits, signals, prime })
    }

    /// The input must have passed the check of the signals.
    pub(crate) fn calculate(&self, input: &Input) -> Result<Output> {
        let decimal = |values: &[Value]| Vec::from_iter(values.iter().map(|v| self.decimal(v)));
        let signals = input.signals().map(|(name, values)| (name, decimal(values)));
        let json = serde_json::to_vec(&BTreeMap::from_iter(signals)).map_err(io::Error::from)?;
        let ended = process::run(&self.path, &json, self.wants_json_extension(), self.limits)?;
        if !ended.status.success() {
            return Err(self.failure(&ended));
        }
        let witness = RawWitness::read(BufReader::new(ended.witness))
            .map_err(|error| Error::crashed(format_args!("its output: {error}")))?;
        Ok(Output { witness, log: ended.log })
    }

    /// Reduces a value, because the program refuses a minus sign.
    fn decimal(&self, value: &Value) -> String {
        match (value.below_every_prime(), &self.prime) {
            (Some(small), _) => small.to_string(),
            (None, Some(prime)) => value.reduce(prime).to_string(),
            (None, None) => value.integer().to_string(),
        }
    }

    /// The program for Goldilocks reads JSON only from a path that ends in `.json`.
    fn wants_json_extension(&self) -> bool {
        self.prime.as_ref().is_none_or(|prime| prime.bits() == 64)
    }

    /// Explains a failure. The program's other messages are left out, because they may quote values.
    fn failure(&self, ended: &Ended) -> Error {
        let last_words = String::from_utf8_lossy(&ended.last_words);
        if let Some(start) = last_words.rfind(FAILED_ASSERTION) {
            let is_circoms =
                |line: &&str| line.starts_with(FAILED_ASSERTION) || line.starts_with(TRACE);
            let lines = Vec::from_iter(last_words[start..].lines().filter(is_circoms));
            let mut log = Log::default();
            log.push(ended.log.as_str().split(FAILED_ASSERTION).next().unwrap_or_default());
            Error::Assertion { message: lines.join("\n"), log }
        } else if last_words.contains("std::bad_alloc")
            || ended.status.signal() == Some(libc::SIGXFSZ)
        {
            Error::MemoryLimit { limit: self.limits.memory }
        } else if ended.status.signal() == Some(libc::SIGFPE) {
            Error::DivisionByZero { log: ended.log.clone() }
        } else {
            Error::crashed(ended.status)
        }
    }
}

/// Reads the table at the start of a `.dat`, whose slots are three 64-bit words.
fn read_signals(dat: &Path, names: Names) -> io::Result<Signals> {
    let mut file = BufReader::new(File::open(dat)?);
    let slots = iter::from_fn(|| {
        let mut words = [[0; 8]; 3];
        file.read_exact(words.as_flattened_mut()).ok()?;
        let [hash, start, len] = words.map(u64::from_le_bytes);
        Some(Slot { hash, start: start as usize, len: len as usize })
    });
    // The list of the witness's signals follows the table, and starts with 0 and 1.
    let slots = Vec::from_iter(slots.take_while(|slot| slot.hash != 0 || slot.start == 0));
    let is_whole = slots.len() >= MIN_SLOTS;
    let signals = Signals::new(slots.into_iter(), names).filter(|_| is_whole);
    signals.ok_or_else(|| io::Error::other("it does not start with circom's table of inputs"))
}
