//! The PLONK verifier, which checks both KZG openings with one product of two pairings.

use ark_ec::AffineRepr;
use ark_ff::Field;
use limbwise_circom::Curve;
use limbwise_circom::plonk::{Proof, Transcript, VerificationKey};

use crate::batch::{self, Equation, KeyPairing, OwnPairing, Share};
use crate::glv;
use crate::rejection::{Rejection, check_public_len};

/// Accepts a proof that the key's circuit has a witness with these public signals.
///
/// # Errors
///
/// [`Rejection::TestKey`] if anyone could have forged the proof, as the key's set-up lacks a
/// contribution. The other variants say what is wrong with the proof or the signals.
pub fn verify<E: Curve>(
    key: &VerificationKey<E>,
    public: &[E::ScalarField],
    proof: &Proof<E>,
) -> Result<(), Rejection> {
    key.check_contributions()?;
    verify_allowing_test_key(key, public, proof)
}

/// Verifies as [`verify`] does, but also under a key with which anyone can forge proofs. This is
/// for tests only.
///
/// # Errors
///
/// [`Rejection::Malformed`], [`Rejection::PublicSignals`] or [`Rejection::Pairing`].
pub fn verify_allowing_test_key<E: Curve>(
    key: &VerificationKey<E>,
    public: &[E::ScalarField],
    proof: &Proof<E>,
) -> Result<(), Rejection> {
    verify_batch_allowing_test_key(key, &[(public, proof)])?.remove(0)
}

/// Verifies many PLONK proofs under one key, by the method of
/// [`groth16::verify_batch`](crate::groth16::verify_batch). Returns the verdict on each, in order.
///
/// # Errors
///
/// [`Rejection::TestKey`] or [`Rejection::Malformed`] if the key itself is refused.
pub fn verify_batch<E: Curve>(
    key: &VerificationKey<E>,
    batch: &[(&[E::ScalarField], &Proof<E>)],
) -> Result<Vec<Result<(), Rejection>>, Rejection> {
    key.check_contributions()?;
    verify_batch_allowing_test_key(key, batch)
}

/// Verifies as [`verify_batch`] does, but also under a test key. This is for tests only.
///
/// # Errors
///
/// [`Rejection::Malformed`] if the key is malformed.
pub fn verify_batch_allowing_test_key<E: Curve>(
    key: &VerificationKey<E>,
    batch: &[(&[E::ScalarField], &Proof<E>)],
) -> Result<Vec<Result<(), Rejection>>, Rejection> {
    key.check()?;
    let bases = [&key.selectors[..], &key.sigmas, &[E::G1Affine::generator()]].concat();
    let pairings =
        KeyPairing::prepare([(Vec::new(), -key.secret_g2), (bases, E::G2Affine::generator())]);
    Ok(batch::verify(&pairings, batch, Proof::check, |public, proof, weight| {
        check_public_len(key.public_len, public.len())?;
        Ok(equation(key, public, proof, weight))
    }))
}

/// A KZG opening W of P at x to the value y must satisfy `τ W = x W + P - y`. Returns the sum of
/// that equation at ξ and u times that at ξω, all times `weight`.
fn equation<E: Curve>(
    key: &VerificationKey<E>,
    public: &[E::ScalarField],
    proof: &Proof<E>,
    weight: E::ScalarField,
) -> Equation<E, 2> {
    let mut transcript = Transcript::new(key, public);
    transcript.after_wires(&proof.wires);
    transcript.after_z(proof.z);
    let xi = transcript.after_quotient(&proof.quotient);
    let opened = transcript.after_evaluations(&proof.evaluations);
    let u = transcript.after_openings(&proof.openings);

    let weighted = |scalars: &[&[E::ScalarField]]| -> Vec<_> {
        scalars.concat().into_iter().map(|scalar| scalar * weight).collect()
    };
    let value = opened.value + u * proof.evaluations.shifted_z;
    let of_key = weighted(&[&opened.selectors, &opened.sigmas, &[-value]]);
    let points = [&proof.wires[..], &[proof.z], &proof.quotient, &proof.openings].concat();
    let scalars =
        [&opened.wires[..], &[opened.z + u], &opened.quotient, &[xi, u * xi * key.root()]];
    let left = Share::of_proof(glv::sum(&proof.openings, &[weight, weight * u]));
    let right = Share { of_key, of_proof: glv::sum(&points, &weighted(&scalars)) };
    Equation { own_pairing: OwnPairing::Looped(Field::ONE), shares: [left, right] }
}
