//! Connects stwo's `FrameworkEval` to the AIR compiler of `limbwise-air`.
//!
//! This module supplies what is particular to stwo: a tracer for `EvalAtRow`, the row order of a
//! circle domain, and its vanishing polynomial. Haböck, Levit and Papini, "Circle STARKs" (2024),
//! <https://eprint.iacr.org/2024/278>.

mod columns;
mod component;
mod list;
mod logup;
mod symbol;
mod tracer;

use std::sync::OnceLock;

pub use component::add_constraint_quotients;
use limbwise_air::{Constraints, LogupLayout, Lookups, Multiplicities, RowOrder};
use limbwise_field_cuda::QM31;
use limbwise_runtime::Variant;
pub use list::{GpuComponent, Stage};
pub use logup::Logup;

use crate::Gpu;

#[expect(unsafe_code, reason = "a row order is device code")]
// SAFETY: the two functions are inverse permutations at every size, and `row_of` masks its index.
const CIRCLE_ORDER: RowOrder =
    unsafe { RowOrder::custom(include_str!("../../kernels/circle_order.cuh")) };

/// The layout that stwo's `LogupTraceGenerator` writes.
const LOGUP_LAYOUT: LogupLayout = LogupLayout::Cumulative;

/// The kernels of every AIR that a [`Gpu`] has seen.
#[derive(Debug, Default)]
pub(crate) struct Airs {
    constraints: OnceLock<Constraints<QM31>>,
    lookups: OnceLock<Lookups<QM31>>,
    multiplicities: OnceLock<Multiplicities<QM31>>,
}

fn constraints(gpu: &Gpu) -> &Constraints<QM31> {
    gpu.0.airs.constraints.get_or_init(|| Constraints::new(gpu.device(), CIRCLE_ORDER))
}

fn lookups(gpu: &Gpu) -> &Lookups<QM31> {
    gpu.0.airs.lookups.get_or_init(|| Lookups::new(gpu.device(), CIRCLE_ORDER, LOGUP_LAYOUT))
}

fn multiplicities(gpu: &Gpu) -> &Multiplicities<QM31> {
    gpu.0.airs.multiplicities.get_or_init(|| Multiplicities::new(gpu.device(), CIRCLE_ORDER))
}

/// The programs of this crate, for tools that check them ahead of time. Real kernels are generated
/// from an AIR at run time, so these are the kernels of a sample AIR, over QM31 on a circle domain.
pub fn registry() -> Vec<Variant> {
    limbwise_air::registry_of::<QM31>("stwo", CIRCLE_ORDER, LOGUP_LAYOUT)
}
