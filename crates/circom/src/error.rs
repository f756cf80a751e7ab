//! Why a file is refused.

use std::fmt::Display;
use std::io;

use crate::{CurveId, Protocol};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),

    #[error("expected {expected}, but this is {found}")]
    WrongFile { expected: &'static str, found: String },

    #[error(
        "the file is truncated or damaged: {what} needs {needed} bytes, and {available} are left"
    )]
    Truncated { what: String, needed: u64, available: u64 },

    #[error("it is for {found}, and the key is for {expected}")]
    WrongCurve { expected: CurveId, found: CurveId },

    #[error("its curve is {0}; BN254 (bn128) and BLS12-381 are supported")]
    UnknownCurve(String),

    #[error("it is for {found}, and {expected} is expected")]
    WrongProtocol { expected: Protocol, found: Protocol },

    #[error(
        "it is for {0}, which is not supported; make a key with `snarkjs groth16 setup` or \
         `snarkjs plonk setup`"
    )]
    UnknownProtocol(String),

    #[error("{0} is not below the modulus")]
    NotBelowModulus(String),

    #[error("{0} is not on the curve")]
    NotOnCurve(String),

    #[error("{0} is not in the subgroup of prime order")]
    NotInSubgroup(String),

    #[error("{what}: expected {expected}, got {got}")]
    Invalid { what: String, expected: String, got: String },
}

impl Error {
    pub(crate) fn invalid(what: impl Display, expected: impl Display, got: impl Display) -> Self {
        Self::Invalid {
            what: what.to_string(),
            expected: expected.to_string(),
            got: got.to_string(),
        }
    }
}
