#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod cache;
mod codegen;
mod constraints;
mod dag;
mod fractions;
mod graph;
mod lookups;
mod multiplicities;
mod part;
mod registry;
mod row_order;
mod running_sums;
mod symbol;

pub use constraints::{Constraints, QuotientDomain};
pub use dag::ColumnId;
pub use graph::Graph;
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use lookups::{Fraction, LogupError, LogupLayout, Lookups, PendingSum};
pub use multiplicities::{Counted, Entries, Multiplicities};
pub use registry::{registry, registry_of};
pub use row_order::RowOrder;
pub use symbol::Symbol;

/// The log size of the largest domain. Kernels index rows with 32-bit integers.
pub const MAX_LOG_SIZE: u32 = 31;

/// The block size of every kernel.
const THREADS: usize = 256;
