//! Transforms over 256-bit fields that fill a Hopper GPU, and so run on its tensor cores.

use ark_bn254::Fr;
use ark_ff::{AdditiveGroup, FftField, Field as _, Fp256, MontBackend, MontConfig};
use limbwise_field_cuda::{Field, Stark252};
use limbwise_host_ref::ntt as host;
use limbwise_ntt::Batch::{self, Columns, Rows};
use limbwise_ntt::{Ntt, Order};
use limbwise_runtime::{Device, Result, testing};

use crate::checks::{Shape, check_extension_on, check_transforms, root};

/// The scalar field of secp256k1, which has no spare bit and roots of unity up to 2^6.
#[derive(MontConfig)]
#[modulus = "115792089237316195423570985008687907852837564279074904382605163141518161494337"]
#[generator = "7"]
struct NoSpareBit;

fn plan<F: Field>(gpu: &Device, log_size: u32, shift: F) -> Result<Ntt<F>> {
    Ntt::with_root(gpu, log_size, root(log_size))?.coset(shift)
}

/// A batch that is large enough for the tensor cores, and odd so that its last tiles are partial.
fn filling(gpu: &Device, log_size: u32, batch: Batch) -> Shape {
    let count = (gpu.info().multiprocessors * 2048).div_ceil(1 << log_size);
    Shape(count.max(1 + usize::from(batch == Columns)) | 1, batch)
}

fn check<F: Field>(log_size: u32, shift: F, batch: Batch) -> Result<()> {
    let gpu = testing::private_hopper();
    let shape = filling(&gpu, log_size, batch);
    let programs = Ntt::<F>::programs(&gpu, log_size, batch, shape.0);
    let is_chosen = programs.iter().any(|variant| variant.program.name() == "tensor/passes.cu");
    assert_eq!(is_chosen, gpu.info().shared_memory >= 200 << 10);
    check_transforms(&gpu, &plan(&gpu, log_size, shift)?, shape)
}

#[test]
fn smoke() -> Result<()> {
    check(7, Fr::ONE, Rows)
}

/// The top digit has one round or two, of which one may be partial.
#[test]
fn one_and_two_digits() -> Result<()> {
    check(6, Fr::GENERATOR, Rows)?;
    check(9, Fr::ONE, Rows)?;
    check(11, Fr::GENERATOR, Columns)
}

/// The twists include 1/n on the subgroup, and the low powers of the shift on a coset.
#[test]
fn twisted_lines() -> Result<()> {
    check(13, Fr::ONE, Rows)?;
    check(14, Fr::GENERATOR, Columns)
}

#[test]
fn other_moduli() -> Result<()> {
    check(8, ark_bls12_381::Fr::GENERATOR, Rows)?;
    check(6, Stark252::ONE, Columns)?;
    check(6, Fp256::<MontBackend<NoSpareBit, 4>>::GENERATOR, Rows)
}

/// Sums of the largest element, and differences of it and zero, give the extremes of a quarter.
#[test]
fn extreme_quarters() -> Result<()> {
    let gpu = testing::private_hopper();
    let (ntt, Shape(count, _)) = (plan(&gpu, 6, Fr::ONE)?, filling(&gpu, 6, Rows));
    let largest = Fr::new_unchecked((-Fr::ONE).into());
    let pattern = |i: usize| [largest, Fr::ZERO][(i & i >> 6 & 63).count_ones() as usize % 2];
    let input = Vec::from_iter((0..count << 6).map(pattern));
    for (order, merges) in [(Order::NaturalToReversed, false), (Order::ReversedToNatural, true)] {
        let (mut values, mut expected) = (gpu.upload(&input)?, input.clone());
        ntt.forward(&mut values, order)?;
        for polynomial in expected.chunks_mut(64) {
            if merges {
                host::bit_reverse(polynomial);
            }
            host::forward(polynomial, ntt.root(), Fr::ONE);
            if !merges {
                host::bit_reverse(polynomial);
            }
        }
        assert!(values.download()? == expected, "{order:?}");
    }
    Ok(())
}

fn check_extension(small: u32, big: u32, batch: Batch) -> Result<()> {
    let gpu = testing::private_hopper();
    let (from, to) = (plan(&gpu, small, Fr::from(7))?, plan(&gpu, big, Fr::from(11))?);
    check_extension_on(&gpu, &from, &to, filling(&gpu, big, batch))
}

/// The source may end within the top digit, or so far below it that the top pass is left out.
#[test]
fn extensions() -> Result<()> {
    check_extension(3, 6, Rows)?;
    check_extension(7, 9, Columns)?;
    check_extension(2, 8, Rows)?;
    check_extension(5, 13, Rows)
}

#[test]
#[ignore = "needs a GPU"]
fn large_with_twisted_tiles() -> Result<()> {
    check(20, ark_bls12_381::Fr::GENERATOR, Rows)?;
    for (log_size, shift, batch) in [(19, 1, Rows), (19, 5, Columns), (22, 5, Rows)] {
        check(log_size, Fr::from(shift), batch)?;
    }
    for (small, big, batch) in [(17, 19, Columns), (19, 21, Rows), (4, 20, Rows)] {
        check_extension(small, big, batch)?;
    }
    Ok(())
}
