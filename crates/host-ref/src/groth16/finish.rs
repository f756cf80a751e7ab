//! Turns the results of a prover's MSMs into blinded proofs, and verifies those.
//!
//! Half of the pairings need only the public signals, and most of the other work only A and B, whose
//! sums come before those over C and H. So there are three steps, and the MSMs overlap the first two.

use std::fmt;

use ark_ec::CurveGroup;
use limbwise_circom::groth16::Proof;
use limbwise_circom::{Curve, WitnessError};
use rayon::prelude::*;

use super::blinding::Blinded;
use super::verifier::{equation, statement};
use super::{Blinding, PreparedKey};
use crate::batch::{self, Equation, Share};
use crate::{Rejection, glv};

/// One proof's sums over the queries A and B, without α and β. They are not blinded, so whoever sees
/// them can test a guess of the witness.
pub struct Sums<'a, E: Curve> {
    /// The sum over the A query.
    pub a: E::G1,
    /// The sum over the B query in G2.
    pub b: E::G2,
    /// The secret that hides the sums.
    pub blinding: &'a Blinding<E>,
}

/// The public signals of a batch, with the part of its verification that needs nothing else.
pub struct Statements<'a, E: Curve> {
    key: &'a PreparedKey<E>,
    public: Vec<&'a [E::ScalarField]>,
    /// The weight of each proof, and the Miller loops with β and γ. Both are empty if the key needs no
    /// verification.
    weights: Vec<E::ScalarField>,
    looped: Vec<E::TargetField>,
}

/// A batch of proofs that lack only their sums over C and H.
#[must_use = "only `finish` gives the proofs"]
pub struct Unfinished<'a, E: Curve> {
    statements: Statements<'a, E>,
    proofs: Vec<Blinded<E>>,
    /// The equation of each proof that has a weight, without C.
    equations: Vec<Result<Equation<E, 3>, Rejection>>,
}

impl<E: Curve> PreparedKey<E> {
    /// Begins the verification of a batch from the public signals of each witness, on all cores.
    pub fn statements<'a>(&'a self, public: Vec<&'a [E::ScalarField]>) -> Statements<'a, E> {
        let weights = batch::weights(if self.must_verify { public.len() } else { 0 });
        let each = public.iter().zip(&weights);
        let shares = Vec::from_iter(
            each.flat_map(|(public, &weight)| statement(&self.pairings, public, weight)),
        );
        let ahead = self.pairings[..if self.must_verify { 2 } else { 0 }].par_iter().enumerate();
        let looped =
            ahead.map(|(index, pairing)| pairing.miller_loop(shares.iter().map(|own| &own[index])));
        Statements { key: self, looped: looped.collect(), public, weights }
    }
}

impl<'a, E: Curve> Statements<'a, E> {
    /// Blinds A and B of each proof, on all cores.
    ///
    /// # Panics
    ///
    /// If there are not sums for each statement.
    pub fn blind(self, batch: &[Sums<E>]) -> Unfinished<'a, E> {
        assert_eq!(batch.len(), self.public.len(), "sums for each statement");
        let proofs: Vec<_> = batch.par_iter().map(|sums| self.key.blind(sums)).collect();
        let each = self.public.par_iter().zip(&proofs).zip(&self.weights);
        let equations = each.map(|((public, blinded), &weight)| {
            equation(&self.key.pairings, public, &blinded.proof, weight)
        });
        Unfinished { equations: equations.collect(), statements: self, proofs }
    }
}

impl<E: Curve> Unfinished<'_, E> {
    /// Runs the Miller loop of each A and B now, while the sums over C and H are still being computed. If
    /// those are ready, [`Self::finish`] is sooner done alone, as it runs all loops side by side.
    pub fn pair_ahead(self) -> Self {
        let looped = self.equations.into_par_iter().map(|made| made.map(Equation::with_own_loop));
        Self { equations: looped.collect(), ..self }
    }

    /// Completes each proof with its sum over the queries C and H together.
    ///
    /// Under a key without the matrix C, verification is the only way to detect a bad witness. Such a
    /// witness gets [`WitnessError::Unsatisfied`].
    ///
    /// # Panics
    ///
    /// If there is not one sum for each proof.
    pub fn finish(self, c: &[E::G1]) -> Vec<Result<Proof<E>, WitnessError>> {
        let Self { statements: Statements { key, weights, looped, .. }, proofs, mut equations } =
            self;
        assert_eq!(c.len(), proofs.len(), "one sum for each proof");
        let c = Vec::from_iter(proofs.iter().zip(c).map(|(blinded, c)| blinded.addend + c));
        let complete = |(blinded, c): (Blinded<E>, _)| Proof { c, ..blinded.proof };
        let proofs =
            Vec::from_iter(proofs.into_iter().zip(E::G1::normalize_batch(&c)).map(complete));
        if !key.must_verify {
            return proofs.into_iter().map(Ok).collect();
        }

        let each = equations.par_iter_mut().zip(&proofs).zip(weights);
        each.for_each(|((equation, proof), weight)| {
            if let Ok(Equation { shares: [.., of_delta], .. }) = equation {
                *of_delta = Share::of_proof(glv::sum(&[proof.c], &[weight]));
            }
        });
        let checks = || proofs.par_iter().map(Proof::check).collect();
        let verdicts = batch::verify_equations(&key.pairings, equations, &looped, &checks);
        let outcome = |(verdict, proof)| {
            Result::map_or(verdict, Err(WitnessError::Unsatisfied), |()| Ok(proof))
        };
        verdicts.into_iter().zip(proofs).map(outcome).collect()
    }
}

impl<E: Curve> fmt::Debug for Sums<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sums").finish_non_exhaustive()
    }
}

impl<E: Curve> fmt::Debug for Statements<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Statements").field("len", &self.public.len()).finish_non_exhaustive()
    }
}

impl<E: Curve> fmt::Debug for Unfinished<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unfinished").field("len", &self.proofs.len()).finish_non_exhaustive()
    }
}
