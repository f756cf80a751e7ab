//! The randomness of hiding proofs.
//!
//! Haböck and Al Kindi, "A note on adding zero-knowledge to STARKs" (2024),
//! <https://eprint.iacr.org/2024/1037>.

use ark_ff::Field;
use limbwise_field_cuda::{Matrix, Vectors};
use limbwise_ntt::Order;
use rand::SeedableRng;
use rand::rngs::{OsRng, StdRng};

use crate::hashes::Native;
use crate::{Error, Hashes, Privacy, Prover, Result};

/// A chunk of a quotient, with the shift of its coset.
pub(crate) type Chunk<F> = (Matrix<F>, F);

/// Whether a matrix belongs to the witness.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Secrecy {
    /// A hiding proof interleaves it with random rows, and sets random codewords beside it.
    Secret,
    /// A hiding proof interleaves it with zero rows.
    Public,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Returns a uniformly random matrix. Only hiding proofs ask for one that has columns.
    pub(crate) fn random(&self, height: usize, width: usize) -> Result<Matrix<Native<H>>> {
        let mut matrix = Matrix::alloc(&self.device, height, width)?;
        if width > 0 {
            let no_randomness =
                |error: rand::Error| Error::NoRandomness { reason: error.to_string() };
            let mut key = StdRng::from_rng(OsRng).map_err(no_randomness)?;
            self.vectors().random(matrix.values_mut(), &mut key)?;
        }
        Ok(matrix)
    }

    /// Returns uniformly random codewords of `2^log_extended` rows.
    pub(crate) fn random_codewords(
        &self,
        log_extended: u32,
        width: usize,
    ) -> Result<Matrix<Native<H>>> {
        self.extend(&self.random(1 << (log_extended - self.log_blowup()), width)?, Field::ONE)
    }

    /// Extends columns of a trace, after masking them if the proof is hiding.
    pub(crate) fn extend_trace(
        &self,
        values: &Matrix<Native<H>>,
        secrecy: Secrecy,
    ) -> Result<Matrix<Native<H>>> {
        let (height, width) = (values.height(), values.width());
        let odd_rows = match (&self.vectors, secrecy) {
            (None, _) => return self.extend(values, Field::ONE),
            (Some(_), Secrecy::Secret) => self.random(height, width)?,
            (Some(_), Secrecy::Public) => Matrix::zeros(&self.device, height, width)?,
        };
        // In bit-reversed order, the odd rows are the second half.
        self.extend(&self.stack(values, &odd_rows)?, Field::ONE)
    }

    /// Extends the chunks of a quotient.
    ///
    /// A hiding proof adds `Z · t` to each chunk, where Z vanishes on the chunk's coset and `t` is a
    /// random polynomial. Those `t` sum to zero, so the chunks still recompose to the quotient.
    pub(crate) fn extend_chunks(
        &self,
        chunks: Vec<Chunk<Native<H>>>,
    ) -> Result<Vec<Matrix<Native<H>>>> {
        let Some(vectors) = &self.vectors else {
            return chunks.iter().map(|(chunk, shift)| self.extend(chunk, *shift)).collect();
        };
        let (height, width) = (chunks[0].0.height(), chunks[0].0.width());
        let mut masks = vec![Matrix::zeros(&self.device, height, width)?];
        for _ in 1..chunks.len() {
            let mask = self.random(height, width)?;
            vectors.sub(masks[0].values_mut(), mask.values())?;
            masks.push(mask);
        }
        let doubled = self.plans.coset(height.ilog2() + 1, Field::ONE)?;
        let extend = |((mut low, shift), mut high): (Chunk<Native<H>>, Matrix<_>)| {
            // Z is (X / shift)^height − 1.
            let coset = self.plans.coset(height.ilog2(), shift)?;
            coset.inverse(low.values_mut(), Order::ReversedToNatural)?;
            vectors.sub(low.values_mut(), high.values())?;
            vectors
                .mul_constant(high.values_mut(), Native::<H>::ONE / shift.pow([height as u64]))?;
            let mut masked = self.stack(&low, &high)?;
            doubled.forward(masked.values_mut(), Order::NaturalToReversed)?;
            self.extend(&masked, Field::ONE)
        };
        chunks.into_iter().zip(masks).map(extend).collect()
    }

    /// Returns the rows of `top`, and below them those of `bottom`.
    fn stack(
        &self,
        top: &Matrix<Native<H>>,
        bottom: &Matrix<Native<H>>,
    ) -> Result<Matrix<Native<H>>> {
        let halves = top.view().into_iter().zip(bottom.view()).flat_map(<[_; 2]>::from);
        let values = self.device.concatenate(&Vec::from_iter(halves))?;
        Ok(Matrix::from_buffer(values, 2 * top.height(), top.width())?)
    }

    fn vectors(&self) -> &Vectors<Native<H>> {
        self.vectors.as_ref().expect("only a hiding proof has random columns")
    }
}
