//! Arithmetic on slices of field elements, in place.
//!
//! A function of two slices panics if their lengths differ.

use ark_ff::Field;
use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use rayon::prelude::*;

use crate::CHUNK;

/// `values[i] += other[i]`.
pub fn add<F: Field>(values: &mut [F], other: &[F]) {
    combine(values, other, |a, b| a + b);
}

/// `values[i] -= other[i]`.
pub fn sub<F: Field>(values: &mut [F], other: &[F]) {
    combine(values, other, |a, b| a - b);
}

/// `values[i] *= other[i]`.
pub fn mul<F: Field>(values: &mut [F], other: &[F]) {
    combine(values, other, |a, b| a * b);
}

/// `values[i] += other[i] * factor`.
pub fn add_scaled<F: Field>(values: &mut [F], other: &[F], factor: F) {
    combine(values, other, |a, b| a + b * factor);
}

/// `values[i] -= other[i] * factor`.
pub fn sub_scaled<F: Field>(values: &mut [F], other: &[F], factor: F) {
    combine(values, other, |a, b| a - b * factor);
}

/// `values[i] = -values[i]`.
pub fn neg<F: Field>(values: &mut [F]) {
    map(values, |a| -a);
}

/// `values[i] *= values[i]`.
pub fn square<F: Field>(values: &mut [F]) {
    map(values, |a| a.square());
}

/// `values[i] += constant`.
pub fn add_constant<F: Field>(values: &mut [F], constant: F) {
    map(values, |a| a + constant);
}

/// `values[i] -= constant`.
pub fn sub_constant<F: Field>(values: &mut [F], constant: F) {
    map(values, |a| a - constant);
}

/// `values[i] *= constant`.
pub fn mul_constant<F: Field>(values: &mut [F], constant: F) {
    map(values, |a| a * constant);
}

/// `values[i] *= first * ratio^i`.
pub fn mul_powers<F: Field>(values: &mut [F], first: F, ratio: F) {
    let chunks = values.par_chunks_mut(CHUNK).enumerate();
    chunks.for_each(|(index, chunk)| {
        let mut power = first * ratio.pow([(index * CHUNK) as u64]);
        for value in chunk {
            *value *= power;
            power *= ratio;
        }
    });
}

/// Returns the first `len` terms of the geometric series `first * ratio^i`.
pub fn powers<F: Field>(first: F, ratio: F, len: usize) -> Vec<F> {
    let mut terms: Vec<F> = rayon::iter::repeat_n(F::ONE, len).with_min_len(CHUNK).collect();
    mul_powers(&mut terms, first, ratio);
    terms
}

/// Inverts every element by Montgomery's trick. Zeros stay zero and do not disturb the others.
pub fn batch_invert<F: Field>(values: &mut [F]) {
    values.par_chunks_mut(CHUNK).for_each(invert_nonzero);
}

/// Does what [`batch_invert`] does, on the calling thread.
pub(crate) fn invert_nonzero<F: Field>(values: &mut [F]) {
    let mut prefixes: Vec<F> = values.iter().copied().filter(|a| !a.is_zero()).collect();
    let product = prefix_product(&mut prefixes);
    let mut inverse = product.inverse().expect("a field has no zero divisors");
    let nonzero = values.iter_mut().filter(|a| !a.is_zero());
    for (value, prefix) in nonzero.rev().zip(prefixes.into_iter().rev()) {
        (*value, inverse) = (inverse * prefix, inverse * *value);
    }
}

/// Computes the exclusive prefix product in place, so the first element becomes 1. Returns the
/// product of all elements.
pub fn prefix_product<F: Field>(values: &mut [F]) -> F {
    values.iter_mut().fold(F::ONE, |product, value| product * std::mem::replace(value, product))
}

/// The sum of all elements.
pub fn sum<F: Field>(values: &[F]) -> F {
    values.par_iter().sum()
}

/// `values[indices[i]]` for each `i`.
///
/// # Panics
///
/// If an index is out of range.
pub fn gather<F: Field>(values: &[F], indices: &[u32]) -> Vec<F> {
    indices.par_iter().map(|&i| values[i as usize]).collect()
}

/// Samples `len` uniformly random elements. Element `i` comes from stream `i` of ChaCha20 keyed by
/// `seed`, so it depends neither on `len` nor on how the work is divided.
pub fn random<F: Field>(seed: [u8; 32], len: usize) -> Vec<F> {
    let element = |index: usize| {
        let mut rng = ChaCha20Rng::from_seed(seed);
        rng.set_stream(index as u64);
        F::rand(&mut rng)
    };
    (0..len).into_par_iter().map(element).collect()
}

fn map<F: Field>(values: &mut [F], operation: impl Fn(F) -> F + Sync) {
    let values = values.par_iter_mut().with_min_len(CHUNK);
    values.for_each(|a| *a = operation(*a));
}

fn combine<F: Field>(values: &mut [F], other: &[F], operation: impl Fn(F, F) -> F + Sync) {
    let pairs = values.par_iter_mut().zip_eq(other).with_min_len(CHUNK);
    pairs.for_each(|(a, b)| *a = operation(*a, *b));
}
