//! Step 2: sorts the nonzero digits by bucket.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Launch, Program, Result, kernels, source};

use crate::curve::program_on_entries;
use crate::digits::Digits;
use crate::windows::Layout;

/// The items of a tile that one thread loads.
const ITEMS: usize = 16;
/// The size of a block's histogram, which covers the buckets of two coarse bins of the widest window.
const BINS: usize = 4096;

/// Mirrors `Entry` in `entry.cuh`.
pub(crate) type Entry = u64;
/// Mirrors `Term` in `entry.cuh`.
pub(crate) type Term = u32;
/// A term has 30 bits for the index of its base, one for its sign, and one for `RESULT` of
/// `queues.cuh`.
pub(crate) const MAX_BASES: usize = 1 << 30;

kernels! {
    pub(crate) struct Kernels {
        fn scatter_coarse(
            sorted: *mut Entry,
            cursors: *mut u32,
            digits: *const u32,
            layout: Layout,
        );
        fn count_fine(
            counts: *mut u32,
            entries: *const Entry,
            coarse_ends: *const u32,
            layout: Layout,
        );
        fn scatter_fine(
            sorted: *mut Term,
            cursors: *mut u32,
            entries: *const Entry,
            coarse_ends: *const u32,
            layout: Layout,
        );
        fn scan_counts(counts: *mut u32, coarse_ends: *const u32, len: u32);
    }
}

pub(crate) fn program(threads: usize) -> Program {
    let program = program_on_entries(source!("sort.cu"));
    program.define("THREADS", threads).define("ITEMS", ITEMS).define("BINS", BINS)
}

/// Returns the largest block size whose tile fits in shared memory. A scatter is bound by short,
/// poorly coalesced stores, and a larger tile writes longer runs to each bin.
pub(crate) fn threads(device: &Device) -> usize {
    let shared_bytes = 1024 * ITEMS * size_of::<Entry>() + 2 * BINS * size_of::<u32>();
    if shared_bytes < device.info().shared_memory { 1024 } else { 512 }
}

/// The terms of all buckets, in order. Zero digits have no term, so the end of the buffer may be unused.
pub(crate) struct Sorted {
    pub(crate) terms: Buffer<Term>,
    /// Where each bucket's terms end. Some empty buckets may follow the last one.
    pub(crate) ends: Buffer<u32>,
}

impl Kernels {
    /// # Safety
    ///
    /// The kernels must be compiled for the block size that [`threads`] returns.
    pub(crate) unsafe fn sort(&self, digits: Digits) -> Result<Sorted> {
        let Digits { digits, coarse_counts: mut coarse_ends, layout } = digits;
        let (device, len) = (&digits.device().clone(), digits.len());
        let (threads, coarse_bins) = (threads(device), coarse_ends.len());
        let (tile, blocks) = (threads * ITEMS, |blocks| Launch::new(device, blocks, threads));
        let staged = |tiles| blocks(tiles).shared_bytes(tile * size_of::<Entry>());

        let tiles = len.div_ceil(tile);
        let mut coarse = device.alloc(len)?;
        // SAFETY: every digit's bin has a counter, and the counts add up to at most `len`.
        unsafe {
            self.scan_counts(blocks(1), &mut coarse_ends, None, layout.coarse_bins)?;
            self.scatter_coarse(staged(tiles), &mut coarse, &mut coarse_ends, &digits, layout)?;
        }
        drop(digits);

        let (mut terms, mut cursors) =
            (device.alloc(len)?, device.zeros(coarse_bins << layout.fine_bits)?);
        // SAFETY: as above, and the scatter has left each coarse cursor at the end of its bin.
        unsafe {
            self.count_fine(blocks(tiles), &mut cursors, &coarse, &coarse_ends, layout)?;
            self.scan_counts(
                blocks(coarse_bins),
                &mut cursors,
                &coarse_ends,
                1 << layout.fine_bits,
            )?;
            self.scatter_fine(
                staged(tiles),
                &mut terms,
                &mut cursors,
                &coarse,
                &coarse_ends,
                layout,
            )?;
        }
        Ok(Sorted { terms, ends: cursors })
    }
}
