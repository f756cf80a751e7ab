//! What the verifiers share.

use ark_ec::pairing::{MillerLoopOutput, Pairing};
use ark_ff::Zero;

/// Why a proof is not accepted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// There are too few public signals, or too many.
    #[error("the key wants {expected} public signals, and there are {got}")]
    #[non_exhaustive]
    PublicSignals {
        /// The key's number.
        expected: usize,
        /// The number given.
        got: usize,
    },

    /// The key or the proof has a value that no valid one has.
    #[error(transparent)]
    Malformed(#[from] limbwise_circom::Error),

    /// Anyone can forge proofs under the key, so this one shows nothing.
    #[error(transparent)]
    TestKey(#[from] limbwise_circom::TestKey),

    /// The proof is well formed, and false.
    #[error("the pairing check fails")]
    Pairing,

    /// A Merkle opening is of another tree, leaf or row.
    #[error("the opening does not lead to the root")]
    Opening,
}

pub(crate) fn check_public_len(expected: usize, got: usize) -> Result<(), Rejection> {
    if got == expected { Ok(()) } else { Err(Rejection::PublicSignals { expected, got }) }
}

/// Accepts if the product of the pairings, whose Miller loops these are, is 1.
pub(crate) fn check_pairings<E: Pairing>(loops: MillerLoopOutput<E>) -> Result<(), Rejection> {
    match E::final_exponentiation(loops) {
        Some(product) if product.is_zero() => Ok(()),
        _ => Err(Rejection::Pairing),
    }
}
