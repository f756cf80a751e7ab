//! Why there is no proof.

use limbwise_air::LogupError;
use p3_commit::PeriodicColumnShapeError;
use p3_lookup::LookupError;

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why there is no proof.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A trace breaks a constraint. `p3_air::check_constraints` finds the row.
    #[error("the trace of instance {instance} does not satisfy its AIR")]
    #[non_exhaustive]
    FalseTrace {
        /// The position of the first such instance in its batch.
        instance: usize,
    },

    /// The lookups do not balance, or break a rule of Plonky3's LogUp.
    #[error("invalid lookups: {0}")]
    Lookups(#[from] LookupError),

    /// A periodic column does not fit its trace.
    #[error(transparent)]
    Periodic(#[from] PeriodicColumnShapeError),

    /// The AIR uses a feature that Plonky3's univariate provers lack too.
    #[error("{feature} are not supported")]
    #[non_exhaustive]
    Unsupported {
        /// The name of the feature.
        feature: &'static str,
    },

    /// The operating system gave no randomness for a hiding proof.
    #[error("no randomness from the operating system: {reason}")]
    #[non_exhaustive]
    NoRandomness {
        /// What the system reported.
        reason: String,
    },

    /// The operating system did not start the thread that evaluates the AIRs.
    #[error("no thread to evaluate the AIRs on: {0}")]
    NoThread(std::io::Error),

    /// A parameter or a shape is invalid, or the device is full or has failed.
    #[error(transparent)]
    Runtime(#[from] limbwise_runtime::Error),
}

impl From<LogupError> for Error {
    fn from(error: LogupError) -> Self {
        Self::Runtime(error.into())
    }
}
