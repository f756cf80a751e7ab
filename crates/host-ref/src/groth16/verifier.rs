//! The Groth16 verifier, which checks one product of pairings.

use std::iter;

use limbwise_circom::Curve;
use limbwise_circom::groth16::{Proof, VerificationKey};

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

/// Verifies many proofs under one key, each with its public signals, in a fraction of the time that
/// [`verify`] takes for them. Returns the verdict on each proof, in order, so a bad one fails alone.
///
/// The proofs are combined with random 128-bit weights from the operating system's generator, and a
/// combination that fails is halved. See Bellare, Garay and Rabin, "Fast Batch Verification for
/// Modular Exponentiation and Digital Signatures" (1998, <https://eprint.iacr.org/1998/007>).
///
/// # Errors
///
/// The outer error is the key's: [`Rejection::TestKey`] or [`Rejection::Malformed`].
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
    let pairings = key_pairings(key);
    Ok(batch::verify(&pairings, batch, Proof::check, |public, proof, weight| {
        equation(&pairings, public, proof, weight)
    }))
}

/// Returns the pairings with β, γ and δ. The key must have passed [`VerificationKey::check`].
pub(super) fn key_pairings<E: Curve>(key: &VerificationKey<E>) -> [KeyPairing<E>; 3] {
    KeyPairing::prepare([
        (vec![key.alpha_g1], key.beta_g2),
        (key.public_bases.clone(), key.gamma_g2),
        (Vec::new(), key.delta_g2),
    ])
}

/// Returns `e(-A, B) e(α, β) e(statement, γ) e(C, δ)`, which is 1 for a valid proof, to the power `weight`.
pub(super) fn equation<E: Curve>(
    pairings: &[KeyPairing<E>; 3],
    public: &[E::ScalarField],
    proof: &Proof<E>,
    weight: E::ScalarField,
) -> Result<Equation<E, 3>, Rejection> {
    let [of_beta, of_gamma] = statement(pairings, public, weight)?;
    let [a, c] = [-proof.a, proof.c].map(|point| glv::sum(&[point], &[weight]));
    Ok(Equation {
        own_pairing: OwnPairing::Points(a, proof.b),
        shares: [of_beta, of_gamma, Share::of_proof(c)],
    })
}

/// Returns the shares of [`equation`] that no point of the proof enters.
pub(super) fn statement<E: Curve>(
    pairings: &[KeyPairing<E>; 3],
    public: &[E::ScalarField],
    weight: E::ScalarField,
) -> Result<[Share<E>; 2], Rejection> {
    check_public_len(pairings[1].bases.len() - 1, public.len())?;
    let weighted = iter::once(weight).chain(public.iter().map(|signal| weight * signal));
    Ok([Share::of_key(vec![weight]), Share::of_key(weighted.collect())])
}
