//! The curves of arkworks' crates, each tested briefly.

use ark_ec::short_weierstrass::Affine;
use limbwise_fixtures::uniform;
use limbwise_msm::field_cuda::Element;
use limbwise_msm::{AnyCurve, Curve, Msm, Precompute, Tuning, registry};
use limbwise_runtime::{Result, testing};

use crate::{PAIRED, SINGLY, bases, brief_check, check, edge_cases, host, skewed_scalars};

/// Where the width divides the bits of the scalar field, the top window is full.
const fn with_width(width: u32, tuning: Tuning) -> Tuning {
    Tuning { width: Some(width), ..tuning }
}

macro_rules! brief_checks {
    ($($test:ident: $curve:ty, $tuning:expr;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            brief_check::<$curve>($tuning)
        }
    )*};
}

brief_checks! {
    bn254_g2: ark_bn254::g2::Config, SINGLY;
    bn254_g2_in_pairs: ark_bn254::g2::Config, PAIRED;
    bls12_381_g1: ark_bls12_381::g1::Config, with_width(5, SINGLY);
    bls12_381_g2: ark_bls12_381::g2::Config, SINGLY;
    bls12_377_g1: ark_bls12_377::g1::Config, SINGLY;
    bls12_377_g2: ark_bls12_377::g2::Config, SINGLY;
    pallas: ark_pallas::PallasConfig, with_width(3, SINGLY);
    vesta: ark_vesta::VestaConfig, SINGLY;
    grumpkin: ark_grumpkin::GrumpkinConfig, SINGLY;
    secp256k1: ark_secp256k1::Config, with_width(4, SINGLY);
    secp256k1_in_pairs: ark_secp256k1::Config, with_width(5, PAIRED);
}

/// Neither prime of secp256k1 has a spare bit, so sums and digits can carry out of the top word.
#[test]
fn secp256k1_on_edge_scalars() -> Result<()> {
    let (bases, scalars) = (bases::<ark_secp256k1::Config>(60), skewed_scalars(60));
    check("edge scalars", &bases, &scalars[1..2], with_width(4, SINGLY))
}

/// Equal scalars put all bases into one bucket. Equal points, opposite points and infinity then meet
/// in each level of pairs, where the operands are earlier results.
#[test]
fn special_cases_in_every_level_of_pairs() -> Result<()> {
    type C = ark_bls12_381::g1::Config;
    let [p, q, r, s] = bases::<C>(4).try_into().unwrap();
    let patterns = [
        [p, q, q, p, p, q, q, p],
        [p, q, -q, -p, r, s, r, q],
        [p, q, r, s, -r, -s, -q, -p],
        [p, -p, q, r, q, r, s, -s],
    ];
    let ones = vec![ark_bls12_381::Fr::from(1); 8];
    let inputs = [ones[..7].to_vec(), ones, uniform(16, 8)];
    patterns
        .iter()
        .try_for_each(|bases| check::<C>("levels", bases, &inputs, with_width(5, PAIRED)))
}

/// The bound `Curve` alone must let generic code upload points.
#[test]
fn generic_code_can_upload_points() -> Result<()> {
    fn from_buffer<C: Curve>(bases: &[Affine<C>]) -> Result<()> {
        let (gpu, scalars) = (testing::device(), uniform(0, bases.len()));
        let msm = Msm::from_buffer(gpu.upload(bases)?, Precompute::None)?;
        assert_eq!(msm.compute(&gpu.upload(&scalars)?)?, host(bases, &scalars));
        Ok(())
    }
    from_buffer(&bases::<ark_grumpkin::GrumpkinConfig>(3))
}

/// The registry states some fields itself. Adding the real field's headers must change nothing.
#[test]
fn the_registry_has_the_fields_of_arkworks() {
    for (label, headers) in [
        ("secp256k1", ark_secp256k1::Fq::headers()),
        ("secp256k1-fr", ark_secp256k1::Fr::headers()),
        ("bls12-377-g2", ark_bls12_377::Fq2::headers()),
    ] {
        let variant = registry().into_iter().find(|variant| variant.label == label).unwrap();
        assert!(variant.program.clone().with(headers) == variant.program, "{label}");
    }
}

/// Checks inputs that fill many blocks: skewed ones on distinct bases, and uniform ones on equal bases.
fn long_inputs<C: AnyCurve>(len: usize, tuning: Tuning) -> Result<()> {
    let (bases, inputs) = (bases::<C>(len), skewed_scalars(len));
    check("distinct bases", &bases, &inputs, tuning)?;
    check("equal bases", &vec![bases[0]; len], &[uniform(15, len)], tuning)
}

#[test]
#[ignore = "needs a GPU"]
fn large_bn254_g2() -> Result<()> {
    edge_cases::<ark_bn254::g2::Config>((1 << 12) + 1, PAIRED)?;
    long_inputs::<ark_bn254::g2::Config>((1 << 14) + 1, SINGLY)
}

#[test]
#[ignore = "needs a GPU"]
fn large_bls12_381() -> Result<()> {
    long_inputs::<ark_bls12_381::g1::Config>((1 << 15) + 1, SINGLY)?;
    edge_cases::<ark_bls12_381::g1::Config>((1 << 13) + 1, PAIRED)?;
    long_inputs::<ark_bls12_381::g2::Config>((1 << 13) + 1, SINGLY)
}

#[test]
#[ignore = "needs a GPU"]
fn large_bls12_377_g2() -> Result<()> {
    long_inputs::<ark_bls12_377::g2::Config>((1 << 12) + 1, SINGLY)
}

#[test]
#[ignore = "needs a GPU"]
fn large_secp256k1() -> Result<()> {
    edge_cases::<ark_secp256k1::Config>((1 << 12) + 1, PAIRED)?;
    long_inputs::<ark_secp256k1::Config>((1 << 15) + 1, SINGLY)
}
