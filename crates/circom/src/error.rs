//! Why a file, a key or a witness is refused.

use std::fmt::Display;
use std::io;

use crate::{CurveId, Protocol, TestKey};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a file, a key or a proof. Match on the variants: the texts in their fields
/// are for people, and may change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The reader or the writer failed.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// The file is of another kind, or its JSON does not parse.
    #[error("expected {expected}, but this is {got}")]
    #[non_exhaustive]
    WrongFile {
        /// The kind of file that was wanted.
        expected: String,
        /// The kind of file that was found.
        got: String,
    },

    /// The file, or a section of it, ends early.
    #[error(
        "the file is truncated or damaged: {what} needs {needed} bytes, and {available} are left"
    )]
    #[non_exhaustive]
    Truncated {
        /// The part that does not fit.
        what: String,
        /// The number of bytes that the part needs.
        needed: u64,
        /// The bytes that are left.
        available: u64,
    },

    /// The file is for another curve than the type that reads it.
    #[error("it is for {got}, and {expected} is expected")]
    #[non_exhaustive]
    WrongCurve {
        /// The curve of the type.
        expected: CurveId,
        /// The curve of the file.
        got: CurveId,
    },

    /// The file is for another protocol than the type that reads it.
    #[error("it is for {got}, and {expected} is expected")]
    #[non_exhaustive]
    WrongProtocol {
        /// The protocol of the type.
        expected: Protocol,
        /// The protocol of the file.
        got: Protocol,
    },

    /// The file is for a curve that [`CurveId`] does not list.
    #[error("its curve is {got}; BN254 (bn128) and BLS12-381 are supported")]
    #[non_exhaustive]
    UnsupportedCurve {
        /// The curve of the file.
        got: String,
    },

    /// The file is for a protocol that [`Protocol`] does not list.
    #[error(
        "it is for {got}, which is not supported; make a key with `limbwise groth16 setup` or \
         `limbwise plonk setup`"
    )]
    #[non_exhaustive]
    UnsupportedProtocol {
        /// The protocol of the file.
        got: String,
    },

    /// The circuit has custom gates, whose constraints an `.r1cs` does not hold.
    #[error("the circuit has custom gates, which neither Groth16 nor snarkjs' PLONK can prove")]
    CustomGates,

    /// The powers of tau are too few for the circuit.
    #[error(
        "the circuit needs powers of tau for 2^{needed} rows, and this file has them for \
         2^{available}; use a larger file"
    )]
    #[non_exhaustive]
    TooFewPowers {
        /// The base-2 logarithm of the circuit's rows.
        needed: u32,
        /// The power of the file.
        available: u32,
    },

    /// The powers of tau lack their Lagrange bases.
    #[error("the powers of tau are not prepared; run `limbwise powersoftau prepare phase2`")]
    NotPrepared,

    /// A value is outside its field.
    #[error("{what} is not below the modulus")]
    #[non_exhaustive]
    NotBelowModulus {
        /// The name of the value.
        what: String,
    },

    /// A point is off its curve.
    #[error("{what} is not on the curve")]
    #[non_exhaustive]
    NotOnCurve {
        /// The name of the point.
        what: String,
    },

    /// A point is on its curve, but outside the subgroup of prime order.
    #[error("{what} is not in the subgroup of prime order")]
    #[non_exhaustive]
    NotInSubgroup {
        /// The name of the point.
        what: String,
    },

    /// The host has too little memory for a section of the file.
    #[error("{what}: expected what fits the host's memory, got {count}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The name of the section.
        what: &'static str,
        /// The number of items in the section.
        count: usize,
    },

    /// The witness's header does not fit the key.
    #[error(transparent)]
    Witness(#[from] WitnessError),

    /// Any other value is malformed, past a limit, or inconsistent with the rest of the file.
    #[error("{what}: expected {expected}, got {got}")]
    #[non_exhaustive]
    Invalid {
        /// The name of the value.
        what: String,
        /// What the value may be.
        expected: String,
        /// What the value was.
        got: String,
    },
}

/// Why a witness cannot be proved with a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WitnessError {
    /// The witness has too many values or too few.
    #[error("the witness has {got} values and the key wants {expected}; is it another circuit's?")]
    #[non_exhaustive]
    Length {
        /// The number of values that the key expects.
        expected: usize,
        /// The number of values in the witness.
        got: usize,
    },

    /// The witness does not start with the constant 1, which a Groth16 key assumes.
    #[error("the witness does not start with the constant 1")]
    Constant,

    /// The witness does not satisfy a gate of a PLONK key.
    #[error("the witness does not satisfy the circuit: gate {index} is the first that fails")]
    #[non_exhaustive]
    Gate {
        /// The first gate that fails, counting from 0.
        index: usize,
    },

    /// The witness does not satisfy a constraint of a Groth16 key that has the matrix C.
    #[error("the witness does not satisfy the circuit: constraint {index} is the first that fails")]
    #[non_exhaustive]
    Constraint {
        /// The first constraint that fails, counting from 0.
        index: usize,
    },

    /// The Groth16 proof of the witness fails the pairing check. A `.zkey` has no matrix C, so the
    /// failing constraint cannot be named.
    #[error(
        "the new proof does not verify, so the witness does not satisfy the circuit (`snarkjs wtns \
         check` says where), the key is damaged, or the device miscomputed"
    )]
    Unsatisfied,

    /// A PLONK proof under this key would reveal the witness.
    #[error(transparent)]
    TestKey(#[from] TestKey),

    /// The wires do not satisfy the copy constraints of a PLONK key.
    #[error("the wires break the key's copy constraints; the key is probably damaged")]
    Copy,
}

impl Error {
    /// Makes an [`Error::Invalid`] for the value `what`, with a description of what it may be.
    pub fn invalid(what: impl Display, expected: impl Display, got: impl Display) -> Self {
        Self::Invalid {
            what: what.to_string(),
            expected: expected.to_string(),
            got: got.to_string(),
        }
    }

    /// Returns whether a value is outside its field or group. In a proof or a key that is being
    /// verified, such a value is a false claim, and not a damaged file.
    pub fn is_outside_field_or_group(&self) -> bool {
        matches!(
            self,
            Self::NotBelowModulus { .. } | Self::NotOnCurve { .. } | Self::NotInSubgroup { .. }
        )
    }

    pub(crate) fn wrong_file(expected: &str, got: impl Display) -> Self {
        Self::WrongFile { expected: expected.to_owned(), got: got.to_string() }
    }
}

impl WitnessError {
    /// Checks the number of values in a witness.
    ///
    /// # Errors
    ///
    /// [`Self::Length`] if the two numbers differ.
    pub fn check_len(expected: usize, got: usize) -> Result<(), Self> {
        if got == expected { Ok(()) } else { Err(Self::Length { expected, got }) }
    }

    /// Makes a [`WitnessError::Gate`], for a prover outside this crate.
    pub fn gate(index: usize) -> Self {
        Self::Gate { index }
    }

    /// Makes a [`WitnessError::Constraint`], for a prover outside this crate.
    pub fn constraint(index: usize) -> Self {
        Self::Constraint { index }
    }
}

/// Shortens a text to its two ends for an error message, because a hostile file can make it very
/// long.
pub(crate) fn excerpt(text: &str) -> String {
    const END: usize = 80;
    if text.len() <= 2 * END {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(END), text.ceil_char_boundary(text.len() - END));
    format!("{}...{}", &text[..head], &text[tail..])
}
