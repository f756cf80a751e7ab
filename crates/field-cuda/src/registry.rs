//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_runtime::Variant;

use crate::{BabyBear, CM31, Canonical, Element, Field, Goldilocks, M31, QM31, Stark252};
use crate::{columns, convert, elementwise, random, scan};

/// Every program, for each field that Limbwise names, and for the big ones in both forms.
pub fn registry() -> Vec<Variant> {
    [
        both_forms::<ark_bn254::Fr>("bn254-fr"),
        both_forms::<ark_bn254::Fq>("bn254-fq"),
        both_forms::<ark_bls12_381::Fr>("bls12-381-fr"),
        both_forms::<ark_bls12_381::Fq>("bls12-381-fq"),
        both_forms::<Stark252>("stark252"),
        own_form::<BabyBear>("babybear"),
        own_form::<Goldilocks>("goldilocks"),
        variants::<ark_bn254::Fq2>("bn254-fq2").into(),
        variants::<ark_bls12_381::Fq2>("bls12-381-fq2").into(),
        variants::<M31>("m31").into(),
        variants::<CM31>("cm31").into(),
        variants::<QM31>("qm31").into(),
        vec![columns::Kernels::variant("m31", columns::program())],
    ]
    .concat()
}

fn own_form<F: Field>(label: &str) -> Vec<Variant> {
    let mut all = vec![convert::Kernels::<F>::variant(label, convert::program::<F>())];
    all.extend(variants::<F>(label));
    all
}

fn both_forms<F: Field>(label: &str) -> Vec<Variant> {
    [own_form::<F>(label), variants::<Canonical<F>>(&format!("{label} canonical")).into()].concat()
}

fn variants<E: Element>(label: &str) -> [Variant; 3] {
    [
        elementwise::Kernels::<E>::variant(label, elementwise::program::<E>()),
        scan::Kernels::<E>::variant(label, scan::program::<E>()),
        random::Kernels::<E>::variant(label, random::program::<E>()),
    ]
}
