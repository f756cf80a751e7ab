//! The part of a proving key that turns the results of the MSMs into a checked proof.

use std::fmt;

use limbwise_circom::Curve;
use limbwise_circom::groth16::ProvingKey;

use super::verifier::key_pairings;
use crate::batch::KeyPairing;

/// The few points of a key that blind a proof and [verify](Self::statements) it, with
/// the lines of their Miller loops precomputed. A prover uses it for its own proofs, so it does not
/// refuse a test key.
pub struct PreparedKey<E: Curve> {
    pub(super) alpha_g1: E::G1Affine,
    pub(super) beta_g2: E::G2Affine,
    pub(super) delta_g1: E::G1Affine,
    pub(super) delta_g2: E::G2Affine,
    pub(super) pairings: [KeyPairing<E>; 3],
    /// Without the matrix C, only the pairing check detects a bad witness.
    pub(super) must_verify: bool,
}

impl<E: Curve> PreparedKey<E> {
    /// Prepares a proving key, in less time than one pairing takes.
    pub fn new(key: &ProvingKey<E>) -> Self {
        let public = key.verification_key();
        Self {
            alpha_g1: public.alpha_g1,
            beta_g2: public.beta_g2,
            delta_g1: key.parts().delta_g1,
            delta_g2: public.delta_g2,
            pairings: key_pairings(public),
            must_verify: key.parts().reduction.c().is_none(),
        }
    }
}

impl<E: Curve> fmt::Debug for PreparedKey<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedKey").finish_non_exhaustive()
    }
}
