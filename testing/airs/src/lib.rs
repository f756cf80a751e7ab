//! The AIRs that the tests and the benchmarks prove. They are written as a stwo user would write them,
//! for any backend, and nothing here depends on a GPU.

mod air;
pub mod blake3;
mod fibonacci;
mod prover;
mod range;
mod statement;
mod walk;
mod wide;

pub use air::{Air, simd_interaction, with_columns};
pub use fibonacci::Fibonacci;
pub use prover::{Coefficients, Driver, Proof, Prover, Upload, benchmark_config, commit, verify};
pub use range::RangeTable;
pub use statement::Statement;
use stwo::core::fields::m31::M31;
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::bit_reverse_coset_to_circle_domain_order;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::CircleEvaluation;
pub use walk::Walk;
pub use wide::Wide;

/// The columns of one commitment tree.
pub type Trace<B = SimdBackend> = Vec<Column<B>>;

type Column<B = SimdBackend> = CircleEvaluation<B, M31, BitReversedOrder>;

/// Builds a column from values in the order of the trace's steps, so that a mask offset of 1 reads the
/// next value of `rows`.
fn column(mut rows: Vec<M31>) -> Column {
    bit_reverse_coset_to_circle_domain_order(&mut rows);
    let domain = CanonicCoset::new(rows.len().ilog2()).circle_domain();
    CircleEvaluation::new(domain, rows.into_iter().collect())
}
