//! The NTT over a multi-word field, as a sequence of passes.
#![expect(unsafe_code, reason = "kernel launches")]

use std::array;
use std::sync::{Arc, OnceLock};

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Error, Launch, Plain, Program, Result, ViewMut, kernels, source};

use crate::Batch;
use crate::network::{Direction, Job, PassLimits, Tiling, get_or_make, uses_dependent_launch};
use crate::tables::Scaling;
use crate::tabulate::{self, TABLED_FROM, table_len};

const MAX_RADIX_BITS: u32 = 2;
/// A twiddle's multiplication table is worth fetching if `2^SHARING_BITS` butterflies share it.
const SHARING_BITS: u32 = 3;

/// Mirrors `Pass` in `tile.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pass {
    len: u64,
    reading: [u64; MAX_RADIX_BITS as usize],
    writing: [u64; MAX_RADIX_BITS as usize],
    log_size: u32,
    source_log_size: u32,
    columns: u32,
    gap: u32,
    high: u32,
    top: u32,
    tabled_from: u32,
    scales: u32,
    is_last: u32,
    /// Fills what would be padding, which a `Plain` type may not have.
    unused: u32,
}

// SAFETY: its fields are integers, with no padding between them.
unsafe impl Plain for Pass {}

macro_rules! passes {
    ($($name:ident)*) => {
        kernels! {
            pub(crate) struct Kernels<F: Field> {
                $(fn $name(
                    values: *mut F,
                    source: *const F,
                    twiddles: *const F,
                    tables: *const F,
                    scale_low: *const F,
                    scale_high: *const F,
                    pass: Pass,
                );)*
            }
        }
    };
}
passes!(split merge split_inverse merge_inverse);

pub(crate) fn program<F: Field>(tiling: Tiling, batch: Batch) -> Program {
    let headers = Scaling::<F>::headers()
        .include([source!("tile.cuh" in "limbwise"), source!("twiddles.cuh" in "limbwise")]);
    Program::new(source!("butterflies.cu"))
        .with(headers)
        .define("BY_COLUMN", batch == Batch::Columns)
        .define("TABLED", table_len::<F>() > 0)
        .define("TILE_BITS", tiling.tile_bits)
        .define("RADIX_BITS", tiling.radix_bits)
        .define("MAX_RADIX_BITS", MAX_RADIX_BITS)
        .define("RESIDENT_BLOCKS", tiling.resident_blocks())
}

/// The kernels and twiddles for one size and root of unity.
#[derive(Debug)]
pub(crate) struct Butterflies<F> {
    /// The kernels for `Batch::Rows` and for `Batch::Columns`. Each takes seconds to compile and
    /// may never be needed, so they are loaded on first use.
    kernels: [OnceLock<Kernels<F>>; 2],
    tiling: Tiling,
    twiddles: Arc<Buffer<F>>,
    tables: Buffer<F>,
    log_size: u32,
}

impl<F: Field> Butterflies<F> {
    /// `twiddles` must be the list for `2^log_size` points.
    pub(crate) fn new(twiddles: Arc<Buffer<F>>, log_size: u32, tiling: Tiling) -> Result<Self> {
        let Tiling { tile_bits, radix_bits, .. } = tiling;
        if !(1..=MAX_RADIX_BITS).contains(&radix_bits)
            || !(radix_bits..=radix_bits + 10).contains(&tile_bits)
        {
            return Err(Error::invalid(
                "tiling",
                "1 to 1024 threads of 2 or 4 elements",
                format_args!("{tiling:?}"),
            ));
        }
        let tables = tabulate::tables(&twiddles)?;
        Ok(Self { kernels: Default::default(), tiling, twiddles, tables, log_size })
    }

    pub(crate) fn kernels(&self, batch: Batch) -> Result<&Kernels<F>> {
        let slot = &self.kernels[usize::from(batch == Batch::Columns)];
        get_or_make(slot, || {
            Kernels::load(self.twiddles.device(), &program::<F>(self.tiling, batch))
        })
    }

    /// # Safety
    ///
    /// `values` must hold a whole number of polynomials, and the job's source equally many of its
    /// own size. The job's scaling must be for this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let (kernels, [low, high]) = (self.kernels(job.batch)?, job.tables());
        let (mut source, mut source_log_size) = job.source(self.log_size);
        let Self { tiling: Tiling { tile_bits, radix_bits, .. }, log_size, .. } = *self;
        let in_whole_rounds = |layers: u32| (layers - layers % radix_bits).max(radix_bits);
        let strided = in_whole_rounds(tile_bits.saturating_sub(SHARING_BITS));
        let limits = PassLimits { lowest: in_whole_rounds(tile_bits), strided, unit: radix_bits };
        let passes = job.passes(source_log_size, limits);
        let (device, len) = (values.device().clone(), values.len());
        let launch = Launch::new(&device, len.div_ceil(1 << tile_bits), self.tiling.threads());

        for (index, bits) in passes.iter().enumerate() {
            let layers = bits.end - bits.start;
            let columns = bits.start.min(tile_bits - layers);
            let (gap, top) = (
                bits.start - columns,
                columns + layers.saturating_sub(1) / radix_bits * radix_bits,
            );
            let tabled_from = TABLED_FROM.saturating_sub(gap).max(SHARING_BITS).max(columns);
            let strides = |round: u32, log_len| {
                array::from_fn(|slot_bit| {
                    job.batch.distance(
                        round + gap + slot_bit as u32,
                        len >> log_size,
                        log_size,
                        log_len,
                    )
                })
            };
            let [first, last] = if job.merges() { [columns, top] } else { [top, columns] };
            let pass = Pass {
                len: len as u64,
                reading: strides(first, source_log_size),
                writing: strides(last, log_size),
                log_size,
                source_log_size: std::mem::replace(&mut source_log_size, log_size),
                columns,
                gap,
                high: columns + layers,
                top,
                tabled_from,
                scales: u32::from(job.scales(index, passes.len())),
                is_last: u32::from(index + 1 == passes.len()),
                unused: 0,
            };
            // Each table is followed by at most 16 bytes of padding.
            let tables = (table_len::<F>() * size_of::<F>() + 16) << tile_bits >> tabled_from;
            let launch = launch
                .shared_bytes((size_of::<F>() << tile_bits) + tables)
                .programmatic_launch(uses_dependent_launch::<F>(index, len));
            let kernel = match (job.merges(), job.direction) {
                (false, Direction::Forward) => Kernels::split,
                (true, Direction::Forward) => Kernels::merge,
                (false, Direction::Inverse) => Kernels::split_inverse,
                (true, Direction::Inverse) => Kernels::merge_inverse,
            };
            let (values, source) = (&mut *values, source.take());
            // SAFETY: the kernel stops at `len`, and the twiddles are for this size. The caller
            // guarantees the other views' lengths.
            unsafe {
                kernel(
                    kernels,
                    launch,
                    values,
                    source,
                    &*self.twiddles,
                    &self.tables,
                    low,
                    high,
                    pass,
                )?
            };
        }
        Ok(())
    }
}
