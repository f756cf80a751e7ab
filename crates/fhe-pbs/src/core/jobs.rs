//! The interface between a PBS and the kernels that run its blind rotation.
#![expect(unsafe_code, reason = "the kernels follow the jobs")]

use std::fmt::Debug;
use std::ops::Range;

use limbwise_runtime::{Result, View, ViewMut};

use crate::core::Complex;
use crate::core::workspace::Arena;

/// Packs one job: the index of the LUT to rotate, and the index of the output ciphertext to write.
pub(crate) fn job(table: usize, output: usize) -> u64 {
    (output as u64) << 32 | table as u64
}

/// The logarithm of the size of a LUT's boxes, and the number of samples in an output. Mirrors
/// `Layout` in `job.cuh`.
pub(crate) type Layout = [u32; 2];

/// The jobs of one chunk of a batch, one for each input, and the LUTs to which they refer.
#[derive(Clone, Copy)]
pub(crate) struct Jobs<'a> {
    list: View<'a, u64>,
    tables: View<'a, u64>,
    table_len: usize,
    samples: usize,
}

impl<'a> Jobs<'a> {
    /// Each LUT has `table_len` entries, and the kernel repeats each entry to fill a box of N /
    /// `table_len` coefficients.
    ///
    /// An output has the bodies of `samples` samples, which are extracted N / `samples` apart. It
    /// has only the first one's mask, because the other masks are rotations of it.
    ///
    /// # Safety
    ///
    /// `table_len` must be a power of two up to the polynomial size, and `samples` one up to 8. Each
    /// job must name a LUT in `tables`, and an output that exists and that no other job names.
    pub(crate) unsafe fn new(
        list: View<'a, u64>,
        tables: View<'a, u64>,
        table_len: usize,
        samples: usize,
    ) -> Self {
        Self { list, tables, table_len, samples }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    pub(crate) fn slice(self, chunk: Range<usize>) -> Result<Self> {
        Ok(Self { list: self.list.slice(chunk)?, ..self })
    }

    /// The kernel arguments `jobs`, `tables` and `layout`, which `job.cuh` describes.
    pub(crate) fn arguments(self, log_size: u32) -> (View<'a, u64>, View<'a, u64>, Layout) {
        (self.list, self.tables, [log_size - self.table_len.ilog2(), self.samples as u32])
    }
}

/// A blind rotation with its sample extraction: from a batch's switched exponents to its outputs.
pub(crate) trait Rotate: Debug + Send + Sync {
    /// The number of bytes that `run` takes from its arena for `count` ciphertexts.
    fn bytes(&self, count: usize) -> usize;

    fn run(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
        arena: Arena,
    ) -> Result<()>;
}
