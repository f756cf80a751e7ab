//! Step 3, bucket accumulation: adds each base to its bucket. This takes most of an MSM's time.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, View, kernels, source};

use crate::Tuning;
use crate::curve::{THREADS, Xy, Xyzz, program_on_points};
use crate::pairs::{self, PairGrid};
use crate::reduce::PartialSums;
use crate::segments::{Division, Segment, Segments};
use crate::sort::{Sorted, Term};

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn accumulate(
            buckets: *mut Xyzz<F>,
            partial_sums: *mut Xyzz<F>,
            segments: *const Segment,
            segment_count: u32,
            terms: *const Term,
            bases: *const Xy<F>,
        );
    }
}

pub(crate) fn program<F: Element>() -> Program {
    let program = program_on_points::<F>(source!("accumulate.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<F>())
}

/// Returns the blocks per SM: the highest occupancy that leaves a thread enough registers for a point
/// addition.
pub(crate) fn resident_blocks<F>() -> usize {
    match size_of::<F>() {
        ..=32 => 4,
        33..=48 => 3,
        _ => 2,
    }
}

/// The size of a batch of MSMs in step 3.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(crate) buckets: usize,
    /// The number of digits, which is at least 1. Only the device knows how many are not zero.
    pub(crate) terms: usize,
}

/// How the terms are divided among threads.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) division: Division,
    /// This is `None` if the terms are added singly.
    pub(crate) pairs: Option<PairGrid>,
}

impl Grid {
    pub(crate) fn new<F>(device: &Device, size: Size, paired: bool, tuning: Tuning) -> Self {
        let blocks = if paired { pairs::resident_blocks::<F>() } else { resident_blocks::<F>() };
        let wave = device.info().multiprocessors * blocks * THREADS;
        let division = Division::new(size, tuning.share, wave);
        Self { division, pairs: paired.then(|| PairGrid::new(size, division, wave)) }
    }
}

impl<F: Element> Kernels<F> {
    /// Adds up each segment, and returns the partial sums of the buckets that were cut. Every bucket
    /// is written.
    ///
    /// # Safety
    ///
    /// The segments must divide the sorted terms among `buckets` as the grid says, and each term's
    /// base must lie within `bases`.
    pub(crate) unsafe fn fill(
        &self,
        buckets: &mut Buffer<Xyzz<F>>,
        Segments { list, cut_buckets }: Segments,
        sorted: &Sorted,
        bases: View<Xy<F>>,
        grid: Grid,
    ) -> Result<PartialSums<F>> {
        let device = &buckets.device().clone();
        let mut points = device.alloc(cut_buckets.len())?;
        let (launch, count) = (Launch::covering(device, list.len(), THREADS), list.len() as u32);
        // SAFETY: each cut has room for its partial sum. The caller vouches for the rest.
        unsafe {
            match grid.pairs {
                Some(pairs) => pairs.fill([buckets, &mut points], &list, sorted, bases)?,
                None => self.accumulate(
                    launch,
                    buckets,
                    &mut points,
                    &list,
                    count,
                    &sorted.terms,
                    bases,
                )?,
            }
        };
        Ok(PartialSums { points, buckets: cut_buckets })
    }
}
