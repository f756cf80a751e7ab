//! The steps of a STARK, computed row by row from their definitions: FRI folds, out-of-domain
//! evaluation, the DEEP quotient, pruned authentication paths and the LogUp trace.
//!
//! Evaluations are in bit-reversed order. A function panics if the lengths of its arguments do not
//! fit each other or its domain.
//!
//! - Ben-Sasson, Bentov, Horesh and Riabzev, "Fast Reed-Solomon Interactive Oracle Proofs of
//!   Proximity" (2018).
//! - Ben-Sasson, Goldberg, Kopparty and Saraf, "DEEP-FRI: Sampling Outside the Box Improves
//!   Soundness" (2019).
//! - Haböck, "Multivariate lookups based on logarithmic derivatives" (2022).
//! - Haböck, Levit and Papini, "Circle STARKs" (2024).

use std::collections::BTreeSet;
use std::iter::successors;

use ark_ff::{AdditiveGroup, FftField, Field};
use limbwise_fields::{CM31, CircleDomain, CirclePoint, M31, QM31};
use rayon::prelude::*;

use crate::circle::{self, lifted};
use crate::{CHUNK, ntt, vector};

/// Folds once for each layer of twiddles, with the challenges α, α², α⁴ and so on. A step turns
/// each pair of adjacent rows `(a, b)` into `(a + b)/2 + α·(a − b)/(2t)`, where `t` is the pair's
/// twiddle.
pub fn fold<E: Field>(values: &[E], twiddles: &[Vec<E::BasePrimeField>], alpha: E) -> Vec<E> {
    let mut folded = fold_without_halving(values, twiddles, alpha);
    vector::mul_constant(&mut folded, E::ONE / E::from(1u64 << twiddles.len()));
    folded
}

/// Folds values on a multiplicative subgroup with an arity of `2^log_arity`, as Plonky3 does.
pub fn fold_two_adic<E: Field>(values: &[E], beta: E, log_arity: u32) -> Vec<E> {
    let twiddles = |step| {
        let size = values.len() >> step;
        let root = E::BasePrimeField::get_root_of_unity(size as u64).expect("a subgroup's size");
        let mut powers = vector::powers(Field::ONE, root, size / 2);
        ntt::bit_reverse(&mut powers);
        powers
    };
    fold(values, &Vec::from_iter((0..log_arity).map(twiddles)), beta)
}

/// Returns the `2^log_size` points of the coset `g · H` of a two-adic subgroup, where `g` is the field's
/// generator.
pub fn coset_points<F: FftField>(log_size: u32) -> Vec<F> {
    let root = F::get_root_of_unity(1 << log_size).expect("a subgroup's size");
    let mut points = vector::powers(F::GENERATOR, root, 1 << log_size);
    ntt::bit_reverse(&mut points);
    points
}

/// Returns Plonky3's selectors of the first row, of the last row and of transitions, for a trace of
/// `2^log_height` rows and at a point outside its domain.
pub fn selectors<F: FftField>(log_height: u32, x: F) -> [F; 3] {
    let last = F::ONE / F::get_root_of_unity(1 << log_height).expect("a subgroup's size");
    let vanishing = x.pow([1 << log_height]) - F::ONE;
    [vanishing / (x - F::ONE), vanishing / (x - last), x - last]
}

/// Computes `Σ αⁱ · (yᵢ − pᵢ(x)) / (zᵢ − x)` at each of the [`coset_points`]. Claim `i` is the column
/// of `pᵢ`, the point `zᵢ` and the value `yᵢ`.
pub fn coset_quotient<E: Field>(
    log_size: u32,
    claims: &[(&[E::BasePrimeField], E, E)],
    alpha: E,
) -> Vec<E> {
    let lift = E::from_base_prime_field;
    let at = |(row, x)| {
        let term = |&(column, point, value): &(&[_], E, E)| {
            (value - lift(column[row])) / (point - lift(x))
        };
        claims.iter().rev().fold(E::ZERO, |sum, claim| sum * alpha + term(claim))
    };
    coset_points(log_size).into_iter().enumerate().map(at).collect()
}

/// Folds values on a circle domain into values on its line, which is the x-coordinates of its pairs
/// of rows. As in stwo, the result is not halved.
pub fn fold_circle(domain: CircleDomain, values: &[QM31], alpha: QM31) -> Vec<QM31> {
    fold_without_halving(values, &circle::twiddles(domain)[..1], alpha)
}

/// Sets `line = line · α² + f′`, where `f′` is the result of [`fold_circle`].
pub fn accumulate_circle(domain: CircleDomain, line: &mut [QM31], values: &[QM31], alpha: QM31) {
    vector::mul_constant(line, alpha.square());
    vector::add(line, &fold_circle(domain, values, alpha));
}

/// Folds values on a circle domain's line `steps` times, with α, α², α⁴ and so on. As in stwo, the
/// results are not halved.
pub fn fold_line(domain: CircleDomain, values: &[QM31], alpha: QM31, steps: u32) -> Vec<QM31> {
    fold_without_halving(values, &circle::twiddles(domain)[1..=steps as usize], alpha)
}

fn fold_without_halving<E: Field>(
    values: &[E],
    twiddles: &[Vec<E::BasePrimeField>],
    alpha: E,
) -> Vec<E> {
    let challenges = successors(Some(alpha), |alpha| Some(alpha.square()));
    twiddles.iter().zip(challenges).fold(values.to_vec(), |values, (layer, alpha)| {
        assert_eq!(values.len(), 2 * layer.len(), "two values for each twiddle");
        let mut inverses = layer.clone();
        vector::batch_invert(&mut inverses);
        let pairs = values.as_chunks().0.iter().zip(inverses);
        pairs
            .map(|(&[a, b], inverse)| a + b + alpha * (a - b).mul_by_base_prime_field(&inverse))
            .collect()
    })
}

/// Evaluates a power of two of coefficients in a tensor basis: coefficient `i` is multiplied by
/// factor `k` for each bit `k` that is set in `i`. Surplus factors are ignored.
pub fn evaluate_tensor<E: Field>(
    coefficients: &[E::BasePrimeField],
    factors: impl IntoIterator<Item = E>,
) -> E {
    let mut factors = factors.into_iter();
    let mut terms: Vec<_> = coefficients.iter().copied().map(E::from_base_prime_field).collect();
    while terms.len() > 1 {
        let factor = factors.next().expect("a factor for each bit of an index");
        terms = terms
            .par_chunks(2)
            .with_min_len(CHUNK)
            .map(|pair| pair[0] + pair[1] * factor)
            .collect();
    }
    terms[0]
}

/// Computes the inner product of a base-field column with extension-field weights.
pub fn inner_product<E: Field>(column: &[E::BasePrimeField], weights: &[E]) -> E {
    assert_eq!(column.len(), weights.len(), "a weight for each value");
    column.iter().zip(weights).map(|(value, weight)| weight.mul_by_base_prime_field(value)).sum()
}

/// Computes the weighted sum of base-field columns that have `rows` rows each.
pub fn combine<E: Field>(rows: usize, columns: &[&[E::BasePrimeField]], weights: &[E]) -> Vec<E> {
    let row = |row: usize| Vec::from_iter(columns.iter().map(|column| column[row]));
    (0..rows).map(|index| inner_product(&row(index), weights)).collect()
}

/// Returns the pruned authentication paths of some leaves of a binary Merkle tree: each sibling
/// that lies on none of the paths, layer by layer and from left to right.
///
/// `layers` starts with the leaves, and ends below the root or the Merkle cap.
pub fn pruned_paths<D: Copy>(layers: &[Vec<D>], leaves: &[usize]) -> Vec<D> {
    let siblings = layers.iter().enumerate().flat_map(|(level, layer)| {
        let known = BTreeSet::from_iter(leaves.iter().map(|leaf| leaf >> level));
        let needed = known.iter().map(|node| node ^ 1).filter(|sibling| !known.contains(sibling));
        Vec::from_iter(needed.map(|sibling| layer[sibling]))
    });
    siblings.collect()
}

/// Computes stwo's LogUp interaction trace and its claimed sum, from columns of
/// `[numerator, denominator]`.
///
/// Rows are in the order of the trace's steps. There must be at least one column, and no
/// denominator may be zero. Each result column is the previous one plus its own fractions. The last
/// is also a running sum down the rows, from which each row subtracts an equal share of the claimed
/// sum.
pub fn logup(fractions: &[Vec<[QM31; 2]>]) -> (Vec<Vec<QM31>>, QM31) {
    let (mut sums, mut columns) = (vec![QM31::ZERO; fractions[0].len()], Vec::new());
    for column in fractions {
        vector::add(
            &mut sums,
            &Vec::from_iter(column.iter().map(|[numerator, denominator]| *numerator / denominator)),
        );
        columns.push(sums.clone());
    }
    let claimed: QM31 = sums.iter().sum();
    let (share, mut running) = (claimed / QM31::from(sums.len() as u64), QM31::ZERO);
    for cell in &mut columns[fractions.len() - 1] {
        running += *cell - share;
        *cell = running;
    }
    (columns, claimed)
}

/// The claim that a column's polynomial has a given value at an out-of-domain point.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The polynomial's values, which are lifted if the domain has more rows.
    pub column: &'a [M31],
    /// The out-of-domain point, as it applies to the lifted column.
    pub point: CirclePoint<QM31>,
    /// The polynomial's value at the point.
    pub value: QM31,
    /// The coefficient of this claim in the random linear combination of all claims.
    pub weight: QM31,
}

/// Computes the DEEP quotient on a circle domain, as the weighted sum of one quotient for each
/// sample.
///
/// The numerator is the column minus the line that interpolates the sample and its conjugate over
/// CM31. The denominator is the line through the two points. Both are scaled as in stwo.
pub fn quotients(domain: CircleDomain, samples: &[Sample]) -> Vec<QM31> {
    let conjugate = |z: QM31| QM31::new(z.c0, -z.c1);
    let quotient = |row: usize, CirclePoint { x, y }: CirclePoint<M31>, sample: &Sample| {
        let Sample { column, point: p, value, weight } = *sample;
        let (rise, run) = (conjugate(value) - value, conjugate(p.y) - p.y);
        let cell = QM31::from_base_prime_field(lifted(column, domain.size(), row));
        let numerator = (cell - value) * run - (QM31::from_base_prime_field(y) - p.y) * rise;
        let (x, y) = (CM31::from_base_prime_field(x), CM31::from_base_prime_field(y));
        let line = (p.x.c0 - x) * p.y.c1 - (p.y.c0 - y) * p.x.c1;
        weight * numerator / QM31::new(line, CM31::default())
    };
    let rows = circle::points(domain).into_iter().enumerate();
    rows.map(|(row, point)| samples.iter().map(|sample| quotient(row, point, sample)).sum())
        .collect()
}
