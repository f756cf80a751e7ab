//! A batch of scalar vectors, which keeps its sorted digits from one MSM to the next.

use std::fmt;
use std::ops::Range;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Device, Error, Result, View};

use crate::sort::Sorted;
use crate::windows::Layout;

/// One or more vectors of scalars, all of one length, for
/// [`Msm::queue_batch`](crate::Msm::queue_batch).
///
/// Passing the same `Scalars` to several MSMs recodes and sorts them only once, even across the two
/// groups of a pairing. For that, the MSMs must have equally many bases, the same
/// [`Precompute`](crate::Precompute), few bases at infinity, and memory to
/// [overlap](crate::Msm::can_overlap). The sorted digits take 4 bytes each, and 4 for each bucket, until
/// this is dropped.
///
/// # Examples
///
/// ```
/// use ark_bn254::{Fr, G1Affine};
/// use ark_ec::AffineRepr;
/// use limbwise_msm::{Msm, Precompute, Scalars};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let g = G1Affine::generator();
/// let msm = Msm::new(&gpu, &[g, -g], Precompute::None)?;
/// let values = gpu.upload(&[7, 2, 9, 1].map(Fr::from))?;
/// let sums = msm.queue_batch(&mut Scalars::rows(&values, 2)?)?.wait()?;
/// assert_eq!(sums, [g * Fr::from(5), g * Fr::from(8)]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
pub struct Scalars<'a, F> {
    pub(crate) values: View<'a, F>,
    /// The number of vectors.
    pub(crate) count: usize,
    /// The number of scalars in each vector.
    pub(crate) len: usize,
    /// The distance from a scalar to the next of its vector.
    pub(crate) scalar_stride: usize,
    /// The distance from a scalar to the same one of the next vector.
    pub(crate) vector_stride: usize,
    /// Whether each vector has the bases at its own indices, instead of all sharing the first bases.
    pub(crate) are_runs: bool,
    pub(crate) sorted: Option<(Layout, Sorted)>,
}

impl<'a, F: Field> Scalars<'a, F> {
    /// Takes `count` vectors that follow one another.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `count` is zero or does not divide the number of values.
    pub fn rows(values: impl Into<View<'a, F>>, count: usize) -> Result<Self> {
        let values = values.into();
        Error::check_range("number of scalar vectors", 1..=usize::MAX, count)?;
        if !values.len().is_multiple_of(count) {
            let expected = format_args!("a multiple of {count}");
            return Err(Error::invalid("number of scalars", expected, values.len()));
        }
        let len = values.len() / count;
        let (scalar_stride, vector_stride) = (1, len);
        Ok(Self { values, count, len, scalar_stride, vector_stride, are_runs: false, sorted: None })
    }

    /// Takes `count` interleaved vectors: scalar `i` of vector `v` is at `i * count + v`.
    ///
    /// # Errors
    ///
    /// The same as [`Self::rows`].
    pub fn columns(values: impl Into<View<'a, F>>, count: usize) -> Result<Self> {
        Ok(Self { scalar_stride: count, vector_stride: 1, ..Self::rows(values, count)? })
    }

    /// Cuts the values into `count` runs, each with its own bases: value `i` multiplies base `i`, and
    /// each run gives one sum.
    ///
    /// # Errors
    ///
    /// The same as [`Self::rows`], or [`Error::Invalid`] for runs of 2^32 values or more.
    pub fn runs(values: impl Into<View<'a, F>>, count: usize) -> Result<Self> {
        let rows = Self::rows(values, count)?;
        Error::check_range("length of a run", 0..=u32::MAX as usize, rows.len)?;
        Ok(Self { are_runs: true, ..rows })
    }

    /// Returns the indices of the bases that some of the vectors use.
    pub(crate) fn bases_of(&self, vectors: &Range<usize>) -> Range<usize> {
        if self.are_runs { vectors.start * self.len..vectors.end * self.len } else { 0..self.len }
    }

    /// Queues later MSMs of these scalars on another stream of their device.
    pub fn use_stream(&mut self, stream: &'a Device) {
        self.values = self.values.on(stream);
    }
}

impl<F> fmt::Debug for Scalars<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, len, .. } = self;
        f.debug_struct("Scalars").field("count", count).field("len", len).finish_non_exhaustive()
    }
}
