//! Builds and lists the GPU programs of the SNARK provers.

use limbwise_field_cuda::Field;
use limbwise_runtime::{Program, Source, Variant};

use crate::snark::groth16::matrices;
use crate::snark::plonk::{constraints, signals};
use crate::snark::shards;
use crate::snark::store::batch;

/// The block size of every SNARK kernel.
pub(crate) const THREADS: usize = 128;

pub(crate) fn program<F: Field>(source: Source) -> Program {
    Program::new(source).with(F::headers()).define("THREADS", THREADS)
}

/// Lists every GPU program of the Groth16 and PLONK provers on each curve, for tools that compile
/// them ahead of time. The NTT, MSM and vector programs are in the registries of their own crates.
pub fn registry() -> Vec<Variant> {
    [variants::<ark_bn254::Fr>("bn254-fr"), variants::<ark_bls12_381::Fr>("bls12-381-fr")].concat()
}

fn variants<F: Field>(label: &str) -> [Variant; 5] {
    [
        batch::Kernels::<F>::variant(label, batch::program::<F>()),
        constraints::Kernels::<F>::variant(label, constraints::program::<F>()),
        signals::Kernels::<F>::variant(label, signals::program::<F>()),
        matrices::Kernels::<F>::variant(label, matrices::program::<F>()),
        shards::kernels::Kernels::<F>::variant(label, shards::kernels::program::<F>()),
    ]
}
