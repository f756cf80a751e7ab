//! The error type of every GPU crate.

use std::fmt::Display;

use crate::Version;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation was refused or failed. Only [`Error::Driver`] can leave a device unusable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("no usable NVIDIA driver: {reason}; install one for CUDA 12 or later")]
    NoDriver { reason: String },

    #[error("there is no GPU {ordinal}: the driver shows {count}; check CUDA_VISIBLE_DEVICES")]
    NoDevice { ordinal: usize, count: usize },

    #[error("{name} has compute capability {capability}; use a card with 8.0 or later")]
    UnsupportedCard { name: String, capability: Version },

    #[error(
        "no usable NVRTC: {reason}; run `pip install nvidia-cuda-nvrtc` (`nvidia-cuda-nvrtc-cu12` \
         for a CUDA 12 driver), or set LIMBWISE_NVRTC to the library or its folder"
    )]
    NoNvrtc { reason: String },

    #[error(
        "out of device memory: {requested} bytes wanted, {available} available; \
         free some, or use a smaller input"
    )]
    OutOfMemory { requested: u128, available: usize },

    #[error("the host cannot pin {requested} more bytes; free some memory, or use a smaller input")]
    OutOfHostMemory { requested: u128 },

    #[error("{what}: expected {expected}, got {got}")]
    Invalid { what: &'static str, expected: String, got: String },

    #[error("{program} does not compile:\n{log}")]
    Compile { program: &'static str, log: String },

    #[error("{call} failed: {reason}")]
    Driver { call: &'static str, reason: String },
}

impl Error {
    /// An argument that an operation refuses.
    pub fn invalid(what: &'static str, expected: impl Display, got: impl Display) -> Self {
        Self::Invalid { what, expected: expected.to_string(), got: got.to_string() }
    }

    /// Refuses a length other than the one expected.
    pub fn check_len(what: &'static str, expected: usize, got: usize) -> Result<()> {
        if expected == got {
            return Ok(());
        }
        Err(Self::invalid(what, format_args!("{expected} elements"), got))
    }
}

#[cfg(feature = "arkworks")]
impl From<limbwise_fields::DomainError> for Error {
    fn from(error: limbwise_fields::DomainError) -> Self {
        Self::invalid(error.what, error.expected, error.got)
    }
}
