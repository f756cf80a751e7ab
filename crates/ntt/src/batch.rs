//! How several polynomials share a view.

use limbwise_runtime::{Error, Result};

/// Where the polynomials of a batch lie in a row-major matrix. Their number follows from the length
/// of the view, and need not be a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Batch {
    /// Each is a row, so one follows another.
    Rows,
    /// Each is a column: of `count` polynomials, element `i` of number `c` is at `i * count + c`.
    Columns,
}

impl Batch {
    /// The distance between a polynomial's elements, in a batch of `count`.
    pub(crate) fn stride(self, count: usize) -> usize {
        match self {
            Self::Rows => 1,
            Self::Columns => count.max(1),
        }
    }

    /// How far a bit of the index moves an element, among `count` polynomials of `2^log_size` of
    /// which memory holds only the first `2^log_len`, to be read repeatedly.
    pub(crate) fn distance(self, bit: u32, count: usize, log_size: u32, log_len: u32) -> u64 {
        match (bit.checked_sub(log_size), self) {
            (None, _) if bit >= log_len => 0,
            (None, _) => (self.stride(count) as u64) << bit,
            (Some(bit), Self::Rows) => 1 << (bit + log_len),
            (Some(bit), Self::Columns) => 1 << bit,
        }
    }
}

/// How many polynomials of `2^log_size` elements make `len`.
pub(crate) fn count(len: usize, log_size: u32) -> Result<usize> {
    match 1usize.checked_shl(log_size) {
        Some(size) if len.is_multiple_of(size) => Ok(len / size),
        _ => Err(Error::invalid("length", format_args!("a multiple of 2^{log_size}"), len)),
    }
}
