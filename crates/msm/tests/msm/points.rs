//! The operations of `Points`. BN254's G1 is tested in full, and other groups briefly.

use ark_bn254::g1::Config as Bn254;
use ark_bn254::{Fr, G1Affine};
use ark_ec::AffineRepr;
use ark_ec::scalar_mul::double_and_add_affine;
use ark_ec::short_weierstrass::Affine;
use ark_ff::{FftField, Field, PrimeField};
use limbwise_fixtures::{assert_refused, edge_values, rng, uniform};
use limbwise_host_ref::points as host;
use limbwise_msm::{Curve, Points};
use limbwise_runtime::{Device, Result, testing};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::bases;

/// Returns points among which some are equal, opposite or at infinity.
fn awkward_points<C: Curve>(seed: u64, len: usize) -> Vec<Affine<C>> {
    let (distinct, mut rng) = (bases::<C>(len), rng(seed));
    let pick = |&own: &Affine<C>| {
        *[own, own, distinct[0], -distinct[0], Affine::zero()].choose(&mut rng).unwrap()
    };
    distinct.iter().map(pick).collect()
}

/// Returns the edge cases of the field, the scalars around the largest digit, and uniform ones.
fn awkward_scalars<C: Curve>(seed: u64, len: usize) -> Vec<C::ScalarField> {
    let digits = [7, 8, 9, 15, 16, 127, 128, 129, 0x8888_8888_8888_8888_u64];
    let mut scalars = edge_values();
    scalars.extend(digits.map(C::ScalarField::from).into_iter().flat_map(|x| [x, -x]));
    scalars.extend(uniform::<C::ScalarField>(seed, len.saturating_sub(scalars.len()).max(16)));
    scalars.shuffle(&mut rng(seed));
    scalars.truncate(len);
    scalars
}

fn check_products<C: Curve>(gpu: &Device, len: usize) -> Result<()> {
    let (kernels, scalars) = (Points::<C>::new(gpu)?, awkward_scalars::<C>(1, len));
    let secret = uniform(2, 1)[0];
    for mut expected in [bases::<C>(len), awkward_points(3, len)] {
        let mut points = gpu.upload(&expected)?;
        kernels.multiply(&mut points, &gpu.upload(&scalars)?)?;
        host::multiply(&mut expected, &scalars);
        assert!(points.download()? == expected, "{len} points times their own scalars");
        kernels.scale(&mut points, &secret)?;
        host::scale(&mut expected, &secret);
        assert!(points.download()? == expected, "{len} points times one scalar");
    }
    Ok(())
}

fn check_multiples<C: Curve>(gpu: &Device, scalars: &[C::ScalarField]) -> Result<()> {
    let (base, mut points) = (bases::<C>(1)[0], gpu.alloc(scalars.len())?);
    Points::new(gpu)?.multiples(&mut points, base, &gpu.upload(scalars)?)?;
    assert!(points.download()? == host::multiples(base, scalars), "{} multiples", scalars.len());
    Ok(())
}

fn check_sums<C: Curve>(gpu: &Device, lens: &[usize], scalars: &[C::ScalarField]) -> Result<()> {
    let (terms, mut expected) = (awkward_points(4, scalars.len()), awkward_points(5, lens.len()));
    let mut sums = gpu.upload(&expected)?;
    Points::<C>::new(gpu)?.add_sums(
        &mut sums,
        &gpu.upload(&terms)?,
        &gpu.upload(scalars)?,
        lens,
    )?;
    host::add_sums(&mut expected, &terms, scalars, lens);
    assert!(sums.download()? == expected, "{} sums of {} terms", lens.len(), terms.len());
    Ok(())
}

fn check_fft<C: Curve>(gpu: &Device, mut expected: Vec<Affine<C>>) -> Result<()> {
    let root = C::ScalarField::get_root_of_unity(expected.len() as u64).unwrap();
    let mut points = gpu.upload(&expected)?;
    Points::new(gpu)?.fft(&mut points, root)?;
    host::fft(&mut expected, root);
    assert!(points.download()? == expected, "an FFT of {} points", expected.len());
    Ok(())
}

fn check_all<C: Curve>(log_size: u32) -> Result<()> {
    let (gpu, len) = (&testing::device(), 1 << log_size);
    let scalars = awkward_scalars::<C>(6, len);
    check_products::<C>(gpu, len + 1)?;
    check_multiples::<C>(gpu, &scalars)?;
    check_sums::<C>(gpu, &[1, 0, len - 2, 1], &scalars)?;
    check_fft(gpu, bases::<C>(len))
}

/// Enough scalars for a fixed base to get its tables. Most are small, to save time.
fn scalars_for_tables() -> Vec<Fr> {
    awkward_scalars::<Bn254>(7, 100).into_iter().chain((-2000..2000).map(Fr::from)).collect()
}

#[test]
fn smoke_every_kernel() -> Result<()> {
    check_all::<Bn254>(2)?;
    check_multiples::<Bn254>(&testing::device(), &scalars_for_tables())
}

#[test]
fn products_of_any_length() -> Result<()> {
    [0, 1, 130].into_iter().try_for_each(|len| check_products::<Bn254>(&testing::device(), len))
}

#[test]
fn sums_of_any_lengths() -> Result<()> {
    let (gpu, mut rng) = (&testing::device(), rng(8));
    let mut cases = vec![vec![], vec![0, 0], vec![1], vec![0, 1], vec![4, 4], vec![1, 700, 2]];
    let mut lens = || Vec::from_iter((0..20).map(|_| rng.gen_range(0..40) >> rng.gen_range(0..6)));
    cases.extend((0..10).map(|_| lens()));
    for lens in cases {
        let scalars = (0..lens.iter().sum()).map(|_: usize| Fr::from(rng.gen_range(-2..3)));
        check_sums::<Bn254>(gpu, &lens, &Vec::from_iter(scalars))?;
    }
    Ok(())
}

#[test]
fn ffts_of_any_size() -> Result<()> {
    let gpu = &testing::device();
    for len in [1, 2, 8, 32] {
        check_fft(gpu, awkward_points::<Bn254>(9, len))?;
        check_fft(gpu, vec![G1Affine::generator(); len])?;
    }
    check_fft(gpu, bases::<Bn254>(512))
}

#[test]
fn bn254_g2() -> Result<()> {
    check_all::<ark_bn254::g2::Config>(2)
}

#[test]
fn bls12_381() -> Result<()> {
    check_all::<ark_bls12_381::g1::Config>(2)?;
    check_all::<ark_bls12_381::g2::Config>(2)
}

#[test]
fn outside_the_subgroup_a_scalar_is_its_shortest_integer() -> Result<()> {
    use ark_bls12_381::{Fr, G1Affine};
    let on_curve = |x: u8| G1Affine::get_point_from_x_unchecked(x.into(), true);
    let (before, gpu) = (Vec::from_iter((0..12).filter_map(on_curve)), testing::device());
    let mut points = gpu.upload(&before)?;
    Points::new(&gpu)?.scale(&mut points, &(Fr::ONE / Fr::from(2)))?;
    for (point, product) in before.iter().zip(points.download()?) {
        assert!(!point.is_in_correct_subgroup_assuming_on_curve());
        assert_eq!(product, -double_and_add_affine(point, Fr::MODULUS_MINUS_ONE_DIV_TWO));
    }
    Ok(())
}

/// A scalar of secp256k1 fills its words, so only its negation frees the bit for the sign.
#[test]
fn secp256k1_on_edge_scalars() -> Result<()> {
    check_products::<ark_secp256k1::Config>(&testing::device(), 90)
}

#[test]
fn arguments_of_the_wrong_shape_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (kernels, before) = (Points::<Bn254>::new(&gpu)?, bases::<Bn254>(4));
    let (mut points, terms) = (gpu.upload(&before)?, gpu.upload(&before[..3])?);
    let scalars = gpu.upload(&[Fr::ONE; 3])?;
    assert_refused(kernels.multiply(&mut points, &scalars), "expected 4 elements, got 3");
    assert_refused(kernels.multiples(&mut points, before[0], &scalars), "expected 4 elements");
    assert_refused(kernels.add_sums(&mut points, &terms, &scalars, &[3]), "lengths of the sums");
    for lens in [[1; 4], [usize::MAX, 4, 0, 0]] {
        assert_refused(kernels.add_sums(&mut points, &terms, &scalars, &lens), "terms of the sums");
    }
    assert_refused(kernels.fft(points.slice_mut(..3)?, Fr::ONE), "a power of two");
    assert_refused(kernels.fft(points.slice_mut(..1)?, -Fr::ONE), "order 2^0");
    assert_refused(kernels.fft(&mut points, -Fr::ONE), "order 2^2");
    assert_eq!(points.download()?, before);
    Ok(())
}

#[test]
fn no_operation_exceeds_its_bytes_per_point() -> Result<()> {
    let (gpu, len) = (&testing::private_device(), 256);
    gpu.set_memory_limit(Some(len * Points::<Bn254>::bytes_per_point()));
    check_sums::<Bn254>(gpu, &vec![1; len], &vec![Fr::ONE; len])?;
    check_fft(gpu, vec![G1Affine::zero(); len])
}

/// The pool hands out the block of the scalar's magnitude again. The emulator would poison it first.
#[test]
#[ignore = "needs a GPU"]
fn a_secret_is_wiped_from_device_memory() -> Result<()> {
    let gpu = testing::gpu();
    let (kernels, mut points) = (Points::new(&gpu)?, gpu.upload(&bases::<Bn254>(4))?);
    let free_block = || gpu.alloc::<u32>(8)?.download();
    drop(gpu.upload(&[7u32; 8])?);
    assert_eq!(free_block()?, [7; 8]);
    kernels.scale(&mut points, &uniform(11, 1)[0])?;
    assert_eq!(free_block()?, [0; 8]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_in_every_group() -> Result<()> {
    check_all::<Bn254>(14)?;
    check_all::<ark_bn254::g2::Config>(13)?;
    check_all::<ark_bls12_381::g1::Config>(13)?;
    check_multiples::<ark_bls12_381::g2::Config>(&testing::device(), &uniform(10, 5000))?;
    check_all::<ark_bls12_381::g2::Config>(10)
}
