//! A Groth16 circuit of any size.

use anyhow::{Context, Result};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::Field;
use limbwise_circom::groth16::{KeyParts, Matrix, ProvingKey, Reduction, VerificationKey};
use limbwise_circom::{Curve, Witness};
use limbwise_fixtures::rng;
use limbwise_host_ref::groth16::product;
use limbwise_host_ref::{ntt, vector};
use rand::Rng;

use super::{PUBLIC, multiples, powers};
use crate::workloads::random;

/// `2^log_size` rows, and a witness of as many uniform values. In A and in B, row i has signal i and
/// two drawn from all, so no base is infinity. In C it has signal i alone, with the factor that
/// makes it hold.
pub(super) fn synthetic<E: Curve>(log_size: u32) -> Result<(ProvingKey<E>, Witness<E>)> {
    let finer_root = E::root_of_unity(log_size + 1).context("the field has no such domain")?;
    let (rows, one) = (1 << log_size, E::ScalarField::ONE);
    let mut witness = random(20, rows);
    witness[0] = one;
    let (a, b) = rayon::join(|| matrix(21, rows), || matrix(22, rows));
    let mut diagonal = witness.clone();
    vector::batch_invert(&mut diagonal);
    [&a, &b].into_iter().for_each(|matrix| vector::mul(&mut diagonal, &product(matrix, &witness)));

    let [tau, alpha, beta, gamma, delta] = random::<E::ScalarField>(23, 5)[..] else {
        unreachable!()
    };
    let lagrange = |root, len| {
        let mut values = powers(tau, len);
        ntt::inverse(&mut values, root, one);
        values
    };
    let on_rows = lagrange(finer_root.square(), rows);
    let (u, v) =
        rayon::join(|| transposed_product(&a, &on_rows), || transposed_product(&b, &on_rows));
    let mut combined = diagonal;
    vector::mul(&mut combined, &on_rows);
    vector::add_scaled(&mut combined, &u, beta);
    vector::add_scaled(&mut combined, &v, alpha);
    let (public, private) = combined.split_at_mut(PUBLIC + 1);
    let mut midpoints: Vec<_> =
        lagrange(finer_root, 2 * rows).into_iter().skip(1).step_by(2).collect();
    for (values, secret) in [(&mut *public, gamma), (private, delta), (&mut midpoints, delta)] {
        vector::mul_constant(values, one / secret);
    }

    let (public, private) = combined.split_at(PUBLIC + 1);
    let [public_bases, a_bases, b_g1, c, h] =
        multiples::<E::G1, 5>([public, &u, &v, private, &midpoints]);
    let [b_g2] = multiples::<E::G2, 1>([&v]);
    let g1 = |secret| (E::G1Affine::generator() * secret).into_affine();
    let g2 = |secret| (E::G2Affine::generator() * secret).into_affine();
    let verification_key = VerificationKey {
        alpha_g1: g1(alpha),
        beta_g2: g2(beta),
        gamma_g2: g2(gamma),
        delta_g2: g2(delta),
        public_bases,
    };
    let parts = KeyParts {
        verification_key,
        beta_g1: g1(beta),
        delta_g1: g1(delta),
        matrices: [a, b],
        reduction: Reduction::Snarkjs,
        a: a_bases,
        b_g1,
        b_g2,
        c,
        h,
    };
    Ok((ProvingKey::new(parts)?, Witness::new(witness)))
}

fn matrix<F: Field>(seed: u8, rows: usize) -> Matrix<F> {
    let (mut rng, factors) = (rng(seed.into()), random::<F>(seed, 3 * rows));
    Matrix::from_rows(factors.as_chunks::<3>().0.iter().zip(0..).map(|(factors, row)| {
        let [second, third] = [(); 2].map(|()| rng.gen_range(0..rows as u32));
        [row, second, third].into_iter().zip(*factors)
    }))
}

/// The matrix must be square.
fn transposed_product<F: Field>(matrix: &Matrix<F>, vector: &[F]) -> Vec<F> {
    let mut sums = vec![F::ZERO; vector.len()];
    for (row, value) in matrix.starts().windows(2).zip(vector) {
        for term in row[0]..row[1] {
            sums[matrix.signals()[term] as usize] += matrix.factors()[term] * value;
        }
    }
    sums
}
