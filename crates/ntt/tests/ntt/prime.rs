//! Transforms over multi-word prime fields.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, FftField, Field as _, Fp64, Fp384, MontBackend, MontConfig};
use limbwise_field_cuda::Stark252;
use limbwise_fixtures::uniform;
use limbwise_ntt::Batch::{Columns, Rows};
use limbwise_ntt::{Ntt, Order, Tiling, bit_reverse};
use limbwise_runtime::{Error, Plain, Result, testing};

use crate::checks::{Shape, check_extension, check_sizes, plan};

/// The Goldilocks modulus in multi-word Montgomery form, where it has no spare bit.
#[derive(MontConfig)]
#[modulus = "18446744069414584321"]
#[generator = "7"]
struct NoSpareBit;

/// The base field of BLS12-377, which is too wide for twiddle tables.
#[derive(MontConfig)]
#[modulus = "258664426012969094010652733694893533536393512754914660539884262666720468348340822774968888139573360124440321458177"]
#[generator = "15"]
struct Bls12_377;

/// A tiling that needs four passes at size 2^7.
const TINY: Tiling = Tiling { tile_bits: 3, ..Tiling::DEFAULT };

#[test]
fn smoke() -> Result<()> {
    check_sizes::<Fr>([10], Shape(1, Rows), Tiling::DEFAULT)?;
    check_sizes::<Fr>([9], Shape(1, Rows), None)
}

#[test]
fn every_size_order_and_coset_on_bn254() -> Result<()> {
    check_sizes::<Fr>(0..=13, Shape(1, Rows), Tiling::DEFAULT)
}

#[test]
fn short_transforms_and_batches() -> Result<()> {
    check_sizes::<Fr>(0..=11, Shape(1, Rows), None)?;
    check_sizes::<Fr>([1, 3], Shape(131, Rows), None)?;
    check_sizes::<Fr>([9], Shape(9, Rows), None)
}

#[test]
fn short_transforms_on_the_other_fields() -> Result<()> {
    check_sizes::<ark_bls12_381::Fr>([2, 9], Shape(3, Rows), None)?;
    check_sizes::<Fp64<MontBackend<NoSpareBit, 1>>>([2, 9], Shape(3, Rows), None)
}

/// The blocks of a launch wait for each other, and must not count the blocks of a concurrent
/// launch.
#[test]
fn short_transforms_on_several_streams_at_once() -> Result<()> {
    let (gpu, ntt) = (testing::device(), plan(10, Fr::GENERATOR, None)?);
    let mut batches = Vec::new();
    for count in [1, 2, 5] {
        let coefficients = uniform::<Fr>(count as u64, count * ntt.size());
        batches.push((gpu.new_stream()?.upload(&coefficients)?, coefficients));
    }
    for _ in 0..10 {
        for (buffer, _) in &mut batches {
            ntt.forward(&mut *buffer, Order::NaturalToReversed)?;
            ntt.inverse(buffer, Order::ReversedToNatural)?;
        }
    }
    for (buffer, coefficients) in batches {
        assert!(buffer.download()? == coefficients);
    }
    Ok(())
}

/// Both sizes take three passes, one with an odd number of layers and one with an even number.
#[test]
fn tabled_twiddles_in_every_pass() -> Result<()> {
    let tiling = Tiling { tile_bits: 7, ..Tiling::DEFAULT };
    check_sizes::<Fr>([11, 12], Shape(1, Rows), tiling)
}

#[test]
fn a_modulus_without_a_spare_bit_and_one_too_wide_for_tables() -> Result<()> {
    check_sizes::<Fp64<MontBackend<NoSpareBit, 1>>>([3, 10], Shape(1, Rows), Tiling::DEFAULT)?;
    check_sizes::<Fp384<MontBackend<Bls12_377, 6>>>([7], Shape(1, Rows), Tiling::DEFAULT)
}

#[test]
fn batches_on_the_other_fields() -> Result<()> {
    check_sizes::<ark_bls12_381::Fr>([0, 1, 2, 3, 9, 11], Shape(3, Rows), Tiling::DEFAULT)?;
    check_sizes::<Stark252>([0, 1, 2, 3, 9, 11], Shape(3, Rows), Tiling::DEFAULT)
}

#[test]
fn many_passes_with_small_tiles() -> Result<()> {
    check_sizes::<Fr>(0..=10, Shape(3, Rows), TINY)
}

#[test]
fn columns_of_a_matrix() -> Result<()> {
    check_sizes::<Fr>([0, 1, 2, 5, 9, 10], Shape(3, Columns), Tiling::DEFAULT)?;
    check_sizes::<Fr>([2, 3, 4, 7], Shape(5, Columns), TINY)?;
    for (small, big) in [(0, 3), (4, 4), (5, 8)] {
        let (from, to) = (plan::<Fr>(small, 7.into(), TINY)?, plan(big, 11.into(), TINY)?);
        check_extension(&from, &to, Shape(3, Columns))?;
    }
    Ok(())
}

#[test]
fn a_field_is_transformed_up_to_its_limit() -> Result<()> {
    check_sizes::<ark_bn254::Fq>(0..=1, Shape(5, Rows), Tiling::DEFAULT)?;
    let refusal = Ntt::<ark_bn254::Fq>::new(&testing::device(), 2).unwrap_err().to_string();
    assert_eq!(refusal, "log size of a transform over this field: expected at most 1, got 2");
    Ok(())
}

#[test]
fn extensions_between_any_two_cosets() -> Result<()> {
    for tiling in [TINY, Tiling::DEFAULT] {
        for (small, big) in [(0, 0), (0, 3), (1, 2), (4, 4), (5, 8), (7, 11)] {
            for (from, to) in [(1, 1), (1, 5), (7, 11)] {
                let (from, to) =
                    (plan::<Fr>(small, from.into(), tiling)?, plan(big, to.into(), tiling)?);
                check_extension(&from, &to, Shape(3, Rows))?;
            }
        }
    }
    Ok(())
}

#[test]
fn bit_reversal_alone() -> Result<()> {
    let gpu = testing::device();
    for log_size in 0..=12 {
        let values = uniform::<Fr>(0, 3 << log_size);
        for batch in [Rows, Columns] {
            let padded =
                |reversed| [vec![Fr::ONE], Shape(3, batch).arrange(&values, reversed)].concat();
            let mut buffer = gpu.upload(&padded(false))?;
            bit_reverse(buffer.slice_mut(1..)?, log_size, batch)?;
            assert!(buffer.download()? == padded(true), "2^{log_size}, {batch:?}");
        }
    }
    Ok(())
}

/// Each size of element has squares of its own size.
#[test]
fn smoke_bit_reversal_of_any_elements() -> Result<()> {
    fn check<E: Plain + Eq>(element: fn(usize) -> E) -> Result<()> {
        for log_size in [2, 7, 10, 11, 12, 13, 14] {
            let numbered = Vec::from_iter((0..3 << log_size).map(element));
            for batch in [Rows, Columns] {
                let arranged = |reversed| Shape(3, batch).arrange(&numbered, reversed);
                let mut buffer = testing::device().upload(&arranged(false))?;
                bit_reverse(&mut buffer, log_size, batch)?;
                assert!(buffer.download()? == arranged(true), "2^{log_size}, {batch:?}");
            }
        }
        Ok(())
    }
    check(|i| i as u32)?;
    check(|i| i as u64)?;
    check(|i| [i as u8, (i >> 8) as u8, 7])
}

#[test]
fn the_default_root_is_arkworks_own() -> Result<()> {
    type Bls = ark_bls12_381::Fr;
    assert_eq!(Some(Ntt::<Bls>::new(&testing::device(), 6)?.root()), Bls::get_root_of_unity(64));
    Ok(())
}

#[test]
fn bad_plans_and_lengths_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (ntt, small) = (Ntt::<Fr>::new(&gpu, 3)?, Ntt::<Fr>::new(&gpu, 2)?);
    let values = uniform::<Fr>(0, 12);
    let (mut buffer, eight) = (gpu.upload(&values)?, gpu.zeros(8)?);
    for refusal in [
        Ntt::<Fr>::new(&gpu, 29).map(drop),
        Ntt::<Stark252>::new(&gpu, 100).map(drop),
        Ntt::with_root(&gpu, 3, small.root()).map(drop),
        Ntt::with_root(&gpu, 0, -Fr::ONE).map(drop),
        ntt.coset(Fr::ZERO).map(drop),
        ntt.forward(&mut buffer, Order::NaturalToNatural),
        ntt.extend(buffer.slice_mut(..8)?, &eight, &small, Order::NaturalToNatural),
        small.extend(buffer.slice_mut(..4)?, &eight, &ntt, Order::NaturalToNatural),
        ntt.with_batch(Columns).inverse(&mut buffer, Order::NaturalToReversed),
        bit_reverse(&mut buffer, 3, Rows),
        bit_reverse(&mut buffer, 3, Columns),
        bit_reverse(&mut buffer, 64, Rows),
    ] {
        assert!(matches!(refusal, Err(Error::Invalid { .. })), "{refusal:?}");
    }
    let small_card = testing::private_device();
    small_card.set_memory_limit(Some(1 << 20));
    assert!(matches!(Ntt::<Stark252>::new(&small_card, 32), Err(Error::OutOfMemory { .. })));
    ntt.forward(buffer.slice_mut(..0)?, Order::NaturalToNatural)?;
    ntt.with_batch(Columns).forward(buffer.slice_mut(..0)?, Order::NaturalToNatural)?;
    assert_eq!(buffer.download()?, values);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_sizes() -> Result<()> {
    check_sizes::<Fr>([12, 15, 17, 18, 20, 21], Shape(1, Rows), None)?;
    check_sizes::<ark_bls12_381::Fr>([17, 19], Shape(1, Rows), None)?;
    check_sizes::<Fr>([18, 21], Shape(1, Rows), Tiling::DEFAULT)?;
    check_sizes::<Fr>([6, 14], Shape(7, Rows), None)?;
    check_sizes::<Fr>([16], Shape(13, Columns), Tiling::DEFAULT)?;
    let (from, to) = (plan(17, Fr::ONE, Tiling::DEFAULT)?, plan(19, 5.into(), Tiling::DEFAULT)?);
    check_extension(&from, &to, Shape(2, Rows))?;
    check_extension(&from, &to, Shape(3, Columns))
}

/// The buffer exceeds 4 GiB, where a 32-bit offset would wrap. The polynomial is X^k, whose
/// evaluations are known.
#[test]
#[ignore = "needs a GPU"]
fn large_as_the_field_allows() -> Result<()> {
    let gpu = testing::gpu();
    let (ntt, degree) = (Ntt::<Fr>::new(&gpu, 28)?.coset(5.into())?, 200_000_003);
    let mut values = gpu.zeros(ntt.size())?;
    values.slice_mut(degree..=degree)?.write(&[Fr::ONE])?;
    ntt.forward(&mut values, Order::NaturalToNatural)?;
    for index in uniform::<usize>(0, 200).into_iter().map(|index| index % ntt.size()) {
        let point = ntt.shift() * ntt.root().pow([index as u64]);
        assert_eq!(values.slice(index..=index)?.download()?, [point.pow([degree as u64])]);
    }
    Ok(())
}
