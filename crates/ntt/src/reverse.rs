//! The bit-reversal permutation.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Launch, Plain, Program, Result, ViewMut, kernels, source};

use crate::batch::{self, Batch};

const THREADS: usize = 256;
/// A block holds two squares of up to this size in shared memory.
const SQUARE_BYTES: usize = 16 << 10;

kernels! {
    pub(crate) struct Kernels<E: Plain> {
        fn reverse_long(values: *mut E, log_size: u32);
        fn reverse_short(values: *mut E, log_size: u32, len: u64);
        fn reverse_rows(values: *mut E, log_size: u32, width: u64, len: u64);
    }
}

/// A square has `2^edge` rows and columns.
fn edge<E>() -> u32 {
    (SQUARE_BYTES / size_of::<E>().max(4)).max(1).ilog2() / 2
}

/// A thread swaps this many elements of a matrix, to have enough bytes in flight.
fn run<E>() -> usize {
    16usize.div_ceil(size_of::<E>().max(4))
}

pub(crate) fn program<E: Plain>() -> Program {
    let piece = match size_of::<E>().trailing_zeros() {
        0 | 1 => "char",
        2 => "u32",
        3 => "uint2",
        _ => "uint4",
    };
    Program::new(source!("reverse.cu"))
        .define("BYTES", size_of::<E>())
        .define("PIECE", piece)
        .define("THREADS", THREADS)
        .define("EDGE", edge::<E>())
        .define("RUN", run::<E>())
}

/// Applies the bit-reversal permutation to each polynomial of `2^log_size` elements, in place. With
/// [`Batch::Columns`], this permutes the rows of the matrix.
///
/// # Errors
///
/// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if the view's length is not a multiple of
/// `2^log_size`.
pub fn bit_reverse<'a, E: Plain>(
    values: impl Into<ViewMut<'a, E>>,
    log_size: u32,
    batch: Batch,
) -> Result<()> {
    let values = values.into();
    Kernels::load(values.device(), &program::<E>())?.run(values, log_size, batch)
}

impl<E: Plain> Kernels<E> {
    pub(crate) fn run(&self, values: ViewMut<E>, log_size: u32, batch: Batch) -> Result<()> {
        let len = values.len();
        let stride = batch.stride(batch::count(len, log_size)?);
        if log_size < 2 {
            return Ok(());
        }
        let (device, side) = (values.device(), 1 << edge::<E>());
        let by_squares = |held: usize| {
            let bytes = held * side * (side + 1) * size_of::<E>();
            Launch::new(device, len.div_ceil(side * side), THREADS).shared_bytes(bytes)
        };
        // SAFETY: the view holds a whole number of polynomials, and each element stays within its own.
        unsafe {
            if stride > 1 || side == 1 {
                let launch = Launch::covering(device, len.div_ceil(run::<E>()), THREADS);
                self.reverse_rows(launch, values, log_size, stride as u64, len as u64)
            } else if log_size > 2 * edge::<E>() {
                self.reverse_long(by_squares(2), values, log_size)
            } else {
                self.reverse_short(by_squares(1), values, log_size, len as u64)
            }
        }
    }
}
