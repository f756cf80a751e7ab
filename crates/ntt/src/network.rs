//! What a plan asks of the passes of either kind of field.

use std::ops::Range;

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
    pub const DEFAULT: Self = Self { tile_bits: 9, radix_bits: 2, resident_threads: 640 };

    /// That, or for a field of one word the best compromise over sizes and batches.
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

    /// The layers of each pass in turn.
    pub(crate) fn passes(&self, layers: u32, cut: Cut) -> Vec<Range<u32>> {
        let mut passes = cut.apply(layers);
        if self.merges() {
            passes.reverse();
        }
        passes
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

/// Whether number `pass` over `len` elements should start early. A shorter one would wait for the
/// host, and its few blocks would crowd on the multiprocessors that are free first.
pub(crate) fn starts_early<F>(pass: usize, len: usize) -> bool {
    pass > 0 && len * size_of::<F>() >= 32 << 20
}

/// How many layers a pass can run.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    /// The most in the pass that has layer 0.
    pub(crate) lowest: u32,
    /// The most in any other pass.
    pub(crate) strided: u32,
    /// That pass must run a multiple of this many, and `lowest` and `strided` are multiples.
    pub(crate) unit: u32,
}

impl Cut {
    /// From the top: as few passes as can be, and at least one. Equal shares hide the memory traffic
    /// of each behind its arithmetic.
    fn apply(self, layers: u32) -> Vec<Range<u32>> {
        let Self { lowest, strided, unit } = self;
        let mut high = layers;
        let share = |passes_left| {
            let equal = high.div_ceil(unit) / passes_left * unit;
            let share = if passes_left == 1 { high } else { strided.min(equal) };
            high -= share;
            high..high + share
        };
        (1..=1 + layers.saturating_sub(lowest).div_ceil(strided)).rev().map(share).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Cut;

    #[test]
    fn large_transforms_take_few_passes() {
        let big = Cut { lowest: 8, strided: 6, unit: 2 };
        assert_eq!(big.apply(0).len(), 1);
        assert_eq!(big.apply(20), [14..20, 8..14, 0..8]);
        assert_eq!(big.apply(21), [17..21, 11..17, 5..11, 0..5]);
        let word = Cut { lowest: 14, strided: 10, unit: 1 };
        assert_eq!(word.apply(24), [14..24, 0..14]);
        assert_eq!(word.apply(25), [17..25, 9..17, 0..9]);
    }
}
