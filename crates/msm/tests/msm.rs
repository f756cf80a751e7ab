//! Multi-scalar multiplication against `host-ref`.

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::{AffineRepr, CurveGroup, PrimeGroup};
use ark_ff::{PrimeField, Zero};
use limbwise_fixtures::{edge_values, uniform};
use limbwise_host_ref::msm::msm as host;
use limbwise_msm::{Curve, Msm, PendingPoint, Precompute, Tuning};
use limbwise_runtime::{Error, Result, testing};

type Bn254 = ark_bn254::g1::Config;
type Bls12_381 = ark_bls12_381::g1::Config;
type Bn254G2 = ark_bn254::g2::Config;
type Bls12_381G2 = ark_bls12_381::g2::Config;

const SINGLY: Tuning = Tuning { paired: Some(false), ..Tuning::DEFAULT };
const PAIRED: Tuning = Tuning { paired: Some(true), ..Tuning::DEFAULT };

/// Distinct points, at one addition each.
fn bases<C: Curve>(len: usize) -> Vec<Affine<C>> {
    let [first, step] =
        [1, 2].map(|seed| Projective::generator() * uniform::<C::ScalarField>(seed, 1)[0]);
    let walk = std::iter::successors(Some(first), |point| Some(*point + step));
    Projective::normalize_batch(&walk.take(len).collect::<Vec<_>>())
}

fn check<C: Curve>(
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

fn any_length<C: Curve>() -> Result<()> {
    for len in [0, 1, 2, 33, 700] {
        let inputs = [uniform(4, len), uniform(5, len / 2)];
        check("uniform", &bases::<C>(len), &inputs, Tuning::DEFAULT)?;
    }
    Ok(())
}

fn awkward_input<C: Curve>(len: usize, tuning: Tuning) -> Result<()> {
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

#[test]
fn any_length_on_bn254() -> Result<()> {
    any_length::<Bn254>()
}

#[test]
fn any_length_on_bls12_381() -> Result<()> {
    any_length::<Bls12_381>()
}

#[test]
fn awkward_bases_and_scalars_on_bn254() -> Result<()> {
    awkward_input::<Bn254>(66, SINGLY)
}

#[test]
fn awkward_bases_and_scalars_on_bls12_381() -> Result<()> {
    awkward_input::<Bls12_381>(33, SINGLY)
}

#[test]
fn awkward_bases_and_scalars_in_g2_of_bn254() -> Result<()> {
    awkward_input::<Bn254G2>(10, SINGLY)
}

#[test]
fn awkward_bases_and_scalars_in_g2_of_bls12_381() -> Result<()> {
    awkward_input::<Bls12_381G2>(5, SINGLY)
}

#[test]
fn awkward_bases_and_scalars_in_pairs() -> Result<()> {
    awkward_input::<Bn254>(33, PAIRED)
}

#[test]
fn pairs_in_g2() -> Result<()> {
    let (p, q) = (bases::<Bn254G2>(2)[0], bases::<Bn254G2>(2)[1]);
    check("pairs", &[p, p, -p, q, Affine::zero()], &skewed_scalars(5)[3..], PAIRED)
}

/// 2 divides BN254's 254 bits, and 5 the other's 255, so the top window is full. At 14 a tile of
/// the sort spans more bins than it tallies by itself.
#[test]
fn narrow_and_wide_windows() -> Result<()> {
    let of_width = |width| Tuning { width: Some(width), ..Tuning::DEFAULT };
    for width in [2, 14] {
        check("width", &bases::<Bn254>(80), &skewed_scalars(80)[1..2], of_width(width))?;
    }
    check("width", &bases::<Bls12_381>(80), &skewed_scalars(80)[1..2], of_width(5))
}

#[test]
fn input_in_several_pieces() -> Result<()> {
    let tuning = Tuning { piece: 40, ..Tuning::DEFAULT };
    check("pieces", &bases::<Bn254>(101), &[uniform(6, 101), uniform(7, 80)], tuning)
}

#[test]
fn several_tiles_in_a_window() -> Result<()> {
    let (gpu, bases) = (testing::device(), bases::<Bn254>(9000));
    let scalars = skewed_scalars(bases.len()).swap_remove(0);
    let msm = Msm::new(&gpu, &bases, Precompute::None)?;
    assert_eq!(msm.compute(&gpu.upload(&scalars)?)?, host(&bases, &scalars));
    Ok(())
}

#[test]
fn queued_ten_times_without_waiting() -> Result<()> {
    let gpu = testing::device();
    let streams = [gpu.clone(), gpu.new_stream()?, gpu.new_stream()?];
    let (bases, scalars) = (bases::<Bn254>(100), uniform(8, 100));
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::AllWindows)?, gpu.upload(&scalars)?);
    let queue = |stream| msm.queue(uploaded.view().on(stream));
    let queued: Vec<_> = streams.iter().cycle().take(10).map(queue).collect::<Result<_>>()?;
    drop((msm, uploaded));
    for point in queued {
        assert_eq!(point.wait()?, host(&bases, &scalars));
    }
    Ok(())
}

#[test]
fn too_many_scalars_and_too_little_memory_are_refused() -> Result<()> {
    let gpu = testing::private_device();
    let (bases, scalars) = (bases::<Bn254>(4), uniform(9, 5));
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::None)?, gpu.upload(&scalars)?);
    assert_eq!(msm.bytes(), 4 * 64);
    let refusal = msm.compute(&uploaded).unwrap_err().to_string();
    assert_eq!(refusal, "scalars: expected at most 4, one for each base, got 5");

    gpu.set_memory_limit(Some(10_000));
    assert!(matches!(msm.compute(uploaded.slice(..4)?), Err(Error::OutOfMemory { .. })));
    gpu.set_memory_limit(None);
    assert_eq!(msm.compute(uploaded.slice(..4)?)?, host(&bases, &scalars[..4]));
    Ok(())
}

#[test]
fn less_memory_drops_the_precomputation_and_then_streams_the_bases() -> Result<()> {
    let gpu = testing::private_device();
    let (bases, scalars) = (bases::<Bn254>(300), uniform(10, 300));
    let (uploaded, plain) = (gpu.upload(&scalars)?, size_of_val(&bases[..]));
    let within = |bytes| {
        gpu.set_memory_limit(Some(size_of_val(&scalars[..]) + bytes));
        Msm::new(&gpu, &bases, Precompute::AllWindows)
    };
    let Err(Error::OutOfMemory { requested, available: 0, .. }) = within(0) else {
        panic!("no refusal")
    };
    let least = requested as usize;
    assert!(matches!(within(least - 1), Err(Error::OutOfMemory { .. })));

    for (bytes, kept) in
        [(least, 0..=0), (2 * least, plain..=plain), (8 << 20, 9 * plain..=99 * plain)]
    {
        let msm = within(bytes)?;
        assert!(kept.contains(&msm.bytes()), "{} of {bytes} bytes", msm.bytes());
        for len in [300, 70] {
            assert_eq!(msm.compute(uploaded.slice(..len)?)?, host(&bases[..len], &scalars[..len]));
        }
    }
    Ok(())
}

#[test]
fn bases_from_a_buffer_on_the_card_or_pinned() -> Result<()> {
    let (gpu, bases, scalars) = (testing::device(), bases::<Bn254>(20), uniform(11, 20));
    let (on_card, uploaded) = (gpu.upload(&bases)?, gpu.upload(&scalars)?);
    let mut queued = Vec::new();
    for precompute in [Precompute::None, Precompute::AllWindows] {
        for buffer in [on_card.view().to_buffer()?, on_card.view().to_pinned()?] {
            queued.push(Msm::from_buffer(buffer, precompute)?.queue(&uploaded)?);
        }
    }
    let total = queued.into_iter().sum::<PendingPoint<_>>().wait()?;
    assert_eq!(total, host(&bases, &scalars) * ark_bn254::Fr::from(4));
    Ok(())
}

fn finishes_on_the_device<C: Curve>() -> Result<()> {
    let (gpu, bases, scalars) = (testing::device(), bases::<C>(5), uniform(12, 5));
    let msm =
        Msm::with_tuning(&gpu, &bases, Precompute::None, Tuning { piece: 3, ..Tuning::DEFAULT })?;
    let inputs = [&scalars[..], &[], &[0.into()], &scalars[..1]];
    let pending = inputs.map(|scalars| msm.queue(&gpu.upload(scalars).unwrap()).unwrap());
    let mut points = gpu.alloc(inputs.len())?;
    PendingPoint::write_all(&pending, &mut points)?;
    for ([x, y, z], scalars) in points.download()?.into_iter().zip(inputs) {
        assert!(!y.is_zero());
        assert_eq!(
            Projective::new_unchecked(x * z, y * z * z, z),
            host(&bases[..scalars.len()], scalars)
        );
    }
    assert!(PendingPoint::write_all(&pending[1..], &mut points).is_err());
    Ok(())
}

#[test]
fn points_can_stay_on_the_device() -> Result<()> {
    finishes_on_the_device::<Bls12_381>()?;
    finishes_on_the_device::<Bn254G2>()
}

#[test]
#[ignore = "needs a GPU"]
fn large_and_awkward() -> Result<()> {
    for tuning in [SINGLY, PAIRED] {
        awkward_input::<Bn254>((1 << 17) + 1, tuning)?;
        awkward_input::<Bn254G2>((1 << 14) + 1, tuning)?;
    }
    awkward_input::<Bls12_381>((1 << 15) + 1, SINGLY)?;
    awkward_input::<Bls12_381G2>((1 << 13) + 1, SINGLY)?;
    finishes_on_the_device::<Bn254>()?;
    finishes_on_the_device::<Bls12_381G2>()
}
