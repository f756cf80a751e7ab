//! The verification of many pairing equations at once, which Groth16 and PLONK share.
//!
//! Each equation is raised to a random weight, and one final exponentiation checks their product.
//! Pairings with the same point of G2 merge, so each such point of the key costs one Miller loop.

use ark_ec::CurveGroup;
use ark_ec::pairing::{MillerLoopOutput, PairingOutput};
use ark_ff::{AdditiveGroup, Field, Zero};
use limbwise_circom::Curve;
use rand::Rng;
use rand::rngs::OsRng;
use rayon::prelude::*;

use crate::{Rejection, glv};

/// A pairing that occurs in every equation, with the same point of G2.
pub(crate) struct KeyPairing<E: Curve> {
    /// The points of the key that the pairing's argument in G1 is a combination of.
    pub(crate) bases: Vec<E::G1Affine>,
    lines: E::G2Prepared,
}

/// What one equation adds to the argument in G1 of a [`KeyPairing`].
pub(crate) struct Share<E: Curve> {
    /// The scalar of each of the pairing's bases.
    pub(crate) of_key: Vec<E::ScalarField>,
    /// The sum of the terms in the proof's own points.
    pub(crate) of_proof: E::G1,
}

/// A product of pairings that is 1 for a valid proof, already raised to the proof's weight.
pub(crate) struct Equation<E: Curve, const N: usize> {
    /// A pairing whose point of G2 comes from the proof.
    pub(crate) own_pairing: OwnPairing<E>,
    pub(crate) shares: [Share<E>; N],
}

pub(crate) enum OwnPairing<E: Curve> {
    Points(E::G1, E::G2Affine),
    /// The result of its Miller loop, or 1 if there is no such pairing.
    Looped(E::TargetField),
}

/// The equation of a well-formed proof, with what every step of the halving reuses.
struct Candidate<'a, E: Curve, const N: usize> {
    index: usize,
    equation: &'a Equation<E, N>,
    own_loop: E::TargetField,
}

impl<E: Curve> KeyPairing<E> {
    /// Precomputes the lines of each pairing, given its bases and its point of G2.
    pub(crate) fn prepare<const N: usize>(
        parts: [(Vec<E::G1Affine>, E::G2Affine); N],
    ) -> [Self; N] {
        let mut pairings = parts.map(|(bases, g2)| (bases, g2, None));
        pairings.par_iter_mut().for_each(|(_, g2, lines)| *lines = Some((*g2).into()));
        pairings.map(|(bases, _, lines)| Self { bases, lines: lines.expect("set just above") })
    }

    pub(crate) fn miller_loop<'a>(
        &self,
        shares: impl Iterator<Item = &'a Share<E>>,
    ) -> E::TargetField {
        let (mut scalars, mut point) = (vec![E::ScalarField::ZERO; self.bases.len()], E::G1::ZERO);
        for share in shares {
            scalars.iter_mut().zip(&share.of_key).for_each(|(sum, scalar)| *sum += scalar);
            point += share.of_proof;
        }
        point += glv::sum(&self.bases, &scalars);
        E::miller_loop(point.into_affine(), self.lines.clone()).0
    }
}

impl<E: Curve> Share<E> {
    pub(crate) fn of_key(scalars: Vec<E::ScalarField>) -> Self {
        Self { of_key: scalars, of_proof: E::G1::ZERO }
    }

    pub(crate) fn of_proof(point: E::G1) -> Self {
        Self { of_key: Vec::new(), of_proof: point }
    }
}

impl<E: Curve, const N: usize> Equation<E, N> {
    fn own_loop(&self) -> E::TargetField {
        match self.own_pairing {
            OwnPairing::Points(g1, g2) => E::miller_loop(g1.into_affine(), g2).0,
            OwnPairing::Looped(result) => result,
        }
    }

    /// Runs the Miller loop of the proof's own pairing now.
    pub(crate) fn with_own_loop(self) -> Self {
        Self { own_pairing: OwnPairing::Looped(self.own_loop()), ..self }
    }
}

/// Returns the verdict on each proof of a batch.
///
/// `check` tests that a proof's points are in their groups. `equation` gets the public signals, the
/// proof and its weight. It runs before the check, so it must not panic on a malformed proof.
pub(crate) fn verify<E: Curve, P: Sync, const N: usize>(
    key: &[KeyPairing<E>; N],
    batch: &[(&[E::ScalarField], &P)],
    check: impl Fn(&P) -> limbwise_circom::Result<()> + Sync,
    equation: impl Fn(&[E::ScalarField], &P, E::ScalarField) -> Result<Equation<E, N>, Rejection> + Sync,
) -> Vec<Result<(), Rejection>> {
    let weighted = batch.par_iter().zip(weights(batch.len()));
    let equations: Vec<_> =
        weighted.map(|((public, proof), weight)| equation(public, proof, weight)).collect();
    let checks = || batch.par_iter().map(|(_, proof)| check(proof)).collect();
    verify_equations(key, equations, &[], &checks)
}

/// Errors cancel only for one ratio of two weights, so the first weight may be 1. A single proof
/// then needs no randomness and no extra multiplication.
pub(crate) fn weights<F: Field>(len: usize) -> Vec<F> {
    let mut weights = vec![1u128; len];
    if let [_, others @ ..] = &mut weights[..] {
        OsRng.fill(others);
    }
    weights.into_iter().map(F::from).collect()
}

/// Returns the verdict on each equation. `checks` tests the points of each proof, as in [`verify`].
/// `looped` has the Miller loops of the key's first pairings, if they were run ahead.
pub(crate) fn verify_equations<E: Curve, const N: usize>(
    key: &[KeyPairing<E>; N],
    equations: Vec<Result<Equation<E, N>, Rejection>>,
    looped: &[E::TargetField],
    checks: &(dyn Fn() -> Vec<limbwise_circom::Result<()>> + Sync),
) -> Vec<Result<(), Rejection>> {
    // The Miller loops do not wait for the subgroup checks, which shortens the wait for one proof.
    let (indices, all): (Vec<usize>, Vec<_>) =
        equations.iter().enumerate().filter_map(|(i, made)| Some((i, made.as_ref().ok()?))).unzip();
    let own_loops = || all.par_iter().map(|equation| equation.own_loop()).collect::<Vec<_>>();
    let (own_loops, (loops_of_key, checks)) =
        rayon::join(own_loops, || rayon::join(|| key_loops(key, &all, looped), checks));

    let candidates: Vec<_> = (indices.into_iter().zip(&all).zip(own_loops))
        .filter(|((index, _), _)| checks[*index].is_ok())
        .map(|((index, equation), own_loop)| Candidate { index, equation, own_loop })
        .collect();
    // A malformed proof has spoilt the key's loops, so they are then computed again without it.
    let whole = product(key, &candidates, (candidates.len() == all.len()).then_some(loops_of_key));
    let failed = failures(key, &candidates, whole);

    let verdict = |(check, equation): (Result<(), _>, Result<_, _>)| {
        check.map_err(Rejection::Malformed).and(equation.map(drop))
    };
    let mut verdicts: Vec<_> = checks.into_iter().zip(equations).map(verdict).collect();
    failed.into_iter().for_each(|index| verdicts[index] = Err(Rejection::Pairing));
    verdicts
}

fn key_loops<E: Curve, const N: usize>(
    key: &[KeyPairing<E>; N],
    equations: &[&Equation<E, N>],
    looped: &[E::TargetField],
) -> E::TargetField {
    let shares = |index: usize| equations.iter().map(move |equation| &equation.shares[index]);
    let rest = (looped.len()..N).into_par_iter().map(|index| key[index].miller_loop(shares(index)));
    looped.iter().fold(rest.product(), |product: E::TargetField, known| product * known)
}

/// Returns the product of the candidates' equations, or `None` if a Miller loop is zero.
fn product<E: Curve, const N: usize>(
    key: &[KeyPairing<E>; N],
    candidates: &[Candidate<E, N>],
    loops_of_key: Option<E::TargetField>,
) -> Option<PairingOutput<E>> {
    let equations = || Vec::from_iter(candidates.iter().map(|candidate| candidate.equation));
    let start = loops_of_key.unwrap_or_else(|| key_loops(key, &equations(), &[]));
    let loops = candidates.iter().fold(start, |loops, candidate| loops * candidate.own_loop);
    E::final_exponentiation(MillerLoopOutput(loops))
}

/// Returns the indices of the false equations, given the product of all. The second half's product
/// is a quotient of two known ones, so n false proofs cost n final exponentiations in all.
fn failures<E: Curve, const N: usize>(
    key: &[KeyPairing<E>; N],
    candidates: &[Candidate<E, N>],
    whole: Option<PairingOutput<E>>,
) -> Vec<usize> {
    if whole.is_some_and(|product| product.is_zero()) {
        return Vec::new();
    }
    if candidates.len() <= 1 {
        return candidates.iter().map(|candidate| candidate.index).collect();
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let of_first = product(key, first, None);
    let quotient = whole.zip(of_first).map(|(whole, first)| whole - first);
    let of_second = quotient.or_else(|| product(key, second, None));
    let halves =
        rayon::join(|| failures(key, first, of_first), || failures(key, second, of_second));
    [halves.0, halves.1].concat()
}
