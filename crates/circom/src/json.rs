//! Numbers and points in snarkjs' JSON.

use std::fmt::Display;

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{AdditiveGroup, Field, One, PrimeField, Zero};
use num_bigint::BigUint;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::curve::check_point;
use crate::{Curve, CurveId, Error, KeyKind, Protocol, Result, container};

/// More digits than any modulus has. Parsing is quadratic, so a longer number is not parsed.
const MOST_DIGITS: usize = 256;

pub(crate) const KEY: &str = "a verification key";
const PROOF: &str = "a proof";

/// A number as it was written. Left to serde, an unquoted one would be rounded to an `f64`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Number(Box<RawValue>);

/// x, y and z, which is 1, or 0 for infinity.
pub(crate) type G1 = [Number; 3];
/// The same with two parts in each coordinate.
pub(crate) type G2 = [[Number; 2]; 3];

/// What a key and a proof say of themselves.
#[derive(Deserialize)]
struct Label {
    protocol: String,
    curve: Option<String>,
}

/// Parses UTF-8, or whatever a byte order mark announces.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8], expected: &'static str) -> Result<T> {
    if let Some(kind) = container::kind_of(json) {
        return Err(Error::WrongFile { expected, found: kind.to_owned() });
    }
    serde_json::from_str(&encoding_rs::UTF_8.decode(json).0).map_err(|error| {
        let kind = if error.is_data() { "other JSON" } else { "not valid JSON" };
        Error::WrongFile { expected, found: format!("{kind}: {error}") }
    })
}

pub(crate) fn print(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("strings and arrays are always JSON") + "\n"
}

/// This is read first, as each protocol has its own fields.
pub(crate) fn label(json: &[u8], expected: &'static str) -> Result<(Protocol, Option<CurveId>)> {
    // serde would take an array of two strings for a label.
    if encoding_rs::UTF_8.decode(json).0.trim_start().starts_with('[') {
        return Err(Error::WrongFile { expected, found: "an array, as public signals are".into() });
    }
    let label: Label = parse(json, expected)?;
    let protocol = Protocol::from_name(&label.protocol)?;
    Ok((protocol, label.curve.as_deref().map(CurveId::from_name).transpose()?))
}

pub(crate) fn check_key_label<E: Curve>(json: &[u8], protocol: Protocol) -> Result<()> {
    KeyKind::of_verification_key(json)?.expect::<E>(protocol)
}

/// rapidsnark's proofs name no curve.
pub(crate) fn proof<E: Curve, T: DeserializeOwned>(json: &[u8], protocol: Protocol) -> Result<T> {
    let (named, curve) = label(json, PROOF)?;
    KeyKind { protocol: named, curve: curve.unwrap_or(E::ID) }.expect::<E>(protocol)?;
    parse(json, PROOF)
}

impl Number {
    pub(crate) fn quoted(value: impl Display) -> Self {
        Self(serde_json::value::to_raw_value(&value.to_string()).expect("a string is JSON"))
    }

    pub(crate) fn bare(value: usize) -> Self {
        Self(serde_json::value::to_raw_value(&value).expect("a number is JSON"))
    }

    /// Decimal, quoted or not, or hexadecimal behind `0x`.
    fn integer(&self, name: &str) -> Result<BigUint> {
        let raw = self.0.get();
        let text = serde_json::from_str(raw).unwrap_or_else(|_| raw.to_owned());
        let text = text.trim();
        let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |digits| (digits, 16));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            let expected = "a whole number from 0 up, with every digit written out";
            return Err(Error::invalid(name, expected, format_args!("{raw:.90}")));
        }
        let digits = digits.trim_start_matches('0');
        if digits.len() > MOST_DIGITS {
            return Err(Error::NotBelowModulus(name.to_owned()));
        }
        Ok(BigUint::parse_bytes(digits.as_bytes(), radix).unwrap_or_default())
    }

    pub(crate) fn count(&self, name: &str) -> Result<u32> {
        let integer = self.integer(name)?;
        u32::try_from(&integer).map_err(|_| Error::invalid(name, "less than 2^32", integer))
    }

    pub(crate) fn element<F: PrimeField>(&self, name: &str) -> Result<F> {
        let limbs = F::BigInt::try_from(self.integer(name)?).ok();
        limbs.and_then(F::from_bigint).ok_or_else(|| Error::NotBelowModulus(name.to_owned()))
    }
}

/// A point of the group of prime order, from the parts of x, y and z.
pub(crate) fn read_point<C: SWCurveConfig>(parts: &[Number], name: &str) -> Result<Affine<C>> {
    let coordinate_name = format!("a coordinate of {name}");
    let parts: Vec<_> =
        parts.iter().map(|part| part.element(&coordinate_name)).collect::<Result<_>>()?;
    let degree = parts.len() / 3;
    let [x, y, z] = [0, 1, 2].map(|index| {
        let parts = parts[index * degree..][..degree].iter().copied();
        C::BaseField::from_base_prime_field_elems(parts).expect("G1 and G2 have their own shapes")
    });
    let point = Affine::new_unchecked(x, y);
    if z.is_zero() && x.is_zero() {
        Ok(Affine::zero())
    } else if z.is_one() && !point.is_zero() {
        check_point(&point, name).map(|()| point)
    } else {
        Err(Error::NotOnCurve(name.to_owned()))
    }
}

/// x, y and z, each in `D` parts.
pub(crate) fn write_point<C: SWCurveConfig, const D: usize>(point: &Affine<C>) -> [[Number; D]; 3] {
    let (zero, one) = (C::BaseField::ZERO, C::BaseField::ONE);
    point.xy().map_or([zero, one, zero], |(x, y)| [x, y, one]).map(|coordinate| {
        let parts: Vec<_> = coordinate.to_base_prime_field_elements().collect();
        std::array::from_fn(|index| Number::quoted(parts[index]))
    })
}

pub(crate) fn write_g1<C: SWCurveConfig>(point: &Affine<C>) -> G1 {
    write_point(point).map(|[coordinate]| coordinate)
}
