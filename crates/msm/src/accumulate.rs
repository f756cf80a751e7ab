//! Step 3: each base into its bucket. Nearly all the time goes here.
#![expect(unsafe_code, reason = "kernel launches")]

use ark_ec::short_weierstrass::Affine;
use limbwise_runtime::{Buffer, Device, Launch, Program, Result, View, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::sort::{Entry, Sorted};
use crate::{Curve, Tuning};

/// A shorter share would leave more in leftovers than it gains in threads.
const LEAST_SHARE: usize = 8;

kernels! {
    pub(crate) struct Kernels<C: Curve> {
        fn accumulate(
            buckets: *mut Xyzz<C>,
            leftovers: *mut Xyzz<C>,
            leftover_buckets: *mut u32,
            entries: *const Entry,
            entry_count: *const u32,
            bases: *const Affine<C>,
        );
    }
}

pub(crate) fn program<C: Curve>(tuning: Tuning) -> Program {
    program_on_points::<C>(source!("accumulate.cu"))
        .define("RESIDENT_BLOCKS", resident_blocks::<C>(tuning))
}

/// As many as leave each thread the registers for an addition.
fn resident_blocks<C: Curve>(tuning: Tuning) -> usize {
    tuning.resident_blocks.unwrap_or(if size_of::<C::BaseField>() <= 32 { 4 } else { 2 })
}

/// The threads that share `entries` entries.
pub(crate) fn threads<C: Curve>(device: &Device, entries: usize, tuning: Tuning) -> usize {
    let wave = device.info().multiprocessors * resident_blocks::<C>(tuning);
    let wanted = entries.div_ceil(THREADS * LEAST_SHARE);
    // All blocks take equally long, so a part of a wave would cost as much as a whole one.
    THREADS * if wanted < wave { wanted } else { wave * (wanted / wave).min(tuning.waves).max(1) }
}

/// For each thread, the part of a bucket that an earlier thread owns, if it has one.
pub(crate) struct Leftovers<C: Curve> {
    pub(crate) points: Buffer<Xyzz<C>>,
    pub(crate) buckets: Buffer<u32>,
}

impl<C: Curve> Leftovers<C> {
    pub(crate) fn new(device: &Device, threads: usize) -> Result<Self> {
        Ok(Self { points: device.alloc(threads)?, buckets: device.alloc(threads)? })
    }
}

impl<C: Curve> Kernels<C> {
    /// # Safety
    ///
    /// Each entry's bucket and base must lie within `buckets` and `bases`.
    pub(crate) unsafe fn fill(
        &self,
        buckets: &mut Buffer<Xyzz<C>>,
        sorted: Sorted,
        bases: View<Affine<C>>,
        tuning: Tuning,
    ) -> Result<Leftovers<C>> {
        let (entries, device) = (&sorted.entries, sorted.entries.device());
        let threads = threads::<C>(device, entries.len(), tuning);
        let mut leftovers = Leftovers::new(device, threads)?;
        let (points, owners) = (&mut leftovers.points, &mut leftovers.buckets);
        let launch = Launch::covering(device, threads, THREADS);
        // SAFETY: each thread has its leftover; the caller vouches for the entries.
        unsafe {
            self.accumulate(launch, buckets, points, owners, entries, sorted.count()?, bases)?
        };
        Ok(leftovers)
    }
}
