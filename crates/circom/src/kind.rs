//! The protocol and the curve of a key, for choosing a prover or a verifier at run time.

use std::fmt;
use std::io::{Read, Seek};

use crate::container::Container;
use crate::error::excerpt;
use crate::{Curve, CurveId, Error, Result, json, zkey};

/// A proof system of snarkjs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    /// Groth16, whose types are in [`groth16`](crate::groth16).
    Groth16,
    /// PLONK, whose types are in [`plonk`](crate::plonk).
    Plonk,
}

/// The protocol and the curve of a key.
///
/// # Examples
///
/// ```
/// use limbwise_circom::{CurveId, KeyKind, Protocol};
///
/// let kind = KeyKind::of_verification_key(br#"{"protocol": "plonk", "curve": "bn128"}"#)?;
/// assert_eq!((kind.protocol, kind.curve), (Protocol::Plonk, CurveId::Bn254));
/// # Ok::<(), limbwise_circom::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KeyKind {
    /// The proof system.
    pub protocol: Protocol,
    /// The pairing-friendly curve.
    pub curve: CurveId,
}

impl KeyKind {
    /// Returns the kind of a protocol's keys on the curve `E`.
    pub fn of<E: Curve>(protocol: Protocol) -> Self {
        Self { protocol, curve: E::ID }
    }

    /// Reads the kind of a `.zkey` from its header alone.
    ///
    /// # Errors
    ///
    /// [`Error::UnsupportedProtocol`] or [`Error::UnsupportedCurve`] for a key of another kind.
    /// [`Error::WrongFile`], [`Error::Truncated`] or [`Error::Invalid`] if the file is not a whole
    /// key, and [`Error::Io`] if the reader fails.
    pub fn of_zkey(reader: impl Read + Seek) -> Result<Self> {
        Ok(zkey::preamble(&mut Container::open(reader, b"zkey")?)?.0)
    }

    /// Reads the kind of a `verification_key.json`.
    ///
    /// # Errors
    ///
    /// [`Error::UnsupportedProtocol`] or [`Error::UnsupportedCurve`] for a key of another kind.
    /// [`Error::WrongFile`] or [`Error::Invalid`] if the JSON does not name both.
    pub fn of_verification_key(json: &[u8]) -> Result<Self> {
        json::key_kind(&json::Text::new(json, json::KEY)?)
    }

    pub(crate) fn expect<E: Curve>(self, protocol: Protocol) -> Result<()> {
        self.protocol.expect(protocol)?;
        self.curve.expect::<E>()
    }
}

impl Protocol {
    pub(crate) fn snarkjs_name(self) -> &'static str {
        match self {
            Self::Groth16 => "groth16",
            Self::Plonk => "plonk",
        }
    }

    pub(crate) fn from_name(name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "groth16" | "groth" => Ok(Self::Groth16),
            "plonk" => Ok(Self::Plonk),
            _ => Err(Error::UnsupportedProtocol { got: format!("{:?}", excerpt(name)) }),
        }
    }

    /// Checks that a file of this protocol is of the expected one.
    ///
    /// # Errors
    ///
    /// [`Error::WrongProtocol`] if it is not.
    pub fn expect(self, expected: Self) -> Result<()> {
        if self == expected { Ok(()) } else { Err(Error::WrongProtocol { expected, got: self }) }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Groth16 => "Groth16",
            Self::Plonk => "PLONK",
        })
    }
}
