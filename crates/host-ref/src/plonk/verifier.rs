//! Checks both openings of a proof with one product of two pairings.

use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::Zero;
use limbwise_circom::Curve;
use limbwise_circom::plonk::{Proof, Transcript, VerificationKey};

use crate::msm::msm;

/// Why a proof is not accepted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Rejection {
    #[error("the key wants {expected} public signals, and there are {got}")]
    PublicSignals { expected: usize, got: usize },

    #[error(transparent)]
    Malformed(#[from] limbwise_circom::Error),

    #[error("the pairing check fails")]
    Pairing,
}

/// Accepts a proof that the key's circuit has a witness with these public signals.
pub fn verify<E: Curve>(
    key: &VerificationKey<E>,
    public: &[E::ScalarField],
    proof: &Proof<E>,
) -> Result<(), Rejection> {
    key.check()?;
    proof.check_points()?;
    if public.len() != key.public_len {
        return Err(Rejection::PublicSignals { expected: key.public_len, got: public.len() });
    }

    let mut transcript = Transcript::new(key, public);
    transcript.after_wires(&proof.wires);
    transcript.after_z(proof.z);
    let xi = transcript.after_quotient(&proof.quotient);
    let combination = transcript.after_evaluations(&proof.evaluations);
    let u = transcript.after_openings(&proof.openings);

    // An opening W of P at x to the value y says: secret * W = x * W + P - y.
    let committed = [&key.selectors[..], &key.sigmas, &proof.wires, &[proof.z], &proof.quotient];
    let combined = msm(&committed.concat(), &combination.weights());
    let ([at_xi, at_next], one) = (proof.openings, E::G1Affine::generator());
    let first = at_xi * xi + combined - one * combination.value;
    let second = at_next * (xi * key.root()) + proof.z - one * proof.evaluations.shifted_z;

    let (openings, right_side) = (at_next * u + at_xi, first + second * u);
    let g1 = [openings.into_affine(), (-right_side).into_affine()];
    let product = E::multi_miller_loop(g1, [key.secret_g2, E::G2Affine::generator()]);
    match E::final_exponentiation(product) {
        Some(product) if product.is_zero() => Ok(()),
        _ => Err(Rejection::Pairing),
    }
}
