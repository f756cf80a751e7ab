//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_field_cuda::Field;
use limbwise_runtime::Variant;

use crate::plonk::{constraints, signals};
use crate::stark;

/// Every program, for each curve.
pub fn registry() -> Vec<Variant> {
    let plonk =
        [variants::<ark_bn254::Fr>("bn254-fr"), variants::<ark_bls12_381::Fr>("bls12-381-fr")];
    [plonk.concat(), stark::variants()].concat()
}

fn variants<F: Field>(label: &str) -> [Variant; 2] {
    [
        constraints::Kernels::<F>::variant(label, constraints::program::<F>()),
        signals::Kernels::<F>::variant(label, signals::program::<F>()),
    ]
}
