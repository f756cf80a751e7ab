//! A big field's twiddles as tables, whose products are faster.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Program, Result, kernels, source};

const THREADS: usize = 128;

/// The layers from this one on have tables, which then take half the space of the twiddles.
pub(crate) const TABLED_FROM: u32 = 4;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn tabulate(tables: *mut F, twiddles: *const F, len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    Program::new(source!("tabulate.cu")).with(F::headers()).define("THREADS", THREADS)
}

/// The elements in a twiddle's table: one for each word, or none where a tile's tables would
/// outgrow shared memory.
pub(crate) const fn table_len<F>() -> usize {
    if size_of::<F>() <= 32 { size_of::<F>() / size_of::<u32>() } else { 0 }
}

pub(crate) fn tables<F: Field>(twiddles: &Buffer<F>) -> Result<Buffer<F>> {
    let (device, len) = (twiddles.device(), twiddles.len() >> TABLED_FROM);
    let mut tables = device.alloc(len * table_len::<F>())?;
    if !tables.is_empty() {
        let launch = Launch::covering(device, tables.len(), THREADS);
        // SAFETY: there are `len` twiddles, and room for their tables.
        unsafe {
            Kernels::load(device, &program::<F>())?.tabulate(
                launch,
                &mut tables,
                twiddles,
                len as u64,
            )?
        };
    }
    Ok(tables)
}
