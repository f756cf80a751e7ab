//! The passes of a transform over a field of one word. A product is cheap there beside the memory
//! traffic, so tiles are large, and a thread holds many values.
#![expect(unsafe_code, reason = "kernel launches")]

use std::array;
use std::ops::Range;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Error, Launch, Plain, Program, Result, ViewMut};
use limbwise_runtime::{kernels, source};

use crate::network::{Direction, Job, Tiling};
use crate::tables::Scaling;

const MOST_HELD_BITS: u32 = 5;

/// Mirrors `Pass` in `words/held.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pass {
    rows: u64,
    width: u64,
    log_size: u32,
    source_log_size: u32,
    low: u32,
    high: u32,
    base: u32,
    span: u32,
    scales_input: u32,
    scales_output: u32,
}

// SAFETY: its fields are integers, with no padding between them.
unsafe impl Plain for Pass {}

macro_rules! passes {
    ($($name:ident)*) => {
        kernels! {
            pub(crate) struct Kernels<F: Field> {
                fn twiddles(table: *mut F, root: F, log_size: u32, len: u64);
                $(fn $name(
                    values: *mut F,
                    source: *const F,
                    twiddles: *const F,
                    scale_low: *const F,
                    scale_high: *const F,
                    steps: [F; MOST_HELD_BITS as usize],
                    pass: Pass,
                );)*
            }
        }
    };
}
passes!(split_consecutive split_strided merge_consecutive merge_strided);

pub(crate) fn program<F: Field>(tiling: Tiling) -> Program {
    let headers = Scaling::<F>::headers().include([
        source!("words/held.cuh" in "limbwise"),
        source!("words/twiddles.cuh" in "limbwise"),
    ]);
    Program::new(source!("words/butterflies.cu"))
        .with(headers)
        .define("TILE_BITS", tiling.tile_bits)
        .define("HELD_BITS", tiling.radix_bits)
        .define("MOST_HELD_BITS", MOST_HELD_BITS)
        .define("RESIDENT_BLOCKS", tiling.resident_blocks())
}

/// The butterflies of one size and root.
#[derive(Debug)]
pub(crate) struct Butterflies<F> {
    kernels: Kernels<F>,
    tiling: Tiling,
    forward: Buffer<F>,
    inverse: Buffer<F>,
    log_size: u32,
}

impl<F: Field> Butterflies<F> {
    /// `root` must have order `2^log_size`.
    pub(crate) fn new(device: &Device, log_size: u32, root: F, tiling: Tiling) -> Result<Self> {
        let Tiling { tile_bits, radix_bits, .. } = tiling;
        if !(1..=MOST_HELD_BITS).contains(&radix_bits)
            || !(2 * radix_bits..=radix_bits + 10).contains(&tile_bits)
        {
            let expected = "2 to 32 elements a thread, and from as many threads to 1024";
            return Err(Error::invalid("tiling", expected, format_args!("{tiling:?}")));
        }
        let kernels = Kernels::load(device, &program::<F>(tiling))?;
        let twiddles = |root: F| {
            let len = 1 << if log_size < tile_bits { tile_bits } else { log_size - 1 };
            let (mut table, launch) =
                (device.alloc(len)?, Launch::covering(device, len, tiling.threads()));
            // SAFETY: the table has `len` entries.
            unsafe { kernels.twiddles(launch, &mut table, root, log_size, len as u64)? };
            Ok::<_, Error>(table)
        };
        let (forward, inverse) = (twiddles(root)?, twiddles(root.pow([(1 << log_size) - 1]))?);
        Ok(Self { kernels, tiling, forward, inverse, log_size })
    }

    /// # Safety
    ///
    /// `values` must be whole transforms, a source must have as many of its own smaller size, and
    /// a scaling must be for this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let Self { tiling, log_size, .. } = *self;
        let width = job.batch.stride(values.len() >> log_size);
        let rows = values.len() / width;
        let (mut source, mut source_log_size) = job.source(log_size);
        let mut passes = passes(source_log_size, log_size, width, tiling);
        if job.merges() {
            passes.reverse();
        }
        let forward = job.direction == Direction::Forward;
        let twiddles = if forward { &self.forward } else { &self.inverse };
        let [scale_low, scale_high] = job.tables();

        // With an element of padding for each thread.
        let shared_bytes = ((1 << tiling.tile_bits) + tiling.threads()) * size_of::<F>();
        for (index, &Range { start: low, end: high }) in passes.iter().enumerate() {
            let consecutive = width == 1 && low == 0;
            let span = match high - low {
                _ if consecutive => tiling.tile_bits,
                layers if layers > tiling.radix_bits => 2 * tiling.radix_bits,
                _ => tiling.radix_bits,
            };
            let scales = job.scales(index, passes.len());
            let pass = Pass {
                rows: rows as u64,
                width: width as u64,
                log_size,
                source_log_size: std::mem::replace(&mut source_log_size, log_size),
                low,
                high,
                base: high.saturating_sub(span),
                span,
                scales_input: u32::from(scales && forward),
                scales_output: u32::from(scales && !forward),
            };
            // The coefficients are held as in the highest round, unless they are in reversed order
            // in a strided tile.
            let reversed = job.merges() == forward;
            let lowest =
                pass.base + if reversed && !consecutive { 0 } else { span - tiling.radix_bits };
            let steps = array::from_fn(|slot_bit| match (job.scaling, lowest + slot_bit as u32) {
                (Some(scaling), bit) if scales && bit < pass.source_log_size => {
                    scaling.ratio.pow([1 << if reversed { log_size - 1 - bit } else { bit }])
                }
                _ => F::ONE,
            });
            let lines = rows.div_ceil(1 << span) * width;
            let blocks = lines.div_ceil(1 << (tiling.tile_bits - span));
            let launch =
                Launch::new(values.device(), blocks, tiling.threads()).shared_bytes(shared_bytes);
            let kernel = match (job.merges(), consecutive) {
                (false, true) => Kernels::split_consecutive,
                (false, false) => Kernels::split_strided,
                (true, true) => Kernels::merge_consecutive,
                (true, false) => Kernels::merge_strided,
            };
            let (values, source) = (&mut *values, source.take());
            // SAFETY: a thread touches only the rows that the matrix has, and the twiddles are this
            // size's. The caller vouches for the other views.
            unsafe {
                kernel(
                    &self.kernels,
                    launch,
                    values,
                    source,
                    twiddles,
                    scale_low,
                    scale_high,
                    steps,
                    pass,
                )?
            };
        }
        Ok(())
    }
}

/// The layers of each pass, from the top: as few passes as can be, and at least one. Equal shares
/// hide the arithmetic of each behind its memory traffic.
fn passes(layers: u32, log_size: u32, width: usize, tiling: Tiling) -> Vec<Range<u32>> {
    // A line of two rounds must lie within a column.
    let strided = tiling.radix_bits * if log_size < 2 * tiling.radix_bits { 1 } else { 2 };
    let lowest = if width == 1 { tiling.tile_bits } else { strided };
    let mut high = layers;
    let share = |passes_left| {
        let share = if passes_left == 1 { high } else { strided.min(high / passes_left) };
        high -= share;
        high..high + share
    };
    (1..=1 + layers.saturating_sub(lowest).div_ceil(strided)).rev().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_transforms_take_few_passes() {
        let tiling = Tiling { tile_bits: 14, radix_bits: 5, resident_threads: 0 };
        assert_eq!(passes(24, 24, 1, tiling), [14..24, 0..14]);
        assert_eq!(passes(25, 25, 1, tiling), [17..25, 9..17, 0..9]);
        assert_eq!(passes(20, 22, 100, tiling), [10..20, 0..10]);
        assert_eq!(passes(9, 9, 100, tiling), [5..9, 0..5]);
    }
}
