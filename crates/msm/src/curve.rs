//! The curves that an MSM accepts, and the device layouts of their points.

use ark_ec::short_weierstrass::{Projective, SWCurveConfig};
use ark_ff::Zero;
use limbwise_field_cuda::{Element, Field};
use limbwise_runtime::{Error, Headers, Program, Result, Source, source};

pub(crate) const THREADS: usize = 128;

/// An arkworks short-Weierstrass curve whose fields the GPU can compute in.
///
/// A blanket impl covers every such [`SWCurveConfig`], so a curve from any crate works as it is. The
/// base field may be any [`Element`], which includes every prime field that derives
/// [`MontConfig`](ark_ff::MontConfig) and every [`Fp2`](ark_ff::Fp2) over one.
///
/// The curve must have the form y² = x³ + b. The type system cannot check that the coefficient a is
/// zero, so the constructors of [`Msm`](crate::Msm) do, and return [`Error::Invalid`] otherwise.
///
/// # Examples
///
/// ```
/// use ark_ec::AffineRepr;
/// use ark_ec::short_weierstrass::{Affine, Projective};
/// use limbwise_msm::runtime::{Device, Result};
/// use limbwise_msm::{AnyCurve, Msm, Precompute};
///
/// fn commit<C: AnyCurve>(
///     gpu: &Device,
///     bases: &[Affine<C>],
///     values: &[C::ScalarField],
/// ) -> Result<Projective<C>> {
///     Msm::new(gpu, bases, Precompute::None)?.compute(&gpu.upload(values)?)
/// }
///
/// # fn main() -> Result<()> {
/// # let gpu = limbwise_runtime::testing::device();
/// let g = ark_secp256k1::Affine::generator();
/// assert_eq!(commit(&gpu, &[g], &[2.into()])?, g + g);
/// # Ok(())
/// # }
/// ```
pub trait AnyCurve: SWCurveConfig<BaseField: Element, ScalarField: Field> {}

impl<C: SWCurveConfig<BaseField: Element, ScalarField: Field>> AnyCurve for C {}

/// An [`AnyCurve`] whose affine points have no infinity flag (`ZeroFlag = ()`).
///
/// Such points are [`Plain`](limbwise_runtime::Plain), so they can also be uploaded to a
/// [`Buffer`](limbwise_runtime::Buffer) and passed to [`Msm::from_buffer`](crate::Msm::from_buffer).
/// A blanket impl covers them all, including BN254, BLS12-381, BLS12-377, Pallas, Vesta, Grumpkin and
/// secp256k1.
pub trait Curve: AnyCurve<ZeroFlag = ()> {}

impl<C: AnyCurve<ZeroFlag = ()>> Curve for C {}

/// Refuses a curve on which the doubling formula of `curve.cuh` would be wrong.
pub(crate) fn check<C: AnyCurve>() -> Result<()> {
    if C::COEFF_A.is_zero() {
        return Ok(());
    }
    Err(Error::invalid("coefficient a of the curve", 0, C::COEFF_A))
}

/// Mirrors `Affine` in `curve.cuh`: x and y, with (0, 0) for the point at infinity.
pub(crate) type Xy<F> = [F; 2];

/// Mirrors `Xyzz` in `curve.cuh`.
pub(crate) type Xyzz<F> = [F; 4];

/// Converts to arkworks' Jacobian coordinates. Since zz^3 = zzz^2, zz can serve as z.
pub(crate) fn projective<C: AnyCurve>([x, y, zz, zzz]: Xyzz<C::BaseField>) -> Projective<C> {
    Projective::new_unchecked(x * zz, y * zzz, zz)
}

/// Returns a program that may include `entry.cuh` and `scan.cuh`.
pub(crate) fn program_on_entries(source: Source) -> Program {
    let entry = Headers::default()
        .include([source!("entry.cuh" in "limbwise"), source!("scan.cuh" in "limbwise")]);
    Program::new(source).with(entry)
}

/// Returns a program on scalars in `F`, which may include `sign.cuh`.
pub(crate) fn program_on_scalars<F: Field>(source: Source) -> Program {
    program_on_entries(source).with(F::headers().include([source!("sign.cuh" in "limbwise")]))
}

/// Returns a program on points with coordinates in `F`. The kernels use no constant of the curve, so
/// all curves over one field share them.
pub(crate) fn program_on_points<F: Element>(source: Source) -> Program {
    let headers = F::headers().include([
        source!("coordinate.cuh" in "limbwise"),
        source!("curve.cuh" in "limbwise"),
        source!("outlined_sum.cuh" in "limbwise"),
        source!("affine.cuh" in "limbwise"),
        source!("queues.cuh" in "limbwise"),
        source!("quad.cuh" in "limbwise"),
        source!("sums.cuh" in "limbwise"),
    ]);
    program_on_entries(source).with(headers).define("THREADS", THREADS)
}
