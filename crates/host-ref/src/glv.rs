//! Sums of a few multiples of points, which share one chain of doublings (Straus' method).
//!
//! The curve's endomorphism halves that chain. See Gallant, Lambert and Vanstone, "Faster Point
//! Multiplication on Elliptic Curves with Efficient Endomorphisms" (CRYPTO 2001).

use std::array;

use ark_ec::scalar_mul::glv::GLVConfig;
use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ff::{AdditiveGroup, BigInteger, PrimeField};

use crate::msm::msm;

/// The width of the non-adjacent form (wNAF), whose digits are odd and below `2^(WIDTH - 1)`.
const WIDTH: usize = 4;

/// With more terms than this, the bucket method is faster.
const MAX_TERMS: usize = 16;

/// The multiples 1, 3, 5 and so on of a point.
type OddMultiples<C> = [Projective<C>; 1 << (WIDTH - 2)];

/// Returns the sum of `scalars[i] * points[i]`, for points in the subgroup of prime order.
pub(crate) fn sum<C: GLVConfig>(points: &[Affine<C>], scalars: &[C::ScalarField]) -> Projective<C> {
    if points.len() > MAX_TERMS {
        return msm(points, scalars);
    }
    joint(points.iter().zip(scalars).map(|(&point, &scalar)| (point.into(), scalar)))
}

/// Returns the sum of `scalar * point` over a few terms, on the calling thread.
pub(crate) fn joint<C: GLVConfig>(
    terms: impl IntoIterator<Item = (Projective<C>, C::ScalarField)>,
) -> Projective<C> {
    let halves: Vec<_> = terms.into_iter().flat_map(|(point, k)| split(point, k)).collect();
    let len = halves.iter().map(|(_, digits)| digits.len()).max().unwrap_or(0);
    let mut total = Projective::ZERO;
    for place in (0..len).rev() {
        total.double_in_place();
        for (multiples, digits) in &halves {
            match digits.get(place).copied().unwrap_or(0) {
                0 => {}
                digit @ 1.. => total += &multiples[digit as usize / 2],
                digit => total -= &multiples[-digit as usize / 2],
            }
        }
    }
    total
}

/// Writes `scalar * point` as two terms with scalars of half the length, in signed digits.
fn split<C: GLVConfig>(
    point: Projective<C>,
    scalar: C::ScalarField,
) -> [(OddMultiples<C>, Vec<i64>); 2] {
    let (twice, mut next) = (point.double(), point);
    let multiples: OddMultiples<C> = array::from_fn(|index| {
        if index > 0 {
            next += &twice;
        }
        next
    });
    let (low, high) = match scalar.into_bigint().num_bits() {
        ..=128 => ((true, scalar), (true, C::ScalarField::ZERO)),
        _ => C::scalar_decomposition(scalar),
    };
    let digits = |(positive, half): (bool, C::ScalarField)| {
        let digits = half.into_bigint().find_wnaf(WIDTH).expect("a width between 2 and 63");
        digits.into_iter().map(|digit| if positive { digit } else { -digit }).collect()
    };
    [(multiples, digits(low)), (multiples.each_ref().map(C::endomorphism), digits(high))]
}
