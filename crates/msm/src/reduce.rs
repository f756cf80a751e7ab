//! Step 4, bucket reduction: reduces each bucket set to one sum per bit of its window.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::windows::Windows;

/// The number of partial sums that one quad merges.
pub(crate) const FAN_IN: usize = 4;
/// The lanes that share an addition in `quad.cuh`.
const QUAD: usize = 4;
/// Up to this many additions for each SM, quads finish sooner than single threads.
const FEW: usize = 128;

/// Points that have yet to be added to buckets. Those of one bucket are consecutive.
pub(crate) struct PartialSums<F: Element> {
    pub(crate) points: Buffer<Xyzz<F>>,
    /// Each point's bucket, or `NO_BUCKET` of `entry.cuh`.
    pub(crate) buckets: Buffer<u32>,
}

impl<F: Element> PartialSums<F> {
    fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { points: device.alloc(len)?, buckets: device.alloc(len)? })
    }
}

/// The terms of several points, one point after another. Each term of a point weighs `2^shift` times
/// as much as the one before.
pub(crate) struct WeightedSums<F: Element> {
    pub(crate) sums: Buffer<Xyzz<F>>,
    pub(crate) shift: u32,
}

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn merge_partial_sums(
            buckets: *mut Xyzz<F>,
            next_partial_sums: *mut Xyzz<F>,
            next_buckets: *mut u32,
            partial_sums: *const Xyzz<F>,
            partial_buckets: *const u32,
            len: u32,
        );
        fn halve_buckets(buckets: *mut Xyzz<F>, set_bits: u32, bit: u32, len: u32);
        fn halve_few_buckets(buckets: *mut Xyzz<F>, set_bits: u32, bit: u32, len: u32);
        fn collect_sums(sums: *mut Xyzz<F>, buckets: *const Xyzz<F>, set_bits: u32, len: u32);
        fn combine_sums(results: *mut Xyzz<F>, sums: *const Xyzz<F>, run: u32, shift: u32, len: u32);
    }
}

pub(crate) fn program<F: Element>() -> Program {
    program_on_points::<F>(source!("reduce.cu")).define("FAN_IN", FAN_IN)
}

impl<F: Element> Kernels<F> {
    /// Reduces each bucket set to one sum per bit of its window.
    ///
    /// # Safety
    ///
    /// `buckets` must be whole sets of `windows`, and `partial_sums` must come from accumulating
    /// into these buckets.
    pub(crate) unsafe fn bit_sums(
        &self,
        mut buckets: Buffer<Xyzz<F>>,
        partial_sums: PartialSums<F>,
        windows: Windows,
    ) -> Result<WeightedSums<F>> {
        let device = &buckets.device().clone();
        // SAFETY: the caller vouches for the partial sums.
        unsafe { self.merge(&mut buckets, partial_sums)? };

        let (set_bits, sets) = (windows.set_bits(), buckets.len() >> windows.set_bits());
        for bit in (0..set_bits).rev() {
            let len = (sets as u32 * (set_bits - bit)) << bit;
            let are_few = len as usize <= FEW * device.info().multiprocessors;
            let halve = if are_few { Self::halve_few_buckets } else { Self::halve_buckets };
            let launch = overlapped(device, len as usize * if are_few { QUAD } else { 1 });
            // SAFETY: the operands of `len` additions all lie within the bucket sets.
            unsafe { halve(self, launch, &mut buckets, set_bits, bit, len)? };
        }

        let len = sets * windows.width as usize;
        let (mut sums, launch) = (device.alloc(len)?, overlapped(device, QUAD * len));
        // SAFETY: there is room for the sums of each set.
        unsafe { self.collect_sums(launch, &mut sums, &buckets, set_bits, len as u32)? };
        Ok(WeightedSums { sums, shift: 1 })
    }

    /// Combines each run of `run` terms into one. No run may span two points.
    pub(crate) fn combine(
        &self,
        WeightedSums { sums, shift }: &WeightedSums<F>,
        run: u32,
    ) -> Result<WeightedSums<F>> {
        let (device, len) = (sums.device(), sums.len() / run as usize);
        let (mut results, launch) = (device.alloc(len)?, overlapped(device, QUAD * len));
        // SAFETY: there are `run` sums for each of the `len` results.
        unsafe { self.combine_sums(launch, &mut results, sums, run, *shift, len as u32)? };
        Ok(WeightedSums { sums: results, shift: shift * run })
    }

    /// Adds each partial sum to its bucket. A list of just one partial sum must name no bucket.
    ///
    /// # Safety
    ///
    /// Each partial sum must name one of the `buckets` or none, and those of one bucket must be
    /// consecutive. There must be fewer than 2^32.
    pub(crate) unsafe fn merge(
        &self,
        buckets: &mut Buffer<Xyzz<F>>,
        mut partial_sums: PartialSums<F>,
    ) -> Result<()> {
        let device = &buckets.device().clone();
        // The first quad never continues a bucket, so a single quad leaves no partial sum.
        while let len @ 2.. = partial_sums.buckets.len() {
            let mut next = PartialSums::<F>::new(device, len.div_ceil(FAN_IN))?;
            // SAFETY: there are `len` partial sums, and `next` has room for one per quad.
            unsafe {
                self.merge_partial_sums(
                    overlapped(device, QUAD * next.buckets.len()),
                    &mut *buckets,
                    &mut next.points,
                    &mut next.buckets,
                    &partial_sums.points,
                    &partial_sums.buckets,
                    len as u32,
                )?;
            }
            partial_sums = next;
        }
        Ok(())
    }
}

/// Most of these kernels take microseconds, so programmatic dependent launch overlaps them.
fn overlapped(device: &Device, threads: usize) -> Launch<'_> {
    Launch::covering(device, threads, THREADS).programmatic_launch(true)
}
