//! A table of multiples of the bases for each window.
#![expect(unsafe_code, reason = "kernel launches")]

use ark_ec::short_weierstrass::Affine;
use limbwise_field_cuda::Vectors;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, ViewMut, kernels, source};

use crate::Curve;
use crate::curve::{THREADS, program_on_points};
use crate::windows::Windows;

kernels! {
    pub(crate) struct Kernels<C: Curve> {
        fn double_bases(
            numerators: *mut Affine<C>,
            denominators: *mut C::BaseField,
            bases: *const Affine<C>,
            width: u32,
            len: u64,
        );
        fn normalize(points: *mut Affine<C>, inverses: *const C::BaseField, len: u64);
    }
}

pub(crate) fn program<C: Curve>() -> Program {
    program_on_points::<C>(source!("precompute.cu"))
}

/// One table after another: that of window `w` holds `2^(w * width)` times each of the `len`
/// bases, which `write_bases` supplies.
pub(crate) fn tables<C: Curve>(
    device: &Device,
    len: usize,
    windows: Windows,
    write_bases: impl FnOnce(ViewMut<Affine<C>>) -> Result<()>,
) -> Result<Buffer<Affine<C>>> {
    let mut tables = device.alloc(len * windows.count as usize)?;
    let mut denominators = device.alloc(len)?;
    write_bases(tables.slice_mut(..len)?)?;

    let (kernels, vectors) = (Kernels::<C>::load(device, &program::<C>())?, Vectors::new(device)?);
    let (launch, width) = (Launch::covering(device, len, THREADS), windows.width);
    for window in 1..windows.count as usize {
        let both = tables.slice_mut((window - 1) * len..(window + 1) * len)?;
        let (previous, mut table) = both.split_at(len)?;
        // SAFETY: each view has `len` elements.
        unsafe {
            kernels.double_bases(
                launch,
                &mut table,
                &mut denominators,
                &previous,
                width,
                len as u64,
            )?;
            vectors.batch_invert(&mut denominators)?;
            kernels.normalize(launch, table, &denominators, len as u64)?;
        }
    }
    Ok(tables)
}
