//! Transforms over big prime fields.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, FftField, Field as _};
use limbwise_field_cuda::{Field, Stark252};
use limbwise_fixtures::{edge_values, uniform};
use limbwise_host_ref::ntt as host;
use limbwise_ntt::{Ntt, Order, Tiling, bit_reverse};
use limbwise_runtime::{Error, Result, testing};

/// Each order, and whether its input and its output are reversed.
const ORDERS: [(Order, bool, bool); 4] = [
    (Order::NaturalToNatural, false, false),
    (Order::NaturalToReversed, false, true),
    (Order::ReversedToNatural, true, false),
    (Order::ReversedToReversed, true, true),
];

/// Three passes at size 2^7, with an odd layer in each.
const TINY: Tiling = Tiling { tile_bits: 3, ..Tiling::DEFAULT };

fn reversed_if<F: Copy>(reversed: bool, values: &[F], size: usize) -> Vec<F> {
    let mut values = values.to_vec();
    if reversed {
        values.chunks_mut(size).for_each(host::bit_reverse);
    }
    values
}

/// A plan whose root is not arkworks' own.
fn plan<F: Field>(log_size: u32, shift: F, tiling: Tiling) -> Result<Ntt<F>> {
    let root = F::get_root_of_unity(1 << log_size).unwrap().pow([3]);
    Ntt::with_tiling(&testing::device(), log_size, root, tiling)?.coset(shift)
}

fn check_transforms<F: Field>(ntt: &Ntt<F>, batch: usize) -> Result<()> {
    let (gpu, size) = (testing::device(), ntt.size());
    let mut coefficients = uniform::<F>(size as u64, batch * size);
    coefficients.iter_mut().skip(size).zip(edge_values()).for_each(|(term, edge)| *term = edge);
    let mut values = coefficients.clone();
    values.chunks_mut(size).for_each(|run| host::forward(run, ntt.root(), ntt.shift()));

    for (order, input, output) in ORDERS {
        let case = format!("{batch} of size {size}, {order:?}, shift {}", ntt.shift());
        let mut buffer = gpu.upload(&reversed_if(input, &coefficients, size))?;
        ntt.forward(&mut buffer, order)?;
        assert!(buffer.download()? == reversed_if(output, &values, size), "forward: {case}");
        buffer.view_mut().write(&reversed_if(input, &values, size))?;
        ntt.inverse(&mut buffer, order)?;
        assert!(buffer.download()? == reversed_if(output, &coefficients, size), "inverse: {case}");
    }
    Ok(())
}

fn check_sizes<F: Field>(
    log_sizes: impl IntoIterator<Item = u32>,
    batch: usize,
    tiling: Tiling,
) -> Result<()> {
    for log_size in log_sizes {
        for shift in [F::ONE, F::GENERATOR] {
            check_transforms(&plan(log_size, shift, tiling)?, batch)?;
        }
    }
    Ok(())
}

fn check_extension(small: &Ntt<Fr>, big: &Ntt<Fr>, batch: usize) -> Result<()> {
    let gpu = testing::device();
    let values = uniform::<Fr>(5, batch * small.size());
    let extend = |run| {
        host::extend(run, small.root(), small.shift(), big.size().ilog2(), big.root(), big.shift())
    };
    let expected: Vec<Fr> = values.chunks(small.size()).flat_map(extend).collect();
    for (order, input, output) in ORDERS {
        let source = gpu.upload(&reversed_if(input, &values, small.size()))?;
        let mut extended = gpu.alloc(expected.len())?;
        big.extend(&mut extended, &source, small, order)?;
        let case = format!("{} to {}, {order:?}", small.size(), big.size());
        assert!(extended.download()? == reversed_if(output, &expected, big.size()), "{case}");
    }
    Ok(())
}

#[test]
fn every_size_order_and_coset_on_bn254() -> Result<()> {
    check_sizes::<Fr>(0..=13, 1, Tiling::DEFAULT)
}

#[test]
fn batches_on_the_other_fields() -> Result<()> {
    check_sizes::<ark_bls12_381::Fr>([0, 1, 2, 3, 9, 11], 3, Tiling::DEFAULT)?;
    check_sizes::<Stark252>([0, 1, 2, 3, 9, 11], 3, Tiling::DEFAULT)
}

#[test]
fn many_passes_with_small_tiles() -> Result<()> {
    check_sizes::<Fr>(0..=10, 3, TINY)
}

#[test]
fn a_field_is_transformed_up_to_its_limit() -> Result<()> {
    check_sizes::<ark_bn254::Fq>(0..=1, 5, Tiling::DEFAULT)?;
    let refusal = Ntt::<ark_bn254::Fq>::new(&testing::device(), 2).unwrap_err().to_string();
    assert_eq!(
        refusal,
        "size of a transform: expected at most 2^1, the limit for this field, got 2^2"
    );
    Ok(())
}

#[test]
fn extensions_between_any_two_cosets() -> Result<()> {
    for tiling in [TINY, Tiling::DEFAULT] {
        for (small, big) in [(0, 0), (0, 3), (1, 2), (4, 4), (5, 8), (7, 11)] {
            for (from, to) in [(1, 1), (1, 5), (7, 11)] {
                let (from, to) = (plan(small, from.into(), tiling)?, plan(big, to.into(), tiling)?);
                check_extension(&from, &to, 3)?;
            }
        }
    }
    Ok(())
}

#[test]
fn bit_reversal_alone() -> Result<()> {
    let gpu = testing::device();
    for log_size in 0..=12 {
        let values = uniform::<Fr>(0, (3 << log_size) + 1);
        let mut buffer = gpu.upload(&values)?;
        bit_reverse(buffer.slice_mut(1..)?, log_size)?;
        let expected = [&values[..1], &reversed_if(true, &values[1..], 1 << log_size)].concat();
        assert!(buffer.download()? == expected, "2^{log_size}");
    }
    Ok(())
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
        bit_reverse(&mut buffer, 3),
        bit_reverse(&mut buffer, 64),
    ] {
        assert!(matches!(refusal, Err(Error::Invalid { .. })), "{refusal:?}");
    }
    let small_card = testing::private_device();
    small_card.set_memory_limit(Some(1 << 20));
    assert!(matches!(Ntt::<Stark252>::new(&small_card, 32), Err(Error::OutOfMemory { .. })));
    ntt.forward(buffer.slice_mut(..0)?, Order::NaturalToNatural)?;
    assert_eq!(buffer.download()?, values);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_sizes() -> Result<()> {
    check_sizes::<Fr>(14..=22, 1, Tiling::DEFAULT)?;
    check_extension(&plan(17, Fr::ONE, Tiling::DEFAULT)?, &plan(19, 5.into(), Tiling::DEFAULT)?, 2)
}

/// Past 4 GiB, where a 32-bit offset would wrap. The polynomial is X^k, whose values are known.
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
