//! Step 3 with affine additions. Only large MSMs need this kernel, so it is loaded on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Buffer, Launch, Program, Result, View, kernels, source};

use crate::accumulate::{self, Size};
use crate::curve::{THREADS, Xy, Xyzz, program_on_points};
use crate::segments::{Division, Segment};
use crate::sort::{Sorted, Term};

/// The most terms that a thread takes in one job. With fewer it would invert too often, and with more
/// the last jobs would leave the GPU half idle for too long.
const MAX_SHARE: usize = 320;

/// Mirrors `Pair` in `affine.cuh`.
type Pair = [u32; 4];

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn accumulate_pairs(
            buckets: *mut Xyzz<F>,
            partial_sums: *mut Xyzz<F>,
            segments: *const Segment,
            segment_count: u32,
            terms: *const Term,
            term_count: *const u32,
            bases: *const Xy<F>,
            pairs: *mut Pair,
            products: *mut F,
            results: *mut Xy<F>,
            claimed: *mut u32,
            share: u32,
            slots: u32,
        );
    }
}

pub(crate) fn program<F: Element>() -> Program {
    let program = program_on_points::<F>(source!("pairs.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<F>()).define("LEVELS", levels::<F>())
}

/// In a field of up to 256 bits, further levels would be bound by memory bandwidth.
fn levels<F>() -> usize {
    if size_of::<F>() <= 32 { 1 } else { 3 }
}

pub(crate) fn resident_blocks<F>() -> usize {
    accumulate::resident_blocks::<F>().min(3)
}

/// The grid of the kernel, and the length of each thread's lists.
#[derive(Clone, Copy)]
pub(crate) struct PairGrid {
    threads: usize,
    share: usize,
    slots: usize,
}

impl PairGrid {
    /// `wave` is the number of threads that the GPU runs at once.
    pub(crate) fn new(Size { buckets, terms }: Size, division: Division, wave: usize) -> Self {
        let threads = wave.min(division.segments().next_multiple_of(THREADS));
        let share = terms.div_ceil(terms.div_ceil(threads * MAX_SHARE) * threads);
        // A job may exceed its share by one segment, and an odd segment rounds its slots up.
        let segments = share * buckets.min(terms) / terms;
        Self { threads, share, slots: (share + division.limit(terms) + segments).div_ceil(2) }
    }

    /// Returns the bytes that [`Self::fill`] allocates.
    pub(crate) fn bytes<F>(self) -> usize {
        let lists = self.threads * self.slots * (size_of::<Pair>() + size_of::<F>());
        lists + self.results::<F>() * size_of::<Xy<F>>() + size_of::<u32>()
    }

    /// A single level stores no results.
    fn results<F>(self) -> usize {
        if levels::<F>() > 1 { self.threads * self.slots } else { 0 }
    }

    /// Adds up each segment into the buckets or the partial sums.
    ///
    /// # Safety
    ///
    /// The segments must be those of the division that this grid was planned for, and name only these sums and terms. Each
    /// term's base must lie within `bases`.
    pub(crate) unsafe fn fill<F: Element>(
        self,
        [buckets, partial_sums]: [&mut Buffer<Xyzz<F>>; 2],
        segments: &Buffer<Segment>,
        Sorted { terms, ends }: &Sorted,
        bases: View<Xy<F>>,
    ) -> Result<()> {
        let (device, len) = (&buckets.device().clone(), self.threads * self.slots);
        let (mut pairs, mut products) = (device.alloc(len)?, device.alloc(len)?);
        let (mut results, mut claimed) = (device.alloc(self.results::<F>())?, device.zeros(1)?);
        // SAFETY: each thread has the slots of the longest segment. The caller vouches for the rest.
        unsafe {
            Kernels::load(device, &program::<F>())?.accumulate_pairs(
                Launch::covering(device, self.threads, THREADS),
                buckets,
                partial_sums,
                segments,
                segments.len() as u32,
                terms,
                ends.slice(ends.len() - 1..)?,
                bases,
                &mut pairs,
                &mut products,
                &mut results,
                &mut claimed,
                self.share as u32,
                self.slots as u32,
            )
        }
    }
}
