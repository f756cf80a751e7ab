//! The hashes of a proof, each as Plonky3 has it and as the device has it.

mod poseidon2;
mod round_constants;
mod serializing;

use std::fmt::Debug;

use limbwise_merkle::{Hasher, ProofOfWork};
use limbwise_runtime::Plain;
use p3_challenger::{CanObserve, CanSample, FieldChallenger, GrindingChallenger};
use p3_commit::Mmcs;
use p3_symmetric::MerkleCap;
pub use poseidon2::Poseidon2;
use rand10::rngs::StdRng;
pub use round_constants::{Poseidon2Field, RoundConstants};
use serde::Serialize;
pub use serializing::{Blake3, Keccak, Keccak256};

use crate::TraceField;

/// A commitment under these hashes.
pub type Cap<H> = MerkleCap<<H as Hashes>::Val, <H as Hashes>::Digest>;

/// The salts of a tree's opened leaves, by query and then by matrix.
pub(crate) type Salts<F> = Vec<Vec<Vec<F>>>;

pub(crate) type Challenge<H> = <<H as Hashes>::Val as TraceField>::Challenge;
pub(crate) type Native<H> = <<H as Hashes>::Val as TraceField>::Native;
pub(crate) type NativeChallenge<H> = <<H as Hashes>::Val as TraceField>::NativeChallenge;

/// A field with the hashes of its Merkle trees and of its challenger: [`Poseidon2`], [`Keccak`],
/// [`Keccak256`] or [`Blake3`].
///
/// It pairs Plonky3's types with the [`Hasher`] and the [`ProofOfWork`] that compute the same on the
/// device. Another hash needs only an implementation of this trait.
#[diagnostic::on_unimplemented(
    message = "`limbwise-plonky3` has no prover with the hashes `{Self}`",
    note = "it has `Poseidon2`, `Keccak`, `Keccak256` and `Blake3`, over each `TraceField`"
)]
pub trait Hashes: Clone + Debug + Send + Sync + 'static {
    /// The field of the traces.
    type Val: TraceField;
    /// A node of a tree. It has the bytes of [`Self::Hasher`]'s digest.
    type Digest: Plain + Debug + Serialize;
    /// The pruned authentication paths of some leaves.
    type Paths: Sync;

    /// Plonky3's binary Merkle tree.
    type Mmcs: Mmcs<Self::Val, Commitment = Cap<Self>, MultiProof = Self::Paths, Error: Sync>;
    /// The same tree with `SALT` random elements after each row.
    type SaltedMmcs<const SALT: usize>: Mmcs<
            Self::Val,
            Commitment = Cap<Self>,
            MultiProof = (Salts<Self::Val>, Self::Paths),
            Error: Sync,
        >;
    /// Plonky3's challenger.
    type Challenger: FieldChallenger<Self::Val>
        + GrindingChallenger<Witness = Self::Val>
        + CanObserve<Cap<Self>>
        + CanSample<Challenge<Self>>
        + Clone
        + Send;

    /// The device's twin of the tree's hashes.
    type Hasher: Hasher<Field = Native<Self>>;
    /// The device's twin of the challenger's proof of work.
    type Work: ProofOfWork;

    /// Returns Plonky3's tree, with a cap of `2^cap_height` nodes.
    fn mmcs(&self, cap_height: usize) -> Self::Mmcs;

    /// Returns Plonky3's salted tree, which draws its salts from `rng`.
    fn salted_mmcs<const SALT: usize>(
        &self,
        cap_height: usize,
        rng: StdRng,
    ) -> Self::SaltedMmcs<SALT>;

    /// Returns a challenger that has observed nothing.
    fn challenger(&self) -> Self::Challenger;

    /// Returns the hasher for `limbwise_merkle::Merkle`.
    fn hasher(&self) -> Self::Hasher;

    /// Returns the puzzle for `limbwise_merkle::Grinder`.
    fn work(&self) -> Self::Work;

    /// Returns the seed of the puzzle, for a challenger whose last step was to observe.
    fn seed(challenger: &Self::Challenger) -> <Self::Work as ProofOfWork>::Seed;

    /// Wraps the siblings that lie on no queried path, from the leaves up and from left to right.
    fn paths(siblings: Vec<Self::Digest>) -> Self::Paths;
}
