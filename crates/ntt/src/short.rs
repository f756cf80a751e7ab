//! Transforms that are too short to keep the card busy, in one pass or two.
#![expect(unsafe_code, reason = "kernel launches")]

use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Plain, Program, Result, ViewMut, kernels, source};

use crate::Batch;
use crate::network::{Cut, Direction, Job, Network};
use crate::tables::Scaling;

/// What was fastest on an H100.
#[derive(Clone, Copy)]
struct Sizes {
    /// Up to `2^alone` elements, one block is done before a second launch could start.
    alone: u32,
    /// Beyond `2^most`, the passes that are made for throughput are faster.
    most: u32,
    /// A pass has `2^tiles` tiles if it can.
    tiles: u32,
    threads: usize,
}

impl Sizes {
    const fn of<F: Field>() -> Self {
        match (F::IS_WORD, size_of::<F>()) {
            (true, 4) => Self { alone: 10, most: 19, tiles: 7, threads: 1024 },
            (true, _) => Self { alone: 10, most: 17, tiles: 7, threads: 512 },
            (false, ..=32) => Self { alone: 8, most: 17, tiles: 8, threads: 256 },
            // A larger tile might not fit in shared memory.
            (false, _) => Self { alone: 8, most: 16, tiles: 8, threads: 128 },
        }
    }

    /// The most elements of a tile that one thread loads.
    const fn own(self) -> usize {
        (1 << (self.most - self.tiles)) / self.threads
    }
}

/// Mirrors `Pass` in `short.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Pass {
    len: u32,
    log_size: u32,
    tile_bits: u32,
    columns: u32,
    gap: u32,
    layers: u32,
    inverse: u32,
    scales: u32,
}

// SAFETY: its fields are integers of one size.
unsafe impl Plain for Pass {}

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn split_short(values: *mut F, twiddles: *const F, scale_low: *const F, scale_high: *const F, pass: Pass);
        fn merge_short(values: *mut F, twiddles: *const F, scale_low: *const F, scale_high: *const F, pass: Pass);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    let (program, sizes) = (Program::new(source!("short.cu")), Sizes::of::<F>());
    program
        .with(Scaling::<F>::headers())
        .define("MOST_THREADS", sizes.threads)
        .define("MOST_OWN", sizes.own())
}

pub(crate) const fn most_elements<F: Field>() -> usize {
    1 << Sizes::of::<F>().most
}

/// The butterflies of one size and root.
#[derive(Debug)]
pub(crate) struct Short<F> {
    kernels: Kernels<F>,
    twiddles: Arc<Buffer<F>>,
    log_size: u32,
}

impl<F: Field> Short<F> {
    /// `twiddles` must be those of the size, which is at least 2.
    pub(crate) fn new(twiddles: Arc<Buffer<F>>, log_size: u32) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(twiddles.device(), &program::<F>())?, twiddles, log_size })
    }

    pub(crate) fn suits(&self, len: usize, job: &Job<F>) -> bool {
        let in_place = !matches!(job.network, Network::SplitFrom { .. });
        in_place && job.batch == Batch::Rows && (1..=most_elements::<F>()).contains(&len)
    }

    /// # Safety
    ///
    /// `values` must be whole transforms that it [`suits`](Self::suits), and a scaling must be for
    /// this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let (device, len, log_size) = (values.device().clone(), values.len(), self.log_size);
        let Sizes { alone, tiles, threads, .. } = Sizes::of::<F>();
        let most = if log_size <= alone { log_size } else { log_size.div_ceil(2) };
        let passes = job.passes(log_size, Cut { lowest: most, strided: most, unit: 1 });
        let [scale_low, scale_high] = job.tables();

        for (index, bits) in passes.iter().enumerate() {
            let layers = bits.end - bits.start;
            let spare = len.ilog2().saturating_sub(tiles + layers);
            // A tile that skips bits must lie within one transform.
            let columns = spare.min(bits.start);
            let tile_bits = layers + if bits.start == 0 { spare } else { columns };
            let pass = Pass {
                len: len as u32,
                log_size,
                tile_bits,
                columns,
                gap: bits.start - columns,
                layers,
                inverse: u32::from(job.direction == Direction::Inverse),
                scales: u32::from(job.scales(index, passes.len())),
            };
            let tile = 1 << tile_bits;
            // Each element has 16 bytes of padding at most.
            let slot = size_of::<F>() + if F::IS_WORD { 0 } else { 16 };
            let launch = Launch::new(&device, len.div_ceil(tile), (tile / 2).min(threads))
                .shared_bytes((tile + (tile >> columns)) * slot);
            let kernel = if job.merges() { Kernels::merge_short } else { Kernels::split_short };
            // SAFETY: the tiles cover `len` and stop there, none has more than its threads load, and
            // the twiddles are this size's.
            unsafe {
                kernel(
                    &self.kernels,
                    launch,
                    &mut *values,
                    &*self.twiddles,
                    scale_low,
                    scale_high,
                    pass,
                )?
            };
        }
        Ok(())
    }
}
