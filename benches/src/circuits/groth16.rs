//! A Groth16 circuit of any size.
//!
//! The bases are made from known secrets, and the circuit is solved for them. The result is a valid
//! key, and its proofs take the usual work.

use anyhow::{Context, Result};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{Field, PrimeField};
use limbwise_circom::Witness;
use limbwise_circom::groth16::{KeyParts, Matrix, ProvingKey, Reduction, VerificationKey};
use limbwise_fixtures::rng;
use limbwise_host_ref::groth16::product;
use limbwise_host_ref::vector;
use limbwise_prover::Curve;
use limbwise_runtime::Device;
use rand::Rng;
use rayon::prelude::*;

use super::{PUBLIC, multiples};
use crate::workloads::random;

/// Makes a circuit of `2^log_size` rows, and a witness of as many uniform values. In A and in B, row
/// i has signal i and two random signals. No base is the point at infinity.
pub(super) fn synthetic<E: Curve>(
    gpu: &Device,
    log_size: u32,
) -> Result<(ProvingKey<E>, Witness<E>)> {
    let finer_root = E::root_of_unity(log_size + 1).context("the field has no such domain")?;
    let (rows, root, one) = (1 << log_size, finer_root.square(), E::ScalarField::ONE);
    let mut witness = random(20, rows);
    witness[0] = one;
    let [tau, alpha, beta, gamma, delta] = random::<E::ScalarField>(23, 5)[..] else {
        unreachable!()
    };
    let (u, v, private) = (random(24, rows), random(25, rows), random(26, rows - PUBLIC - 1));
    let on_rows = lagrange_values(tau, rows, vector::powers(one, root, rows));
    let (a, b) = rayon::join(|| matrix(21, &on_rows, &u), || matrix(22, &on_rows, &v));
    let midpoints = vector::powers(finer_root, root, rows);
    let mut h = lagrange_values(tau, 2 * rows, midpoints);
    vector::mul_constant(&mut h, one / delta);

    // A `.zkey` has no matrix C. A matrix C that fits both the bases and the witness z exists if
    // `Σ z_j (β u_j + α v_j + w_j)` equals `β a(τ) + α b(τ) + c(τ)`, where c interpolates the
    // products of the rows. The base of the constant signal is chosen to make that hold.
    let (a_values, b_values) = (product(&a, &witness), product(&b, &witness));
    let row = |i: usize| on_rows[i] * (a_values[i] * (beta + b_values[i]) + alpha * b_values[i]);
    let total: E::ScalarField = (0..rows).into_par_iter().map(row).sum();
    let private_values = witness[PUBLIC + 1..].par_iter().zip(&private);
    let private_sum: E::ScalarField = private_values.map(|(value, base)| *value * base).sum();
    let mut public = random::<E::ScalarField>(27, PUBLIC + 1);
    let public_sum: E::ScalarField = (1..=PUBLIC).map(|j| public[j] * witness[j]).sum();
    public[0] = (total - delta * private_sum) / gamma - public_sum;

    let g1 = |secret| (E::G1Affine::generator() * secret).into_affine();
    let g2 = |secret| (E::G2Affine::generator() * secret).into_affine();
    let verification_key = VerificationKey {
        alpha_g1: g1(alpha),
        beta_g2: g2(beta),
        gamma_g2: g2(gamma),
        delta_g2: g2(delta),
        public_bases: public.into_iter().map(g1).collect(),
    };
    let parts = KeyParts {
        verification_key,
        beta_g1: g1(beta),
        delta_g1: g1(delta),
        matrices: [a, b],
        reduction: Reduction::Snarkjs,
        a: multiples(gpu, &u)?,
        b_g1: multiples(gpu, &v)?,
        b_g2: multiples(gpu, &v)?,
        c: multiples(gpu, &private)?,
        h: multiples(gpu, &h)?,
    };
    Ok((ProvingKey::new(parts)?, Witness::new(witness)))
}

/// Replaces points x of the domain of size n by their Lagrange polynomials' values at τ, which are
/// `x (τ^n - 1) / (n (τ - x))`.
fn lagrange_values<F: Field>(tau: F, n: usize, mut points: Vec<F>) -> Vec<F> {
    let mut inverses: Vec<F> = points.par_iter().map(|x| tau - x).collect();
    vector::batch_invert(&mut inverses);
    vector::mul(&mut points, &inverses);
    vector::mul_constant(&mut points, (tau.pow([n as u64]) - F::ONE) / F::from(n as u64));
    points
}

/// Makes a square matrix whose column j, read as a polynomial, has the value `columns[j]` at
/// τ. Each row has two random terms, and a term on the diagonal that is solved for.
fn matrix<F: PrimeField>(seed: u8, lagrange: &[F], columns: &[F]) -> Matrix<F> {
    let (rows, mut rng) = (lagrange.len(), rng(seed.into()));
    let signals = Vec::from_iter((0..2 * rows).map(|_| rng.gen_range(0..rows as u32)));
    let factors = random::<F>(seed, 2 * rows);

    let mut diagonal = columns.to_vec();
    for (term, &signal) in signals.iter().enumerate() {
        diagonal[signal as usize] -= factors[term] * lagrange[term / 2];
    }
    let mut inverses = lagrange.to_vec();
    vector::batch_invert(&mut inverses);
    vector::mul(&mut diagonal, &inverses);

    let term = |index: usize| (signals[index], factors[index]);
    Matrix::from_rows((0..rows).map(|i| [(i as u32, diagonal[i]), term(2 * i), term(2 * i + 1)]))
}
