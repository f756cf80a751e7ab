//! The groups that the kernels know.

use std::mem::offset_of;

use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use limbwise_field_cuda::{Element, Field};
use limbwise_runtime::{Headers, Program, Source, source};

pub(crate) const THREADS: usize = 128;

/// G1 or G2 of BN254 or of BLS12-381, named by its arkworks `g1::Config` or `g2::Config`.
pub trait Curve:
    SWCurveConfig<BaseField: Element, ScalarField: Field, ZeroFlag = ()> + sealed::Sealed
{
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! groups {
    ($($group:ty),*) => {$(
        impl sealed::Sealed for $group {}
        impl Curve for $group {}
    )*};
}
groups!(ark_bn254::g1::Config, ark_bn254::g2::Config);
groups!(ark_bls12_381::g1::Config, ark_bls12_381::g2::Config);

/// `Xyzz` of `curve.cuh`.
pub(crate) type Xyzz<C> = [<C as ark_ec::CurveConfig>::BaseField; 4];

/// Jacobian coordinates with zz for z, since zz^3 = zzz^2.
pub(crate) fn projective<C: Curve>([x, y, zz, zzz]: Xyzz<C>) -> Projective<C> {
    Projective::new_unchecked(x * zz, y * zzz, zz)
}

/// A program that may include `entry.cuh`.
pub(crate) fn program_on_entries(source: Source) -> Program {
    let entry = Headers::default().include([source!("entry.cuh" in "limbwise")]);
    Program::new(source).with(entry)
}

/// A program that may include `curve.cuh` and `share.cuh` as well.
pub(crate) fn program_on_points<C: Curve>(source: Source) -> Program {
    const { assert!(offset_of!(Affine<C>, x) == 0, "the kernels read x, then y") };
    let curve = C::BaseField::headers()
        .include([source!("curve.cuh" in "limbwise"), source!("share.cuh" in "limbwise")]);
    program_on_entries(source).with(curve).define("THREADS", THREADS)
}
