//! Step 1: signed digits.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Program, Result, View, kernels, source};

use crate::curve::{THREADS, program_on_entries};
use crate::windows::Windows;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn recode(
            digits: *mut u32,
            scalars: *const F,
            len: u32,
            width: u32,
            windows: u32,
            set_stride: u32,
        );
    }
}

pub(crate) fn program<F: Field>() -> Program {
    program_on_entries(source!("digits.cu")).with(F::headers())
}

impl<F: Field> Kernels<F> {
    /// The digits of at most [`Windows::most_scalars`] scalars, one window after another.
    pub(crate) fn digits(&self, scalars: View<F>, windows: Windows) -> Result<Buffer<u32>> {
        let (device, len) = (scalars.device(), scalars.len());
        let mut digits = device.alloc(len * windows.count as usize)?;
        let launch = Launch::covering(device, len, THREADS);
        let Windows { width, count, .. } = windows;
        // SAFETY: there are `count` digits for each of `len` scalars.
        unsafe {
            self.recode(
                launch,
                &mut digits,
                scalars,
                len as u32,
                width,
                count,
                windows.set_stride(),
            )?;
        }
        Ok(digits)
    }
}
