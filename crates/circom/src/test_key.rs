//! Detects keys whose trusted set-up has a secret that everyone knows.

use ark_ec::AffineRepr;

/// A key under which anyone can forge proofs, because its trusted set-up has had no contribution.
///
/// A contributor who has kept the secrets can forge proofs too, and no check of a key can detect
/// that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TestKey {
    /// The powers of tau (phase 1) have had no contribution. A PLONK proof then also reveals its
    /// witness.
    #[error(
        "the key's powers of tau have had no contribution ({evidence}), so anyone can forge proofs \
         under it, and a PLONK proof reveals its witness; make the key from those of a ceremony, \
         or after `snarkjs powersoftau contribute`"
    )]
    #[non_exhaustive]
    PowersOfTau {
        /// The relation in the key that shows the missing contribution.
        evidence: &'static str,
    },

    /// The circuit-specific set-up (phase 2) of a Groth16 key has had no contribution.
    #[error(
        "the key has had no phase 2 contribution ({evidence}), so anyone can forge proofs under \
         it; run `limbwise zkey contribute`, and export the verification key again"
    )]
    #[non_exhaustive]
    Phase2 {
        /// The relation in the key that shows the missing contribution.
        evidence: &'static str,
    },
}

/// Returns whether two points are equal or opposite, so that the ratio of their secrets is ±1.
pub(crate) fn same_up_to_sign<P: AffineRepr>(a: P, b: P) -> bool {
    a.x() == b.x()
}

pub(crate) fn is_generator<P: AffineRepr>(point: P) -> bool {
    same_up_to_sign(point, P::generator())
}
