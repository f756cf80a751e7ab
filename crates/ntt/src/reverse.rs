//! Bit reversal.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Error, Launch, Plain, Program, Result, ViewMut, kernels, source};

kernels! {
    pub(crate) struct Kernels<E: Plain> {
        fn reverse(values: *mut E, log_size: u32, len: u64);
    }
}

pub(crate) fn program<E: Plain>() -> Program {
    let piece = match size_of::<E>().trailing_zeros() {
        0 | 1 => "char",
        2 => "u32",
        3 => "uint2",
        _ => "uint4",
    };
    Program::new(source!("reverse.cu")).define("BYTES", size_of::<E>()).define("PIECE", piece)
}

/// Within each run of `2^log_size` elements, moves each to the index whose bits are those of its
/// own, reversed.
pub fn bit_reverse<'a, E: Plain>(values: impl Into<ViewMut<'a, E>>, log_size: u32) -> Result<()> {
    let values = values.into();
    Kernels::load(values.device(), &program::<E>())?.run(values, log_size)
}

impl<E: Plain> Kernels<E> {
    pub(crate) fn run(&self, values: ViewMut<E>, log_size: u32) -> Result<()> {
        let len = values.len();
        batch_size(len, log_size)?;
        if log_size < 2 {
            return Ok(());
        }
        // SAFETY: the view is whole runs, and the kernel stays within each.
        unsafe {
            self.reverse(Launch::covering(values.device(), len, 256), values, log_size, len as u64)
        }
    }
}

/// How many runs of `2^log_size` elements make `len`.
pub(crate) fn batch_size(len: usize, log_size: u32) -> Result<usize> {
    match 1usize.checked_shl(log_size) {
        Some(size) if len.is_multiple_of(size) => Ok(len / size),
        _ => Err(Error::invalid("length", format_args!("a multiple of 2^{log_size}"), len)),
    }
}
