//! Step 1: recodes the scalars into signed digits.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Plain, Program, Result, View, kernels, source};

use crate::Scalars;
use crate::curve::program_on_scalars;
use crate::windows::Layout;

const THREADS: usize = 256;
/// The blocks per SM. More blocks than are resident at once would only add histograms to merge.
const RESIDENT_BLOCKS: usize = 6;

/// Mirrors `Selection` in `digits.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Selection {
    first_vector: u64,
    first_base: u64,
    scalar_stride: u64,
    vector_stride: u64,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Selection {}

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn recode(
            digits: *mut u32,
            coarse_counts: *mut u32,
            scalars: *const F,
            support: *const u32,
            selection: Selection,
            layout: Layout,
        );
    }
}

pub(crate) fn program<F: Field>() -> Program {
    program_on_scalars::<F>(source!("digits.cu")).define("THREADS", THREADS)
}

pub(crate) struct Digits {
    /// The digits of all scalars, row by row and window by window.
    pub(crate) digits: Buffer<u32>,
    /// The number of nonzero digits in each coarse bin of the sort.
    pub(crate) coarse_counts: Buffer<u32>,
    pub(crate) layout: Layout,
}

impl<F: Field> Kernels<F> {
    /// Recodes the part of a batch that starts at a vector and a base, and has the layout's size.
    ///
    /// # Safety
    ///
    /// The batch must have those vectors, and a scalar for each of those bases.
    pub(crate) unsafe fn digits(
        &self,
        scalars: &Scalars<F>,
        support: Option<View<u32>>,
        (first_vector, first_base): (usize, usize),
        layout: Layout,
    ) -> Result<Digits> {
        let (device, len) = (scalars.values.device(), (layout.rows * layout.scalars) as usize);
        let selection = Selection {
            first_vector: first_vector as u64,
            first_base: first_base as u64,
            scalar_stride: scalars.scalar_stride as u64,
            vector_stride: scalars.vector_stride as u64,
        };
        let (mut digits, bins) =
            (device.alloc(len * layout.windows as usize)?, layout.coarse_bins as usize);
        let mut coarse_counts = device.zeros(bins)?;
        let blocks = len.div_ceil(THREADS).min(RESIDENT_BLOCKS * device.info().multiprocessors);
        let launch = Launch::new(device, blocks, THREADS).shared_bytes(bins * size_of::<u32>());
        // SAFETY: there is room for each digit of each scalar, and every digit's bin has its counters.
        unsafe {
            let values = scalars.values;
            self.recode(
                launch,
                &mut digits,
                &mut coarse_counts,
                values,
                support,
                selection,
                layout,
            )?
        };
        Ok(Digits { digits, coarse_counts, layout })
    }
}
