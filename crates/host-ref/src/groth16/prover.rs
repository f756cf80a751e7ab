//! The Groth16 prover: sparse matrix products, their NTTs, and five multi-scalar multiplications.

use ark_ec::CurveGroup;
use ark_ff::{FftField, Field, UniformRand};
use limbwise_circom::groth16::{Matrix, Proof, ProvingKey};
use limbwise_circom::{Curve, Witness, WitnessError};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};
use rayon::prelude::*;
use tracing::info_span;

use super::PreparedKey;
use crate::msm::msm;
use crate::{ntt, vector};

/// Makes a zero-knowledge proof, with blinding from the operating system's generator.
///
/// # Errors
///
/// [`WitnessError::Length`] or [`WitnessError::Constant`] if the witness has the wrong shape. If it
/// does not satisfy the circuit, a key with the matrix C gives [`WitnessError::Constraint`]. A
/// `.zkey` has no C, so there the proof is verified, and the error is
/// [`WitnessError::Unsatisfied`].
pub fn prove<E: Curve>(
    key: &ProvingKey<E>,
    witness: &Witness<E>,
) -> Result<Proof<E>, WitnessError> {
    prove_with_rng(key, witness, &mut OsRng)
}

/// Proves as [`prove`] does, and draws the blinding scalars r and then s from `rng`. Whoever knows
/// them may learn about the witness.
///
/// # Errors
///
/// The same as [`prove`].
pub fn prove_with_rng<E: Curve>(
    key: &ProvingKey<E>,
    witness: &Witness<E>,
    rng: &mut (impl RngCore + CryptoRng),
) -> Result<Proof<E>, WitnessError> {
    let values = witness.values_for_groth16(key.witness_len())?;
    let [r, s] = [(); 2].map(|()| E::ScalarField::rand(rng));
    let _span = info_span!("groth16").entered();
    let h = quotient(key, values)?;

    let (parts, public) = (key.parts(), key.verification_key());
    let a = msm(&parts.a, values) + public.alpha_g1 + parts.delta_g1 * r;
    let b = msm(&parts.b_g2, values) + public.beta_g2 + public.delta_g2 * s;
    let b_g1 = msm(&parts.b_g1, values) + parts.beta_g1 + parts.delta_g1 * s;
    let private = msm(&parts.c, &values[public.public_bases.len()..]);
    let c = private + msm(&parts.h, &h) + a * s + b_g1 * r - parts.delta_g1 * (r * s);
    let proof = Proof { a: a.into_affine(), b: b.into_affine(), c: c.into_affine() };
    match parts.reduction.c() {
        Some(_) => Ok(proof),
        None => PreparedKey::new(key).confirm(key.public_signals(witness)?, proof),
    }
}

/// Multiplies a sparse matrix by a vector.
///
/// # Panics
///
/// If the matrix names a signal beyond the end of the vector.
pub fn product<F: Field>(matrix: &Matrix<F>, vector: &[F]) -> Vec<F> {
    let term = |(signal, factor): (u32, F)| factor * vector[signal as usize];
    (0..matrix.rows()).into_par_iter().map(|row| matrix.row(row).map(term).sum()).collect()
}

/// Computes the scalars of the H query, by the key's R1CS-to-QAP reduction.
fn quotient<E: Curve>(
    key: &ProvingKey<E>,
    values: &[E::ScalarField],
) -> Result<Vec<E::ScalarField>, WitnessError> {
    let [a, b] = key.parts().matrices.each_ref().map(|matrix| product(matrix, values));
    let mut c = a.clone();
    vector::mul(&mut c, &b);
    let (rows, one) = (c.len(), E::ScalarField::ONE);

    match key.parts().reduction.c() {
        None => {
            let shift = E::root_of_unity(key.log_size() + 1).expect("a checked size");
            Ok(numerator_on_coset([a, b, c], shift.square(), shift))
        }
        Some(matrix) => {
            let wanted = product(matrix, values);
            if let Some(index) = (0..rows).find(|&row| wanted[row] != c[row]) {
                return Err(WitnessError::constraint(index));
            }
            let root = FftField::get_root_of_unity(rows as u64).expect("a checked size");
            let shift = E::ScalarField::GENERATOR;
            let mut h = numerator_on_coset([a, b, c], root, shift);
            vector::mul_constant(&mut h, one / (shift.pow([rows as u64]) - one));
            ntt::inverse(&mut h, root, shift);
            h.truncate(rows - 1);
            Ok(h)
        }
    }
}

/// Computes the values of `a b - c` on a coset, from the values of a, b and c on the domain.
fn numerator_on_coset<F: Field>(mut polynomials: [Vec<F>; 3], root: F, shift: F) -> Vec<F> {
    for values in &mut polynomials {
        ntt::inverse(values, root, F::ONE);
        ntt::forward(values, root, shift);
    }
    let [mut a, b, c] = polynomials;
    vector::mul(&mut a, &b);
    vector::sub(&mut a, &c);
    a
}
