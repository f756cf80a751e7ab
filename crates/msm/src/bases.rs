//! Converts arkworks' affine points to the layout that the kernels read.
#![expect(unsafe_code, reason = "points without a flag are uploaded in place")]

use std::any::TypeId;
use std::mem::offset_of;

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::Affine;
use limbwise_runtime::{Buffer, Result, ViewMut};

use crate::curve::Xy;
use crate::{AnyCurve, Curve};

/// Points with an infinity flag are converted this many at a time, which bounds the host memory.
const CHUNK: usize = 1 << 16;

/// Copies `bases` to a view of the same length.
pub(crate) fn write<C: AnyCurve>(
    mut to: ViewMut<Xy<C::BaseField>>,
    bases: &[Affine<C>],
) -> Result<()> {
    if has_device_layout::<C>() && TypeId::of::<C::ZeroFlag>() == TypeId::of::<()>() {
        // SAFETY: each point consists of exactly x, then y, and is aligned for them.
        return to.write(unsafe { std::slice::from_raw_parts(bases.as_ptr().cast(), bases.len()) });
    }
    // A flagged point at infinity may have any coordinates, so `xy` must decide.
    let convert = |point: &Affine<C>| point.xy().unwrap_or_default().into();
    bases.chunks(CHUNK).enumerate().try_for_each(|(index, chunk)| {
        let (start, converted) = (index * CHUNK, Vec::from_iter(chunk.iter().map(convert)));
        to.slice_mut(start..start + chunk.len())?.write(&converted)
    })
}

/// Reinterprets a buffer of points, without a copy.
pub(crate) fn cast<C: Curve>(bases: Buffer<Affine<C>>) -> Result<Buffer<Xy<C::BaseField>>> {
    const { assert!(has_device_layout::<C>(), "the kernels read x, then y") };
    bases.cast()
}

pub(crate) const fn has_device_layout<C: AnyCurve>() -> bool {
    size_of::<Affine<C>>() == size_of::<Xy<C::BaseField>>() && offset_of!(Affine<C>, x) == 0
}
