//! The five rounds of the PLONK prover, on whole polynomials in coefficient form.

use std::array;

use ark_ec::CurveGroup;
use ark_ec::pairing::Pairing;
use ark_ff::{AdditiveGroup, FftField, Field, UniformRand};
use limbwise_circom::plonk::{Evaluations, KeyParts, Proof, ProvingKey, Transcript};
use limbwise_circom::{Curve, Witness, WitnessError};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};
use rayon::join;
use rayon::prelude::*;
use tracing::info_span;

use crate::msm::msm;
use crate::polynomial::{divide_by_linear, evaluate, grand_product, lagrange, values_on_coset};
use crate::{ntt, vector};

/// Makes a zero-knowledge proof, with blinding from the operating system's generator.
///
/// # Errors
///
/// [`WitnessError::Length`], [`WitnessError::Gate`] or [`WitnessError::Copy`] if the witness does
/// not satisfy the circuit. [`WitnessError::TestKey`] if a proof under the key would reveal the
/// witness, unless [test keys are allowed](ProvingKey::allowing_test_key).
pub fn prove<E: Curve>(
    key: &ProvingKey<E>,
    witness: &Witness<E>,
) -> Result<Proof<E>, WitnessError> {
    prove_with_rng(key, witness, &mut OsRng)
}

/// Proves as [`prove`] does, and draws the eleven blinding scalars from `rng`. Whoever knows them
/// may learn the witness.
///
/// # Errors
///
/// The same as [`prove`].
pub fn prove_with_rng<E: Curve>(
    key: &ProvingKey<E>,
    witness: &Witness<E>,
    rng: &mut (impl RngCore + CryptoRng),
) -> Result<Proof<E>, WitnessError> {
    key.check_contributions()?;
    let public = key.public_signals(witness)?;
    let circuit = Circuit::new(key.parts());
    let mut transcript = Transcript::new(key.verification_key(), public);
    let b: [E::ScalarField; 11] = array::from_fn(|_| UniformRand::rand(rng));

    let round = info_span!("wires").entered();
    let rows = circuit.wire_values(witness);
    circuit.check_gates(&rows, public)?;
    let wires = [0, 1, 2].map(|i| circuit.blinded(rows[i].clone(), &[b[2 * i + 1], b[2 * i]]));
    let wire_commitments = circuit.commit_all(&wires);
    round.exit();

    let round = info_span!("permutation").entered();
    let challenges = transcript.after_wires(&wire_commitments);
    let z = circuit.blinded(circuit.permutation(&rows, challenges)?, &[b[8], b[7], b[6]]);
    let z_commitment = circuit.commit(&z);
    round.exit();

    let round = info_span!("quotient").entered();
    let alpha = transcript.after_z(z_commitment);
    let quotient =
        circuit.split(circuit.quotient(&wires, &z, public, challenges, alpha), [b[9], b[10]]);
    let quotient_commitments = circuit.commit_all(&quotient);
    round.exit();

    let round = info_span!("evaluations").entered();
    let xi = transcript.after_quotient(&quotient_commitments);
    let KeyParts { selectors, sigmas, .. } = key.parts();
    let evaluations = Evaluations {
        wires: wires.each_ref().map(|wire| evaluate(wire, xi)),
        sigmas: [0, 1].map(|i| evaluate(&sigmas[i], xi)),
        shifted_z: evaluate(&z, xi * circuit.root),
    };
    round.exit();

    let _round = info_span!("openings").entered();
    let mut combined = vec![E::ScalarField::ZERO; circuit.size + 6];
    let polynomials = selectors.iter().chain(sigmas).chain(&wires).chain([&z]).chain(&quotient);
    for (terms, weight) in polynomials.zip(transcript.after_evaluations(&evaluations).weights()) {
        vector::add_scaled(&mut combined[..terms.len()], terms, weight);
    }
    let open = |terms, point| circuit.commit(&divide_by_linear(terms, point).0);
    let openings = join(|| open(&combined, xi), || open(&z, xi * circuit.root)).into();

    Ok(Proof {
        wires: wire_commitments,
        z: z_commitment,
        quotient: quotient_commitments,
        evaluations,
        openings,
    })
}

type Polynomial<E> = Vec<<E as Pairing>::ScalarField>;

struct Circuit<'a, E: Curve> {
    key: &'a KeyParts<E>,
    log_size: u32,
    size: usize,
    root: E::ScalarField,
}

/// The coset of `2^log_size` points `shift * root^i`.
#[derive(Clone, Copy)]
struct Domain<F> {
    log_size: u32,
    root: F,
    shift: F,
}

impl<F: Field> Domain<F> {
    fn values(self, coefficients: &[F]) -> Vec<F> {
        values_on_coset(coefficients, self.log_size, self.root, self.shift)
    }

    fn all<const N: usize>(self, polynomials: &[Vec<F>; N]) -> [Vec<F>; N] {
        polynomials.each_ref().map(|coefficients| self.values(coefficients))
    }

    fn points(self) -> Vec<F> {
        vector::powers(self.shift, self.root, 1 << self.log_size)
    }
}

fn row<F: Copy, const N: usize>(columns: &[Vec<F>; N], index: usize) -> [F; N] {
    columns.each_ref().map(|column| column[index])
}

fn gate<F: Field>([a, b, c]: [F; 3], [qm, ql, qr, qo, qc]: [F; 5]) -> F {
    qm * a * b + ql * a + qr * b + qo * c + qc
}

/// Computes one row's factor in the grand product, from its wires and their labels.
fn labelled<F: Field>(wires: [F; 3], labels: [F; 3], [beta, gamma]: [F; 2]) -> F {
    wires.into_iter().zip(labels).map(|(wire, label)| wire + beta * label + gamma).product()
}

impl<'a, E: Curve> Circuit<'a, E> {
    fn new(key: &'a KeyParts<E>) -> Self {
        let log_size = key.verification_key.log_size;
        Self { key, log_size, size: 1 << log_size, root: key.verification_key.root() }
    }

    fn rows(&self) -> Domain<E::ScalarField> {
        Domain { log_size: self.log_size, root: self.root, shift: Field::ONE }
    }

    fn labels(&self, x: E::ScalarField) -> [E::ScalarField; 3] {
        let [k1, k2] = self.key.verification_key.coset_shifts;
        [x, k1 * x, k2 * x]
    }

    fn commit(&self, coefficients: &[E::ScalarField]) -> E::G1Affine {
        msm(&self.key.powers[..coefficients.len()], coefficients).into_affine()
    }

    /// One MSM has too few windows to keep many cores busy, so the three run together.
    fn commit_all(&self, [a, b, c]: &[Polynomial<E>; 3]) -> [E::G1Affine; 3] {
        let (a, (b, c)) = join(|| self.commit(a), || join(|| self.commit(b), || self.commit(c)));
        [a, b, c]
    }

    fn wire_values(&self, witness: &Witness<E>) -> [Polynomial<E>; 3] {
        let mut signals = witness.values().to_vec();
        signals[0] = AdditiveGroup::ZERO;
        for addition in &self.key.additions {
            let [left, right] = addition.signals.map(|signal| signals[signal as usize]);
            signals.push(left * addition.factors[0] + right * addition.factors[1]);
        }
        self.key.wires.each_ref().map(|wires| self.padded(vector::gather(&signals, wires)))
    }

    fn padded(&self, mut values: Polynomial<E>) -> Polynomial<E> {
        values.resize(self.size, AdditiveGroup::ZERO);
        values
    }

    fn check_gates(
        &self,
        wires: &[Polynomial<E>; 3],
        public: &[E::ScalarField],
    ) -> Result<(), WitnessError> {
        let (selectors, public) =
            (self.rows().all(&self.key.selectors), self.padded(public.to_vec()));
        let fails = |i| gate(row(wires, i), row(&selectors, i)) != public[i];
        (0..self.size)
            .into_par_iter()
            .position_first(fails)
            .map_or(Ok(()), |index| Err(WitnessError::gate(index)))
    }

    /// Interpolates `values`, and adds the polynomial `blinder` times `X^n - 1`.
    fn blinded(&self, mut values: Polynomial<E>, blinder: &[E::ScalarField]) -> Polynomial<E> {
        ntt::inverse(&mut values, self.root, Field::ONE);
        vector::sub(&mut values[..blinder.len()], blinder);
        values.extend(blinder);
        values
    }

    fn permutation(
        &self,
        wires: &[Polynomial<E>; 3],
        challenges: [E::ScalarField; 2],
    ) -> Result<Polynomial<E>, WitnessError> {
        let (points, sigmas) = (self.rows().points(), self.rows().all(&self.key.sigmas));
        let ratio = |i| {
            let factor = |labels| labelled(row(wires, i), labels, challenges);
            (factor(self.labels(points[i])), factor(row(&sigmas, i)))
        };
        let (numerators, denominators): (Vec<_>, Vec<_>) =
            (0..self.size).into_par_iter().map(ratio).unzip();
        let (z, total) = grand_product(&numerators, &denominators);
        if total == Field::ONE { Ok(z) } else { Err(WitnessError::Copy) }
    }

    /// Combines the constraints and divides them by the vanishing polynomial `X^n - 1`. The
    /// division is done on a coset of size 4n, where that polynomial is never zero.
    fn quotient(
        &self,
        wires: &[Polynomial<E>; 3],
        z: &[E::ScalarField],
        public: &[E::ScalarField],
        challenges: [E::ScalarField; 2],
        alpha: E::ScalarField,
    ) -> Polynomial<E> {
        let (log_size, one) = (self.log_size + 2, E::ScalarField::ONE);
        let root = E::root_of_unity(log_size).expect("a checked key leaves room for its quotient");
        let coset = Domain { log_size, root, shift: FftField::GENERATOR };

        let (wires, z, points) = (coset.all(wires), coset.values(z), coset.points());
        let (selectors, sigmas) = (coset.all(&self.key.selectors), coset.all(&self.key.sigmas));
        let public = coset.values(&self.blinded(self.padded(public.to_vec()), &[]));
        let first_row = coset.values(&lagrange(self.log_size, self.root, 0));
        let inverse_vanishing =
            [0, 1, 2, 3].map(|i| one / (points[i].pow([self.size as u64]) - one));

        let at = |i: usize| {
            let factor = |labels| labelled(row(&wires, i), labels, challenges);
            let next_z = z[(i + 4) % z.len()];
            let gates = gate(row(&wires, i), row(&selectors, i)) - public[i];
            let copies = z[i] * factor(self.labels(points[i])) - next_z * factor(row(&sigmas, i));
            let start = (z[i] - one) * first_row[i];
            (gates + alpha * (copies + alpha * start)) * inverse_vanishing[i % 4]
        };
        let mut quotient: Vec<_> = (0..z.len()).into_par_iter().map(at).collect();
        ntt::inverse(&mut quotient, coset.root, coset.shift);
        quotient
    }

    /// Splits the quotient as `low + X^n middle + X^2n high`, with blinding terms that cancel in
    /// that sum.
    fn split(&self, quotient: Polynomial<E>, blinders: [E::ScalarField; 2]) -> [Polynomial<E>; 3] {
        let n = self.size;
        let mut parts = [0..n, n..2 * n, 2 * n..3 * n + 6].map(|range| quotient[range].to_vec());
        for (index, blinder) in blinders.into_iter().enumerate() {
            parts[index].push(blinder);
            parts[index + 1][0] -= blinder;
        }
        parts
    }
}
