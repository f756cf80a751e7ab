//! Turns row-major matrices, which CPU provers use, into the columns that kernels take.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Device, Error, Launch, Plain, Program, Result, Variant, View};
use limbwise_runtime::{kernels, source};

use crate::{Matrix, log_len};

const THREADS: usize = 256;
/// The number of adjacent elements of a row that one thread moves.
const RUN: usize = 16;

kernels! {
    struct Kernels<T: Plain> {
        fn transpose(columns: *mut T, rows: *const T, height: u64, width: u64, reversed_bits: u32);
    }
}

fn program<T: Plain>() -> Program {
    const { assert!(matches!(size_of::<T>(), 4 | 8), "an element must have 32 or 64 bits") };
    Program::new(source!("transpose.cu"))
        .define("WORD", format_args!("u{}", 8 * size_of::<T>()))
        .define("THREADS", THREADS)
        .define("RUN", RUN)
}

/// Makes a [`Matrix`] of a row-major matrix on the device, whose elements have 32 or 64 bits.
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::Transposer;
///
/// # let gpu = limbwise_runtime::testing::device();
/// let (transposer, rows) = (Transposer::new(&gpu)?, gpu.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?);
/// assert_eq!(transposer.columns(&rows, 2)?.download()?, [[0, 2, 4, 6], [1, 3, 5, 7]]);
/// assert_eq!(transposer.reversed_columns(&rows, 2)?.download()?, [[0, 4, 2, 6], [1, 5, 3, 7]]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Transposer<T> {
    device: Device,
    kernels: Kernels<T>,
}

impl<T: Plain> Transposer<T> {
    /// Compiles the kernel for a device, or finds it in the cache. Work is queued on that stream.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if the kernel is not cached and there is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), kernels: Kernels::load(device, &program::<T>())? })
    }

    /// Returns the program that [`Self::new`] loads, for [`Device::load_all`].
    pub fn program() -> Variant {
        Kernels::<T>::variant(format!("{} bytes", size_of::<T>()).as_str(), program::<T>())
    }

    /// Returns the columns of the matrix whose `rows` have `width` elements each.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `width` is zero or the last row is partial, and [`Error::OutOfMemory`]
    /// if the result does not fit on the device.
    pub fn columns<'a>(&self, rows: impl Into<View<'a, T>>, width: usize) -> Result<Matrix<T>> {
        self.run(rows.into(), width, false)
    }

    /// Like [`Self::columns`], with each column in bit-reversed order.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] unless the number of rows is a power of two.
    pub fn reversed_columns<'a>(
        &self,
        rows: impl Into<View<'a, T>>,
        width: usize,
    ) -> Result<Matrix<T>> {
        self.run(rows.into(), width, true)
    }

    fn run(&self, rows: View<T>, width: usize, is_reversed: bool) -> Result<Matrix<T>> {
        Error::check_range("width of a matrix", 1..=u32::MAX as usize, width)?;
        let height = rows.len() / width;
        Error::check_len("row-major matrix", height * width, rows.len())?;
        let reversed_bits = if is_reversed { log_len("rows to reverse", height)? } else { 0 };
        let mut matrix = Matrix::alloc(&self.device, height, width)?;
        let blocks = height.div_ceil(THREADS) * width.div_ceil(RUN);
        // SAFETY: both matrices have this shape, and reversing its bits keeps a row below `height`.
        unsafe {
            self.kernels.transpose(
                Launch::new(&self.device, blocks, THREADS),
                matrix.values_mut(),
                rows,
                height as u64,
                width as u64,
                reversed_bits,
            )?;
        }
        Ok(matrix)
    }
}
