//! Commits to matrices in one mixed-degree Merkle tree.

use limbwise_field_cuda::Matrix;
use limbwise_merkle::{Leaves, Tree};
use limbwise_runtime::{Plain, View};

use crate::hashes::Native;
use crate::masks::Secrecy;
use crate::{Cap, Hashes, Privacy, Prover, Result};

/// The columns of one matrix, in bands that are separate allocations.
#[derive(Debug)]
pub(crate) struct Bands<F>(pub(crate) Vec<Matrix<F>>);

impl<F: Plain> Bands<F> {
    pub(crate) fn columns(&self) -> Vec<View<'_, F>> {
        self.0.iter().flat_map(Matrix::view).collect()
    }

    fn width(&self) -> usize {
        self.0.iter().map(Matrix::width).sum()
    }
}

/// A low-degree extension in bit-reversed order.
#[derive(Debug)]
pub(crate) struct Extended<F> {
    pub(crate) log_height: u32,
    /// The number of columns without the random codewords.
    pub(crate) width: usize,
    /// The columns, and then any random codewords.
    pub(crate) bands: Bands<F>,
    /// It is `None` until the last band has come.
    salt: Option<Matrix<F>>,
}

impl<F: Plain> Extended<F> {
    /// The columns that a leaf hashes, which end with the salt.
    fn salted_columns(&self) -> Vec<View<'_, F>> {
        [self.bands.columns(), self.salt_columns()].concat()
    }

    pub(crate) fn salt_columns(&self) -> Vec<View<'_, F>> {
        self.salt.iter().flat_map(Matrix::view).collect()
    }
}

#[derive(Debug)]
pub(crate) struct Committed<H: Hashes> {
    pub(crate) matrices: Vec<Extended<Native<H>>>,
    pub(crate) cap: Cap<H>,
    tree: Tree<H::Hasher>,
}

impl<H: Hashes> Committed<H> {
    /// Returns the layers below the cap, starting with the leaves.
    pub(crate) fn layers(&self) -> Result<Vec<View<'_, H::Digest>>> {
        let below_cap = (self.cap.height() as u32 + 1..=self.tree.log_size()).rev();
        below_cap.map(|log_size| Ok(self.tree.layer(log_size)?.cast()?)).collect()
    }
}

/// A commitment whose columns are still coming.
pub(crate) struct Committer<'a, H: Hashes, P> {
    prover: &'a Prover<H, P>,
    codewords: usize,
    matrices: Vec<Extended<Native<H>>>,
    log_size: u32,
    leaves: Leaves<'a, H::Hasher>,
    hashed_columns: usize,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Starts to commit to matrices of these log heights and widths. There is at least one.
    pub(crate) fn committer(
        &self,
        shapes: impl IntoIterator<Item = (u32, usize)>,
        secrecy: Secrecy,
    ) -> Result<Committer<'_, H, P>> {
        let empty =
            |(log_height, width)| Extended { log_height, width, bands: Bands(vec![]), salt: None };
        let matrices = Vec::from_iter(shapes.into_iter().map(empty));
        let codewords =
            if secrecy == Secrecy::Secret { self.config.privacy.random_codewords() } else { 0 };
        let log_size = matrices.iter().map(|matrix| matrix.log_height).max().unwrap_or(0);
        let tallest = matrices.iter().filter(|matrix| matrix.log_height == log_size);
        let width = tallest.map(|matrix| matrix.width + codewords + P::SALT).sum();
        let leaves = self.merkle.start_lifted(width, log_size)?;
        Ok(Committer { prover: self, codewords, matrices, log_size, leaves, hashed_columns: 0 })
    }

    /// Commits to matrices that are extended already.
    pub(crate) fn commit(
        &self,
        matrices: Vec<Matrix<Native<H>>>,
        secrecy: Secrecy,
    ) -> Result<Committed<H>> {
        let shapes = matrices.iter().map(|matrix| (matrix.height().ilog2(), matrix.width()));
        let mut committer = self.committer(shapes, secrecy)?;
        for (index, matrix) in matrices.into_iter().enumerate() {
            committer.push(index, matrix)?;
        }
        committer.finish()
    }
}

impl<H: Hashes, P: Privacy<H>> Committer<'_, H, P> {
    /// Adds the next columns of a matrix.
    pub(crate) fn push(&mut self, index: usize, band: Matrix<Native<H>>) -> Result<()> {
        let Extended { log_height, width, bands, salt } = &mut self.matrices[index];
        bands.0.push(band);
        if bands.width() == *width {
            if self.codewords > 0 {
                bands.0.push(self.prover.random_codewords(*log_height, self.codewords)?);
            }
            *salt = Some(self.prover.random(1 << *log_height, P::SALT)?);
        }
        Ok(())
    }

    /// Hashes the leaves as far as their columns have come.
    pub(crate) fn hash_leaves(&mut self) -> Result<()> {
        let mut ready = Vec::new();
        for matrix in self.matrices.iter().filter(|matrix| matrix.log_height == self.log_size) {
            ready.extend(matrix.salted_columns());
            if matrix.salt.is_none() {
                ready.truncate(ready.len() - ready.len() % self.leaves.rate());
                break;
            }
        }
        if ready.len() > self.hashed_columns {
            self.leaves.absorb(&ready[self.hashed_columns..])?;
            self.hashed_columns = ready.len();
        }
        Ok(())
    }

    /// Completes the tree, and waits for its cap.
    pub(crate) fn finish(mut self) -> Result<Committed<H>> {
        self.hash_leaves()?;
        let Self { prover, matrices, log_size, leaves, .. } = self;
        let shorter = matrices.iter().filter(|matrix| matrix.log_height < log_size);
        let tree =
            leaves.finish_mixed(&Vec::from_iter(shorter.flat_map(Extended::salted_columns)))?;
        let cap = tree.layer(prover.config.cap_height.min(log_size as usize) as u32)?;
        let cap = Cap::<H>::new(cap.cast()?.download()?);
        Ok(Committed { matrices, cap, tree })
    }
}
