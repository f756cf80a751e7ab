//! Seeded circuits and small powers of tau.

use ark_ff::{Field, UniformRand};
use limbwise_circom::groth16::Matrix;
use limbwise_circom::{Curve, CurveId, R1cs};
use limbwise_fixtures::rng;
use limbwise_setup::{Backend, Result, powers};
use rand::Rng;
use rand::seq::{SliceRandom, index};

use crate::{CPU, Inputs, prepare, written};

pub(crate) fn unprepared(backend: &Backend, curve: CurveId, log_size: u32) -> Result<Vec<u8>> {
    let secrets: [&[u8]; 3] = [&[0x3b; 32], &[0x5d; 32], &[0x7f; 32]];
    written(|file| powers::write_for_tests(backend, curve, log_size, secrets, file))
}

pub(crate) fn r1cs<E: Curve>(
    signals: usize,
    public: usize,
    matrices: [Matrix<E::ScalarField>; 3],
) -> Vec<u8> {
    let mut file = Vec::new();
    R1cs::<E>::new(signals, public, matrices).unwrap().write_to(&mut file).unwrap();
    file
}

/// Returns a circuit with what circom seldom writes: sums that are empty, constant or unsorted, terms
/// that are zero or cancel, and a signal that no constraint uses. No witness need satisfy it.
pub(crate) fn awkward_r1cs<E: Curve>(seed: u64, constraints: usize) -> Vec<u8> {
    const USED: usize = 8;
    let (rng, one) = (&mut rng(seed), E::ScalarField::ONE);
    let public = rng.gen_range(0..3);
    let mut sum = |_| {
        let signals = match rng.gen_range(0..8) {
            0 | 1 => vec![0],
            len => index::sample(rng, USED, len - 2).into_vec(),
        };
        let factors = [one, one, -one, 0u8.into(), one + one, UniformRand::rand(rng)];
        Vec::from_iter(signals.iter().map(|&signal| (signal as u32, *factors.choose(rng).unwrap())))
    };
    r1cs::<E>(USED + 1, public, [(); 3].map(|()| Matrix::from_rows((0..constraints).map(&mut sum))))
}

/// Returns a circuit whose Groth16 key has 8 rows, with powers of tau for 32.
pub(crate) fn tiny<E: Curve>() -> Result<Inputs> {
    Ok(Inputs { r1cs: awkward_r1cs::<E>(2, 4), ptau: prepare(CPU, &unprepared(CPU, E::ID, 5)?)? })
}
