//! Step 3, bucket accumulation: adds each base to its bucket. This takes most of an MSM's time.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Buffer, Device, Launch, Plain, Program, Result, View, kernels, source};

use crate::Tuning;
use crate::curve::{THREADS, Xy, Xyzz, program_on_points};
use crate::sort::{Entry, Sorted};

/// The fewest entries per thread. With fewer, merging the partial sums would cost more than the extra
/// threads gain.
const MIN_SHARE: usize = 8;
/// A wave is as many blocks as are resident on the GPU at once. The blocks of the last wave end at
/// different times, so one wave should be a small part of the whole grid.
const MAX_WAVES: usize = 16;
/// The entries per thread with affine pairs: enough to amortise the thread's one inversion.
const PAIRED_SHARE: usize = 200;

/// Mirrors `Sharing` in `share.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Sharing {
    wanted: u32,
    wave: u32,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Sharing {}

kernels! {
    pub(crate) struct Singly<F: Element> {
        fn accumulate(
            buckets: *mut Xyzz<F>,
            partial_sums: *mut Xyzz<F>,
            partial_buckets: *mut u32,
            entries: *const Entry,
            entry_count: *const u32,
            bases: *const Xy<F>,
            sharing: Sharing,
        );
    }
}

kernels! {
    pub(crate) struct InPairs<F: Element> {
        fn accumulate_pairs(
            buckets: *mut Xyzz<F>,
            partial_sums: *mut Xyzz<F>,
            partial_buckets: *mut u32,
            products: *mut F,
            entries: *const Entry,
            entry_count: *const u32,
            bases: *const Xy<F>,
            sharing: Sharing,
            max_pairs: u32,
        );
    }
}

pub(crate) fn singly<F: Element>() -> Program {
    let program = program_on_points::<F>(source!("accumulate.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<F>(false))
}

pub(crate) fn in_pairs<F: Element>() -> Program {
    let program = program_on_points::<F>(source!("pairs.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<F>(true))
}

/// Returns the blocks per SM: the highest occupancy that leaves a thread enough registers for a point
/// addition.
fn resident_blocks<F: Element>(paired: bool) -> usize {
    match (size_of::<F>(), paired) {
        (..=32, false) => 4,
        (..=48, _) => 3,
        _ => 2,
    }
}

/// The launch geometry: how the entries are divided among threads.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) threads: usize,
    /// The most pairs in one thread's share, or zero if entries are added singly.
    pub(crate) max_pairs: usize,
    sharing: Sharing,
}

impl Grid {
    /// Plans a grid for up to `entries` entries.
    pub(crate) fn new<F: Element>(
        device: &Device,
        entries: usize,
        paired: bool,
        tuning: Tuning,
    ) -> Self {
        let wave = device.info().multiprocessors * resident_blocks::<F>(paired) * THREADS;
        let wanted = if paired { PAIRED_SHARE } else { tuning.share };
        // All blocks take equally long, so a partial wave would cost as much as a whole one.
        let waves = (entries / (wave * wanted)).clamp(1, MAX_WAVES);
        let threads = (waves * wave).min(entries.div_ceil(THREADS * MIN_SHARE) * THREADS);
        let max_pairs = if paired { entries.div_ceil(2 * threads.max(1)) } else { 0 };
        Self {
            threads,
            max_pairs,
            sharing: Sharing { wanted: wanted as u32, wave: wave.min(threads) as u32 },
        }
    }
}

/// Each thread's contribution, if any, to a bucket that an earlier thread owns.
pub(crate) struct PartialSums<F: Element> {
    pub(crate) points: Buffer<Xyzz<F>>,
    pub(crate) buckets: Buffer<u32>,
}

impl<F: Element> PartialSums<F> {
    pub(crate) fn new(device: &Device, threads: usize) -> Result<Self> {
        Ok(Self { points: device.alloc(threads)?, buckets: device.alloc(threads)? })
    }
}

impl<F: Element> Singly<F> {
    /// Adds the entries to their buckets, and returns the sums of buckets that span threads. The
    /// kernel for affine pairs is loaded only if the grid uses it.
    ///
    /// # Safety
    ///
    /// Each entry's bucket and base must lie within `buckets` and `bases`, and the grid must be
    /// planned for the length of `sorted`.
    pub(crate) unsafe fn fill(
        &self,
        buckets: &mut Buffer<Xyzz<F>>,
        sorted: &Sorted,
        bases: View<Xy<F>>,
        Grid { threads, max_pairs, sharing }: Grid,
    ) -> Result<PartialSums<F>> {
        let (entries, count, device) =
            (&sorted.entries, sorted.count()?, &buckets.device().clone());
        let mut partial_sums = PartialSums::new(device, threads)?;
        let (points, owners) = (&mut partial_sums.points, &mut partial_sums.buckets);
        let launch = Launch::covering(device, threads, THREADS);
        // SAFETY: each thread has room for its partial sum, and for one product per pair of the
        // longest share. The caller vouches for the entries.
        unsafe {
            if max_pairs > 0 {
                let kernels = InPairs::load(device, &in_pairs::<F>())?;
                let products = &mut device.alloc(threads * max_pairs)?;
                kernels.accumulate_pairs(
                    launch,
                    buckets,
                    points,
                    owners,
                    products,
                    entries,
                    count,
                    bases,
                    sharing,
                    max_pairs as u32,
                )?
            } else {
                self.accumulate(launch, buckets, points, owners, entries, count, bases, sharing)?
            }
        };
        Ok(partial_sums)
    }
}
