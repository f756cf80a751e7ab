//! The passes of a transform over a field of one word. A product is cheap there beside the memory
//! traffic, so tiles are large, and a thread holds many values.
#![expect(unsafe_code, reason = "kernel launches")]

use std::array;
use std::ops::Range;
use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Error, Launch, Plain, Program, Result, ViewMut};
use limbwise_runtime::{kernels, source};

use crate::network::{Cut, Direction, Job, Tiling, starts_early};
use crate::tables::Scaling;

const MOST_HELD_BITS: u32 = 5;
/// The size of `Tabled`, in either field.
const TABLED_BYTES: usize = 8;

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
    backwards: u64,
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
        source!("words/butterfly.cuh" in "limbwise"),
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
    pub(crate) forward: Arc<Buffer<F>>,
    inverse: Buffer<F>,
    log_size: u32,
}

impl<F: Field> Butterflies<F> {
    /// `root` must have order `2^log_size`.
    pub(crate) fn new(device: &Device, log_size: u32, root: F, tiling: Tiling) -> Result<Self> {
        let Tiling { tile_bits, radix_bits, .. } = tiling;
        if !(1..=MOST_HELD_BITS).contains(&radix_bits)
            || !(2 * radix_bits + 1..=3 * radix_bits).contains(&tile_bits)
        {
            let expected = "2 to 32 elements a thread, and three rounds in a tile";
            return Err(Error::invalid("tiling", expected, format_args!("{tiling:?}")));
        }
        let kernels = Kernels::load(device, &program::<F>(tiling))?;
        let twiddles = |root: F| {
            // A thread reads whole runs, even where the transform is shorter.
            let len = 1 << log_size.saturating_sub(1).max(radix_bits);
            let (mut table, launch) =
                (device.alloc(len)?, Launch::covering(device, len, tiling.threads()));
            // SAFETY: the table has `len` entries.
            unsafe { kernels.twiddles(launch, &mut table, root, log_size, len as u64)? };
            Ok::<_, Error>(table)
        };
        let (forward, inverse) = (twiddles(root)?, twiddles(root.pow([(1 << log_size) - 1]))?);
        Ok(Self { kernels, tiling, forward: Arc::new(forward), inverse, log_size })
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
        // A line of two rounds must lie within a column.
        let strided = tiling.radix_bits * if log_size < 2 * tiling.radix_bits { 1 } else { 2 };
        let lowest = if width == 1 { tiling.tile_bits } else { strided };
        let passes = job.passes(source_log_size, Cut { lowest, strided, unit: 1 });
        let forward = job.direction == Direction::Forward;
        let twiddles = if forward { &*self.forward } else { &self.inverse };
        let [scale_low, scale_high] = job.tables();

        // The tile with an element of padding for each thread, and the two heaps of twiddles.
        let held = 1 << tiling.radix_bits;
        let shared_bytes = (held + 1) * (tiling.threads() * size_of::<F>() + held * TABLED_BYTES);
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
                backwards: index as u64 % 2,
            };
            // Coefficients in natural order are met at the pass's high end, and the others at its low.
            let reversed = job.merges() == forward;
            let upper = pass.base + span - tiling.radix_bits;
            let lowest = match (consecutive, reversed) {
                (false, true) => pass.base,
                (true, _) if reversed || high <= upper => upper - tiling.radix_bits,
                _ => upper,
            };
            let steps = array::from_fn(|slot_bit| match (job.scaling, lowest + slot_bit as u32) {
                (Some(scaling), bit) if scales && bit < pass.source_log_size => {
                    scaling.ratio.pow([1 << if reversed { log_size - 1 - bit } else { bit }])
                }
                _ => F::ONE,
            });
            let lines = rows.div_ceil(1 << span) * width;
            let blocks = lines.div_ceil(1 << (tiling.tile_bits - span));
            let launch = Launch::new(values.device(), blocks, tiling.threads())
                .shared_bytes(shared_bytes)
                .early(starts_early::<F>(index, values.len()));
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
