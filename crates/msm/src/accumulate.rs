//! Step 3: each base into its bucket. Nearly all the time goes here.
#![expect(unsafe_code, reason = "kernel launches")]

use ark_ec::short_weierstrass::Affine;
use limbwise_runtime::{Buffer, Device, Launch, Plain, Program, Result, View, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::sort::{Entry, Sorted};
use crate::{Curve, Tuning};

/// A shorter share would leave more in leftovers than it gains in threads.
const LEAST_SHARE: usize = 8;
/// The blocks of the last wave end at different times, so a wave should be a small part of all.
const MOST_WAVES: usize = 16;
/// Enough entries to make light of their one inversion.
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
    pub(crate) struct Singly<C: Curve> {
        fn accumulate(
            buckets: *mut Xyzz<C>,
            leftovers: *mut Xyzz<C>,
            leftover_buckets: *mut u32,
            entries: *const Entry,
            entry_count: *const u32,
            bases: *const Affine<C>,
            sharing: Sharing,
        );
    }
}

kernels! {
    pub(crate) struct InPairs<C: Curve> {
        fn accumulate_pairs(
            buckets: *mut Xyzz<C>,
            leftovers: *mut Xyzz<C>,
            leftover_buckets: *mut u32,
            products: *mut C::BaseField,
            entries: *const Entry,
            entry_count: *const u32,
            bases: *const Affine<C>,
            sharing: Sharing,
            most_pairs: u32,
        );
    }
}

pub(crate) fn singly<C: Curve>() -> Program {
    let program = program_on_points::<C>(source!("accumulate.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<C>(false))
}

pub(crate) fn in_pairs<C: Curve>() -> Program {
    let program = program_on_points::<C>(source!("pairs.cu"));
    program.define("RESIDENT_BLOCKS", resident_blocks::<C>(true))
}

/// As many as leave each thread the registers for an addition.
fn resident_blocks<C: Curve>(paired: bool) -> usize {
    match (size_of::<C::BaseField>(), paired) {
        (..=32, false) => 4,
        (..=48, _) => 3,
        _ => 2,
    }
}

/// How threads share the entries.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) threads: usize,
    /// In one thread's share. Zero if entries are added singly.
    pub(crate) most_pairs: usize,
    sharing: Sharing,
}

impl Grid {
    /// For at most `entries`.
    pub(crate) fn new<C: Curve>(
        device: &Device,
        entries: usize,
        paired: bool,
        tuning: Tuning,
    ) -> Self {
        let wave = device.info().multiprocessors * resident_blocks::<C>(paired) * THREADS;
        let wanted = if paired { PAIRED_SHARE } else { tuning.share };
        // All blocks take equally long, so a part of a wave would cost as much as a whole one.
        let waves = (entries / (wave * wanted)).clamp(1, MOST_WAVES);
        let threads = (waves * wave).min(entries.div_ceil(THREADS * LEAST_SHARE) * THREADS);
        let most_pairs = if paired { entries.div_ceil(2 * threads.max(1)) } else { 0 };
        Self {
            threads,
            most_pairs,
            sharing: Sharing { wanted: wanted as u32, wave: wave.min(threads) as u32 },
        }
    }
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

/// Both ways to fill buckets.
pub(crate) struct Accumulator<C: Curve> {
    singly: Singly<C>,
    in_pairs: Option<InPairs<C>>,
}

impl<C: Curve> Accumulator<C> {
    pub(crate) fn load(device: &Device, paired: bool) -> Result<Self> {
        let in_pairs = paired.then(|| InPairs::load(device, &in_pairs::<C>())).transpose()?;
        Ok(Self { singly: Singly::load(device, &singly::<C>())?, in_pairs })
    }

    /// # Safety
    ///
    /// Each entry's bucket and base must lie within `buckets` and `bases`, and the grid must be for
    /// that many entries.
    pub(crate) unsafe fn fill(
        &self,
        buckets: &mut Buffer<Xyzz<C>>,
        sorted: Sorted,
        bases: View<Affine<C>>,
        Grid { threads, most_pairs, sharing }: Grid,
    ) -> Result<Leftovers<C>> {
        let (entries, count, device) = (&sorted.entries, sorted.count()?, sorted.entries.device());
        let mut leftovers = Leftovers::new(device, threads)?;
        let (points, owners) = (&mut leftovers.points, &mut leftovers.buckets);
        let launch = Launch::covering(device, threads, THREADS);
        // SAFETY: each thread has its leftover, and a product for each pair of the longest share. The
        // caller vouches for the entries.
        unsafe {
            match &self.in_pairs {
                Some(kernels) if most_pairs > 0 => {
                    let products = &mut device.alloc(threads * most_pairs)?;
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
                        most_pairs as u32,
                    )?
                }
                _ => self
                    .singly
                    .accumulate(launch, buckets, points, owners, entries, count, bases, sharing)?,
            }
        };
        Ok(leftovers)
    }
}
