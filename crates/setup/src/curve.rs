//! The curves that have both a file format in snarkjs and GPU kernels.

use limbwise_circom::{CurveId, R1cs, curve_of_r1cs, ptau};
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

/// Opens an `.r1cs` and a `.ptau` on the circuit's curve, and calls a function that is generic over
/// [`Curve`] with those [`Inputs`] before its other arguments.
macro_rules! on_circuit {
    ($r1cs:ident, $ptau:ident, $function:ident($($argument:expr),*)) => {
        $crate::curve::on_curve!(
            $crate::curve::of_circuit($r1cs)?,
            $function($crate::curve::Inputs::open($r1cs, $ptau)?, $($argument),*)
        )
    };
}
pub(crate) use on_circuit;

pub(crate) fn of_circuit(r1cs: &mut dyn ReadSeek) -> Result<CurveId> {
    curve_of_r1cs(r1cs).in_file(Input::R1cs)
}

pub(crate) type Ptau<'a, E> = ptau::Reader<E, &'a mut dyn ReadSeek>;

/// A circuit, and prepared powers of tau on its curve.
pub(crate) struct Inputs<'a, E: Curve> {
    pub(crate) circuit: R1cs<E>,
    pub(crate) ptau: Ptau<'a, E>,
}

impl<'a, E: Curve> Inputs<'a, E> {
    /// Checks the header of the `.ptau` first, because reading a large circuit takes seconds.
    pub(crate) fn open(r1cs: &mut dyn ReadSeek, ptau: &'a mut dyn ReadSeek) -> Result<Self> {
        let ptau = Ptau::open(ptau).in_file(Input::Ptau)?;
        ptau.check_prepared_for(0).in_file(Input::Ptau)?;
        step!("reading the circuit");
        Ok(Self { circuit: R1cs::read(r1cs).in_file(Input::R1cs)?, ptau })
    }
}
