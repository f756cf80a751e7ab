//! The error type and the check that the verifiers share.

/// Why a proof is not accepted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// There are too few public signals, or too many.
    #[error("the key wants {expected} public signals, and there are {got}")]
    #[non_exhaustive]
    PublicSignals {
        /// The number of public signals that the key expects.
        expected: usize,
        /// The number of public signals that were given.
        got: usize,
    },

    /// The key or the proof has a value that is outside its field, its group or its limits.
    #[error(transparent)]
    Malformed(#[from] limbwise_circom::Error),

    /// Anyone can forge proofs under the key, so a proof shows nothing.
    #[error(transparent)]
    TestKey(#[from] limbwise_circom::TestKey),

    /// The proof is well formed, and false.
    #[error("the pairing check fails")]
    Pairing,

    /// A Merkle authentication path belongs to another tree, leaf or row.
    #[error("the opening does not lead to the root")]
    Opening,
}

pub(crate) fn check_public_len(expected: usize, got: usize) -> Result<(), Rejection> {
    if got == expected { Ok(()) } else { Err(Rejection::PublicSignals { expected, got }) }
}
