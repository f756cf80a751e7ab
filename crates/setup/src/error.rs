//! Why a step of a set-up fails.

use std::{fmt, io};

use limbwise_circom::Error as FileError;

use crate::groth16::Rejection;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file was not made, or a key was not accepted. After any error, discard the output.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input cannot be read, is malformed, or does not suit the other inputs.
    #[error("{file}")]
    #[non_exhaustive]
    BadInput {
        /// The input at fault.
        file: Input,
        /// The fault, such as [`FileError::TooFewPowers`].
        source: FileError,
    },

    /// The key does not follow from the circuit, the powers of tau and its contributions.
    #[error(transparent)]
    Rejected(#[from] Rejection),

    /// The result is not a valid key, although each input is well formed.
    #[error("the result is not valid, so the powers of tau are damaged, or the device miscomputed")]
    BadResult(#[source] FileError),

    /// The output cannot be written.
    #[error(transparent)]
    Write(io::Error),

    /// The operating system gives no random bytes, or no threads.
    #[error(transparent)]
    System(io::Error),

    /// The GPU refused a call or failed. The cause is
    /// [`Faulted`](limbwise_runtime::Error::Faulted) if it is lost.
    #[error(transparent)]
    Device(#[from] limbwise_runtime::Error),
}

/// One of the files that a set-up reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The circuit.
    R1cs,
    /// The powers of tau.
    Ptau,
    /// The key.
    Zkey,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::R1cs => "the .r1cs",
            Self::Ptau => "the .ptau",
            Self::Zkey => "the .zkey",
        })
    }
}

/// Converts the error of building or writing an output. The error of an input must name its file.
impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Io(cause) => Self::Write(cause),
            other => Self::BadResult(other),
        }
    }
}

pub(crate) trait InFile<T> {
    fn in_file(self, file: Input) -> Result<T>;
}

impl<T> InFile<T> for Result<T, FileError> {
    fn in_file(self, file: Input) -> Result<T> {
        self.map_err(|source| Error::BadInput { file, source })
    }
}
