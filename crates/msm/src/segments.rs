//! Load balancing for step 3: divides the sorted terms into segments, each for one thread.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Launch, Plain, Program, Result, kernels, source};

use crate::accumulate::Size;
use crate::curve::program_on_entries;
use crate::sort::Sorted;

/// The threads of a block, which must exceed [`MAX_LEN`].
const THREADS: usize = 512;
/// The most terms in a segment.
const MAX_LEN: usize = THREADS - 1;
/// A bucket of up to this many terms is never cut, as merging would cost more than the threads gain.
const MIN_LIMIT: usize = 8;

/// A wave is as many threads as the GPU runs at once. With a single wave, the longest segments
/// would outlast the others.
const MIN_WAVES: usize = 2;

/// Mirrors `Segment` in `entry.cuh`.
pub(crate) type Segment = [u32; 4];

/// Mirrors `Division` in `segments.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Division {
    buckets: u32,
    cuts: u32,
    min_limit: u32,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Division {}

impl Division {
    /// Plans segments of at most `share` terms. If all terms are in one bucket, its segments fill a
    /// whole number of waves of `wave` threads.
    pub(crate) fn new(Size { buckets, terms }: Size, share: usize, wave: usize) -> Self {
        let min_limit = MIN_LIMIT.min(share);
        let for_share = terms.div_ceil(share.min(MAX_LEN) * wave).max(MIN_WAVES) * wave;
        let cuts = for_share.min(terms.div_ceil(min_limit));
        Self { buckets: buckets as u32, cuts: cuts as u32, min_limit: min_limit as u32 }
    }

    /// Returns the number of partial sums.
    pub(crate) fn cuts(self) -> usize {
        self.cuts as usize
    }

    pub(crate) fn segments(self) -> usize {
        self.buckets as usize + self.cuts()
    }

    /// Returns the most terms in a segment, if there are at most `terms` in all.
    pub(crate) fn limit(self, terms: usize) -> usize {
        terms.div_ceil(self.cuts()).max(self.min_limit as usize)
    }

    /// Returns the bytes that [`Kernels::divide`] allocates.
    pub(crate) fn bytes(self) -> usize {
        self.segments() * size_of::<Segment>() + (self.cuts() + 2 * THREADS) * size_of::<u32>()
    }
}

kernels! {
    pub(crate) struct Kernels {
        fn count_segments(counts: *mut u32, cut_buckets: *mut u32, ends: *const u32, division: Division);
        fn list_segments(
            list: *mut Segment,
            counts: *mut u32,
            cut_buckets: *const u32,
            ends: *const u32,
            division: Division,
        );
    }
}

pub(crate) fn program() -> Program {
    program_on_entries(source!("segments.cu")).define("THREADS", THREADS)
}

pub(crate) struct Segments {
    /// The segments, from the longest to the shortest.
    pub(crate) list: Buffer<Segment>,
    /// The bucket of each partial sum, if it has one.
    pub(crate) cut_buckets: Buffer<u32>,
}

impl Kernels {
    /// # Safety
    ///
    /// `division` must be planned for the terms and the buckets of `sorted`.
    pub(crate) unsafe fn divide(
        &self,
        device: &Device,
        sorted: &Sorted,
        division: Division,
    ) -> Result<Segments> {
        let mut counts = device.zeros(2 * THREADS)?;
        let (mut list, mut cut_buckets) =
            (device.alloc(division.segments())?, device.alloc(division.cuts())?);
        let launch = Launch::covering(device, list.len(), THREADS);
        // SAFETY: no segment is too long for the counters, and the list has room for all.
        unsafe {
            self.count_segments(launch, &mut counts, &mut cut_buckets, &sorted.ends, division)?;
            let launch = launch.programmatic_launch(true);
            self.list_segments(
                launch,
                &mut list,
                &mut counts,
                &cut_buckets,
                &sorted.ends,
                division,
            )?;
        }
        Ok(Segments { list, cut_buckets })
    }
}
