//! A Groth16 proving key and its consistency checks.

use std::fmt;

use ark_ff::FftField;

use super::{Matrix, VerificationKey};
use crate::{Curve, Result, Witness, WitnessError, check};

/// A Groth16 proving key. Its constructors check that every index is in range and every array has
/// the right length, so provers can rely on both.
///
/// # Examples
///
/// ```
/// use std::fs::File;
/// use std::io::Cursor;
///
/// use limbwise_circom::groth16::ProvingKey;
/// # use limbwise_fixtures::{Circuit, CurveName};
/// # let path = Circuit::example(limbwise_circom::Protocol::Groth16, CurveName::Bn254).zkey();
///
/// let key = ProvingKey::<ark_bn254::Bn254>::read(File::open(path)?)?;
/// let mut zkey = Vec::new();
/// key.write_to(&mut zkey)?;
/// assert_eq!(ProvingKey::read(Cursor::new(zkey))?, key);
/// # Ok::<(), limbwise_circom::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct ProvingKey<E: Curve>(KeyParts<E>);

/// The contents of a [`ProvingKey`] with n rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyParts<E: Curve> {
    /// The verification key.
    pub verification_key: VerificationKey<E>,
    /// β in G1.
    pub beta_g1: E::G1Affine,
    /// δ in G1.
    pub delta_g1: E::G1Affine,
    /// The R1CS matrices A and B. Each has n rows, and n is a power of two.
    pub matrices: [Matrix<E::ScalarField>; 2],
    /// The R1CS-to-QAP reduction, which decides the scalars of `h`.
    pub reduction: Reduction<E::ScalarField>,
    /// The A query: the MSM base of each witness value in `pi_a`.
    pub a: Vec<E::G1Affine>,
    /// The B query in G1. Limbwise's provers blind a proof without it, but snarkjs needs it.
    pub b_g1: Vec<E::G1Affine>,
    /// The B query in G2: the MSM base of each witness value in `pi_b`.
    pub b_g2: Vec<E::G2Affine>,
    /// The L query: the MSM base of each private value in `pi_c`.
    pub c: Vec<E::G1Affine>,
    /// The H query: the MSM bases of the quotient, which shows that every row holds.
    pub h: Vec<E::G1Affine>,
}

/// The reduction from an R1CS to a quadratic arithmetic program (QAP), which gives the scalars of
/// [`KeyParts::h`]. Below, a, b and c are the polynomials whose values on the domain are `A z`,
/// `B z` and `C z`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction<F> {
    /// The scalars are the n values of `a b - c` at the odd powers of a 2n-th root of unity,
    /// halfway between the points of snarkjs' domain. The key has no matrix C, so a prover takes
    /// the product of `A z` and `B z` for `C z`. Only the proof's pairing check then shows that a
    /// constraint fails.
    Snarkjs,
    /// The scalars are the n - 1 coefficients of `(a b - c) / (X^n - 1)`, on arkworks' domain.
    Arkworks {
        /// The R1CS matrix C, with n rows.
        c: Matrix<F>,
    },
}

impl<F> Reduction<F> {
    /// Returns the matrix C, which only the arkworks reduction has.
    pub fn c(&self) -> Option<&Matrix<F>> {
        match self {
            Self::Snarkjs => None,
            Self::Arkworks { c } => Some(c),
        }
    }
}

impl<E: Curve> ProvingKey<E> {
    /// Checks the parts, and makes a key of them. The bases must be on their curves, but get no
    /// subgroup check: that would take longer than a proof, and a proof from bad bases does not
    /// verify.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if a length or a signal is out of range, and
    /// [`Error::NotOnCurve`](crate::Error::NotOnCurve) for a bad base. The other points are
    /// checked as in [`VerificationKey::check`].
    pub fn new(parts: KeyParts<E>) -> Result<Self> {
        parts.verification_key.check()?;
        check::point(&parts.beta_g1, "beta in G1")?;
        check::point(&parts.delta_g1, "delta in G1")?;
        let key = Self(parts);
        key.check_lengths()?;
        Matrix::check_signals(key.matrices(), key.witness_len())?;
        let KeyParts { a, b_g1, b_g2, c, h, .. } = &key.0;
        for (bases, name) in [(a, "A"), (b_g1, "B1"), (c, "C"), (h, "H")] {
            check::on_curve(bases, |index| format!("base {index} of {name}"))?;
        }
        check::on_curve(b_g2, |index| format!("base {index} of B2"))?;
        Ok(key)
    }

    /// Checks that the bases which a contribution changes, those of C and H, are in the subgroup of
    /// prime order. That costs nothing on BN254, and half a scalar multiplication each on BLS12-381.
    ///
    /// # Errors
    ///
    /// [`Error::NotInSubgroup`](crate::Error::NotInSubgroup) for the first base that is not.
    pub fn check_delta_bases(&self) -> Result<()> {
        check::in_subgroup(&self.0.c, |index| format!("base {index} of C"))?;
        check::in_subgroup(&self.0.h, |index| format!("base {index} of H"))
    }

    /// Returns the contents of the key.
    pub fn parts(&self) -> &KeyParts<E> {
        &self.0
    }

    /// Takes the contents out of the key.
    pub fn into_parts(self) -> KeyParts<E> {
        self.0
    }

    /// Returns the verification key.
    pub fn verification_key(&self) -> &VerificationKey<E> {
        &self.0.verification_key
    }

    /// Returns the base-2 logarithm of the number of rows.
    pub fn log_size(&self) -> u32 {
        self.0.matrices[0].rows().ilog2()
    }

    /// Returns the number of values in a witness.
    pub fn witness_len(&self) -> usize {
        self.0.a.len()
    }

    /// Returns the matrices A and B, and then C if the key has it.
    pub fn matrices(&self) -> impl Iterator<Item = &Matrix<E::ScalarField>> {
        self.0.matrices.iter().chain(self.0.reduction.c())
    }

    /// Returns the public signals of a witness.
    ///
    /// # Errors
    ///
    /// [`WitnessError::Length`] if the witness has the wrong length, and [`WitnessError::Constant`]
    /// if it does not start with 1.
    pub fn public_signals<'a>(
        &self,
        witness: &'a Witness<E>,
    ) -> Result<&'a [E::ScalarField], WitnessError> {
        let values = witness.values_for_groth16(self.witness_len())?;
        Ok(&values[1..=self.verification_key().public_len()])
    }

    fn check_lengths(&self) -> Result<()> {
        let KeyParts { matrices, reduction, b_g1, b_g2, c, h, .. } = &self.0;
        let (rows, signals) = (matrices[0].rows(), self.witness_len());
        check_rows::<E>(rows)?;
        let private = check::private_signals(signals, self.verification_key().public_len())?;
        let quotient = if *reduction == Reduction::Snarkjs { rows } else { rows - 1 };
        check::lengths((self.matrices().map(|matrix| ("rows", rows, matrix.rows()))).chain([
            ("bases of B1", signals, b_g1.len()),
            ("bases of B2", signals, b_g2.len()),
            ("bases of C", private, c.len()),
            ("bases of H", quotient, h.len()),
        ]))
    }
}

/// Checks the number of rows. The field needs a root of unity of twice that order, for the points
/// halfway between those of the domain.
pub(super) fn check_rows<E: Curve>(rows: usize) -> Result<()> {
    check::log_rows_up_to(check::log_rows(rows)?, E::ScalarField::TWO_ADICITY - 1)
}

impl<E: Curve> fmt::Debug for ProvingKey<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProvingKey").field("log_size", &self.log_size()).finish_non_exhaustive()
    }
}
