//! Multi-scalar multiplication and the operations on many points, against `host-ref`.
//!
//! `bn254` tests one curve in full. `curves` and `custom` test the others briefly.

mod batches;
mod bn254;
mod curves;
mod custom;
mod points;

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::{AffineRepr, CurveGroup, PrimeGroup};
use ark_ff::{AdditiveGroup, Field, PrimeField, Zero};
use limbwise_fixtures::{edge_values, uniform};
use limbwise_host_ref::msm::msm as host;
use limbwise_msm::{AnyCurve, Msm, PendingPoint, Precompute, Tuning};
use limbwise_runtime::{Buffer, Result, testing};

const SINGLY: Tuning = Tuning { paired: Some(false), ..Tuning::DEFAULT };
const PAIRED: Tuning = Tuning { paired: Some(true), ..Tuning::DEFAULT };

/// Returns distinct points, at the cost of one addition each.
fn bases<C: AnyCurve>(len: usize) -> Vec<Affine<C>> {
    let [first, step] =
        [1, 2].map(|seed| Projective::generator() * uniform::<C::ScalarField>(seed, 1)[0]);
    let walk = std::iter::successors(Some(first), |point| Some(*point + step));
    Projective::normalize_batch(&walk.take(len).collect::<Vec<_>>())
}

/// Checks each vector of scalars against `host-ref`, with and without precomputation.
fn check<C: AnyCurve>(
    name: &str,
    bases: &[Affine<C>],
    inputs: &[Vec<C::ScalarField>],
    tuning: Tuning,
) -> Result<()> {
    let gpu = testing::device();
    let expected: Vec<_> =
        inputs.iter().map(|scalars| host(&bases[..scalars.len()], scalars)).collect();
    for precompute in [Precompute::None, Precompute::AllWindows] {
        let msm = Msm::with_tuning(&gpu, bases, precompute, tuning)?;
        for (index, (scalars, expected)) in inputs.iter().zip(&expected).enumerate() {
            let case = format!("{name} of {}, input {index}, {precompute:?}", bases.len());
            assert_eq!(msm.compute(&gpu.upload(scalars)?)?, *expected, "{case}, {tuning:?}");
        }
    }
    Ok(())
}

fn skewed_scalars<F: PrimeField>(len: usize) -> Vec<Vec<F>> {
    let random = uniform::<F>(3, len);
    let bits = |(i, &scalar)| [F::ZERO, F::ONE, F::ZERO, F::ONE, scalar][i % 5];
    let mut inputs = vec![
        random.iter().enumerate().map(bits).collect(),
        edge_values().into_iter().cycle().take(len).collect(),
    ];
    inputs.extend([F::ZERO, F::ONE, -F::ONE, random[0]].map(|scalar| vec![scalar; len]));
    inputs.push(random);
    inputs
}

/// Checks every combination of degenerate bases and skewed scalars.
fn edge_cases<C: AnyCurve>(len: usize, tuning: Tuning) -> Result<()> {
    let distinct = bases::<C>(len);
    let (p, q, infinity) = (distinct[0], distinct[1], Affine::zero());
    let cycle = |points: &[Affine<C>]| points.iter().copied().cycle().take(len).collect();
    let cases = [
        ("equal bases", cycle(&[p])),
        ("opposite bases", cycle(&[p, -p])),
        ("some at infinity", cycle(&[infinity, p, q, infinity, (p + q).into_affine()])),
        ("all at infinity", cycle(&[infinity])),
        ("distinct bases", distinct),
    ];
    let inputs = skewed_scalars(len);
    cases.iter().try_for_each(|(name, bases)| check(name, bases, &inputs, tuning))
}

/// Checks one curve on a few inputs that reach every special case of the point formulas and of the
/// digit recoding. Each runs with and without precomputation, and finishes on the host and on the device.
fn brief_check<C: AnyCurve>(tuning: Tuning) -> Result<()> {
    let gpu = testing::device();
    let ([p, q], infinity) = (bases::<C>(2).try_into().unwrap(), Affine::zero());
    let bases = [p, p, q, -q, infinity, q];
    let [s, t] = uniform::<C::ScalarField>(13, 2).try_into().unwrap();
    let (zero, one) = (C::ScalarField::ZERO, C::ScalarField::ONE);
    // (r + 1) / 2 and its negation are the largest scalars that the recoding sees.
    let half = one / one.double();
    let inputs = [
        // Equal points meet in a bucket, and then opposite points do.
        vec![s, s, t, t, t],
        vec![zero, one, -one, half, one, -half],
        // The sum is the point at infinity.
        vec![one, -one],
    ];
    let expected = inputs.each_ref().map(|scalars| host(&bases[..scalars.len()], scalars));
    for precompute in [Precompute::None, Precompute::AllWindows] {
        let msm = Msm::with_tuning(&gpu, &bases, precompute, tuning)?;
        let queued = inputs.iter().map(|scalars| msm.queue(&gpu.upload(scalars)?));
        check_both_finishes(queued.collect::<Result<_>>()?, &expected)?;
    }
    Ok(())
}

fn check_both_finishes<C: AnyCurve>(
    pending: Vec<PendingPoint<C>>,
    expected: &[Projective<C>],
) -> Result<()> {
    let mut points = testing::device().alloc(pending.len())?;
    PendingPoint::write_all(&pending, &mut points)?;
    assert_eq!(download_points::<C>(&points)?, expected, "device");
    let on_host = pending.into_iter().map(PendingPoint::wait).collect::<Result<Vec<_>>>()?;
    assert_eq!(on_host, expected, "host");
    Ok(())
}

fn download_points<C: AnyCurve>(points: &Buffer<[C::BaseField; 3]>) -> Result<Vec<Projective<C>>> {
    let jacobian = |[x, y, z]: [C::BaseField; 3]| {
        assert!(!y.is_zero(), "even infinity has a nonzero y");
        Projective::new_unchecked(x * z, y * z * z, z)
    };
    Ok(points.download()?.into_iter().map(jacobian).collect())
}
