//! Cuts the layers of a transform over a big field into passes over memory.
#![expect(unsafe_code, reason = "kernel launches")]

use std::sync::OnceLock;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Error, Launch, Plain, Program, Result, ViewMut, kernels, source};

use crate::Batch;
use crate::network::{Direction, Job, Tiling};
use crate::tables::Scaling;

/// Mirrors `Pass` in `butterflies.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pass {
    len: u64,
    log_size: u32,
    source_log_size: u32,
    low_bit: u32,
    layers: u32,
    inverse: u32,
    scales: u32,
}

// SAFETY: its fields are integers, with no padding between them.
unsafe impl Plain for Pass {}

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn split(
            values: *mut F,
            source: *const F,
            twiddles: *const F,
            scale_low: *const F,
            scale_high: *const F,
            pass: Pass,
        );
        fn merge(
            values: *mut F,
            twiddles: *const F,
            scale_low: *const F,
            scale_high: *const F,
            pass: Pass,
        );
    }
}

pub(crate) fn program<F: Field>(tiling: Tiling, batch: Batch) -> Program {
    Program::new(source!("butterflies.cu"))
        .with(Scaling::<F>::headers())
        .define("BY_COLUMN", batch == Batch::Columns)
        .define("TILE_BITS", tiling.tile_bits)
        .define("RADIX_BITS", tiling.radix_bits)
        .define("RESIDENT_BLOCKS", tiling.resident_blocks())
}

/// The butterflies of one size and root.
#[derive(Debug)]
pub(crate) struct Butterflies<F> {
    by_row: Kernels<F>,
    /// Few programs need these, so they compile on first use.
    by_column: OnceLock<Kernels<F>>,
    tiling: Tiling,
    twiddles: Buffer<F>,
    log_size: u32,
}

impl<F: Field> Butterflies<F> {
    /// `twiddles` must be those of the size.
    pub(crate) fn new(twiddles: Buffer<F>, log_size: u32, tiling: Tiling) -> Result<Self> {
        let Tiling { tile_bits, radix_bits, .. } = tiling;
        if !(1..=3).contains(&radix_bits) || !(radix_bits..=radix_bits + 10).contains(&tile_bits) {
            return Err(Error::invalid(
                "tiling",
                "1 to 1024 threads of 2 to 8 elements",
                format_args!("{tiling:?}"),
            ));
        }
        let by_row = Kernels::load(twiddles.device(), &program::<F>(tiling, Batch::Rows))?;
        Ok(Self { by_row, by_column: OnceLock::new(), tiling, twiddles, log_size })
    }

    fn kernels(&self, batch: Batch) -> Result<&Kernels<F>> {
        match (batch, self.by_column.get()) {
            (Batch::Rows, _) => Ok(&self.by_row),
            (Batch::Columns, Some(kernels)) => Ok(kernels),
            (Batch::Columns, None) => {
                let kernels =
                    Kernels::load(self.twiddles.device(), &program::<F>(self.tiling, batch))?;
                Ok(self.by_column.get_or_init(|| kernels))
            }
        }
    }

    /// # Safety
    ///
    /// `values` must be whole transforms, a source must have as many of its own smaller size, and
    /// a scaling must be for this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let (kernels, [low, high]) = (self.kernels(job.batch)?, job.tables());
        let (mut source, mut source_log_size) = job.source(self.log_size);
        let mut passes = passes(source_log_size, self.tiling.tile_bits);
        if !job.merges() {
            passes.reverse();
        }

        let tile = 1 << self.tiling.tile_bits;
        let (blocks, threads) = (values.len().div_ceil(tile), self.tiling.threads());
        let launch =
            Launch::new(values.device(), blocks, threads).shared_bytes(tile * size_of::<F>());
        for (index, &(low_bit, layers)) in passes.iter().enumerate() {
            let pass = Pass {
                len: values.len() as u64,
                log_size: self.log_size,
                source_log_size: std::mem::replace(&mut source_log_size, self.log_size),
                low_bit,
                layers,
                inverse: u32::from(job.direction == Direction::Inverse),
                scales: u32::from(job.scales(index, passes.len())),
            };
            let (values, twiddles) = (&mut *values, &self.twiddles);
            // SAFETY: the tiles cover `len` and stop there; the caller vouches for the other views.
            unsafe {
                if job.merges() {
                    kernels.merge(launch, values, twiddles, low, high, pass)?;
                } else {
                    kernels.split(launch, values, source.take(), twiddles, low, high, pass)?;
                }
            }
        }
        Ok(())
    }
}

/// The lowest bit and the number of layers of each pass, from bit 0 up: as few passes as can be,
/// and at least one. Equal shares leave each tile room for neighbouring columns, and the lowest
/// pass, which is contiguous anyway, takes the most.
fn passes(layers: u32, tile_bits: u32) -> Vec<(u32, u32)> {
    let mut low_bit = 0;
    let share = |passes_left| {
        let share = (layers - low_bit).div_ceil(passes_left);
        low_bit += share;
        (low_bit - share, share)
    };
    (1..=layers.div_ceil(tile_bits).max(1)).rev().map(share).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn large_transforms_take_few_passes() {
        assert_eq!(super::passes(0, 10), [(0, 0)]);
        assert_eq!(super::passes(20, 10), [(0, 10), (10, 10)]);
        assert_eq!(super::passes(25, 10), [(0, 9), (9, 8), (17, 8)]);
    }
}
