//! Checks a proof with one product of four pairings.

use ark_ec::CurveGroup;
use limbwise_circom::Curve;
use limbwise_circom::groth16::{Proof, VerificationKey};

use crate::msm::msm;
use crate::rejection::{Rejection, check_pairings, check_public_len};

/// Accepts a proof that the key's circuit has a witness with these public signals.
pub fn verify<E: Curve>(
    key: &VerificationKey<E>,
    public: &[E::ScalarField],
    proof: &Proof<E>,
) -> Result<(), Rejection> {
    key.check()?;
    proof.check()?;
    check_public_len(key.public_len(), public.len())?;

    let statement = (msm(&key.public_bases[1..], public) + key.public_bases[0]).into_affine();
    check_pairings::<E, 4>(
        [-proof.a, key.alpha_g1, statement, proof.c],
        [proof.b, key.beta_g2, key.gamma_g2, key.delta_g2],
    )
}
