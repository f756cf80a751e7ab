//! The Groth16 prover: sparse matrix products, their NTTs, and four multi-scalar multiplications.

use ark_ff::{FftField, Field};
use limbwise_circom::groth16::{Matrix, Proof, ProvingKey};
use limbwise_circom::{Curve, Witness, WitnessError};
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};
use rayon::join;
use rayon::prelude::*;
use tracing::info_span;

use super::{Blinding, PreparedKey, Sums};
use crate::msm::msm;
use crate::{ntt, vector};

/// A parallel task of a matrix product has at least this many rows.
const MIN_ROWS: usize = 256;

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

/// Proves as [`prove`] does, and draws one [`Blinding`] from `rng`. Whoever knows it may
/// learn about the witness.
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
    let blinding = Blinding::draw(rng);
    let _span = info_span!("groth16").entered();

    let (parts, public) = (key.parts(), key.public_signals(witness)?);
    let h = || Ok::<_, WitnessError>(msm(&parts.h, &quotient(key, values)?));
    let private = || msm(&parts.c, &values[public.len() + 1..]);
    let prepared = PreparedKey::new(key);
    let begin = || {
        let sums = || join(|| msm(&parts.b_g2, values), || msm(&parts.a, values));
        let ((b, a), statements) = join(sums, || prepared.statements(vec![public]));
        statements.blind(&[Sums { a, b, blinding: &blinding }]).pair_ahead()
    };
    let (unfinished, (h, private)) = join(begin, || join(h, private));
    unfinished.finish(&[private + h?]).remove(0)
}

/// Multiplies a sparse matrix by a vector.
///
/// # Panics
///
/// If the matrix names a signal beyond the end of the vector.
pub fn product<F: Field>(matrix: &Matrix<F>, vector: &[F]) -> Vec<F> {
    // Most coefficients of a real circuit are ±1.
    let minus_one = -F::ONE;
    let term = |(signal, factor): (u32, F)| match vector[signal as usize] {
        value if factor == F::ONE || value.is_zero() => value,
        value if factor == minus_one => -value,
        value => factor * value,
    };
    let rows = (0..matrix.rows()).into_par_iter().with_min_len(MIN_ROWS);
    rows.map(|row| matrix.row(row).map(term).sum()).collect()
}

/// Computes the scalars of the H query, by the key's R1CS-to-QAP reduction.
fn quotient<E: Curve>(
    key: &ProvingKey<E>,
    values: &[E::ScalarField],
) -> Result<Vec<E::ScalarField>, WitnessError> {
    let [a, b] = key.parts().matrices.each_ref().map(|matrix| product(matrix, values));
    let c: Vec<_> = a.par_iter().zip(&b).with_min_len(MIN_ROWS).map(|(a, b)| *a * b).collect();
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
    let mut plan = ntt::Plan::new(polynomials[0].len(), root);
    for values in &mut polynomials {
        plan.inverse(values, F::ONE);
        plan.forward(values, shift);
    }
    let [mut a, b, c] = polynomials;
    vector::mul(&mut a, &b);
    vector::sub(&mut a, &c);
    a
}
