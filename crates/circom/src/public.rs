//! `public.json`: the public signals, as an array of numbers.

use ark_ff::PrimeField;
use serde::de::IgnoredAny;

use crate::json::{self, Number};
use crate::{Result, check};

/// Reads a `public.json` of at most 2^20 signals.
pub fn public_from_json<F: PrimeField>(json: &[u8]) -> Result<Vec<F>> {
    const EXPECTED: &str = "an array of public signals";
    // Counting takes no memory, whereas a number takes many times its text.
    check::public_len(json::parse::<Vec<IgnoredAny>>(json, EXPECTED)?.len())?;
    let numbers: Vec<Number> = json::parse(json, EXPECTED)?;
    let element =
        |(index, number): (usize, &Number)| number.element(&format!("public signal {index}"));
    numbers.iter().enumerate().map(element).collect()
}

/// The public signals as snarkjs writes them.
pub fn public_to_json<F: PrimeField>(signals: &[F]) -> String {
    json::print(&signals.iter().map(Number::quoted).collect::<Vec<_>>())
}
