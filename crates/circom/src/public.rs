//! `public.json`: the public signals, as an array of numbers.

use ark_ff::PrimeField;

use crate::Result;
use crate::json::{self, Number};

/// Reads the public signals.
pub fn public_from_json<F: PrimeField>(json: &[u8]) -> Result<Vec<F>> {
    let numbers: Vec<Number> = json::parse(json, "an array of public signals")?;
    let element =
        |(index, number): (usize, &Number)| number.element(&format!("public signal {index}"));
    numbers.iter().enumerate().map(element).collect()
}

/// Writes the public signals.
pub fn public_to_json<F: PrimeField>(signals: &[F]) -> String {
    json::print(&signals.iter().map(Number::quoted).collect::<Vec<_>>())
}
