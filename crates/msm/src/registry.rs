//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_field_cuda::Field;
use limbwise_runtime::Variant;

use crate::{Curve, Tuning, accumulate, digits, finish, precompute, reduce, sort};

/// Every program, for each group.
pub fn registry() -> Vec<Variant> {
    let mut all = vec![
        sort::Kernels::variant("large tiles", sort::program(1024)),
        sort::Kernels::variant("small tiles", sort::program(512)),
        recoding::<ark_bn254::Fr>("bn254-fr"),
        recoding::<ark_bls12_381::Fr>("bls12-381-fr"),
    ];
    all.extend(variants::<ark_bn254::g1::Config>("bn254-g1"));
    all.extend(variants::<ark_bn254::g2::Config>("bn254-g2"));
    all.extend(variants::<ark_bls12_381::g1::Config>("bls12-381-g1"));
    all.extend(variants::<ark_bls12_381::g2::Config>("bls12-381-g2"));
    all
}

fn recoding<F: Field>(label: &str) -> Variant {
    digits::Kernels::<F>::variant(label, digits::program::<F>())
}

fn variants<C: Curve>(label: &str) -> Vec<Variant> {
    let mut all = vec![
        finish::Kernels::<C>::variant(label, finish::program::<C>()),
        accumulate::Singly::<C>::variant(label, accumulate::singly::<C>()),
        reduce::Kernels::<C>::variant(label, reduce::program::<C>()),
        precompute::Kernels::<C>::variant(label, precompute::program::<C>()),
    ];
    if Tuning::DEFAULT.pairs::<C>(usize::MAX) {
        all.push(accumulate::InPairs::<C>::variant(label, accumulate::in_pairs::<C>()));
    }
    all
}
