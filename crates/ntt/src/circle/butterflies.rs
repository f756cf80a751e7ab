//! The passes of a circle FFT.

use std::mem;

use limbwise_field_cuda::M31;
use limbwise_runtime::{Device, Launch, Plain, Program, Result, ViewMut, kernels, source};

use super::{Direction, Job, Twiddles};

/// A thread holds 32 values.
const HELD_BITS: u32 = 5;
/// A tally has a cache line of its own.
const TALLY_WORDS: usize = 32;

macro_rules! directions {
    ($($name:ident)*) => {
        kernels! {
            pub(super) struct Kernels {$(
                fn $name(
                    targets: *const *mut M31,
                    sources: *const *const M31,
                    tallies: *mut u32,
                    table: *const u32,
                    first_row: u32,
                    pass: Pass,
                );
            )*}
        }
    };
}
directions!(evaluate interpolate);

/// `butterflies.cu` has the meanings.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(super) struct Pass {
    columns: u32,
    log_size: u32,
    layers: u32,
    boundary: u32,
    strided: u32,
    halvings: u32,
    lag: u32,
}

// SAFETY: it is words alone.
unsafe impl Plain for Pass {}

/// The shape of the passes, for which a program is compiled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    pub(super) tile_bits: u32,
    pub(super) strided_layers: u32,
}

impl Tiling {
    /// Two passes reach 2^21, with runs of 128 bytes. That is also as much of a column as stays in
    /// the L2 cache from one pass to the next.
    pub(super) const SMALL: Self = Self { tile_bits: 13, strided_layers: 8 };
    /// Two passes reach 2^24, with runs of 64 bytes. Shorter ones waste memory's time.
    pub(super) const LARGE: Self = Self { tile_bits: 14, strided_layers: 10 };

    pub(super) fn reach(self) -> u32 {
        self.tile_bits + self.strided_layers
    }

    /// As many as the registers allow. Large tiles spill a few words for their second.
    fn resident_blocks(self) -> usize {
        if self.tile_bits > Self::SMALL.tile_bits { 2 } else { 3 }
    }

    pub(super) fn program(self) -> Program {
        let headers = Twiddles::headers().include([
            source!("circle/layers.cuh" in "limbwise"),
            source!("circle/tile.cuh" in "limbwise"),
            source!("prefetch.cuh" in "limbwise"),
        ]);
        Program::new(source!("circle/butterflies.cu"))
            .with(headers)
            .define("TILE_BITS", self.tile_bits)
            .define("STRIDED_LAYERS", self.strided_layers)
            .define("RESIDENT_BLOCKS", self.resident_blocks())
            .define("TALLY_WORDS", TALLY_WORDS)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Butterflies {
    kernels: Kernels,
    pub(super) tiling: Tiling,
}

impl Butterflies {
    pub(super) fn new(device: &Device, tiling: Tiling) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(device, &tiling.program())?, tiling })
    }

    /// The columns have a tile at least. Strided passes take the top layers, and a consecutive one
    /// those that are left.
    pub(super) fn run(&self, mut job: Job) -> Result<()> {
        let Tiling { tile_bits, strided_layers } = self.tiling;
        let (log_size, layers, device) = (job.log_size, job.layers, job.targets[0].device());
        let count = layers.saturating_sub(tile_bits).div_ceil(strided_layers);
        let (boundary, columns) = (layers - count * strided_layers, job.targets.len() as u32);
        let lowest = Pass { columns, log_size, layers, boundary, ..Pass::default() };
        let above =
            |pass| Pass { boundary: boundary + pass * strided_layers, strided: 1, ..lowest };
        let mut passes = Vec::from_iter([lowest].into_iter().chain((0..count).map(above)));
        if job.direction == Direction::Evaluate {
            passes.reverse();
        }

        let tiles = job.targets.len() << (log_size - tile_bits);
        let resident = device.info().multiprocessors * self.tiling.resident_blocks();
        if count == 1 && layers <= Tiling::SMALL.reach() {
            // Half of the running blocks have tiles of the first pass. The second stays behind them.
            let lag = tiles.min((1 << (layers - tile_bits)) + resident / 2) as u32;
            let mut tallies = device.zeros(TALLY_WORDS * (1 + (tiles >> (layers - tile_bits))))?;
            let first = Pass { halvings: log_size, lag, ..passes[0] };
            return self.launch(&mut job, 2 * tiles, Some(tallies.view_mut()), first);
        }
        passes[count as usize].halvings = log_size;
        let lag = resident as u32 / 4;
        passes
            .into_iter()
            .try_for_each(|pass| self.launch(&mut job, tiles, None, Pass { lag, ..pass }))
    }

    /// The passes after a job's first are in place.
    fn launch(
        &self,
        job: &mut Job,
        blocks: usize,
        tallies: Option<ViewMut<u32>>,
        pass: Pass,
    ) -> Result<()> {
        let (targets, sources) = (&mut *job.targets, mem::take(&mut job.sources));
        let (table, first_row) = (job.twiddles.table(), job.twiddles.first_row());
        let threads = 1 << (self.tiling.tile_bits - HELD_BITS);
        // With a word of padding after every 32.
        let launch = Launch::new(targets[0].device(), blocks, threads)
            .shared_bytes(33 * threads * size_of::<M31>());
        // SAFETY: a job's lengths are checked, and the grid covers its targets once for each pass.
        unsafe {
            match job.direction {
                Direction::Evaluate => {
                    self.kernels.evaluate(launch, targets, sources, tallies, table, first_row, pass)
                }
                Direction::Interpolate => self
                    .kernels
                    .interpolate(launch, targets, sources, tallies, table, first_row, pass),
            }
        }
    }
}
