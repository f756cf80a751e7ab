//! A PLONK circuit of any size.

use anyhow::{Context, Result};
use ark_ec::{AffineRepr, CurveGroup, PrimeGroup};
use ark_ff::Field;
use limbwise_circom::Witness;
use limbwise_circom::plonk::{Addition, KeyParts, ProvingKey, VerificationKey};
use limbwise_fixtures::rng;
use limbwise_host_ref::plonk::permutation;
use limbwise_host_ref::{ntt, polynomial, vector};
use limbwise_prover::Curve;
use limbwise_runtime::Device;
use rand::Rng;
use rayon::prelude::*;

use super::{PUBLIC, multiples};
use crate::workloads::random;

const DEEPEST_ADDITION: usize = 8;

/// Makes gates that fill `2^log_size` rows, and a witness of as many uniform values. After the
/// public rows, a quarter of the gates define additions, in chains of eight. The other gates have
/// uniform selectors, and wires that are drawn from all signals, so that copy constraints tie them
/// together.
pub(super) fn synthetic<E: Curve>(
    gpu: &Device,
    log_size: u32,
) -> Result<(ProvingKey<E>, Witness<E>)> {
    let root = E::root_of_unity(log_size).context("the field has no such domain")?;
    let (rows, coset_shifts) = (1 << log_size, [2u8, 3].map(E::ScalarField::from));
    let mut witness = random(10, rows);
    witness[0] = Field::ONE;
    let secret = random::<E::ScalarField>(11, 1)[0];

    // Building the gates is serial, so the powers are made beside it.
    let circuit = || {
        let mut gates = gates(&witness);
        let mut sigmas = permutation(&gates.wires, rows, root, coset_shifts);
        let polynomials = gates.selectors.par_iter_mut().chain(&mut sigmas);
        polynomials.for_each(|values| ntt::inverse(values, root, Field::ONE));
        (gates, sigmas)
    };
    let ((Gates { additions, wires, selectors }, sigmas), powers) =
        rayon::join(circuit, || multiples(gpu, &vector::powers(Field::ONE, secret, rows + 6)));

    let commit =
        |terms: &Vec<_>| (E::G1::generator() * polynomial::evaluate(terms, secret)).into_affine();
    let verification_key = VerificationKey {
        log_size,
        public_len: PUBLIC,
        coset_shifts,
        selectors: selectors.each_ref().map(commit),
        sigmas: sigmas.each_ref().map(commit),
        secret_g2: (E::G2Affine::generator() * secret).into_affine(),
    };

    let parts = KeyParts {
        verification_key,
        witness_len: rows,
        additions,
        wires,
        selectors,
        sigmas,
        powers: powers?,
    };
    Ok((ProvingKey::new(parts)?, Witness::new(witness)))
}

struct Gates<F> {
    additions: Vec<Addition<F>>,
    wires: [Vec<u32>; 3],
    /// The values of the selector polynomials on the domain.
    selectors: [Vec<F>; 5],
}

fn gates<F: Field>(witness: &[F]) -> Gates<F> {
    let (rows, mut rng, zero) = (witness.len(), rng(12), F::ZERO);
    let mut signals = [&[zero], &witness[1..]].concat();
    let mut gates =
        Gates { additions: Vec::new(), wires: Default::default(), selectors: Default::default() };

    for (row, &[qm, ql, qr, qo]) in random::<F>(13, 4 * rows).as_chunks().0.iter().enumerate() {
        let next = signals.len() as u32;
        let (wires, selectors) = if row < PUBLIC {
            ([row as u32 + 1, 0, 0], [zero, F::ONE, zero, zero, zero])
        } else if gates.additions.len() < rows / 4 {
            let [fresh, right] = [(); 2].map(|()| rng.gen_range(1..rows as u32));
            let starts_chain = gates.additions.len().is_multiple_of(DEEPEST_ADDITION);
            let left = if starts_chain { fresh } else { next - 1 };
            gates.additions.push(Addition { signals: [left, right], factors: [ql, qr] });
            signals.push(ql * signals[left as usize] + qr * signals[right as usize]);
            ([left, right, next], [zero, -ql, -qr, F::ONE, zero])
        } else {
            let wires = [(); 3].map(|()| rng.gen_range(1..next));
            let [a, b, c] = wires.map(|signal| signals[signal as usize]);
            (wires, [qm, ql, qr, qo, -(qm * a * b + ql * a + qr * b + qo * c)])
        };
        gates.wires.iter_mut().zip(wires).for_each(|(column, signal)| column.push(signal));
        gates.selectors.iter_mut().zip(selectors).for_each(|(column, value)| column.push(value));
    }
    gates
}
