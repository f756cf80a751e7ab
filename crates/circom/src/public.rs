//! `public.json`: the public signals, as an array of numbers.

use ark_ff::PrimeField;
use serde::de::IgnoredAny;

use crate::json::{self, Number, Text};
use crate::{Error, Result, check};

const EXPECTED: &str = "an array of public signals";

/// Reads a `public.json` of at most 2^20 signals. `null` is none, as rapidsnark writes it.
pub fn public_from_json<F: PrimeField>(json: &[u8]) -> Result<Vec<F>> {
    let element =
        |(index, number): (usize, &Number)| number.element(&format!("public signal {index}"));
    numbers(&Text::new(json, EXPECTED)?)?.iter().enumerate().map(element).collect()
}

/// The public signals as snarkjs writes them.
pub fn public_to_json<F: PrimeField>(signals: &[F]) -> String {
    json::print(&signals.iter().map(Number::quoted).collect::<Vec<_>>())
}

/// Whether a file holds public signals, of any curve.
pub fn is_public_json(json: &[u8]) -> bool {
    let check = || {
        let text = Text::new(json, EXPECTED)?;
        numbers(&text)?.iter().try_for_each(|number| number.integer("a signal").map(drop))?;
        Ok::<_, Error>(())
    };
    check().is_ok()
}

fn numbers<'t>(text: &'t Text) -> Result<Vec<Number<'t>>> {
    // Counting takes no memory, whereas a number takes many times its text.
    check::public_len(text.parse::<Option<Vec<IgnoredAny>>>()?.map_or(0, |all| all.len()))?;
    Ok(text.parse::<Option<_>>()?.unwrap_or_default())
}
