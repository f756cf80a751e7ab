//! The CUDA programs of this crate, for tools that compile them ahead of time.

use limbwise_runtime::Variant;

use crate::{
    BabyBear, CM31, Canonical, Element, Field, Goldilocks, KoalaBear, KoalaBear4, M31, QM31,
    Stark252, Transposer,
};
use crate::{columns, convert, elementwise, random, scan};

/// Lists every CUDA program of this crate, for each field that `limbwise-fields` names.
///
/// The feature `fq2` adds the fields of BN254 and BLS12-381. Multi-word prime fields are listed both
/// in Montgomery form and as [`Canonical`].
pub fn registry() -> Vec<Variant> {
    [
        #[cfg(feature = "fq2")]
        curve_fields(),
        both_forms::<Stark252>("stark252"),
        own_form::<BabyBear>("babybear"),
        own_form::<KoalaBear>("koalabear"),
        variants::<KoalaBear4>("koalabear4").into(),
        own_form::<Goldilocks>("goldilocks"),
        variants::<M31>("m31").into(),
        variants::<CM31>("cm31").into(),
        variants::<QM31>("qm31").into(),
        vec![columns::Kernels::variant("m31", columns::program())],
        vec![Transposer::<KoalaBear>::program(), Transposer::<Goldilocks>::program()],
    ]
    .concat()
}

#[cfg(feature = "fq2")]
fn curve_fields() -> Vec<Variant> {
    [
        both_forms::<ark_bn254::Fr>("bn254-fr"),
        both_forms::<ark_bn254::Fq>("bn254-fq"),
        both_forms::<ark_bls12_381::Fr>("bls12-381-fr"),
        both_forms::<ark_bls12_381::Fq>("bls12-381-fq"),
        variants::<ark_bn254::Fq2>("bn254-fq2").into(),
        variants::<ark_bls12_381::Fq2>("bls12-381-fq2").into(),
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
