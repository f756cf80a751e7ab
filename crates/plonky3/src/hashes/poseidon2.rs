//! The hashes on Poseidon2.

use std::{array, fmt};

use limbwise_merkle::{Poseidon2Hasher, Poseidon2Work};
use limbwise_runtime::Result;
use p3_challenger::DuplexChallenger;
use p3_merkle_tree::{MerkleTreeHidingMmcs, MerkleTreeMmcs, PrunedMerklePaths};
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
use rand10::distr::{Distribution, StandardUniform};
use rand10::rngs::StdRng;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Hashes, Poseidon2Field, RoundConstants};
use crate::field::cast;

type Permutation<F, const WIDTH: usize> = <F as Poseidon2Field<WIDTH>>::Permutation;

/// Hashes on two Poseidon2 permutations, with the caller's constants.
///
/// A permutation of `SPONGE` elements hashes rows as a `PaddingFreeSponge`, and drives a
/// `DuplexChallenger`. Both absorb `RATE` elements at a time. A `TruncatedPermutation` of `COMPRESSION`
/// elements hashes two digests of `DIGEST` elements.
///
/// The default widths are those of Plonky3's examples for the 31-bit fields. Its tests use
/// `Poseidon2<F, 16, 8>` there, and `Poseidon2<Goldilocks, 8, 4, 8, 4>`.
///
/// # Examples
///
/// ```
/// use limbwise_plonky3::{Poseidon2, RoundConstants};
/// use p3_baby_bear::BabyBear;
///
/// let plonky3s = Poseidon2::<BabyBear>::with_default_constants()?;
///
/// let mut own = RoundConstants::default();
/// own.internal.reverse();
/// let narrow = Poseidon2::<BabyBear, 16, 8>::new(own.clone(), own)?;
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
///
/// A width that Plonky3 lacks is a compiler error, which names the width and the field:
///
/// ```compile_fail,E0277
/// let _ = limbwise_plonky3::Poseidon2::<p3_baby_bear::BabyBear, 20>::with_default_constants();
/// ```
#[derive(Clone)]
pub struct Poseidon2<
    F,
    const SPONGE: usize = 24,
    const RATE: usize = 16,
    const COMPRESSION: usize = 16,
    const DIGEST: usize = 8,
> where
    F: Poseidon2Field<SPONGE> + Poseidon2Field<COMPRESSION>,
{
    sponge: Permutation<F, SPONGE>,
    compression: Permutation<F, COMPRESSION>,
    hasher: Poseidon2Hasher<F::Native, DIGEST>,
    work: Poseidon2Work<F::Native, SPONGE>,
}

impl<F, const SPONGE: usize, const RATE: usize, const COMPRESSION: usize, const DIGEST: usize>
    Poseidon2<F, SPONGE, RATE, COMPRESSION, DIGEST>
where
    F: Poseidon2Field<SPONGE> + Poseidon2Field<COMPRESSION>,
{
    /// Takes the constants of the two permutations.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) unless each has 3 to 8 initial rounds, as
    /// many terminal rounds, and 1 to 128 internal rounds, and the rate and the digests fit the widths.
    pub fn new(
        sponge: RoundConstants<F, SPONGE>,
        compression: RoundConstants<F, COMPRESSION>,
    ) -> Result<Self> {
        let (sponge, device_sponge) = sponge.permutations()?;
        let (compression, device_compression) = compression.permutations()?;
        let hasher = Poseidon2Hasher::new(device_sponge.clone(), RATE, device_compression)?;
        Ok(Self { sponge, compression, hasher, work: Poseidon2Work::new(device_sponge, RATE)? })
    }

    /// Takes Plonky3's default constants.
    ///
    /// # Errors
    ///
    /// Those of [`Self::new`].
    pub fn with_default_constants() -> Result<Self> {
        Self::new(RoundConstants::default(), RoundConstants::default())
    }
}

impl<F, const SPONGE: usize, const RATE: usize, const COMPRESSION: usize, const DIGEST: usize>
    Hashes for Poseidon2<F, SPONGE, RATE, COMPRESSION, DIGEST>
where
    F: Poseidon2Field<SPONGE> + Poseidon2Field<COMPRESSION>,
    [F; DIGEST]: Serialize + DeserializeOwned,
    StandardUniform: Distribution<F>,
{
    type Val = F;
    type Digest = [F; DIGEST];
    type Paths = PrunedMerklePaths<F, DIGEST>;
    type Mmcs = MerkleTreeMmcs<
        F::Packing,
        F::Packing,
        PaddingFreeSponge<Permutation<F, SPONGE>, SPONGE, RATE, DIGEST>,
        TruncatedPermutation<Permutation<F, COMPRESSION>, 2, DIGEST, COMPRESSION>,
        2,
        DIGEST,
    >;
    type SaltedMmcs<const SALT: usize> = MerkleTreeHidingMmcs<
        F::Packing,
        F::Packing,
        PaddingFreeSponge<Permutation<F, SPONGE>, SPONGE, RATE, DIGEST>,
        TruncatedPermutation<Permutation<F, COMPRESSION>, 2, DIGEST, COMPRESSION>,
        StdRng,
        2,
        DIGEST,
        SALT,
    >;
    type Challenger = DuplexChallenger<F, Permutation<F, SPONGE>, SPONGE, RATE>;
    type Hasher = Poseidon2Hasher<F::Native, DIGEST>;
    type Work = Poseidon2Work<F::Native, SPONGE>;

    fn mmcs(&self, cap_height: usize) -> Self::Mmcs {
        let compression = TruncatedPermutation::new(self.compression.clone());
        MerkleTreeMmcs::new(PaddingFreeSponge::new(self.sponge.clone()), compression, cap_height)
    }

    fn salted_mmcs<const SALT: usize>(
        &self,
        cap_height: usize,
        rng: StdRng,
    ) -> Self::SaltedMmcs<SALT> {
        let sponge = PaddingFreeSponge::new(self.sponge.clone());
        let compression = TruncatedPermutation::new(self.compression.clone());
        MerkleTreeHidingMmcs::new(sponge, compression, cap_height, rng)
    }

    fn challenger(&self) -> Self::Challenger {
        DuplexChallenger::new(self.sponge.clone())
    }

    fn hasher(&self) -> Self::Hasher {
        self.hasher.clone()
    }

    fn work(&self) -> Self::Work {
        self.work.clone()
    }

    /// The challenger absorbs the nonce after its pending input. It pads both with zeros, and adds
    /// their length to the capacity.
    fn seed(challenger: &Self::Challenger) -> [[F::Native; SPONGE]; 2] {
        let (mut state, pending) = (challenger.sponge_state, &challenger.input_buffer);
        state[..RATE].fill(F::ZERO);
        state[..pending.len()].copy_from_slice(pending);
        state[RATE] += F::from_usize(pending.len() + 1);
        cast([state, array::from_fn(|i| F::from_bool(i == pending.len()))])
    }

    fn paths(sibling_hashes: Vec<Self::Digest>) -> Self::Paths {
        PrunedMerklePaths { sibling_hashes }
    }
}

// Plonky3's permutation over Goldilocks has no `Debug`.
impl<F, const SPONGE: usize, const RATE: usize, const COMPRESSION: usize, const DIGEST: usize>
    fmt::Debug for Poseidon2<F, SPONGE, RATE, COMPRESSION, DIGEST>
where
    F: Poseidon2Field<SPONGE> + Poseidon2Field<COMPRESSION>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hasher.fmt(f)
    }
}
