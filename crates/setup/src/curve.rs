//! The curves that have both a file format in snarkjs and GPU kernels.

use limbwise_circom::{R1cs, ptau};
use limbwise_msm::field_cuda::Field;

use crate::error::InFile;
use crate::{Input, ReadSeek, Result, step};

pub(crate) trait Curve:
    limbwise_circom::Curve<
        G1Config: limbwise_msm::Curve,
        G2Config: limbwise_msm::Curve,
        ScalarField: Field,
    >
{
}

impl Curve for ark_bn254::Bn254 {}
impl Curve for ark_bls12_381::Bls12_381 {}

/// Calls a function that is generic over [`Curve`], on the curve that a file names.
macro_rules! on_curve {
    ($id:expr, $function:ident($($argument:expr),* $(,)?)) => {
        match $id {
            limbwise_circom::CurveId::Bn254 => $function::<ark_bn254::Bn254>($($argument),*),
            limbwise_circom::CurveId::Bls12_381 => {
                $function::<ark_bls12_381::Bls12_381>($($argument),*)
            }
            other => unreachable!("limbwise-circom is pinned, and has no {other}"),
        }
    };
}
pub(crate) use on_curve;

pub(crate) type Ptau<'a, E> = ptau::Reader<E, &'a mut dyn ReadSeek>;

/// Reads a circuit, after the quick checks that the powers of tau are prepared and on its curve.
pub(crate) fn open<'a, E: Curve>(
    r1cs: &mut dyn ReadSeek,
    ptau: &'a mut dyn ReadSeek,
) -> Result<(R1cs<E>, Ptau<'a, E>)> {
    let ptau = Ptau::open(ptau).in_file(Input::Ptau)?;
    ptau.check_prepared_for(0).in_file(Input::Ptau)?;
    step!("reading the circuit");
    Ok((R1cs::read(r1cs).in_file(Input::R1cs)?, ptau))
}
