//! Step 1: recodes the scalars into signed digits.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Program, Result, View, kernels, source};

use crate::curve::program_on_scalars;
use crate::windows::{Layout, Windows};

const THREADS: usize = 256;
/// The blocks per SM. More blocks than are resident at once would only add histograms to merge.
const RESIDENT_BLOCKS: usize = 6;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn recode(digits: *mut u32, coarse_counts: *mut u32, scalars: *const F, width: u32, layout: Layout);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    program_on_scalars::<F>(source!("digits.cu")).define("THREADS", THREADS)
}

pub(crate) struct Digits {
    /// The digits of all scalars, window by window.
    pub(crate) digits: Buffer<u32>,
    /// The number of nonzero digits in each coarse bin of the sort.
    pub(crate) coarse_counts: Buffer<u32>,
    pub(crate) layout: Layout,
}

impl<F: Field> Kernels<F> {
    /// Recodes up to [`Windows::max_scalars`] scalars.
    pub(crate) fn digits(
        &self,
        scalars: View<F>,
        windows: Windows,
        table_stride: usize,
    ) -> Result<Digits> {
        let (device, len) = (scalars.device(), scalars.len());
        let layout = windows.layout(len, table_stride);
        let (mut digits, bins) =
            (device.alloc(len * windows.count as usize)?, layout.coarse_bins as usize);
        let mut coarse_counts = device.zeros(bins)?;
        let blocks = len.div_ceil(THREADS).min(RESIDENT_BLOCKS * device.info().multiprocessors);
        let launch = Launch::new(device, blocks, THREADS).shared_bytes(bins * size_of::<u32>());
        // SAFETY: there is room for each digit of each scalar, and every digit's bin has its counters.
        unsafe {
            self.recode(launch, &mut digits, &mut coarse_counts, scalars, windows.width, layout)?
        };
        Ok(Digits { digits, coarse_counts, layout })
    }
}
