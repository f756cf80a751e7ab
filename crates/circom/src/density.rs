//! Estimates how much of a witness is bits, which cost a prover far less than other values.

use ark_ff::Field;

const SAMPLES: usize = 512;

/// Estimates the share of `values` that are neither 0 nor 1, from a few hundred of them.
pub fn wide_share<F: Field>(values: &[F]) -> f64 {
    // An odd step does not fall in with the power-of-two periods of a circuit's words.
    let sampled = values.iter().step_by((values.len() / SAMPLES) | 1);
    let wide = sampled.clone().filter(|value| !value.is_zero() && !value.is_one()).count();
    wide as f64 / sampled.len().max(1) as f64
}
