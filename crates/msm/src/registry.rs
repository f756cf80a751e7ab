//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_runtime::Variant;

use crate::{Curve, Tuning, accumulate, digits, precompute, reduce, sort};

/// Every program, for each curve.
pub fn registry() -> Vec<Variant> {
    let mut all = vec![sort::Kernels::variant("any", sort::program())];
    all.extend(variants::<ark_bn254::g1::Config>("bn254-g1"));
    all.extend(variants::<ark_bls12_381::g1::Config>("bls12-381-g1"));
    all
}

fn variants<C: Curve>(label: &str) -> [Variant; 4] {
    [
        digits::Kernels::<C::ScalarField>::variant(label, digits::program::<C::ScalarField>()),
        accumulate::Kernels::<C>::variant(label, accumulate::program::<C>(Tuning::DEFAULT)),
        reduce::Kernels::<C>::variant(label, reduce::program::<C>()),
        precompute::Kernels::<C>::variant(label, precompute::program::<C>()),
    ]
}
