//! The choice between Plonky3's two commitment schemes on FRI.

use std::fmt::Debug;

use p3_commit::{ExtensionMmcs, Mmcs, OpenedValues, Pcs, UnivariateStarkPcs};
use p3_dft::Radix2DitParallel;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_fri::{BatchMultiOpening, FriParameters, FriProof, HidingFriPcs, TwoAdicFriPcs};
use rand::Rng;
use rand::rngs::OsRng;
use rand10::SeedableRng;
use rand10::distr::{Distribution, StandardUniform};
use rand10::rngs::StdRng;

use crate::hashes::{Challenge, Salts};
use crate::{Cap, Hashes};

type Val<H> = <H as Hashes>::Val;
type FriMmcs<H, M> = ExtensionMmcs<Val<H>, Challenge<H>, M>;
pub(crate) type FriProofOn<H, M> =
    FriProof<Challenge<H>, FriMmcs<H, M>, Val<H>, Vec<BatchMultiOpening<Val<H>, M>>>;
pub(crate) type OpeningProof<H, P> =
    <<P as Privacy<H>>::Pcs as Pcs<Challenge<H>, <H as Hashes>::Challenger>>::Proof;

/// Proofs that may reveal values of the trace, as those of Plonky3's `TwoAdicFriPcs` do.
#[derive(Clone, Copy, Debug)]
pub struct Transparent;

/// Zero-knowledge proofs, as those of Plonky3's `HidingFriPcs` on a `MerkleTreeHidingMmcs` with `SALT`
/// elements of salt. Each proof draws its masks from ChaCha20, under a key from the operating system.
///
/// As in Plonky3, the sum of each table's lookups is not masked, so it can confirm a guess of all of them.
#[derive(Clone, Copy, Debug)]
pub struct Hiding<const SALT: usize = 4> {
    /// The number of random columns beside each matrix. It is at least the degree of the extension.
    pub random_codewords: usize,
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Transparent {}
    impl<const SALT: usize> Sealed for super::Hiding<SALT> {}
}

/// [`Transparent`] or [`Hiding`], with Plonky3's types for that choice.
pub trait Privacy<H: Hashes>: sealed::Sealed + Copy + Debug + Send + Sync + 'static {
    /// Plonky3's Merkle tree.
    type Mmcs: Mmcs<H::Val, Commitment = Cap<H>>;
    /// Plonky3's commitment scheme.
    type Pcs: UnivariateStarkPcs<
            Challenge<H>,
            H::Challenger,
            Domain = TwoAdicMultiplicativeCoset<H::Val>,
            Commitment = Cap<H>,
        > + Clone;
    /// The number of random elements after each row of a tree.
    const SALT: usize;

    /// Returns the number of random columns beside each matrix.
    fn random_codewords(self) -> usize;

    /// Returns Plonky3's commitment scheme.
    fn pcs(self, hashes: &H, fri: &FriParameters<()>, cap_height: usize) -> Self::Pcs;

    /// Assembles the proof of the opened leaves of one tree.
    fn tree_proof(
        salts: Salts<H::Val>,
        paths: H::Paths,
    ) -> <Self::Mmcs as Mmcs<H::Val>>::MultiProof;

    /// Assembles an opening proof, from the opened values of the random columns and the proof of FRI.
    fn opening_proof(
        random_values: OpenedValues<Challenge<H>>,
        fri: FriProofOn<H, Self::Mmcs>,
    ) -> OpeningProof<H, Self>;
}

impl<H: Hashes> Privacy<H> for Transparent {
    type Mmcs = H::Mmcs;
    type Pcs = TwoAdicFriPcs<H::Val, Radix2DitParallel<H::Val>, H::Mmcs, FriMmcs<H, H::Mmcs>>;
    const SALT: usize = 0;

    fn random_codewords(self) -> usize {
        0
    }

    fn pcs(self, hashes: &H, fri: &FriParameters<()>, cap_height: usize) -> Self::Pcs {
        let mmcs = hashes.mmcs(cap_height);
        let fri = with_mmcs(fri, ExtensionMmcs::new(mmcs.clone()));
        TwoAdicFriPcs::new(Radix2DitParallel::default(), mmcs, fri)
    }

    fn tree_proof(_: Salts<H::Val>, paths: H::Paths) -> H::Paths {
        paths
    }

    fn opening_proof(
        _: OpenedValues<Challenge<H>>,
        fri: FriProofOn<H, H::Mmcs>,
    ) -> OpeningProof<H, Self> {
        fri
    }
}

impl<H: Hashes, const SALT: usize> Privacy<H> for Hiding<SALT>
where
    StandardUniform: Distribution<H::Val>,
{
    type Mmcs = H::SaltedMmcs<SALT>;
    type Pcs =
        HidingFriPcs<H::Val, Radix2DitParallel<H::Val>, Self::Mmcs, FriMmcs<H, Self::Mmcs>, StdRng>;
    const SALT: usize = SALT;

    fn random_codewords(self) -> usize {
        self.random_codewords
    }

    fn pcs(self, hashes: &H, fri: &FriParameters<()>, cap_height: usize) -> Self::Pcs {
        let rng = || StdRng::from_seed(OsRng.r#gen());
        let mmcs = hashes.salted_mmcs(cap_height, rng());
        let fri = with_mmcs(fri, ExtensionMmcs::new(mmcs.clone()));
        HidingFriPcs::new(Radix2DitParallel::default(), mmcs, fri, self.random_codewords, rng())
    }

    fn tree_proof(salts: Salts<H::Val>, paths: H::Paths) -> (Salts<H::Val>, H::Paths) {
        (salts, paths)
    }

    fn opening_proof(
        random_values: OpenedValues<Challenge<H>>,
        fri: FriProofOn<H, Self::Mmcs>,
    ) -> OpeningProof<H, Self> {
        (random_values, fri)
    }
}

fn with_mmcs<M>(fri: &FriParameters<()>, mmcs: M) -> FriParameters<M> {
    FriParameters {
        log_blowup: fri.log_blowup,
        log_final_poly_len: fri.log_final_poly_len,
        max_log_arity: fri.max_log_arity,
        num_queries: fri.num_queries,
        batch_proof_of_work_bits: fri.batch_proof_of_work_bits,
        commit_proof_of_work_bits: fri.commit_proof_of_work_bits,
        query_proof_of_work_bits: fri.query_proof_of_work_bits,
        mmcs,
    }
}
