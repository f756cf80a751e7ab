//! Eight lanes on AVX-512 IFMA, which Intel has had since Ice Lake and AMD since Zen 4.

mod limbs;
mod prime;
mod quadratic;

use std::any::Any;

use crate::msm::{AddPairs, add_pairs};
use crate::ntt::{NewTransform, new_transform};
use prime::Prime;
use quadratic::Quadratic;

/// Returns the functions that run on these lanes, or none if the CPU lacks the instructions. The
/// types of the lanes are private to this module, so nothing reaches them without this test.
pub(super) fn kernels() -> &'static [&'static dyn Any] {
    use {ark_bls12_381 as bls, ark_bn254 as bn};
    type BnFq = Prime<bn::FqConfig, 4, 5>;
    type BlsFq = Prime<bls::FqConfig, 6, 8>;

    if !is_x86_feature_detected!("avx512f") || !is_x86_feature_detected!("avx512ifma") {
        return &[];
    }
    const {
        &[
            &(add_pairs::<_, BnFq> as AddPairs<bn::g1::Config>),
            &(add_pairs::<_, Quadratic<bn::Fq2Config, BnFq>> as AddPairs<bn::g2::Config>),
            &(new_transform::<Prime<bn::FrConfig, 4, 5>> as NewTransform<bn::Fr>),
            &(add_pairs::<_, BlsFq> as AddPairs<bls::g1::Config>),
            &(add_pairs::<_, Quadratic<bls::Fq2Config, BlsFq>> as AddPairs<bls::g2::Config>),
            &(new_transform::<Prime<bls::FrConfig, 4, 5>> as NewTransform<bls::Fr>),
        ]
    }
}
