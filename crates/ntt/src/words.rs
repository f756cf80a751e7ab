//! The passes of a transform over a field of one word. A product is cheap there beside the memory
//! traffic, so tiles are large, and a thread holds many values.
#![expect(unsafe_code, reason = "kernel launches")]

use std::array;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Error, Launch, Plain, Program, Result, ViewMut};
use limbwise_runtime::{Source, Variant, kernels, source};

use crate::Batch;
use crate::network::{Cut, Direction, Job, Network, Tiling, starts_early};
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
    layers: Layers,
    backwards: u32,
    resident: u64,
}

/// The part of a [`Pass`] that a fixed kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
struct Layers {
    low: u32,
    high: u32,
    base: u32,
    span: u32,
    scales_input: u32,
    scales_output: u32,
    reduces: u32,
}

// SAFETY: its fields are integers, with no padding between them.
unsafe impl Plain for Pass {}

macro_rules! passes {
    ($kernels:ident { $($name:ident)*; $($others:tt)* }) => {
        kernels! {
            struct $kernels<F: Field> {
                $($others)*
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
passes!(Kernels {
    split_consecutive split_strided merge_consecutive merge_strided;
    fn twiddles(table: *mut F, root: F, log_size: u32, len: u64);
});
passes!(Fixed { fixed_pass; });

fn program<F: Field>(main: Source, tiling: Tiling) -> Program {
    let headers = Scaling::<F>::headers().include([
        source!("words/butterfly.cuh" in "limbwise"),
        source!("words/held.cuh" in "limbwise"),
        source!("words/prefetch.cuh" in "limbwise"),
        source!("words/tiles.cuh" in "limbwise"),
        source!("words/twiddles.cuh" in "limbwise"),
    ]);
    Program::new(main)
        .with(headers)
        .define("TILE_BITS", tiling.tile_bits)
        .define("HELD_BITS", tiling.radix_bits)
        .define("MOST_HELD_BITS", MOST_HELD_BITS)
        .define("RESIDENT_BLOCKS", tiling.resident_blocks())
}

fn general_program<F: Field>(tiling: Tiling) -> Program {
    program::<F>(source!("words/butterflies.cu"), tiling).define("FIXED", false)
}

fn fixed_program<F: Field>(tiling: Tiling, merges: bool, layers: Layers) -> Program {
    program::<F>(source!("words/fixed.cu"), tiling)
        .define("FIXED", true)
        .define("SPLIT", !merges)
        .define("LOW", layers.low)
        .define("HIGH", layers.high)
        .define("BASE", layers.base)
        .define("SPAN", layers.span)
        .define("SCALES_INPUT", layers.scales_input)
        .define("SCALES_OUTPUT", layers.scales_output)
        .define("REDUCES", layers.reduces)
}

/// The general program, and the fixed ones of the largest transform in two passes.
pub(crate) fn variants<F: Field>(label: &str) -> Vec<Variant> {
    let tiling = Tiling::of::<F>();
    let (network, direction) = (Network::Split, Direction::Forward);
    let job = Job::<F> { network, direction, batch: Batch::Rows, scaling: None };
    let fixed =
        cut(tiling, &job, tiling.tile_bits + 2 * tiling.radix_bits, 1).into_iter().map(|layers| {
            let label = format!("{label} layers {} to {}", layers.low, layers.high);
            Fixed::<F>::variant(&label, fixed_program::<F>(tiling, job.merges(), layers))
        });
    fixed.chain([Kernels::<F>::variant(label, general_program::<F>(tiling))]).collect()
}

/// The passes of a job over a matrix, in turn.
fn cut<F: Field>(tiling: Tiling, job: &Job<F>, log_size: u32, width: usize) -> Vec<Layers> {
    let Tiling { tile_bits, radix_bits, .. } = tiling;
    // A line of two rounds must lie within a column.
    let strided = radix_bits * if log_size < 2 * radix_bits { 1 } else { 2 };
    let lowest = if width == 1 { tile_bits } else { strided };
    let passes = job.passes(job.source(log_size).1, Cut { lowest, strided, unit: 1 });
    let layers = |(index, &Range { start: low, end: high })| {
        let span = match high - low {
            _ if width == 1 && low == 0 => tile_bits,
            layers if layers > radix_bits => 2 * radix_bits,
            _ => radix_bits,
        };
        let scales_if = |direction| job.scales(index, passes.len()) && job.direction == direction;
        Layers {
            low,
            high,
            base: high.saturating_sub(span),
            span,
            scales_input: scales_if(Direction::Forward).into(),
            scales_output: scales_if(Direction::Inverse).into(),
            reduces: (index + 1 == passes.len()).into(),
        }
    };
    passes.iter().enumerate().map(layers).collect()
}

impl Pass {
    fn is_consecutive(&self) -> bool {
        self.width == 1 && self.layers.low == 0
    }

    /// `Steps` in `words/held.cuh`.
    fn steps<F: Field>(&self, job: &Job<F>, radix_bits: u32) -> [F; MOST_HELD_BITS as usize] {
        let Layers { high, base, span, scales_input, scales_output, .. } = self.layers;
        // Coefficients in natural order are met at the pass's high end, and the others at its low.
        let reversed = job.merges() == (job.direction == Direction::Forward);
        let upper = base + span - radix_bits;
        let lowest = match (self.is_consecutive(), reversed) {
            (false, true) => base,
            (true, _) if reversed || high <= upper => upper - radix_bits,
            _ => upper,
        };
        let scaling = job.scaling.filter(|_| scales_input | scales_output != 0);
        array::from_fn(|slot_bit| match (scaling, lowest + slot_bit as u32) {
            (Some(scaling), bit) if bit < self.source_log_size => {
                scaling.ratio.pow([1 << if reversed { self.log_size - 1 - bit } else { bit }])
            }
            _ => F::ONE,
        })
    }
}

/// The butterflies of one size and root.
#[derive(Debug)]
pub(crate) struct Butterflies<F> {
    kernels: Kernels<F>,
    /// By whether they merge. Each is compiled when it is first needed, as few of them are.
    fixed: Mutex<HashMap<(bool, Layers), Arc<Fixed<F>>>>,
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
        let kernels = Kernels::load(device, &general_program::<F>(tiling))?;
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
        let (fixed, forward) = (Mutex::default(), Arc::new(forward));
        Ok(Self { kernels, fixed, tiling, forward, inverse, log_size })
    }

    fn fixed(&self, merges: bool, layers: Layers) -> Result<Arc<Fixed<F>>> {
        let mut loaded = self.fixed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = loaded.get(&(merges, layers)) {
            return Ok(kernel.clone());
        }
        let program = fixed_program::<F>(self.tiling, merges, layers);
        let kernel = Arc::new(Fixed::load(self.forward.device(), &program)?);
        loaded.insert((merges, layers), kernel.clone());
        Ok(kernel)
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
        let twiddles =
            if job.direction == Direction::Forward { &*self.forward } else { &self.inverse };
        let [scale_low, scale_high] = job.tables();
        // The tile with an element of padding for each thread, and the two heaps of twiddles.
        let held = 1 << tiling.radix_bits;
        let shared_bytes = (held + 1) * (tiling.threads() * size_of::<F>() + held * TABLED_BYTES);
        let resident = values.device().info().multiprocessors * tiling.resident_blocks();

        // Every kernel is loaded before the first launch, so that a failure changes no value.
        let worth_fixing = width == 1 && log_size > tiling.tile_bits + tiling.radix_bits;
        let mut passes = Vec::new();
        for layers in cut(tiling, &job, log_size, width) {
            let in_place = !passes.is_empty() || source.is_none();
            let fixed = (worth_fixing && in_place).then(|| self.fixed(job.merges(), layers));
            passes.push((layers, fixed.transpose()?));
        }

        for (index, (layers, fixed)) in passes.into_iter().enumerate() {
            let pass = Pass {
                rows: rows as u64,
                width: width as u64,
                log_size,
                source_log_size: std::mem::replace(&mut source_log_size, log_size),
                layers,
                backwards: index as u32 % 2,
                resident: resident as u64,
            };
            let steps = pass.steps(&job, tiling.radix_bits);
            let lines = rows.div_ceil(1 << layers.span) * width;
            let blocks = lines.div_ceil(1 << (tiling.tile_bits - layers.span));
            let launch = Launch::new(values.device(), blocks, tiling.threads())
                .shared_bytes(shared_bytes)
                .early(starts_early::<F>(index, values.len()));
            let (values, source) = (&mut *values, source.take());
            macro_rules! enqueue {
                ($kernels:expr, $name:ident) => {
                    $kernels.$name(
                        launch, values, source, twiddles, scale_low, scale_high, steps, pass,
                    )?
                };
            }
            // SAFETY: a thread touches only the rows that the matrix has, which are whole tiles for a
            // fixed kernel. The twiddles are this size's, and the caller vouches for the other views.
            unsafe {
                match (fixed, job.merges(), pass.is_consecutive()) {
                    (Some(fixed), ..) => enqueue!(fixed, fixed_pass),
                    (None, false, true) => enqueue!(self.kernels, split_consecutive),
                    (None, false, false) => enqueue!(self.kernels, split_strided),
                    (None, true, true) => enqueue!(self.kernels, merge_consecutive),
                    (None, true, false) => enqueue!(self.kernels, merge_strided),
                }
            }
        }
        Ok(())
    }
}
