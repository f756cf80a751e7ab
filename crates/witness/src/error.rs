//! Why a program or an input is refused, or gives no witness.

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::Log;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no witness. Match on the variants: the texts in their fields are for people, and
/// may change. Neither `Display` nor `Debug` shows a value of the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or written, or a process cannot be started.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// The file is not a witness program of circom 2.
    #[error("expected a witness program of circom 2, but this is {got}")]
    #[non_exhaustive]
    WrongProgram {
        /// The kind of file that was found.
        got: String,
    },

    /// The `.dat` of a native program is missing or damaged.
    #[error("a native witness program needs its data file {}: {cause}", path.display())]
    #[non_exhaustive]
    DataFile {
        /// Where the program looks for the file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: io::Error,
    },

    /// The input is not a JSON object, or is too large or too deep.
    #[error("{reason}")]
    #[non_exhaustive]
    Json {
        /// What is wrong with the file.
        reason: String,
    },

    /// A value of the input is not an integer.
    #[error("input {signal:?}: expected {expected}, got {got}")]
    #[non_exhaustive]
    Value {
        /// The name of the signal, with the value's indices.
        signal: String,
        /// What the value may be.
        expected: &'static str,
        /// The kind of value that was found.
        got: &'static str,
    },

    /// The input names a signal that is not an input of the circuit.
    #[error("the circuit has no input {signal:?}")]
    #[non_exhaustive]
    UnknownSignal {
        /// The name in the input.
        signal: String,
    },

    /// The input has too many values for a signal, or too few.
    #[error("input {signal:?}: expected {}, got {got}", Values(*expected))]
    #[non_exhaustive]
    SignalLength {
        /// The name of the signal.
        signal: String,
        /// The number of values that the circuit expects.
        expected: usize,
        /// The number of values in the input.
        got: usize,
    },

    /// The input gives a whole bus, and one of its fields too.
    #[error("input {signal:?} is given twice, as it overlaps {other:?}")]
    #[non_exhaustive]
    RepeatedSignal {
        /// One of the two names.
        signal: String,
        /// The other name.
        other: String,
    },

    /// The input leaves signals unset.
    #[error("the input lacks {missing} of the circuit's {}: {}", Values(*expected), list(signals))]
    #[non_exhaustive]
    MissingSignals {
        /// The signals that are unset, in the circuit's order.
        signals: Vec<MissingSignal>,
        /// The number of values that are unset.
        missing: usize,
        /// The number of values in a whole input.
        expected: usize,
    },

    /// The input fails an `assert` or a `===` of the circuit.
    #[error("the input fails an assertion of the circuit: {message}")]
    #[non_exhaustive]
    Assertion {
        /// circom's own message, with the template, the line and the chain of components.
        message: String,
        /// What the circuit logged before it failed.
        log: Log,
    },

    /// The input makes the circuit compute `\` or `%` with a divisor of zero.
    #[error("the input makes the circuit divide by zero")]
    #[non_exhaustive]
    DivisionByZero {
        /// What the circuit logged before it failed.
        log: Log,
    },

    /// The program needs more memory than [`Limits::memory`](crate::Limits::memory).
    #[error("the witness program needs more memory than its limit of {limit} bytes")]
    #[non_exhaustive]
    MemoryLimit {
        /// The limit in bytes.
        limit: u64,
    },

    /// The program has run for longer than [`Limits::time`](crate::Limits::time).
    #[error("the witness program was stopped at its time limit of {limit:?}")]
    #[non_exhaustive]
    TimeLimit {
        /// The limit.
        limit: Duration,
        /// What the circuit logged before it was stopped.
        log: Log,
    },

    /// The program has failed in any other way.
    #[error("the witness program failed: {reason}")]
    #[non_exhaustive]
    Crashed {
        /// The trap, the exit status or the fault in the program's output.
        reason: String,
    },

    /// The witness cannot be written, or is for another curve than the one asked for.
    #[error(transparent)]
    Witness(#[from] limbwise_circom::Error),
}

impl Error {
    /// Returns whether the input is to blame, as opposed to a broken program, a limit or the host.
    pub fn is_input_fault(&self) -> bool {
        matches!(
            self,
            Self::Json { .. }
                | Self::Value { .. }
                | Self::UnknownSignal { .. }
                | Self::SignalLength { .. }
                | Self::RepeatedSignal { .. }
                | Self::MissingSignals { .. }
                | Self::Assertion { .. }
                | Self::DivisionByZero { .. }
        )
    }

    /// Returns what the circuit logged before its own code failed or was stopped. It may hold secrets.
    pub fn log(&self) -> &str {
        match self {
            Self::Assertion { log, .. }
            | Self::DivisionByZero { log }
            | Self::TimeLimit { log, .. } => log.as_str(),
            _ => "",
        }
    }

    pub(crate) fn with_log(mut self, logged: Log) -> Self {
        if let Self::Assertion { log, .. }
        | Self::DivisionByZero { log }
        | Self::TimeLimit { log, .. } = &mut self
        {
            *log = logged;
        }
        self
    }

    pub(crate) fn wrong_program(got: impl Display) -> Self {
        Self::WrongProgram { got: got.to_string() }
    }

    pub(crate) fn crashed(reason: impl Display) -> Self {
        Self::Crashed { reason: reason.to_string() }
    }
}

/// An input signal that has no values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingSignal {
    /// The signal's name, if it could be found. A witness program holds only a hash of it.
    pub name: Option<String>,
    /// The index of the signal's first value among the circuit's inputs. The public ones are first.
    pub position: usize,
    /// The number of values in the signal.
    pub len: usize,
}

impl Display for MissingSignal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name:?} ({})", Values(self.len)),
            None => write!(f, "a signal of {} at position {}", Values(self.len), self.position),
        }
    }
}

struct Values(usize);

impl Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} value{}", self.0, if self.0 == 1 { "" } else { "s" })
    }
}

fn list(signals: &[MissingSignal]) -> String {
    const MAX_LISTED: usize = 8;
    let (listed, rest) = signals.split_at(signals.len().min(MAX_LISTED));
    let mut text = Vec::from_iter(listed.iter().map(ToString::to_string)).join(", ");
    if !rest.is_empty() {
        text += &format!(", and {} more", rest.len());
    }
    if listed.iter().any(|signal| signal.name.is_none()) {
        text +=
            "; to see every name, put the circuit's .sym beside the program, with the same stem";
    }
    text
}
