//! Linear combinations of LWE ciphertexts.

use limbwise_runtime::{Inlined, Program, kernels, source};

use crate::core::THREADS;

/// The index of the source that holds the outputs of bootstraps. The operands follow it.
pub(crate) const POOL: u32 = 0;
/// The number of samples in a slot of the pool, and so the most LUTs in one blind rotation.
pub(crate) const SAMPLES: usize = 4;
/// A run with no more operands or results than this needs no upload of their addresses.
const INLINED: usize = 16;

/// One linear combination: the start and the end of its terms, the upper half of a plaintext to add
/// to the body, and for an output its result and its index there. Mirrors `Sum` in `combine.cu`.
pub(crate) type Sum = [u32; 5];
/// One term: a source, an index in it, the sample if the source is the pool, and a signed factor.
/// Mirrors `Term` in `combine.cu`.
pub(crate) type Term = [u32; 4];

kernels! {
    pub(crate) struct Kernels {
        fn list_addresses(
            addresses: *mut u64,
            operands: Inlined<*const u64, INLINED>,
            results: Inlined<*mut u64, INLINED>,
            first_result: u32,
            len: u32,
        );
        fn combine(
            inputs: *mut u64,
            sums: *const u32,
            terms: *const u32,
            pool: *const u64,
            addresses: *const u64,
            first_result: u32,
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
