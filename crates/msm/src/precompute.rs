//! Fixed-base precomputation: a table of multiples of the bases for each window.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, ViewMut, kernels, source};

use crate::curve::{THREADS, Xy, program_on_points};
use crate::windows::Windows;

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn fill_tables(tables: *mut Xy<F>, windows: u32, width: u32, len: u64);
    }
}

pub(crate) fn program<F: Element>() -> Program {
    program_on_points::<F>(source!("precompute.cu"))
}

/// Returns the tables of all windows, end to end. The table of window `w` holds `2^(w * width)` times
/// each of the `len` bases. `write_bases` must fill the first table with the bases themselves.
pub(crate) fn tables<F: Element>(
    device: &Device,
    len: usize,
    windows: Windows,
    write_bases: impl FnOnce(ViewMut<Xy<F>>) -> Result<()>,
) -> Result<Buffer<Xy<F>>> {
    let mut tables = device.alloc(len * windows.count as usize)?;
    write_bases(tables.slice_mut(..len)?)?;
    let (kernels, launch) =
        (Kernels::<F>::load(device, &program::<F>())?, Launch::covering(device, len, THREADS));
    // SAFETY: there is a table of `len` points for each window.
    unsafe { kernels.fill_tables(launch, &mut tables, windows.count, windows.width, len as u64)? };
    Ok(tables)
}
