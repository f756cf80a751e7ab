//! The circle FFT, and columns of different sizes on a circle.
//!
//! Coefficient `i` is that of the product of y, x, 2x² − 1, and so on, for each bit of `i` that is
//! set, the lowest first. Values are in the order of a domain's rows.

use std::iter::successors;

use ark_ff::{AdditiveGroup, Field};
use limbwise_fields::{CircleDomain, CirclePoint, M31, QM31};
use rayon::prelude::*;

use crate::{CHUNK, vector};

/// The values of a polynomial, which may have fewer coefficients than the domain has rows.
///
/// # Panics
///
/// If it has more.
pub fn evaluate(domain: CircleDomain, coefficients: &[M31]) -> Vec<M31> {
    let mut values = vec![M31::ZERO; domain.size()];
    values[..coefficients.len()].copy_from_slice(coefficients);
    for (layer, twiddles) in twiddles(domain).iter().enumerate().rev() {
        butterflies(&mut values, layer, twiddles, |a, b, t| (a + b * t, a - b * t));
    }
    values
}

/// The coefficients of the polynomial with these values.
///
/// # Panics
///
/// If there is not one for each row.
pub fn interpolate(domain: CircleDomain, values: &[M31]) -> Vec<M31> {
    let mut coefficients = values.to_vec();
    for (layer, mut twiddles) in twiddles(domain).into_iter().enumerate() {
        vector::batch_invert(&mut twiddles);
        butterflies(&mut coefficients, layer, &twiddles, |a, b, t| (a + b, (a - b) * t));
    }
    vector::mul_constant(&mut coefficients, M31::ONE / M31::from(domain.size() as u64));
    coefficients
}

/// A polynomial at any point, from a power of two of coefficients.
pub fn evaluate_at(coefficients: &[M31], point: CirclePoint<QM31>) -> QM31 {
    let mut factors =
        [point.y].into_iter().chain(successors(Some(point.x), |&x| Some(double_x(x))));
    let mut terms: Vec<_> = coefficients.iter().copied().map(QM31::from_base_prime_field).collect();
    while let Some(factor) = factors.next().filter(|_| terms.len() > 1) {
        terms = terms
            .par_chunks(2)
            .with_min_len(CHUNK)
            .map(|pair| pair[0] + pair[1] * factor)
            .collect();
    }
    terms[0]
}

/// The point of each row.
pub fn points(domain: CircleDomain) -> Vec<CirclePoint<M31>> {
    // Each further bit of a pair's index adds a point of twice the order.
    let mut firsts = vec![domain.point(0)];
    for bit in 0..domain.log_size() - 1 {
        let step = CirclePoint::at(1 << (30 - bit));
        let shifted: Vec<_> =
            firsts.par_iter().with_min_len(CHUNK).map(|&point| point + step).collect();
        firsts.extend(shifted);
    }
    firsts.into_iter().flat_map(|point| [point, point.conjugate()]).collect()
}

/// What a column, with each pair of its rows repeated up to `rows` rows, holds in one of them.
pub fn lifted<T: Copy>(column: &[T], rows: usize, row: usize) -> T {
    column[row / (rows / column.len()) / 2 * 2 + row % 2]
}

/// Adds a column that is lifted to the size of the sums.
pub fn add_lifted(sums: &mut [QM31], terms: &[QM31]) {
    let rows = sums.len();
    sums.iter_mut().enumerate().for_each(|(row, sum)| *sum += lifted(terms, rows, row));
}

/// Layer 0 has the y of each pair of rows. Layer `l` has an x for each run of `2^(l + 1)` rows:
/// that of its first point, doubled `l − 1` times.
pub(crate) fn twiddles(domain: CircleDomain) -> Vec<Vec<M31>> {
    let points = points(domain);
    let ys = points.iter().step_by(2).map(|point| point.y).collect();
    let xs = points.iter().step_by(4).map(|point| point.x).collect();
    let halved = |xs: &Vec<M31>| Some(xs.iter().step_by(2).copied().map(double_x).collect());
    [ys].into_iter().chain(successors(Some(xs), halved)).take(domain.log_size() as usize).collect()
}

fn double_x<F: Field>(x: F) -> F {
    x.square().double() - F::ONE
}

fn butterflies(
    values: &mut [M31],
    layer: usize,
    twiddles: &[M31],
    butterfly: impl Fn(M31, M31, M31) -> (M31, M31) + Sync,
) {
    let runs = values.par_chunks_mut(2 << layer).zip_eq(twiddles);
    runs.with_min_len(CHUNK.div_ceil(1 << layer)).for_each(|(run, &twiddle)| {
        let (low, high) = run.split_at_mut(1 << layer);
        low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = butterfly(*a, *b, twiddle));
    });
}
