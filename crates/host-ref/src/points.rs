//! Scalar multiplications of many points, and the FFT over points. All points must be in the subgroup
//! of prime order.
//!
//! A function of points and scalars panics if their numbers differ.

use ark_ec::CurveGroup;
use ark_ec::scalar_mul::{BatchMulPreprocessing, double_and_add_affine};
use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ff::PrimeField;
use rayon::prelude::*;

use crate::ntt;

/// A parallel task covers this many points, which share the inversion that makes them affine.
const CHUNK: usize = 64;

/// `points[i] *= scalars[i]`.
pub fn multiply<C: SWCurveConfig>(points: &mut [Affine<C>], scalars: &[C::ScalarField]) {
    assert_eq!(points.len(), scalars.len(), "one scalar for each point");
    replace(points, |index, point| multiple(point, &scalars[index]));
}

/// `points[i] *= scalar`. The scalar is copied only to the stacks of rayon's threads.
pub fn scale<C: SWCurveConfig>(points: &mut [Affine<C>], scalar: &C::ScalarField) {
    replace(points, |_, point| multiple(point, scalar));
}

/// Returns `scalars[i] * base` for each `i`.
pub fn multiples<C: SWCurveConfig>(base: Affine<C>, scalars: &[C::ScalarField]) -> Vec<Affine<C>> {
    let tables = BatchMulPreprocessing::new(Projective::from(base), scalars.len());
    scalars.par_chunks(CHUNK).flat_map_iter(|scalars| tables.batch_mul(scalars)).collect()
}

/// Adds to each of the `sums` its own run of the terms `scalars[i] * points[i]`. `lens` has the
/// number of terms of each sum, in order.
pub fn add_sums<C: SWCurveConfig>(
    sums: &mut [Affine<C>],
    points: &[Affine<C>],
    scalars: &[C::ScalarField],
    lens: &[usize],
) {
    let mut starts = vec![0];
    lens.iter().for_each(|len| starts.push(starts[starts.len() - 1] + len));
    assert_eq!([lens.len(), points.len()], [sums.len(), scalars.len()], "matching lengths");
    assert_eq!(starts[sums.len()], points.len(), "every term in one sum");
    replace(sums, |index, &sum| {
        let terms = (starts[index]..starts[index + 1]).into_par_iter().with_min_len(CHUNK);
        terms.map(|term| multiple(&points[term], &scalars[term])).sum::<Projective<C>>() + sum
    });
}

/// The FFT over points, in natural order: `points[k]` becomes the sum of `root^(i k) * points[i]`.
///
/// # Panics
///
/// Unless the number of points is a power of two, and the order of `root`.
pub fn fft<C: SWCurveConfig>(points: &mut [Affine<C>], root: C::ScalarField) {
    let mut values: Vec<Projective<C>> = points.par_iter().map(|&point| point.into()).collect();
    let twiddles = ntt::twiddles(values.len(), root);
    ntt::butterflies(&mut values, &twiddles, 1, &|low, high, twiddle| {
        for (low, high) in low.iter_mut().zip(high) {
            let product = twiddle.map_or(*high, |twiddle| *high * twiddle);
            (*low, *high) = (*low + product, *low - product);
        }
    });
    ntt::bit_reverse(&mut values);
    replace(points, |index, _| values[index]);
}

/// Multiplies by double-and-add, with the shorter of the scalar and its negation. arkworks' own
/// product would cost as much for -1 as for any scalar, and would leave copies of it on the heap.
fn multiple<C: SWCurveConfig>(point: &Affine<C>, scalar: &C::ScalarField) -> Projective<C> {
    let (plain, negated) = (scalar.into_bigint(), (-*scalar).into_bigint());
    if plain <= negated {
        double_and_add_affine(point, plain)
    } else {
        -double_and_add_affine(point, negated)
    }
}

fn replace<C: SWCurveConfig>(
    points: &mut [Affine<C>],
    new: impl Fn(usize, &Affine<C>) -> Projective<C> + Sync,
) {
    points.par_chunks_mut(CHUNK).enumerate().for_each(|(index, chunk)| {
        let results = (index * CHUNK..).zip(&*chunk).map(|(index, point)| new(index, point));
        let results = Projective::normalize_batch(&Vec::from_iter(results));
        chunk.copy_from_slice(&results);
    });
}
