//! Out-of-domain evaluation and linear combinations of columns, for any extension field.
//!
//! Ben-Sasson, Goldberg, Kopparty and Saraf, "DEEP-FRI: Sampling Outside the Box Improves
//! Soundness" (2019).

use std::iter::{repeat_n, successors};

use limbwise_field_cuda::{Extension, ExtensionOut, Matrix, MatrixViewMut, log_len};
use limbwise_runtime::{Device, Error, Launch, Plain, Program, Result, View, ViewMut};
use limbwise_runtime::{kernels, source};

use super::totals::Totals;
use super::{MAX_LOG_ROWS, THREADS, tensor, thread_each};

/// The number of coefficients that one thread of `tensor_inner_products` sums.
const THREAD_ROWS: usize = 128;
/// The tile that one block of `inner_products` works on.
const BLOCK_COLUMNS: usize = 4;
const BLOCK_ROWS: usize = 32 * THREADS;
/// `combine_columns` needs about this many threads to hide the latency of its loads. Short columns are
/// therefore summed in slices, of at least `MIN_SLICE` columns.
const COMBINING_THREADS: usize = 1 << 18;
const MIN_SLICE: usize = 128;

kernels! {
    pub(super) struct Kernels<E: Extension> {
        fn tensor_inner_products(
            totals: *mut u64,
            columns: *const *const E::Base,
            tables: *const E,
            digits: u32,
            rows: u32,
        );
        fn inner_products(
            totals: *mut u64,
            columns: *const *const E::Base,
            weights: *const E,
            count: u32,
            rows: u32,
        );
        fn combine_columns(
            sums: ExtensionOut<E>,
            columns: *const *const E::Base,
            weights: *const E,
            count: u64,
            slice: u64,
            constant: E,
            rows: u32,
        );
    }
}

pub(super) fn program<E: Extension>() -> Program {
    super::program::<E>(source!("stark/deep.cu"))
        .define("THREAD_ROWS", THREAD_ROWS)
        .define("BLOCK_COLUMNS", BLOCK_COLUMNS)
        .define("BLOCK_ROWS", BLOCK_ROWS)
}

/// The steps of the DEEP method that do not depend on the domain: evaluating base-field columns at
/// an out-of-domain point, and forming their random linear combination.
///
/// Both take columns as a slice of views, which a [`MatrixView`](limbwise_field_cuda::MatrixView)
/// dereferences to.
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
/// use limbwise_prover::stark::Deep;
///
/// # let gpu = limbwise_runtime::testing::device();
/// // The coefficients of 1 + 2x + 3x² + 4x³ and of 5 + x³.
/// let columns = [[1, 2, 3, 4], [5, 0, 0, 1]].map(|column| column.map(KoalaBear::from));
/// let (deep, polynomials) = (Deep::new(&gpu)?, Matrix::upload(&gpu, &columns)?);
///
/// let mut evaluations = deep.evaluations(4)?;
/// for point in [10, 2] {
///     evaluations.push_monomial(&polynomials.view(), KoalaBear4::from(point))?;
/// }
/// assert_eq!(evaluations.download()?, [4321, 1005, 49, 13].map(KoalaBear4::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Deep<E> {
    device: Device,
    kernels: Kernels<E>,
}

/// Evaluations that are queued on the GPU, and come back together in one transfer.
///
/// Each `push_` method queues one launch, and appends one result for each column.
///
/// # Errors
///
/// Every `push_` method returns [`Error::Invalid`] if its columns differ in length, if that length
/// is not a power of two, or if the results would exceed the capacity.
#[derive(Debug)]
pub struct Evaluations<'a, E> {
    deep: &'a Deep<E>,
    totals: Totals<E>,
    len: usize,
}

impl<E: Extension> Deep<E> {
    /// Compiles the kernels for a device, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), kernels: Kernels::load(device, &program::<E>())? })
    }

    /// Starts a list of up to `capacity` evaluations.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the results do not fit on the device.
    pub fn evaluations(&self, capacity: usize) -> Result<Evaluations<'_, E>> {
        Ok(Evaluations { deep: self, totals: Totals::zeros(&self.device, capacity)?, len: 0 })
    }

    /// Writes `constant + Σ weights[i]·columns[i]` to `sums`. With the powers of a challenge as
    /// weights, this is the numerator of a DEEP quotient.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `sums` has `E::DEGREE` columns of at most 2^30 rows, every column
    /// has the same height, and there is one weight for each column.
    pub fn combine<'a>(
        &self,
        sums: impl Into<MatrixViewMut<'a, E::Base>>,
        columns: &[View<E::Base>],
        weights: &[E],
        constant: E,
    ) -> Result<()> {
        let sums = sums.into();
        let rows = sums.height()?;
        sums.check_shape("linear combination", rows, E::DEGREE)?;
        Error::check_range("rows of a linear combination", 0..=1 << MAX_LOG_ROWS, rows)?;
        Error::check_len("weights", columns.len(), weights.len())?;
        check_heights("sampled column", rows, columns)?;
        let slice = columns.len().div_ceil(COMBINING_THREADS.div_ceil(rows.max(1))).max(MIN_SLICE);
        let slices = columns.len().div_ceil(slice);
        if slices <= 1 || rows == 0 {
            // SAFETY: the sums and every column have `rows` rows, and every column has a weight.
            return unsafe {
                self.combine_slices(sums, columns, weights, columns.len(), constant, rows)
            };
        }
        let mut partial = Matrix::alloc(sums[0].device(), slices * rows, E::DEGREE)?;
        // SAFETY: every column has a weight and `rows` rows, and `partial` has that many for each slice.
        unsafe { self.combine_slices(partial.view_mut(), columns, weights, slice, E::ZERO, rows)? };
        let weights = Vec::from_iter(E::basis().flat_map(|unit| repeat_n(unit, slices)));
        let columns = partial.values().chunks(rows)?;
        // SAFETY: the sums and every chunk of `partial` have `rows` rows, and every chunk has a weight.
        unsafe { self.combine_slices(sums, &columns, &weights, columns.len(), constant, rows) }
    }

    /// # Safety
    ///
    /// Every column must have a weight and `rows` rows. `sums` must have that many for each slice.
    unsafe fn combine_slices(
        &self,
        mut sums: MatrixViewMut<E::Base>,
        columns: &[View<E::Base>],
        weights: &[E],
        slice: usize,
        constant: E,
        rows: usize,
    ) -> Result<()> {
        let (launch, count) = (thread_each(sums[0].device(), sums[0].len()), columns.len() as u64);
        let (sums, slice, rows) = (&mut sums[..], slice as u64, rows as u32);
        // SAFETY: the caller vouches for the lengths.
        unsafe {
            self.kernels
                .combine_columns(launch, sums, columns, weights, count, slice, constant, rows)
        }
    }
}

impl<E: Extension> Evaluations<'_, E> {
    /// Evaluates columns of coefficients in a tensor basis: coefficient `i` is multiplied by factor
    /// `k` for each bit `k` that is set in `i`. Columns of `2^n` rows take the first `n` factors.
    ///
    /// The factors `z, z², z⁴, …` give the monomial basis, and `y, x, 2x² − 1, …` the circle FFT's.
    /// For coefficients in bit-reversed order, pass the `n` factors in reverse.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] if there are fewer than `n` factors.
    pub fn push_tensor(
        &mut self,
        columns: &[View<E::Base>],
        factors: impl IntoIterator<Item = E>,
    ) -> Result<()> {
        let Some(rows) = columns.first().map(View::len) else { return Ok(()) };
        let log_size = log_len("column to sample", rows)? as usize;
        let pairs =
            Vec::from_iter(factors.into_iter().take(log_size).map(|factor| [E::ONE, factor]));
        Error::check_len("factors of a tensor basis", log_size, pairs.len())?;
        let (tables, digits) = tensor::tables(&pairs, E::ONE);
        let blocks = columns.len() * rows.div_ceil(THREADS * THREAD_ROWS);
        self.push(columns, rows, blocks, |kernels, launch, totals| {
            // SAFETY: `push` has checked the columns, and the tables have an entry for each row.
            unsafe {
                kernels.tensor_inner_products(
                    launch,
                    totals,
                    columns,
                    &tables[..],
                    digits,
                    rows as u32,
                )
            }
        })
    }

    /// Evaluates polynomials at `point`. Row `i` of a column is the coefficient of `x^i`.
    ///
    /// # Errors
    ///
    /// Those of every `push_` method.
    pub fn push_monomial(&mut self, columns: &[View<E::Base>], point: E) -> Result<()> {
        self.push_tensor(columns, successors(Some(point), |power| Some(power.square())))
    }

    /// Computes the inner product of each column with `weights`. With the barycentric weights of a
    /// point, this evaluates polynomials that are given by their values.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] unless there is one weight for each row.
    pub fn push_weighted<'a>(
        &mut self,
        columns: &[View<E::Base>],
        weights: impl Into<View<'a, E>>,
    ) -> Result<()> {
        let weights = weights.into();
        let (rows, count) = (weights.len(), columns.len());
        log_len("weights", rows)?;
        let blocks = count.div_ceil(BLOCK_COLUMNS) * rows.div_ceil(BLOCK_ROWS);
        self.push(columns, rows, blocks, |kernels, launch, totals| {
            // SAFETY: `push` has checked the columns, and there is a weight for each row.
            unsafe {
                kernels.inner_products(launch, totals, columns, weights, count as u32, rows as u32)
            }
        })
    }

    /// Waits for the results, and returns them in the order in which they were pushed.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`] if the GPU has failed.
    pub fn download(self) -> Result<Vec<E>> {
        let mut values = self.totals.download()?;
        values.truncate(self.len);
        Ok(values)
    }

    /// Checks that there are fewer than 2^31 columns, each of `rows` rows, which is a power of two.
    /// Then calls `run` with a launch of whole warps, and with one total for each column.
    fn push(
        &mut self,
        columns: &[View<E::Base>],
        rows: usize,
        blocks: usize,
        run: impl FnOnce(&Kernels<E>, Launch, ViewMut<u64>) -> Result<()>,
    ) -> Result<()> {
        check_heights("column to sample", rows, columns)?;
        let room = (self.totals.len() - self.len).min(i32::MAX as usize);
        Error::check_range("columns to sample", 0..=room, columns.len())?;
        let (Deep { device, kernels }, end) = (self.deep, self.len + columns.len());
        let launch = Launch::new(device, blocks, rows.clamp(32, THREADS));
        run(kernels, launch, self.totals.slice_mut(self.len..end)?)?;
        self.len = end;
        Ok(())
    }
}

fn check_heights<T: Plain>(what: &'static str, rows: usize, columns: &[View<T>]) -> Result<()> {
    columns.iter().try_for_each(|column| Error::check_len(what, rows, column.len()))
}
