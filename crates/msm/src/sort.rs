//! Step 2: the nonzero digits, grouped by bucket.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Launch, Plain, Program, Result, View, kernels, source};

use crate::curve::program_on_entries;
use crate::windows::Windows;

const THREADS: usize = 512;
const ITEMS: usize = 16;
const TILE: usize = THREADS * ITEMS;
/// Room for the buckets of two coarse bins of the widest window.
const BINS: usize = 4096;

/// `Entry` of `entry.cuh`.
pub(crate) type Entry = u64;

/// Mirrors `Layout` in `sort.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Layout {
    scalars: u32,
    windows: u32,
    set_stride: u32,
    table_stride: u32,
    fine_bits: u32,
    coarse_bins: u32,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Layout {}

kernels! {
    pub(crate) struct Kernels {
        fn count_coarse(counts: *mut u32, digits: *const u32, layout: Layout);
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
            sorted: *mut Entry,
            cursors: *mut u32,
            entries: *const Entry,
            coarse_ends: *const u32,
            layout: Layout,
        );
        fn scan_counts(counts: *mut u32, coarse_ends: *const u32, len: u32);
    }
}

pub(crate) fn program() -> Program {
    let program = program_on_entries(source!("sort.cu"));
    program.define("THREADS", THREADS).define("ITEMS", ITEMS).define("BINS", BINS)
}

/// Entries in the order of their buckets, with room to spare for the digits that were zero.
pub(crate) struct Sorted {
    pub(crate) entries: Buffer<Entry>,
    coarse_ends: Buffer<u32>,
}

impl Sorted {
    /// How many entries there are.
    pub(crate) fn count(&self) -> Result<View<'_, u32>> {
        self.coarse_ends.slice(self.coarse_ends.len() - 1..)
    }
}

impl Kernels {
    /// An entry names the base `window * table_stride + scalar`.
    ///
    /// # Safety
    ///
    /// `digits` must be what `recode` wrote for these windows.
    pub(crate) unsafe fn sort(
        &self,
        digits: Buffer<u32>,
        windows: Windows,
        table_stride: u32,
    ) -> Result<Sorted> {
        let (device, len) = (&digits.device().clone(), digits.len());
        let scalars = len / windows.count as usize;
        let fine_bits = windows.set_bits().div_ceil(2);
        let coarse_bins = windows.buckets() >> fine_bits;
        let layout = Layout {
            scalars: scalars as u32,
            windows: windows.count,
            set_stride: windows.set_stride(),
            table_stride,
            fine_bits,
            coarse_bins: coarse_bins as u32,
        };
        let blocks = |blocks| Launch::new(device, blocks, THREADS);

        let tiles = blocks(scalars.div_ceil(TILE) * windows.count as usize);
        let (mut coarse, mut coarse_ends) = (device.alloc(len)?, device.zeros(coarse_bins)?);
        // SAFETY: every digit's bin has a counter, and the counts add up to at most `len`.
        unsafe {
            self.count_coarse(tiles, &mut coarse_ends, &digits, layout)?;
            self.scan_counts(blocks(1), &mut coarse_ends, None, layout.coarse_bins)?;
            self.scatter_coarse(staged(tiles), &mut coarse, &mut coarse_ends, &digits, layout)?;
        }
        drop(digits);

        let tiles = blocks(len.div_ceil(TILE));
        let (mut entries, mut cursors) = (device.alloc(len)?, device.zeros(windows.buckets())?);
        // SAFETY: as above, and the scatter has left each coarse cursor at the end of its bin.
        unsafe {
            self.count_fine(tiles, &mut cursors, &coarse, &coarse_ends, layout)?;
            self.scan_counts(blocks(coarse_bins), &mut cursors, &coarse_ends, 1 << fine_bits)?;
            self.scatter_fine(
                staged(tiles),
                &mut entries,
                &mut cursors,
                &coarse,
                &coarse_ends,
                layout,
            )?;
        }
        Ok(Sorted { entries, coarse_ends })
    }
}

/// A scatter groups its tile in shared memory.
fn staged(launch: Launch) -> Launch {
    launch.shared_bytes(TILE * size_of::<Entry>())
}
