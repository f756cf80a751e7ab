//! The powers of tau in memory, and the writers of a `.ptau`.

use std::io::Write;

use ark_ec::AffineRepr;
use ark_ff::{FftField, Field};

use super::*;
use crate::container::{FileField, Writer, modulus, words};
use crate::{Curve, Error, Result, check};

/// The contents of a `.ptau` for circuits of up to n rows, without its Lagrange bases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Powers<E: Curve> {
    /// The first 2n − 1 powers of τ in G1.
    pub tau_g1: Vec<E::G1Affine>,
    /// The first n powers of τ in G2.
    pub tau_g2: Vec<E::G2Affine>,
    /// The first n powers of τ times α, in G1.
    pub alpha_g1: Vec<E::G1Affine>,
    /// The first n powers of τ times β, in G1.
    pub beta_g1: Vec<E::G1Affine>,
    /// β in G2.
    pub beta_g2: E::G2Affine,
    /// The record of the ceremony, as the file has it: a count, and then the contributions.
    pub ceremony: Vec<u8>,
}

impl<E: Curve> Powers<E> {
    /// The largest power that can be prepared, which takes a domain of twice the size.
    pub const MAX_PREPARED_LOG_SIZE: u32 = E::ScalarField::TWO_ADICITY - 1;

    /// Writes a `.ptau` that is not prepared.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lists have the wrong lengths, and [`Error::Io`] if the writer fails.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        self.write_powers(writer, 7, E::ScalarField::TWO_ADICITY)?.finish()
    }

    /// Writes a `.ptau` that is prepared for phase 2, with the same bytes as snarkjs.
    ///
    /// The two functions must replace `2^k` powers by the Lagrange basis of that size, which is their
    /// inverse FFT over [`Curve::root_of_unity`]. Each basis is written before the next is computed.
    ///
    /// # Errors
    ///
    /// Those of the functions and of [`Self::write_to`]. [`Error::Invalid`] for a power above
    /// [`Self::MAX_PREPARED_LOG_SIZE`].
    pub fn write_prepared<X: From<Error>>(
        &self,
        writer: impl Write,
        mut in_g1: impl FnMut(&mut [E::G1Affine]) -> Result<(), X>,
        mut in_g2: impl FnMut(&mut [E::G2Affine]) -> Result<(), X>,
    ) -> Result<(), X> {
        let mut file = self.write_powers(writer, 11, Self::MAX_PREPARED_LOG_SIZE)?;
        write_bases(&mut file, LAGRANGE_TAU_G1, &self.tau_g1, 2 * self.rows(), &mut in_g1)?;
        write_bases(&mut file, LAGRANGE_TAU_G2, &self.tau_g2, self.rows(), &mut in_g2)?;
        write_bases(&mut file, LAGRANGE_ALPHA_G1, &self.alpha_g1, self.rows(), &mut in_g1)?;
        write_bases(&mut file, LAGRANGE_BETA_G1, &self.beta_g1, self.rows(), &mut in_g1)?;
        Ok(file.finish()?)
    }

    fn rows(&self) -> usize {
        self.tau_g2.len()
    }

    fn write_powers<W: Write>(&self, writer: W, sections: usize, max: u32) -> Result<Writer<W>> {
        let (rows, log_size) = (self.rows(), check::log_rows(self.rows())?);
        check::log_rows_up_to(log_size, max)?;
        let lengths = [
            (TAU_G1.1, 2 * rows - 1, self.tau_g1.len()),
            (ALPHA_G1.1, rows, self.alpha_g1.len()),
            (BETA_G1.1, rows, self.beta_g1.len()),
        ];
        check::lengths(lengths.into_iter())?;

        // The header has the file's power and the ceremony's. `prepare phase2` makes them equal.
        let header = [modulus::<E::BaseField>(), words([log_size; 2])].concat();
        let mut file = Writer::new(writer, MAGIC, 1, sections)?;
        file.section(HEADER.0, &header)?;
        file.points_section(TAU_G1.0, &self.tau_g1)?;
        file.points_section(TAU_G2.0, &self.tau_g2)?;
        file.points_section(ALPHA_G1.0, &self.alpha_g1)?;
        file.points_section(BETA_G1.0, &self.beta_g1)?;
        file.points_section(BETA_G2.0, &[self.beta_g2])?;
        file.section(CEREMONY.0, &self.ceremony)?;
        Ok(file)
    }
}

/// Writes the Lagrange bases of every size up to `largest`. A missing power counts as infinity.
fn write_bases<P: AffineRepr<BaseField: Field<BasePrimeField: FileField>>, X: From<Error>>(
    file: &mut Writer<impl Write>,
    (id, _): SectionId,
    powers: &[P],
    largest: usize,
    mut to_lagrange: impl FnMut(&mut [P]) -> Result<(), X>,
) -> Result<(), X> {
    file.begin(id, (2 * largest - 1) * 2 * size_of::<P::BaseField>())?;
    for size in (0..=largest.ilog2()).map(|log_size| 1 << log_size) {
        let mut basis = Vec::with_capacity(size);
        basis.extend_from_slice(&powers[..size.min(powers.len())]);
        basis.resize(size, P::zero());
        to_lagrange(&mut basis)?;
        file.points(&basis)?;
    }
    Ok(())
}
