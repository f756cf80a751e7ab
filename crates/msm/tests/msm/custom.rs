//! Curves that are defined here by their parameters, as a user's crate would define them. They are far
//! too small to be secure.

use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ec::{AffineRepr, CurveConfig};
use ark_ff::{AdditiveGroup, Field, Fp2, Fp2Config, Fp64, Fp128, MontBackend, MontConfig, MontFp};
use limbwise_msm::field_cuda::BabyBear;
use limbwise_msm::{AnyCurve, Msm, Precompute, Tuning};
use limbwise_runtime::{Error, Result, testing};

use crate::{PAIRED, SINGLY, brief_check, edge_cases};

#[derive(MontConfig)]
#[modulus = "1395344642922063991"]
#[generator = "19"]
struct FqConfig;
type Fq = Fp64<MontBackend<FqConfig, 1>>;

struct Fq2Config;
type Fq2 = Fp2<Fq2Config>;

impl Fp2Config for Fq2Config {
    type Fp = Fq;
    const NONRESIDUE: Fq = MontFp!("1000003");
    const FROBENIUS_COEFF_FP2_C1: &[Fq] = &[Fq::ONE, Fq::NEG_ONE];
}

#[derive(MontConfig)]
#[modulus = "1946986672531302265407433268237524189"]
#[generator = "10"]
struct FrConfig;
type Fr = Fp128<MontBackend<FrConfig, 2>>;

/// A curve of prime order over an `Fp2` with a big non-residue. Its points have an infinity flag.
struct Flagged;

impl CurveConfig for Flagged {
    type BaseField = Fq2;
    type ScalarField = Fr;
    const COFACTOR: &[u64] = &[1];
    const COFACTOR_INV: Fr = Fr::ONE;
}

impl SWCurveConfig for Flagged {
    const COEFF_A: Fq2 = Fq2::ZERO;
    const COEFF_B: Fq2 = Fq2::new(MontFp!("1000123"), MontFp!("22"));
    const GENERATOR: Affine<Self> =
        Affine::new_unchecked(Fq2::ONE, Fq2::new(MontFp!("11"), Fq::ONE));
    type ZeroFlag = bool;
}

#[derive(MontConfig)]
#[modulus = "1493461"]
#[generator = "2"]
struct SubgroupConfig;
type Subgroup = Fp64<MontBackend<SubgroupConfig, 1>>;

/// A curve over a one-word field, with a cofactor.
struct OverBabyBear;

/// Converts an integer to Montgomery form at compile time.
const fn baby_bear(integer: u64) -> BabyBear {
    BabyBear::from_raw(((integer << 32) % 2_013_265_921) as u32)
}

impl CurveConfig for OverBabyBear {
    type BaseField = BabyBear;
    type ScalarField = Subgroup;
    const COFACTOR: &[u64] = &[1348];
    const COFACTOR_INV: Subgroup = MontFp!("898514");
}

impl SWCurveConfig for OverBabyBear {
    const COEFF_A: BabyBear = BabyBear::ZERO;
    const COEFF_B: BabyBear = baby_bear(483);
    const GENERATOR: Affine<Self> =
        Affine::new_unchecked(baby_bear(1_909_852_766), baby_bear(1_518_520_902));
    type ZeroFlag = ();
}

fn assert_valid<C: AnyCurve>() {
    assert!(C::GENERATOR.is_on_curve());
    let order = <C::ScalarField as Field>::characteristic();
    assert_eq!(C::GENERATOR.mul_bigint(order), Projective::<C>::ZERO);
}

#[test]
fn a_curve_with_an_infinity_flag_over_a_custom_extension() -> Result<()> {
    assert_valid::<Flagged>();
    brief_check::<Flagged>(SINGLY)?;
    brief_check::<Flagged>(PAIRED)
}

#[test]
fn a_curve_over_a_one_word_field() -> Result<()> {
    assert_valid::<OverBabyBear>();
    brief_check::<OverBabyBear>(Tuning::DEFAULT)?;
    edge_cases::<OverBabyBear>(40, PAIRED)
}

/// The bases span two chunks of the conversion, and only their flags say that two are infinity. That
/// is too few for them to be dropped.
#[test]
fn the_flag_marks_infinity_whatever_the_coordinates() -> Result<()> {
    let (gpu, g, len) = (testing::device(), Flagged::GENERATOR, (1 << 16) + 2);
    let mut infinity = Affine::<Flagged>::zero();
    (infinity.x, infinity.y) = (g.x, g.y);
    let (mut bases, mut scalars) = (vec![g; len], vec![Fr::ZERO; len]);
    (bases[1], bases[len - 2], bases[len - 1]) = (infinity, infinity, -g);
    for (index, scalar) in [(0, 9), (1, 100), (len - 2, 1000), (len - 1, 2)] {
        scalars[index] = Fr::from(scalar);
    }
    let msm = Msm::new(&gpu, &bases, Precompute::None)?;
    assert_eq!(msm.bytes(), len * 2 * size_of::<Fq2>());
    assert_eq!(msm.compute(&gpu.upload(&scalars)?)?, g * Fr::from(7));
    Ok(())
}

#[test]
fn a_curve_with_nonzero_a_is_refused() -> Result<()> {
    // BLS12-377 hashes to G1 through an isogenous curve, which has a != 0.
    type Isogenous =
        <ark_bls12_377::g1::Config as ark_ec::hashing::curve_maps::wb::WBConfig>::IsogenousCurve;
    let (gpu, bases) = (testing::device(), [Isogenous::GENERATOR]);
    for result in [
        Msm::new(&gpu, &bases, Precompute::None),
        Msm::with_tuning(&gpu, &bases, Precompute::AllWindows, SINGLY),
        Msm::from_buffer(gpu.upload(&bases)?, Precompute::None),
    ] {
        assert!(matches!(result, Err(Error::Invalid { what: "coefficient a of the curve", .. })));
    }
    Ok(())
}
