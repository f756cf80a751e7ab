//! The passes of a circle FFT.

use std::ops::Range;

use limbwise_field_cuda::M31;
use limbwise_runtime::{Device, Launch, Program, Result, View, ViewMut, kernels, source};

use super::{Direction, Twiddles};

const TILE_BITS: u32 = 13;
const THREADS: usize = 256;
/// With a word of padding after every 32.
const TILE_BYTES: usize = (33 * size_of::<M31>()) << (TILE_BITS - 5);
/// Two rounds of five. That leaves runs of 32 bytes, the least that memory serves whole.
const STRIDED_LAYERS: u32 = 10;

macro_rules! passes {
    ($($name:ident)*) => {
        kernels! {
            pub(super) struct Kernels {$(
                fn $name(
                    targets: *const *mut M31,
                    sources: *const *const M31,
                    row_mask: u32,
                    columns: u32,
                    log_size: u32,
                    table: *const u32,
                    first_row: u32,
                    low: u32,
                    high: u32,
                    halvings: u32,
                );
            )*}
        }
    };
}
passes! {
    evaluate_short evaluate_consecutive evaluate_strided
    interpolate_short interpolate_consecutive interpolate_strided
}

pub(super) fn program() -> Program {
    Program::new(source!("circle/butterflies.cu"))
        .with(Twiddles::headers())
        .define("TILE_BITS", TILE_BITS)
        .define("RESIDENT_BLOCKS", 3)
}

#[derive(Clone, Debug)]
pub(super) struct Butterflies {
    kernels: Kernels,
    strided_layers: u32,
}

impl Butterflies {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(device, &program())?, strided_layers: STRIDED_LAYERS })
    }

    pub(super) fn with_strided_layers(self, most: u32) -> Self {
        Self { strided_layers: most.clamp(1, STRIDED_LAYERS), ..self }
    }

    /// The layers of each pass, from the lowest. The strided ones share theirs evenly.
    fn passes(&self, layers: u32) -> Vec<Range<u32>> {
        let strided = layers.saturating_sub(TILE_BITS);
        let count = strided.div_ceil(self.strided_layers);
        let start = |pass: u32| TILE_BITS + strided * pass / count;
        let upper = (0..count).map(|pass| start(pass)..start(pass + 1));
        std::iter::once(0..layers - strided).chain(upper).collect()
    }

    /// # Safety
    ///
    /// There must be a target. All must have the size of the twiddles' domain, and `2^layers` rows
    /// or, to evaluate from sources, more. Sources must be as many, with `2^layers` rows each.
    pub(super) unsafe fn run(
        &self,
        direction: Direction,
        twiddles: &Twiddles,
        targets: &mut [ViewMut<M31>],
        mut sources: Option<&[View<M31>]>,
        layers: u32,
    ) -> Result<()> {
        let (device, size, columns) = (targets[0].device(), targets[0].len(), targets.len());
        let (log_size, mut passes) = (size.ilog2(), self.passes(layers));
        let short = log_size < TILE_BITS;
        let launch = match short {
            true => Launch::new(device, columns, THREADS.min(size / 2))
                .shared_bytes(size * size_of::<M31>()),
            false => Launch::new(device, columns << (log_size - TILE_BITS), THREADS)
                .shared_bytes(TILE_BYTES),
        };
        if direction == Direction::Evaluate {
            passes.reverse();
        }
        for Range { start: low, end: high } in passes {
            // The passes after the first are in place.
            let sources = sources.take().unwrap_or_default();
            let row_mask = (sources.first().map_or(size, View::len) - 1) as u32;
            let halvings = if high == log_size { log_size } else { 0 };
            macro_rules! launch {
                ($kernel:ident) => {
                    // SAFETY: the grid covers the targets, and the mask keeps reads in the sources.
                    unsafe {
                        self.kernels.$kernel(
                            launch,
                            &mut *targets,
                            sources,
                            row_mask,
                            columns as u32,
                            log_size,
                            twiddles.table(),
                            twiddles.first_row(),
                            low,
                            high,
                            halvings,
                        )?
                    }
                };
            }
            match (direction, short, low) {
                (Direction::Evaluate, true, _) => launch!(evaluate_short),
                (Direction::Evaluate, false, 0) => launch!(evaluate_consecutive),
                (Direction::Evaluate, false, _) => launch!(evaluate_strided),
                (Direction::Interpolate, true, _) => launch!(interpolate_short),
                (Direction::Interpolate, false, 0) => launch!(interpolate_consecutive),
                (Direction::Interpolate, false, _) => launch!(interpolate_strided),
            }
        }
        Ok(())
    }
}
