//! One integer of an input, which snarkjs passes to JavaScript's `BigInt`.

use std::fmt::Display;

use num_bigint::{BigInt, BigUint, Sign};

use crate::{Error, Result};

/// Parsing takes quadratic time, so a longer string is refused.
const MAX_DIGITS: usize = 4096;
/// From here up, JavaScript reads several integers as the same number.
const FIRST_INEXACT: u64 = 1 << f64::MANTISSA_DIGITS;

/// An integer of any size and sign.
#[derive(Clone)]
pub(crate) enum Value {
    Small(u64),
    Other(Box<BigInt>),
}

/// What a value may be, and the kind of value that it was. Neither text depends on its digits.
type Refusal = (&'static str, &'static str);

impl Value {
    /// Parses the text of any JSON value other than an array or an object.
    pub(super) fn parse(json: &str, signal: &dyn Display) -> Result<Self> {
        let value = match json {
            "true" | "1" => Ok(Self::Small(1)),
            "false" | "0" => Ok(Self::Small(0)),
            "null" => Err(("an integer", "null")),
            _ if json.starts_with('"') => Self::from_string(json),
            _ => Self::from_number(json),
        };
        value.map_err(|(expected, got)| Error::Value { signal: signal.to_string(), expected, got })
    }

    fn from_string(json: &str) -> Result<Self, Refusal> {
        const NOT_AN_INTEGER: Refusal =
            ("decimal digits, or hexadecimal ones after 0x", "a string with other characters");
        let text: String = serde_json::from_str(json).map_err(|_| NOT_AN_INTEGER)?;
        let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
        let (sign, radix, digits) = match text.as_bytes() {
            // `BigInt("")` is 0.
            [] => return Ok(Self::Small(0)),
            [b'0', b'x' | b'X', digits @ ..] => (Sign::Plus, 16, digits),
            [b'0', b'o' | b'O', digits @ ..] => (Sign::Plus, 8, digits),
            [b'0', b'b' | b'B', digits @ ..] => (Sign::Plus, 2, digits),
            [b'-', digits @ ..] => (Sign::Minus, 10, digits),
            [b'+', digits @ ..] | digits => (Sign::Plus, 10, digits),
        };
        if digits.len() > MAX_DIGITS {
            return Err(("at most 4096 digits", "a longer string"));
        }
        // num-bigint would also accept underscores and a second sign.
        let is_plain = digits.iter().all(u8::is_ascii_alphanumeric);
        let magnitude = BigUint::parse_bytes(digits, radix).filter(|_| is_plain);
        Ok(Self::new(BigInt::from_biguint(sign, magnitude.ok_or(NOT_AN_INTEGER)?)))
    }

    /// Reads a bare number exactly, in any spelling such as `1000`, `1000.0` or `1e3`.
    fn from_number(json: &str) -> Result<Self, Refusal> {
        const TOO_LARGE: Refusal =
            ("all its digits in quotes", "a bare number of 2^53 or more, which JavaScript rounds");
        let rounded: f64 = json.parse().map_err(|_| TOO_LARGE)?;
        if rounded.abs() >= FIRST_INEXACT as f64 {
            return Err(TOO_LARGE);
        }
        // A fraction may round to an integer, but then their significant digits differ.
        let significant = |number: &str| {
            let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
            mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
        };
        let integer = rounded as i64;
        if rounded.fract() != 0.0 || significant(json) != significant(&integer.to_string()) {
            return Err(("an integer", "a fraction"));
        }
        Ok(Self::new(integer.into()))
    }

    fn new(integer: BigInt) -> Self {
        u64::try_from(&integer).map_or_else(|_| Self::Other(Box::new(integer)), Self::Small)
    }

    /// Returns the value if it is from 0 to 2^63, and so needs no reduction.
    pub(crate) fn below_every_prime(&self) -> Option<u64> {
        match *self {
            Self::Small(small) if small < 1 << 63 => Some(small),
            _ => None,
        }
    }

    pub(crate) fn integer(&self) -> BigInt {
        match self {
            Self::Small(small) => (*small).into(),
            Self::Other(other) => (**other).clone(),
        }
    }

    /// Returns the value's residue from 0 up.
    pub(crate) fn reduce(&self, prime: &BigUint) -> BigUint {
        let (sign, magnitude) = self.integer().into_parts();
        let residue = magnitude % prime;
        if sign == Sign::Minus && residue != BigUint::ZERO { prime - residue } else { residue }
    }
}
