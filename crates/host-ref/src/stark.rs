//! FRI's folds, the quotients and the logup trace of a circle STARK, row by row from their
//! definitions.
//!
//! A function panics if its columns do not fit its domain.

use ark_ff::{AdditiveGroup, Field};
use limbwise_fields::{CM31, CircleDomain, CirclePoint, M31, QM31};

use crate::circle::{self, lifted};

/// Folds values on a domain into values on its line, the x-coordinates of its pairs of rows.
pub fn fold_circle(domain: CircleDomain, values: &[QM31], alpha: QM31) -> Vec<QM31> {
    fold(values, &circle::twiddles(domain)[0], alpha)
}

/// `line = line · α² + f′`, where `f′` is what [`fold_circle`] gives.
pub fn accumulate_circle(domain: CircleDomain, line: &mut [QM31], values: &[QM31], alpha: QM31) {
    crate::vector::mul_constant(line, alpha.square());
    crate::vector::add(line, &fold_circle(domain, values, alpha));
}

/// Folds values on a domain's line `steps` times, with α, α², α⁴ and so on.
pub fn fold_line(domain: CircleDomain, values: &[QM31], mut alpha: QM31, steps: u32) -> Vec<QM31> {
    let mut values = values.to_vec();
    for twiddles in &circle::twiddles(domain)[1..=steps as usize] {
        (values, alpha) = (fold(&values, twiddles, alpha), alpha.square());
    }
    values
}

fn fold(values: &[QM31], twiddles: &[M31], alpha: QM31) -> Vec<QM31> {
    assert_eq!(values.len(), 2 * twiddles.len(), "two values for each twiddle");
    let mut inverses = twiddles.to_vec();
    crate::vector::batch_invert(&mut inverses);
    let pairs = values.as_chunks().0.iter().zip(inverses);
    pairs
        .map(|(&[a, b], inverse)| a + b + alpha * (a - b).mul_by_base_prime_field(&inverse))
        .collect()
}

/// The interaction trace and the claimed sum for columns of numerators and denominators, whose rows
/// are in the order of the trace's steps. There is at least one column, and no denominator is zero.
///
/// Each column adds its fractions to the column before. The last also runs down the rows, less an
/// equal share of the claimed sum in each.
pub fn logup(fractions: &[Vec<[QM31; 2]>]) -> (Vec<Vec<QM31>>, QM31) {
    let (mut sums, mut columns) = (vec![QM31::ZERO; fractions[0].len()], Vec::new());
    for column in fractions {
        crate::vector::add(
            &mut sums,
            &Vec::from_iter(column.iter().map(|[above, below]| *above / below)),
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

/// The claim that a column's polynomial has a value at a point.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The polynomial's values, which are lifted if the domain has more rows.
    pub column: &'a [M31],
    /// Where it was sampled, on the scale of the domain.
    pub point: CirclePoint<QM31>,
    /// Its value there.
    pub value: QM31,
    /// The random factor of this claim in the sum of all.
    pub weight: QM31,
}

/// The weighted sum, on a domain, of each column less the line through its sample and the sample's
/// conjugate over CM31, divided by the line through the two points. Both are scaled as in stwo.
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
