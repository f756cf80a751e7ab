//! `public.json`: the public signals, as an array of numbers.

use ark_ff::PrimeField;
use serde::de::IgnoredAny;

use crate::json::{self, Number};
use crate::{Error, Result};

/// A verifier works on each, so no circuit has nearly as many.
pub(crate) const MOST_SIGNALS: usize = 1 << 20;

/// Reads at most 2^20 public signals.
pub fn public_from_json<F: PrimeField>(json: &[u8]) -> Result<Vec<F>> {
    const EXPECTED: &str = "an array of public signals";
    // Counting takes no memory, whereas a number takes many times its text.
    let len = json::parse::<Vec<IgnoredAny>>(json, EXPECTED)?.len();
    if len > MOST_SIGNALS {
        return Err(Error::invalid("public signals", format_args!("at most {MOST_SIGNALS}"), len));
    }
    let numbers: Vec<Number> = json::parse(json, EXPECTED)?;
    let element =
        |(index, number): (usize, &Number)| number.element(&format!("public signal {index}"));
    numbers.iter().enumerate().map(element).collect()
}

/// Writes the public signals.
pub fn public_to_json<F: PrimeField>(signals: &[F]) -> String {
    json::print(&signals.iter().map(Number::quoted).collect::<Vec<_>>())
}
