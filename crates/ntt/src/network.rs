//! What a plan asks of the passes of either kind of field.

use limbwise_field_cuda::Field;
use limbwise_runtime::View;

use crate::Batch;
use crate::tables::Scaling;

/// The shape of a pass. It is no part of the API: tests and sweeps vary it.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// A block transforms `2^tile_bits` elements.
    pub tile_bits: u32,
    /// A thread holds `2^radix_bits` of them.
    pub radix_bits: u32,
    /// The threads that should fit on a multiprocessor, which caps their registers.
    pub resident_threads: u32,
}

impl Tiling {
    /// The fastest for a big field on an H100.
    pub const DEFAULT: Self = Self { tile_bits: 9, radix_bits: 2, resident_threads: 768 };

    /// That, or for a field of one word the best compromise over sizes and batches on an H200.
    pub const fn of<F: Field>() -> Self {
        match (F::IS_WORD, size_of::<F>()) {
            (false, _) => Self::DEFAULT,
            (true, 4) => Self { tile_bits: 14, radix_bits: 5, resident_threads: 1024 },
            (true, _) => Self { tile_bits: 12, radix_bits: 4, resident_threads: 1024 },
        }
    }

    pub(crate) fn threads(self) -> usize {
        1 << (self.tile_bits - self.radix_bits)
    }

    pub(crate) fn resident_blocks(self) -> usize {
        (self.resident_threads as usize / self.threads()).clamp(1, 16)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Inverse,
}

/// Which way the layers run, and so which way the order changes.
#[derive(Clone, Copy)]
pub(crate) enum Network<'a, F> {
    /// Natural to reversed.
    Split,
    /// The same, reading `2^log_size` coefficients for each transform from elsewhere.
    SplitFrom { coefficients: View<'a, F>, log_size: u32 },
    /// Reversed to natural.
    Merge,
}

/// One run of a network over a batch.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, F> {
    pub(crate) network: Network<'a, F>,
    pub(crate) direction: Direction,
    pub(crate) batch: Batch,
    /// For the input of a forward transform, or the output of an inverse one.
    pub(crate) scaling: Option<&'a Scaling<F>>,
}

impl<'a, F: Field> Job<'a, F> {
    pub(crate) fn merges(&self) -> bool {
        matches!(self.network, Network::Merge)
    }

    /// What the first pass reads if it is not in place, and how many layers there are to run.
    pub(crate) fn source(&self, log_size: u32) -> (Option<View<'a, F>>, u32) {
        match self.network {
            Network::SplitFrom { coefficients, log_size } => (Some(coefficients), log_size),
            Network::Split | Network::Merge => (None, log_size),
        }
    }

    /// Whether number `pass` of `passes` applies a scaling.
    pub(crate) fn scales(&self, pass: usize, passes: usize) -> bool {
        let scaling_pass = if self.direction == Direction::Forward { 0 } else { passes - 1 };
        self.scaling.is_some() && pass == scaling_pass
    }

    /// The scaling's two tables.
    pub(crate) fn tables(&self) -> [Option<View<'a, F>>; 2] {
        let low = self.scaling.map(|scaling| &scaling.low);
        [low, self.scaling.and_then(|scaling| scaling.high.as_ref())]
            .map(|table| Some(table?.view()))
    }
}
