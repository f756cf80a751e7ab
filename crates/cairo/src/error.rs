//! The errors of this crate, among them what upstream reports by a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use limbwise_runtime as runtime;

use crate::PreProcessedTraceVariant;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no proof, or why a proof is rejected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is not of the kind that was expected, or is damaged.
    #[error("{0}")]
    BadFile(String),

    /// The Cairo VM stopped before the program's end, or the run is one that stwo-cairo cannot prove.
    #[error("the program failed: {0}")]
    ProgramFailed(String),

    /// The run needs a table that the preprocessed trace lacks.
    #[error("the preprocessed trace {variant:?} has no table for {needed}; Canonical has the most")]
    #[non_exhaustive]
    MissingTable {
        /// The preprocessed trace of the parameters.
        variant: PreProcessedTraceVariant,
        /// What the run needs.
        needed: String,
    },

    /// A `ProverInput` is not the record of a run of the VM.
    #[error("the prover input is not a valid run: {0}")]
    InvalidRun(String),

    /// The parameters cannot be used.
    #[error("bad parameters: {0}")]
    BadParameters(String),

    /// The trace does not fit in the GPU's memory. The prover is still usable.
    #[error("the trace is too large for this GPU: {0}")]
    TooLarge(runtime::Error),

    /// The GPU cannot be used, or the backend refuses the parameters.
    #[error(transparent)]
    Device(runtime::Error),

    /// A proof is false, or was made under other parameters.
    #[error("the proof is rejected: {0}")]
    Rejected(String),
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        match error {
            runtime::Error::OutOfMemory { .. } => Self::TooLarge(error),
            _ => Self::Device(error),
        }
    }
}

/// Runs upstream's code, which panics on bad input, and makes an error of the panic's message.
pub(crate) fn guarded<T>(error: fn(String) -> Error, work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        error(text.or(payload.downcast_ref().copied()).unwrap_or("no reason given").to_owned())
    })
}
