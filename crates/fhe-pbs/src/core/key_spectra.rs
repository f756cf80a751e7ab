//! Converts a standard bootstrapping key to the Fourier domain, in which the GPU keeps it.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Launch, Program, Result, ViewMut, kernels, source};

use crate::core::{BootstrapParameters, Complex, THREADS, roots};

/// A key is uploaded in chunks of this many words, so that the conversion needs little more memory
/// than its result.
pub(crate) const CHUNK: usize = 1 << 21;
const _: () = assert!(CHUNK.is_multiple_of(16 * 4 * 2048), "whole steps of a key for Hopper");

kernels! {
    pub(crate) struct Kernels {
        fn transform_key(spectra: *mut Complex, polynomials: *mut u64, roots: *const [i64; 2]);
    }
}

/// The order of a Fourier key in memory, which depends on the kernels that will read it.
#[derive(Clone, Copy)]
pub(crate) enum KeyLayout {
    General,
    Hopper,
}

pub(crate) fn program(parameters: &BootstrapParameters, layout: KeyLayout) -> Program {
    Program::new(source!("core/key_spectra.cu"))
        .with(roots::headers(parameters.log_size).include([source!("core/hopper/layout.cuh")]))
        .define("THREADS", THREADS)
        .define("GROUP", parameters.rotation.group())
        .define("HOPPER", matches!(layout, KeyLayout::Hopper))
}

/// Transforms the polynomials of a key, one chunk at a time.
pub(crate) struct Transformer {
    log_size: u32,
    roots: Buffer<[i64; 2]>,
    kernels: Kernels,
}

impl Transformer {
    pub(crate) fn new(
        device: &Device,
        parameters: &BootstrapParameters,
        layout: KeyLayout,
    ) -> Result<Self> {
        let kernels = Kernels::load(device, &program(parameters, layout))?;
        let log_size = parameters.log_size;
        Ok(Self { log_size, roots: device.upload(&roots::fixed_heap(log_size))?, kernels })
    }

    /// Writes the spectra of a chunk to the start of `spectra`.
    pub(crate) fn run(&self, spectra: ViewMut<Complex>, mut chunk: Buffer<u64>) -> Result<()> {
        let spectra = spectra.into_slice(..chunk.len() / 2)?;
        let launch = Launch::new(spectra.device(), chunk.len() >> self.log_size, THREADS);
        // SAFETY: each thread block has a whole polynomial, and room for its spectrum. The Hopper
        // layout interleaves the spectra of a step, and a chunk holds whole steps.
        unsafe { self.kernels.transform_key(launch, spectra, &mut chunk, &self.roots) }
    }
}
