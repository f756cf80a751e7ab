//! A GPU writes the same files as the CPU, with or without room for a whole list.

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::{Curve, CurveId};
use limbwise_fixtures::CurveName;
use limbwise_runtime::testing;
use limbwise_setup::{Backend, Error, Result};

use crate::circuits::{tiny, unprepared};
use crate::{CPU, Inputs, beacon, contribute, prepare};

fn with_memory(bytes: usize) -> Backend {
    let gpu = testing::private_device();
    gpu.set_memory_limit(Some(bytes));
    Backend::Gpu(gpu)
}

fn same_powers(gpu: &Backend, curve: CurveId, log_size: u32) -> Result<()> {
    let ptau = unprepared(CPU, curve, log_size)?;
    assert!(unprepared(gpu, curve, log_size)? == ptau, "the powers");
    assert!(prepare(gpu, &ptau)? == prepare(CPU, &ptau)?, "the Lagrange bases");
    Ok(())
}

fn same_keys(gpu: &Backend, inputs: &Inputs) -> Result<()> {
    assert!(inputs.plonk(gpu)? == inputs.plonk(CPU)?, "the PLONK key");
    let first = inputs.groth16(CPU)?;
    assert!(inputs.groth16(gpu)? == first, "the first Groth16 key");
    assert!(beacon(gpu, &first)? == beacon(CPU, &first)?, "a beacon");
    let key = contribute(gpu, &first, "")?;
    assert_eq!(inputs.verify(gpu, &key)?, inputs.verify(CPU, &key)?);
    Ok(())
}

fn same_small_files<E: Curve>() -> Result<()> {
    let gpu = &Backend::Gpu(testing::device());
    same_powers(gpu, E::ID, 2)?;
    same_keys(gpu, &tiny::<E>()?)
}

#[test]
fn smoke_bn254() -> Result<()> {
    same_small_files::<Bn254>()
}

#[test]
fn bls12_381() -> Result<()> {
    same_small_files::<Bls12_381>()
}

/// The first limit splits the FFTs, and the second the sums, the MSMs and PLONK's larger NTTs.
#[test]
fn work_that_exceeds_the_memory_goes_in_pieces() -> Result<()> {
    same_powers(&with_memory(24 << 10), CurveId::Bn254, 5)?;
    same_keys(&with_memory(512 << 10), &Inputs::example(CurveName::Bn254))
}

#[test]
fn a_device_without_room_for_one_piece_is_an_error() -> Result<()> {
    let refused = tiny::<Bn254>()?.groth16(&with_memory(500));
    assert!(matches!(refused, Err(Error::Device(limbwise_runtime::Error::OutOfMemory { .. }))));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_example_on_both_curves() -> Result<()> {
    for gpu in [Backend::Gpu(testing::device()), with_memory(1 << 20)] {
        same_powers(&gpu, CurveId::Bn254, 12)?;
        same_powers(&gpu, CurveId::Bls12_381, 9)?;
        CurveName::ALL
            .into_iter()
            .try_for_each(|curve| same_keys(&gpu, &Inputs::example(curve)))?;
    }
    Ok(())
}
