//! What the verifiers share.

use ark_ec::pairing::Pairing;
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

/// Accepts if the product of the pairings is 1.
pub(crate) fn check_pairings<E: Pairing, const N: usize>(
    g1: [E::G1Affine; N],
    g2: [E::G2Affine; N],
) -> Result<(), Rejection> {
    match E::final_exponentiation(E::multi_miller_loop(g1, g2)) {
        Some(product) if product.is_zero() => Ok(()),
        _ => Err(Rejection::Pairing),
    }
}
