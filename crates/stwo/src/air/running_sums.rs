//! The last column of a logup trace, which also runs down the rows.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{Element, M31, log_len};
use limbwise_runtime::{Error, Launch, Program, Result, ViewMut, kernels, source};

use super::THREADS;

const LOG_CHUNK: u32 = 6;

kernels! {
    pub(super) struct Kernels {
        fn total_chunks(totals: *mut M31, values: *const M31, log_size: u32, log_chunks: u32);
        fn finish_chunks(
            values: *mut M31,
            finished: *const M31,
            totals: *const M31,
            log_size: u32,
            log_chunks: u32,
        );
    }
}

pub(super) fn program() -> Program {
    Program::new(source!("running_sums.cu"))
        .with(M31::headers().include([source!("steps.cuh")]))
        .define("THREADS", THREADS)
}

impl Kernels {
    /// For four columns end to end: writes their totals, and replaces each value by the sum of the
    /// steps up to it, less their shares of the total.
    pub(super) fn run(&self, values: ViewMut<M31>, totals: &mut ViewMut<M31>) -> Result<()> {
        Error::check_len("totals", 4, totals.len())?;
        let log_size = log_len("rows of a column", values.len() / 4)?;
        let (device, log_chunks) = (values.device(), log_size.saturating_sub(LOG_CHUNK));
        let launch = Launch::covering(device, 4 << log_chunks, THREADS);
        // SAFETY: there are four columns of `2^log_size` rows, and a total for each chunk.
        unsafe {
            if log_chunks == 0 {
                self.total_chunks(launch, &mut *totals, &values, log_size, 0)?;
                return self.finish_chunks(launch, values, None, &*totals, log_size, 0);
            }
            let mut chunks = device.alloc(4 << log_chunks)?;
            self.total_chunks(launch, &mut chunks, &values, log_size, log_chunks)?;
            self.run(chunks.view_mut(), totals)?;
            self.finish_chunks(launch, values, &chunks, &*totals, log_size, log_chunks)
        }
    }
}
