//! snarkjs' JSON files: their text, and what they say of themselves.

mod number;
mod point;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use number::Number;
pub(crate) use point::{G1, G2, read_point, write_g1, write_point};

use crate::error::excerpt;
use crate::{Curve, CurveId, Error, KeyKind, Protocol, Result, container};

pub(crate) const KEY: &str = "a verification key";
const PROOF: &str = "a proof";

/// What a key and a proof say of themselves.
#[derive(Deserialize)]
struct Label {
    protocol: String,
    curve: Option<String>,
}

/// Parses UTF-8, or whatever a byte order mark announces.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8], expected: &str) -> Result<T> {
    if let Some(kind) = container::kind_of(json) {
        return Err(Error::wrong_file(expected, kind));
    }
    serde_json::from_str(&encoding_rs::UTF_8.decode(json).0).map_err(|error| {
        let kind = if error.is_data() { "other JSON" } else { "not valid JSON" };
        Error::wrong_file(expected, format_args!("{kind}: {}", excerpt(&error.to_string())))
    })
}

pub(crate) fn print(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("strings and arrays are always JSON") + "\n"
}

/// This is read first, as each protocol has its own fields.
pub(crate) fn label(json: &[u8], expected: &str) -> Result<(Protocol, Option<CurveId>)> {
    // serde would take an array of two strings for a label.
    if encoding_rs::UTF_8.decode(json).0.trim_start().starts_with('[') {
        return Err(Error::wrong_file(expected, "an array, as public signals are"));
    }
    let label: Label = parse(json, expected)?;
    let protocol = Protocol::from_name(&label.protocol)?;
    Ok((protocol, label.curve.as_deref().map(CurveId::from_name).transpose()?))
}

pub(crate) fn key<E: Curve, T: DeserializeOwned>(json: &[u8], protocol: Protocol) -> Result<T> {
    KeyKind::of_verification_key(json)?.expect::<E>(protocol)?;
    parse(json, KEY)
}

/// rapidsnark's proofs name no curve.
pub(crate) fn proof<E: Curve, T: DeserializeOwned>(json: &[u8], protocol: Protocol) -> Result<T> {
    let (named, curve) = label(json, PROOF)?;
    KeyKind { protocol: named, curve: curve.unwrap_or(E::ID) }.expect::<E>(protocol)?;
    parse(json, PROOF)
}
