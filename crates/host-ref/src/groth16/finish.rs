//! Turns the results of a prover's MSMs into blinded proofs, and verifies those.
//!
//! The sums over C and H come last, and most of this work needs only A and B. So it has two steps, and
//! a GPU can compute those sums during the first.

use std::fmt;

use ark_ec::CurveGroup;
use limbwise_circom::groth16::Proof;
use limbwise_circom::{Curve, WitnessError};
use rayon::prelude::*;

use super::blinding::Blinded;
use super::verifier::equation;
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
    /// The public signals of the witness.
    pub public: &'a [E::ScalarField],
    /// The secret that hides the sums.
    pub blinding: &'a Blinding<E>,
}

/// A batch of proofs that lack only their sums over C and H.
#[must_use = "only `finish` gives the proofs"]
pub struct Unfinished<'a, E: Curve> {
    key: &'a PreparedKey<E>,
    proofs: Vec<Blinded<E>>,
    /// The weight of each proof, and its equation without C. Both are empty if the key needs no
    /// verification.
    weights: Vec<E::ScalarField>,
    equations: Vec<Result<Equation<E, 3>, Rejection>>,
}

impl<E: Curve> PreparedKey<E> {
    /// Blinds A and B of each proof, and begins its verification, on all cores.
    pub fn begin(&self, batch: &[Sums<E>]) -> Unfinished<'_, E> {
        let proofs: Vec<_> = batch.par_iter().map(|sums| self.blind(sums)).collect();
        let weights = batch::weights(if self.must_verify { batch.len() } else { 0 });
        let each = batch.par_iter().zip(&proofs).zip(&weights);
        let equations = each.map(|((sums, blinded), &weight)| {
            equation(&self.pairings, sums.public, &blinded.proof, weight)
        });
        Unfinished { key: self, equations: equations.collect(), proofs, weights }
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
        let Self { key, proofs, weights, mut equations } = self;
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
        let verdicts = batch::verify_equations(&key.pairings, equations, &checks);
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

impl<E: Curve> fmt::Debug for Unfinished<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unfinished").field("len", &self.proofs.len()).finish_non_exhaustive()
    }
}
