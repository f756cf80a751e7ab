//! The programs of this crate, for tools that compile them ahead of time.

use std::array;

use limbwise_field_cuda::{Field, Goldilocks, KoalaBear};
use limbwise_runtime::{Result, Variant};

use crate::shape::Shape;
use crate::{Blake2s, Blake2sM31, Hasher, Poseidon2, Poseidon2Hasher, Poseidon252, ProofOfWork};
use crate::{Blake3, Keccak, Keccak256, Poseidon2Work, commit, gather, grind, segments};

/// Returns every program of this crate, for each built-in hasher.
///
/// A Poseidon2 program depends on its caller's constants, so those here have sample constants.
/// They serve to check that the code compiles, and to report its registers.
pub fn registry() -> Vec<Variant> {
    variants().expect("the built-in parameters are valid")
}

fn variants() -> Result<Vec<Variant>> {
    let koala_bear = Poseidon2Hasher::<KoalaBear, 8>::new(
        sample_poseidon2::<_, 24>(3)?,
        16,
        sample_poseidon2::<_, 16>(3)?,
    )?;
    let goldilocks = sample_poseidon2::<Goldilocks, 8>(7)?;
    let goldilocks = Poseidon2Hasher::<_, 4>::new(goldilocks.clone(), 4, goldilocks)?;
    let duplex = Poseidon2Work::<KoalaBear, 24>::new(sample_poseidon2::<_, 24>(3)?, 16)?;
    Ok(vec![
        tree_variant("blake2s", &Blake2s)?,
        tree_variant("blake2s-m31", &Blake2sM31)?,
        tree_variant("poseidon252", &Poseidon252)?,
        tree_variant("poseidon2-koala-bear", &koala_bear)?,
        tree_variant("poseidon2-goldilocks", &goldilocks)?,
        tree_variant("keccak-koala-bear", &Keccak::<KoalaBear>::default())?,
        tree_variant("keccak256-goldilocks", &Keccak256::<Goldilocks>::default())?,
        tree_variant("blake3-koala-bear", &Blake3::<KoalaBear>::default())?,
        grind_variant("poseidon2-koala-bear", &duplex),
        grind_variant("keccak256-koala-bear", &Keccak256::<KoalaBear>::default()),
        grind_variant("blake3-goldilocks", &Blake3::<Goldilocks>::default()),
        grind_variant("blake2s", &Blake2s),
        grind_variant("blake2s-m31", &Blake2sM31),
        grind_variant("poseidon252", &Poseidon252),
        segments::Kernels::variant("poseidon252", segments::program()),
        gather::Kernels::variant("words", gather::program()),
    ])
}

/// Returns the tree program of any hasher, to compile ahead of time.
///
/// # Errors
///
/// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if a parameter of the hasher is outside the
/// limits that [`Hasher`] gives.
pub fn tree_variant<H: Hasher>(label: &str, hasher: &H) -> Result<Variant> {
    Ok(commit::Kernels::<H::Field, H::Output>::variant(label, Shape::of(hasher)?.program(hasher)))
}

/// Returns the grinding program of any puzzle, to compile ahead of time.
pub fn grind_variant<W: ProofOfWork>(label: &str, work: &W) -> Variant {
    grind::Kernels::<W::Seed>::variant(label, grind::program(work))
}

/// The diagonal has each kind of entry, in about the proportions that Plonky3's diagonals have.
fn sample_poseidon2<F: Field, const WIDTH: usize>(sbox_degree: u32) -> Result<Poseidon2<F>> {
    let diagonal: [F; WIDTH] = array::from_fn(|i| {
        let magnitude = match i / 2 {
            small @ 0..4 => F::from(small as u64 + 1),
            shift => F::ONE / F::from(1u64 << shift),
        };
        if i % 2 == 0 { magnitude } else { -magnitude }
    });
    Poseidon2::new(sbox_degree, diagonal, &[diagonal; 4], &diagonal, &[diagonal; 4])
}
