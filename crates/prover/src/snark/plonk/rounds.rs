//! The five rounds of a batch of PLONK proofs. Each round queues all its work, and waits only for the
//! messages that the transcripts need.

use std::array;

use ark_ec::CurveGroup;
use ark_ec::pairing::Pairing;
use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ff::{Field, One};
use limbwise_circom::WitnessError;
use limbwise_circom::plonk::{Combination, Evaluations, Proof, Transcript};
use limbwise_msm::PendingPoints;
use limbwise_runtime::Result;
use rayon::prelude::*;
use tracing::info_span;

use super::Prover;
use super::constraints::Challenges;
use super::names::{FACTOR, NEXT_Z, PUBLIC, QUOTIENT_PARTS, SELECTORS, SIGMAS, WIRES, Z, cosets};
use crate::snark::Form::{Coefficients, Values};
use crate::snark::{Curve, Outcomes, PolynomialStore};

/// A witness of the key's length, and the paper's blinding scalars b1 to b11.
pub(super) type Job<'a, E> = (&'a [Scalar<E>], [Scalar<E>; 11]);
type Scalar<E> = <E as Pairing>::ScalarField;

/// Runs the five rounds. A witness that fails stays in the batch, unless all do.
pub(super) fn prove<E: Curve>(prover: &Prover<E>, batch: &[&Job<E>]) -> Result<Outcomes<Proof<E>>> {
    let key = &prover.verification_key;
    let mut transcripts =
        Vec::from_iter(batch.iter().map(|job| Transcript::new(key, &job.0[1..=key.public_len])));
    let store = prover.fixed.for_batch(batch.len());
    let mut rounds = Rounds { prover, batch, store, faults: Vec::new() };

    rounds.check_gates()?;
    if rounds.faults.iter().all(Option::is_some) {
        return Ok(rounds.faults.into_iter().flatten().map(Err).collect());
    }
    let wires = rounds.wires()?;
    let challenges = absorb(&mut transcripts, &wires, |transcript, wires| {
        let [beta, gamma] = transcript.after_wires(wires);
        [beta, beta * key.coset_shifts[0], beta * key.coset_shifts[1], gamma]
    });
    let z = rounds.permutation(&challenges)?;
    let alphas = absorb(&mut transcripts, &z, |transcript, [z]| transcript.after_z(*z));
    let quotient = rounds.quotient(&challenges, &alphas)?;
    let xis = absorb(&mut transcripts, &quotient, Transcript::after_quotient);
    let next_xis = Vec::from_iter(xis.iter().map(|xi| *xi * rounds.store.root()));
    let evaluations = rounds.evaluations(&xis, &next_xis)?;
    let combinations = absorb(&mut transcripts, &evaluations, Transcript::after_evaluations);
    let openings = rounds.openings(&xis, &next_xis, &combinations)?;

    let proof = |index: usize| Proof {
        wires: wires[index],
        z: z[index][0],
        quotient: quotient[index],
        evaluations: evaluations[index],
        openings: openings[index],
    };
    let outcome = |(index, fault): (usize, Option<_>)| fault.map_or_else(|| Ok(proof(index)), Err);
    Ok(rounds.faults.into_iter().enumerate().map(outcome).collect())
}

/// Passes each proof's message to its transcript, and returns the challenges.
fn absorb<T: Send, Message: Sync, Challenge: Send>(
    transcripts: &mut [T],
    messages: &[Message],
    step: impl Fn(&mut T, &Message) -> Challenge + Sync,
) -> Vec<Challenge> {
    let each = transcripts.par_iter_mut().zip(messages);
    each.map(|(transcript, message)| step(transcript, message)).collect()
}

struct Rounds<'a, E: Curve> {
    prover: &'a Prover<E>,
    batch: &'a [&'a Job<'a, E>],
    store: PolynomialStore<Scalar<E>>,
    /// What is wrong with each witness, as far as is known.
    faults: Vec<Option<WitnessError>>,
}

impl<E: Curve> Rounds<'_, E> {
    fn check_gates(&mut self) -> Result<()> {
        let witnesses = Vec::from_iter(self.batch.iter().map(|job| job.0));
        let wires = self.prover.wiring.wire_values(self.store.shards(), &witnesses)?;
        for (name, values) in WIRES.into_iter().zip(wires) {
            self.store.insert(name, Values, values)?;
        }
        let rows = self.prover.verification_key.public_len;
        let in_row = |row: usize| witnesses.iter().map(move |witness| witness[1 + row]);
        let public = Vec::from_iter((0..rows).flat_map(in_row));
        self.store.set_zeros(PUBLIC, Values)?;
        self.store.edit(PUBLIC, Values).range(..rows).write(&public)?;
        let gates = self.prover.constraints.failing_gates(&self.store)?;
        self.faults = gates.into_iter().map(|gate| gate.map(WitnessError::gate)).collect();
        Ok(())
    }

    fn wires(&mut self) -> Result<Vec<[E::G1Affine; 3]>> {
        let _span = info_span!("wires").entered();
        for (name, blinders) in WIRES.into_iter().zip([[2, 1], [4, 3], [6, 5]]) {
            self.interpolate_blinded(name, &blinders)?;
        }
        let commitments = self.commit(&WIRES)?;
        // These NTTs need no challenge, so they run while the MSMs leave parts of the GPU idle.
        self.store.convert(PUBLIC, Values, Coefficients)?;
        self.extend(&WIRES)?;
        self.extend(&[PUBLIC])?;
        wait(commitments)
    }

    fn permutation(
        &mut self,
        challenges: &[Challenges<Scalar<E>>],
    ) -> Result<Vec<[E::G1Affine; 1]>> {
        let _span = info_span!("permutation").entered();
        let [own, permuted] = self.prover.constraints.ratios(&self.store, challenges)?;
        self.store.insert("own", Values, own)?;
        self.store.insert("permuted", Values, permuted)?;
        let totals = self.store.set_grand_product(Z, "own", "permuted")?;
        self.interpolate_blinded(Z, &[9, 8, 7])?;
        let commitment = self.commit(&[Z])?;
        self.extend(&[Z])?;

        for name in WIRES.into_iter().chain([PUBLIC, Z, "own", "permuted"]) {
            self.store.free_form(name, Values);
        }
        for (fault, total) in self.faults.iter_mut().zip(totals.wait_all()?) {
            if !total.is_one() {
                fault.get_or_insert(WitnessError::Copy);
            }
        }
        wait(commitment)
    }

    fn quotient(
        &mut self,
        challenges: &[Challenges<Scalar<E>>],
        alphas: &[Scalar<E>],
    ) -> Result<Vec<[E::G1Affine; 3]>> {
        let _span = info_span!("quotient").entered();
        for coset in cosets() {
            self.store.set_shifted(NEXT_Z, coset, Z, 1)?;
            let values =
                self.prover.constraints.quotient_on(&self.store, coset, challenges, alphas)?;
            self.store.insert("t", coset, values)?;
            for name in WIRES.into_iter().chain([PUBLIC, Z, NEXT_Z]) {
                self.store.free_form(name, coset);
            }
        }
        self.store.interpolate("t", FACTOR)?;

        // The quotient is split as low + X^n middle + X^2n high. A blinding scalar that is added to
        // the top of one part is subtracted from the bottom of the next.
        let n = self.store.size();
        for (name, range) in
            QUOTIENT_PARTS.into_iter().zip([0..n + 1, n..2 * n + 1, 2 * n..3 * n + 6])
        {
            self.store.set_part(name, "t", range)?;
        }
        self.store.free("t");
        for (parts, blinder) in QUOTIENT_PARTS.windows(2).zip([10, 11]) {
            let blinders = self.blinders(&[blinder]);
            self.store.edit(parts[0], Coefficients).range(n..).write(&blinders)?;
            self.store.edit(parts[1], Coefficients).range(..1).add_slice(&negated(&blinders))?;
        }
        wait(self.commit(&QUOTIENT_PARTS)?)
    }

    fn evaluations(
        &self,
        xis: &[Scalar<E>],
        next_xis: &[Scalar<E>],
    ) -> Result<Vec<Evaluations<Scalar<E>>>> {
        let _span = info_span!("evaluations").entered();
        let at_xi = WIRES.iter().chain(&SIGMAS[..2]).map(|&name| (name, xis));
        let queue = |(name, points)| self.store.evaluate_each(name, points);
        let queued: Vec<_> = at_xi.chain([(Z, next_xis)]).map(queue).collect::<Result<_>>()?;
        let values: Vec<_> =
            queued.into_iter().map(|value| value.wait_all()).collect::<Result<_>>()?;
        let of_proof = |[a, b, c, sigma_a, sigma_b, shifted_z]: [_; 6]| Evaluations {
            wires: [a, b, c],
            sigmas: [sigma_a, sigma_b],
            shifted_z,
        };
        Ok(by_proof(&values).map(of_proof).collect())
    }

    /// Computes the KZG opening proofs at ξ and ξω. A quotient by `X - x` does not depend on the
    /// constant term, so the opened values need not be subtracted first.
    fn openings(
        &mut self,
        xis: &[Scalar<E>],
        next_xis: &[Scalar<E>],
        combinations: &[Combination<Scalar<E>>],
    ) -> Result<Vec<[E::G1Affine; 2]>> {
        let _span = info_span!("openings").entered();
        let weights = Vec::from_iter(combinations.iter().map(Combination::weights));
        let names = [&SELECTORS[..], &SIGMAS, &WIRES, &[Z], &QUOTIENT_PARTS].concat();
        let term = |(index, name)| (name, weights.iter().map(|own: &Vec<_>| own[index]).collect());
        let terms = Vec::from_iter(names.into_iter().enumerate().map(term));
        self.store.set_combination("combined", &terms)?;
        self.store.divide_each_by_linear("combined", xis)?;
        self.store.divide_each_by_linear(Z, next_xis)?;
        wait(self.commit(&["combined", Z])?)
    }

    /// Interpolates a polynomial's values, and adds `X^n - 1` times the polynomial whose coefficients
    /// are the blinding scalars of these numbers.
    fn interpolate_blinded(&mut self, name: &str, numbers: &[usize]) -> Result<()> {
        let (n, blinders) = (self.store.size(), self.blinders(numbers));
        self.store.convert(name, Values, Coefficients)?;
        self.store.resize(name, n + numbers.len())?;
        self.store
            .edit(name, Coefficients)
            .range(..numbers.len())
            .add_slice(&negated(&blinders))?;
        self.store.edit(name, Coefficients).range(n..).write(&blinders)
    }

    /// Returns the blinding scalars of these numbers, which start at 1, in the layout of a batch.
    fn blinders(&self, numbers: &[usize]) -> Vec<Scalar<E>> {
        numbers
            .iter()
            .flat_map(|number| self.batch.iter().map(move |job| job.1[number - 1]))
            .collect()
    }

    /// Computes the low-degree extension (LDE) of polynomials on the quotient's four cosets.
    fn extend(&mut self, names: &[&str]) -> Result<()> {
        for name in names {
            cosets()
                .into_iter()
                .try_for_each(|coset| self.store.convert(name, Coefficients, coset))?;
        }
        Ok(())
    }

    fn commit(&self, names: &[&str]) -> Result<Vec<PendingPoints<E::G1Config>>> {
        let powers = &self.prover.powers;
        let commit =
            |name: &&str| self.store.with_committer(name, Coefficients, |own| own.commit(powers));
        names.iter().map(commit).collect()
    }
}

/// Waits for `N` commitments of each proof.
fn wait<C: limbwise_msm::Curve, const N: usize>(
    commitments: Vec<PendingPoints<C>>,
) -> Result<Vec<[Affine<C>; N]>> {
    let affine = |points: PendingPoints<C>| Ok(Projective::normalize_batch(&points.wait()?));
    let points: Vec<_> = commitments.into_iter().map(affine).collect::<Result<_>>()?;
    Ok(by_proof(&points).collect())
}

/// Transposes `N` lists that have an item for each proof.
fn by_proof<T: Copy, const N: usize>(lists: &[Vec<T>]) -> impl Iterator<Item = [T; N]> {
    (0..lists[0].len()).map(|proof| array::from_fn(|list| lists[list][proof]))
}

fn negated<F: Field>(values: &[F]) -> Vec<F> {
    values.iter().map(|value| -*value).collect()
}
