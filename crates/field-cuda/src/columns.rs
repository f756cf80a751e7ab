//! Columns of M31 and QM31 values, and conversions between the two layouts of a QM31 column.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Error, Program, Result, View, ViewMut, kernels, source};

use crate::vectors::{self, over, thread_each};
use crate::{Extension, ExtensionIn, ExtensionOut, M31, MatrixView, MatrixViewMut, QM31};

/// The four [`coordinates`](crate::coordinates) columns of a QM31 column, to read. It converts into
/// a [`MatrixView`].
pub type Coordinates<'a> = [View<'a, M31>; 4];

/// The four [`coordinates`](crate::coordinates) columns of a QM31 column, to write. It converts
/// into a [`MatrixViewMut`].
pub type CoordinatesMut<'a> = [ViewMut<'a, M31>; 4];

/// The number of words that one thread of `reduce` checks.
const WORDS_PER_THREAD: usize = 8;

kernels! {
    pub(crate) struct Kernels {
        fn interleave(values: *mut QM31, coordinates: ExtensionIn<QM31>, len: u64);
        fn deinterleave(coordinates: ExtensionOut<QM31>, values: *const QM31, len: u64);
        fn reduce(words: *mut M31, len: u64);
        fn add_lifted(sums: ExtensionOut<QM31>, terms: ExtensionIn<QM31>, log_ratio: u32, len: u64);
    }
}

pub(crate) fn program() -> Program {
    vectors::program::<QM31>(source!("columns.cu")).define("WORDS_PER_THREAD", WORDS_PER_THREAD)
}

/// The column operations of circle STARKs that [`Vectors`](crate::Vectors) lacks.
///
/// A QM31 column has two layouts: a buffer of whole elements, or a matrix with one M31 column for
/// each of the four coordinates. FFTs and hashes take the matrix.
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{Columns, M31, Matrix, from_coordinates};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let coordinates = [1, 2, 3, 4].map(M31::from);
/// let matrix = Matrix::upload(&gpu, &coordinates.map(|coordinate| [coordinate; 2]))?;
/// let elements = Columns::new(&gpu)?.interleave(&matrix)?;
/// assert_eq!(elements.download()?, [from_coordinates(coordinates); 2]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Columns(Kernels);

impl Columns {
    /// Compiles the kernels for a device, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        Kernels::load(device, &program()).map(Self)
    }

    /// Joins coordinate columns into a column of whole elements.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless there are four columns of one length, and [`Error::OutOfMemory`]
    /// if the result does not fit on the device.
    pub fn interleave<'a>(
        &self,
        coordinates: impl Into<MatrixView<'a, M31>>,
    ) -> Result<Buffer<QM31>> {
        let coordinates = coordinates.into();
        let rows = height(&coordinates)?;
        let mut joined = coordinates[0].device().alloc(rows)?;
        let (launch, values, len) = over(&mut joined);
        // SAFETY: all five views have `len` elements.
        unsafe { self.0.interleave(launch, values, &coordinates[..], len)? };
        Ok(joined)
    }

    /// Splits a column of whole elements into coordinate columns.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the result does not fit on the device.
    pub fn deinterleave<'a>(&self, values: impl Into<View<'a, QM31>>) -> Result<[Buffer<M31>; 4]> {
        let values = values.into();
        let (device, len) = (values.device(), values.len());
        let mut split =
            [device.alloc(len)?, device.alloc(len)?, device.alloc(len)?, device.alloc(len)?];
        let (launch, mut coordinates) =
            (thread_each(device, len), split.each_mut().map(Buffer::view_mut));
        // SAFETY: all five views have `len` elements.
        unsafe { self.0.deinterleave(launch, &mut coordinates[..], values, len as u64)? };
        Ok(split)
    }

    /// Reduces arbitrary 32-bit words modulo p, because every other operation needs canonical
    /// values. stwo's SIMD columns may store zero as p.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the view belongs to a device that was opened separately.
    pub fn reduce<'a>(&self, words: impl Into<ViewMut<'a, M31>>) -> Result<()> {
        let words = words.into();
        let (launch, len) = (
            thread_each(words.device(), words.len().div_ceil(WORDS_PER_THREAD)),
            words.len() as u64,
        );
        // SAFETY: the view has `len` elements.
        unsafe { self.0.reduce(launch, words, len) }
    }

    /// Adds `terms` to `sums`. If `terms` is shorter, it is lifted as in stwo: each pair of its
    /// rows is repeated.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless each matrix has four columns of one length. If the two heights
    /// differ, both must be powers of two, and `terms` must be the shorter one, with at least two
    /// rows.
    pub fn add_lifted<'a, 'b>(
        &self,
        sums: impl Into<MatrixViewMut<'a, M31>>,
        terms: impl Into<MatrixView<'b, M31>>,
    ) -> Result<()> {
        let (mut sums, terms) = (sums.into(), terms.into());
        let (len, short) = (height(&sums.view())?, height(&terms)?);
        let mut log_ratio = 0;
        if short != len {
            Error::check_range("rows to add", 2..=len, short)?;
            log_ratio = log_len("rows of a sum", len)? - log_len("rows to add", short)?;
        }
        let launch = thread_each(sums[0].device(), len);
        // SAFETY: the sums have `len` rows, and lifting maps each of them to a row of the terms.
        unsafe { self.0.add_lifted(launch, &mut sums[..], &terms[..], log_ratio, len as u64) }
    }
}

/// Checks that the matrix is a QM31 column, and returns its number of rows.
fn height(coordinates: &MatrixView<M31>) -> Result<usize> {
    let rows = coordinates.first().map_or(0, View::len);
    coordinates.check_shape("coordinate column", rows, QM31::DEGREE).map(|()| rows)
}

/// The log2 of the most rows that a column may have. Kernels index rows with 32 bits.
pub const MAX_LOG_ROWS: u32 = 30;

/// Returns the log2 of a column's length.
///
/// # Errors
///
/// [`Error::Invalid`], which names the argument as `what`, unless the length is a power of two up
/// to 2^[`MAX_LOG_ROWS`].
pub fn log_len(what: &'static str, len: usize) -> Result<u32> {
    let max = MAX_LOG_ROWS;
    let log = len.is_power_of_two().then(|| len.ilog2()).filter(|&log| log <= max);
    log.ok_or_else(|| Error::invalid(what, format_args!("a power of two up to 2^{max}"), len))
}
