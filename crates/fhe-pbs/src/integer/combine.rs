//! Linear combinations of LWE ciphertexts.

use limbwise_runtime::{Inlined, Program, kernels, source};

use crate::core::THREADS;

/// The index of the source that holds the outputs of bootstraps. The operands follow it.
pub(crate) const POOL: u32 = 0;
/// The number of samples in a slot of the pool, and so the most LUTs in one blind rotation.
pub(crate) const SAMPLES: usize = 4;
/// A launch with no more sources or destinations than this needs no upload of their addresses.
const INLINED: usize = 16;

/// One linear combination: the start and the end of its terms, the upper half of a plaintext to add
/// to the body, a destination, and an index in it. Mirrors `Sum` in `combine.cu`.
pub(crate) type Sum = [u32; 5];
/// One term: a source, an index in it, the sample if the source is the pool, and a signed factor.
/// Mirrors `Term` in `combine.cu`.
pub(crate) type Term = [u32; 4];

kernels! {
    pub(crate) struct Kernels {
        fn combine(
            destinations: Inlined<*mut u64, INLINED>,
            first_index: u32,
            sums: *const u32,
            terms: *const u32,
            sources: Inlined<*const u64, INLINED>,
            words: u32,
            size: u32,
        );
    }
}

pub(crate) fn program() -> Program {
    Program::new(source!("integer/combine.cu"))
        .define("THREADS", THREADS)
        .define("SAMPLES", SAMPLES)
        .define("INLINED", INLINED)
}
