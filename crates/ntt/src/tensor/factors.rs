//! The constant factors of the tensor-core NTT: the matrices of its twiddles, and its twists.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Launch, Plain, Program, Result, kernels, source};

use super::{DIGIT_BITS, headers};

const THREADS: usize = 128;
/// The words of an element's four quarters. One thread fills a matrix's rows for each.
const WORDS: usize = 12;

/// Mirrors `Matrix` in `tensor/quarter.cuh`.
pub(super) type Matrix = [[u32; WORDS]; 32];

/// Mirrors `Powers` in `tensor/factors.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Powers {
    row_bits: u32,
    first_column: u32,
    column_bits: u32,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Powers {}

impl Powers {
    fn len(self) -> usize {
        1 << (self.row_bits + self.column_bits)
    }
}

kernels! {
    pub(super) struct Kernels<F: Field> {
        fn fill_matrices(matrices: *mut Matrix, root: F, powers: Powers);
        fn fill_elements(elements: *mut F, root: F, powers: Powers);
    }
}

pub(super) fn program<F: Field>() -> Program {
    let program = Program::new(source!("tensor/factors.cu"));
    program.with(F::headers()).with(headers()).define("THREADS", THREADS)
}

/// The factors for one direction.
#[derive(Debug)]
pub(super) struct Factors<F> {
    /// The twiddles of a transform of up to two digits, in bit-reversed order.
    pub(super) twiddles: Buffer<Matrix>,
    /// The twists of the pass of digit 1, unless that is the top digit.
    pub(super) line_twists: Option<Buffer<F>>,
    /// The twists of the passes from digit 2 on, except the top one.
    pub(super) tile_twists: Vec<Buffer<Matrix>>,
}

impl<F: Field> Kernels<F> {
    /// `root` must have order `2^log_size`, which must be at least 2.
    pub(super) fn factors(&self, device: &Device, log_size: u32, root: F) -> Result<Factors<F>> {
        let bits = log_size.min(2 * DIGIT_BITS);
        let list = Powers { row_bits: bits - 1, first_column: 1, column_bits: 0 };
        // A twist has a row for the digits above the pass's, and a column for the digit below it.
        let mut twists = (1..log_size.div_ceil(DIGIT_BITS) - 1).map(|digit| {
            let row_bits = log_size - (digit + 1) * DIGIT_BITS;
            let powers = Powers { row_bits, first_column: 0, column_bits: DIGIT_BITS };
            (root.pow([1 << ((digit - 1) * DIGIT_BITS)]), powers)
        });
        Ok(Factors {
            twiddles: self.matrices(device, (root.pow([1 << (log_size - bits)]), list))?,
            line_twists: twists.next().map(|table| self.elements(device, table)).transpose()?,
            tile_twists: twists.map(|table| self.matrices(device, table)).collect::<Result<_>>()?,
        })
    }

    fn matrices(&self, device: &Device, (root, powers): (F, Powers)) -> Result<Buffer<Matrix>> {
        let mut matrices = device.alloc(powers.len())?;
        let launch = Launch::covering(device, WORDS * powers.len(), THREADS);
        // SAFETY: there is room for the matrix of each power.
        unsafe { self.fill_matrices(launch, &mut matrices, root, powers)? };
        Ok(matrices)
    }

    fn elements(&self, device: &Device, (root, powers): (F, Powers)) -> Result<Buffer<F>> {
        let mut elements = device.alloc(powers.len())?;
        let launch = Launch::covering(device, powers.len(), THREADS);
        // SAFETY: there is room for each power.
        unsafe { self.fill_elements(launch, &mut elements, root, powers)? };
        Ok(elements)
    }
}
