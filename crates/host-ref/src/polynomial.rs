//! Univariate polynomials as slices of coefficients, with the constant term first.

use ark_ff::Field;
use rayon::prelude::*;

use crate::{CHUNK, ntt, vector};

/// Evaluates a polynomial at `point`, by Horner's rule.
pub fn evaluate<F: Field>(coefficients: &[F], point: F) -> F {
    let horner = |terms: &[F], x: F| terms.iter().rfold(F::ZERO, |high, term| high * x + term);
    let chunks = coefficients.par_chunks(CHUNK);
    let chunk_values: Vec<F> = chunks.map(|chunk| horner(chunk, point)).collect();
    horner(&chunk_values, point.pow([CHUNK as u64]))
}

/// Divides a polynomial by `X - point`. Returns the quotient, which is one coefficient shorter, and
/// the remainder.
///
/// Synthetic division is exact for every point, including zero and the points of a domain.
pub fn divide_by_linear<F: Field>(coefficients: &[F], point: F) -> (Vec<F>, F) {
    let mut quotient = coefficients.to_vec();
    let remainder = quotient
        .iter_mut()
        .rfold(F::ZERO, |high, term| high * point + std::mem::replace(term, high));
    quotient.pop();
    (quotient, remainder)
}

/// Evaluates a polynomial of any degree at `shift * root^i`, for each `i` below `2^log_size`.
///
/// # Panics
///
/// Unless `root` has order `2^log_size`.
pub fn values_on_coset<F: Field>(coefficients: &[F], log_size: u32, root: F, shift: F) -> Vec<F> {
    let size = 1 << log_size;
    // X^size is constant on the coset, so the higher terms fold onto the lower ones.
    let constant = shift.pow([size as u64]);
    let (low, high) = coefficients.split_at(size.min(coefficients.len()));
    let term = |index| low.get(index).copied().unwrap_or(F::ZERO);
    let mut values: Vec<F> = (0..size).into_par_iter().with_min_len(CHUNK).map(term).collect();
    let mut factor = constant;
    for chunk in high.chunks(size) {
        vector::add_scaled(&mut values[..chunk.len()], chunk, factor);
        factor *= constant;
    }
    ntt::forward(&mut values, root, shift);
    values
}

/// Returns the coefficients of the Lagrange polynomial that is 1 at `root^index` and 0 at the other
/// powers of `root`.
///
/// # Panics
///
/// Unless `root` has order `2^log_size` and `index` is below that order.
pub fn lagrange<F: Field>(log_size: u32, root: F, index: usize) -> Vec<F> {
    let mut values = vec![F::ZERO; 1 << log_size];
    values[index] = F::ONE;
    ntt::inverse(&mut values, root, F::ONE);
    values
}

/// Computes the grand product of a permutation argument. Entry `i` of the vector is the product of
/// `numerators[j] / denominators[j]` over `j < i`, and the second result is the product over all
/// `j`. A zero denominator makes its ratio zero.
///
/// # Panics
///
/// If the lengths differ.
pub fn grand_product<F: Field>(numerators: &[F], denominators: &[F]) -> (Vec<F>, F) {
    let mut ratios = denominators.to_vec();
    vector::batch_invert(&mut ratios);
    vector::mul(&mut ratios, numerators);
    let total = vector::prefix_product(&mut ratios);
    (ratios, total)
}
