//! The two curves that snarkjs supports.

use std::fmt;

use ark_ec::pairing::Pairing;
use ark_ec::scalar_mul::glv::GLVConfig;
use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ff::{BigInteger, FftField, Field, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};

use crate::container::FileField;
use crate::error::excerpt;
use crate::{Error, Result};

/// The name of a curve, for choosing one at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CurveId {
    /// BN254, which circom calls bn128.
    Bn254,
    /// BLS12-381.
    Bls12_381,
}

/// A pairing-friendly curve of snarkjs: `ark_bn254::Bn254` or `ark_bls12_381::Bls12_381`. The trait
/// is sealed, because the file formats name no other curve.
pub trait Curve:
    Pairing<
        ScalarField: FileField,
        BaseField: FileField,
        G1 = Projective<<Self as Curve>::G1Config>,
        G1Affine = Affine<<Self as Curve>::G1Config>,
        G2 = Projective<<Self as Curve>::G2Config>,
        G2Affine = Affine<<Self as Curve>::G2Config>,
    > + sealed::Sealed
{
    /// The name of the curve.
    const ID: CurveId;
    /// The parameters of the group G1.
    type G1Config: GLVConfig<ScalarField = Self::ScalarField, BaseField = Self::BaseField>;
    /// The parameters of the group G2.
    type G2Config: GLVConfig<
            ScalarField = Self::ScalarField,
            BaseField: Field<BasePrimeField = Self::BaseField>,
        >;

    /// Returns the generator that snarkjs uses for the largest power-of-two subgroup of the scalar
    /// field. Every other root of unity is a power of it.
    fn two_adic_root() -> Self::ScalarField {
        Self::ScalarField::from(5u8).pow(Self::ScalarField::TRACE)
    }

    /// Returns the root of unity of order `2^log_size` that snarkjs uses, or `None` if the field
    /// has none. snarkjs derives its roots from 5 on both curves, whereas arkworks starts from 7 on
    /// BLS12-381.
    fn root_of_unity(log_size: u32) -> Option<Self::ScalarField> {
        let squarings = Self::ScalarField::TWO_ADICITY.checked_sub(log_size)?;
        Some(Self::two_adic_root().pow([1 << squarings]))
    }
}

/// Returns the evaluation domain of snarkjs with `2^log_size` points. The field must have one.
pub(crate) fn domain<E: Curve>(log_size: u32) -> Radix2EvaluationDomain<E::ScalarField> {
    let found = E::root_of_unity(log_size).zip(Radix2EvaluationDomain::new(1 << log_size));
    let (root, domain) = found.expect("the caller has checked the size");
    Radix2EvaluationDomain { group_gen: root, group_gen_inv: E::ScalarField::ONE / root, ..domain }
}

mod sealed {
    pub trait Sealed {}
}

impl sealed::Sealed for ark_bn254::Bn254 {}
impl Curve for ark_bn254::Bn254 {
    const ID: CurveId = CurveId::Bn254;
    type G1Config = ark_bn254::g1::Config;
    type G2Config = ark_bn254::g2::Config;
}

impl sealed::Sealed for ark_bls12_381::Bls12_381 {}
impl Curve for ark_bls12_381::Bls12_381 {
    const ID: CurveId = CurveId::Bls12_381;
    type G1Config = ark_bls12_381::g1::Config;
    type G2Config = ark_bls12_381::g2::Config;
}

impl CurveId {
    pub(crate) fn snarkjs_name(self) -> &'static str {
        match self {
            Self::Bn254 => "bn128",
            Self::Bls12_381 => "bls12381",
        }
    }

    /// Parses a curve's name in any spelling that snarkjs accepts.
    pub(crate) fn from_name(name: &str) -> Result<Self> {
        let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        match letters.to_ascii_lowercase().as_str() {
            "bn128" | "bn254" | "altbn128" => Ok(Self::Bn254),
            "bls12381" => Ok(Self::Bls12_381),
            _ => Err(Error::UnsupportedCurve { got: format!("{:?}", excerpt(name)) }),
        }
    }

    pub(crate) fn from_scalar_modulus(little_endian: &[u8]) -> Result<Self> {
        Self::from_modulus::<ark_bn254::Fr, ark_bls12_381::Fr>(little_endian, "of order")
    }

    pub(crate) fn from_base_modulus(little_endian: &[u8]) -> Result<Self> {
        Self::from_modulus::<ark_bn254::Fq, ark_bls12_381::Fq>(little_endian, "over the prime")
    }

    fn from_modulus<Bn254: PrimeField, Bls12_381: PrimeField>(
        little_endian: &[u8],
        relation: &str,
    ) -> Result<Self> {
        if little_endian == Bn254::MODULUS.to_bytes_le() {
            Ok(Self::Bn254)
        } else if little_endian == Bls12_381::MODULUS.to_bytes_le() {
            Ok(Self::Bls12_381)
        } else {
            let modulus = num_bigint::BigUint::from_bytes_le(little_endian);
            Err(Error::UnsupportedCurve { got: format!("one {relation} {modulus}") })
        }
    }

    pub(crate) fn expect<E: Curve>(self) -> Result<()> {
        if self == E::ID { Ok(()) } else { Err(Error::WrongCurve { expected: E::ID, got: self }) }
    }
}

impl fmt::Display for CurveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bn254 => "BN254",
            Self::Bls12_381 => "BLS12-381",
        })
    }
}
