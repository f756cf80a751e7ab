//! Converts scalars to sign and magnitude, which is the form that the kernels of `points` read.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, View, kernels, source};

use crate::curve::{THREADS, program_on_scalars};

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn signed_scalars(magnitudes: *mut u32, scalars: *const F, len: u64);
        fn signed_powers(magnitudes: *mut u32, base: F, len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    let program = program_on_scalars::<F>(source!("magnitudes.cu"));
    program.define("THREADS", THREADS).define("SCALAR_WORDS", words::<F>())
}

/// The number of 32-bit words in a magnitude.
pub(crate) const fn words<F: Field>() -> usize {
    size_of::<F::BigInt>() / size_of::<u32>()
}

impl<F: Field> Kernels<F> {
    pub(crate) fn of(&self, scalars: View<F>) -> Result<Buffer<u32>> {
        let (device, len) = (scalars.device(), scalars.len());
        let mut magnitudes = device.alloc(len * words::<F>())?;
        let launch = Launch::covering(device, len, THREADS);
        // SAFETY: there is room for the magnitude of each of the `len` scalars.
        unsafe { self.signed_scalars(launch, &mut magnitudes, scalars, len as u64)? };
        Ok(magnitudes)
    }

    pub(crate) fn of_powers(&self, device: &Device, base: F, len: usize) -> Result<Buffer<u32>> {
        let mut magnitudes = device.alloc(len * words::<F>())?;
        let launch = Launch::covering(device, len, THREADS);
        // SAFETY: there is room for `len` magnitudes.
        unsafe { self.signed_powers(launch, &mut magnitudes, base, len as u64)? };
        Ok(magnitudes)
    }
}
