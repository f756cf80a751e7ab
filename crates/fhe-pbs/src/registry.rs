//! The crate's CUDA programs, for tools that compile them ahead of time.

use limbwise_runtime::Variant;

use crate::integer::{combine, route};

/// Lists the crate's CUDA programs, so that a tool can compile and inspect them without a GPU.
///
/// The list has the FFT at its smallest and largest size, and the PBS for the shapes of TFHE-rs'
/// usual parameter sets. Other shapes are compiled when a key or an [`Fft`](crate::Fft) needs them.
pub fn registry() -> Vec<Variant> {
    let mut variants = vec![
        combine::Kernels::variant("u64", combine::program()),
        route::Kernels::variant("u64", route::program()),
    ];
    variants.extend(crate::core::registry::variants());
    variants
}
