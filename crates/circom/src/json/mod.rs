//! What all JSON files of snarkjs share: numbers, points, and the names of a protocol and a curve.

mod number;
mod point;
mod text;

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub(crate) use number::Number;
pub(crate) use point::{G1, G2};
pub use text::Text;

use crate::{Curve, CurveId, Error, KeyKind, Protocol, Result, groth16, plonk};

pub(crate) const KEY: &str = "a verification key";
const PROOF: &str = "a proof";

/// The protocol and the curve that a key or a proof names. They are parsed first, because the other
/// fields depend on the protocol.
#[derive(Deserialize)]
struct Label {
    protocol: Option<String>,
    curve: Option<String>,
}

impl Label {
    fn protocol(&self) -> Result<Option<Protocol>> {
        self.protocol.as_deref().map(Protocol::from_name).transpose()
    }

    fn curve(&self) -> Result<Option<CurveId>> {
        self.curve.as_deref().map(CurveId::from_name).transpose()
    }
}

pub(crate) fn print(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("strings and arrays are always JSON") + "\n"
}

pub(crate) fn key_kind(text: &Text) -> Result<KeyKind> {
    let label: Label = text.parse_object()?;
    let missing = |what| Error::invalid(what, "a name", "none");
    let protocol = label.protocol()?.ok_or_else(|| missing("protocol"))?;
    // The versions of snarkjs that wrote `groth` had only BN254, and did not name it.
    let implied = (label.protocol.as_deref() == Some("groth")).then_some(CurveId::Bn254);
    Ok(KeyKind { protocol, curve: label.curve()?.or(implied).ok_or_else(|| missing("curve"))? })
}

pub(crate) fn key<E: Curve>(json: &[u8], protocol: Protocol) -> Result<Text<'_>> {
    let text = Text::new(json, KEY)?;
    key_kind(&text)?.expect::<E>(protocol).map(|()| text)
}

/// Checks the label of a proof. A proof may omit its curve and its protocol, because the key has
/// both.
pub(crate) fn proof<E: Curve>(json: &[u8], protocol: Protocol) -> Result<Text<'_>> {
    let text = Text::new(json, PROOF)?;
    let label: Label = text.parse_object()?;
    let named = label.protocol()?.unwrap_or(protocol);
    let kind = KeyKind { protocol: named, curve: label.curve()?.unwrap_or(E::ID) };
    kind.expect::<E>(protocol).map(|()| text)
}

/// Returns the kind that a proof names, with Groth16 and BN254 for what it omits.
pub(crate) fn proof_kind(json: &[u8]) -> Result<KeyKind> {
    let label: Label = Text::new(json, PROOF)?.parse_object()?;
    let protocol = label.protocol()?.unwrap_or(Protocol::Groth16);
    Ok(KeyKind { protocol, curve: label.curve()?.unwrap_or(CurveId::Bn254) })
}

/// Returns whether a file has the shape of a Groth16 or PLONK proof on any curve, with no other
/// fields. The proof need not be valid.
pub fn is_proof_json(json: &[u8]) -> bool {
    /// A proof has a few KiB. This limit bounds the memory that the field names take.
    const MAX_BYTES: usize = 1 << 20;
    let is_proof = |text: Text| {
        let mut fields: BTreeMap<String, IgnoredAny> = text.parse().unwrap_or_default();
        fields.retain(|name, _| name != "protocol" && name != "curve");
        match fields.len() {
            groth16::ProofFile::VALUES => text.parse::<groth16::ProofFile>().is_ok(),
            plonk::ProofFile::VALUES => text.parse::<plonk::ProofFile>().is_ok(),
            _ => false,
        }
    };
    json.len() <= MAX_BYTES && Text::new(json, PROOF).is_ok_and(is_proof)
}
