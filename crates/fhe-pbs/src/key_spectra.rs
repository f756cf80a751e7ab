//! A bootstrapping key's polynomials, to the spectra that the device keeps.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Launch, Program, Result, kernels, source};

use crate::{Complex, THREADS, roots};

/// The words that go up at once, so that a key needs little more memory than it keeps.
const CHUNK: usize = 1 << 21;

kernels! {
    pub(crate) struct Kernels {
        fn transform_key(spectra: *mut Complex, polynomials: *mut u64, roots: *const [i64; 2]);
    }
}

pub(crate) fn program(log_size: u32) -> Program {
    Program::new(source!("key_spectra.cu")).with(roots::headers(log_size, THREADS))
}

/// `words` are whole polynomials.
pub(crate) fn upload(device: &Device, log_size: u32, words: &[u64]) -> Result<Buffer<Complex>> {
    let mut spectra = device.alloc(words.len() / 2)?;
    let kernels = Kernels::load(device, &program(log_size))?;
    let roots = device.upload(&roots::fixed_heap(log_size))?;
    for (index, chunk) in words.chunks(CHUNK).enumerate() {
        let (mut chunk, spectra) = (device.upload(chunk)?, spectra.slice_mut(index * CHUNK / 2..)?);
        let launch = Launch::new(device, chunk.len() >> log_size, THREADS);
        // SAFETY: each block has a whole polynomial, and room for its spectrum.
        unsafe { kernels.transform_key(launch, spectra, &mut chunk, &roots)? };
    }
    Ok(spectra)
}
