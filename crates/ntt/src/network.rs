//! The description of a transform that the multi-word and one-word kernels share, and its division
//! into passes.
//!
//! A *pass* is one kernel launch, which reads and writes global memory once. In a pass, each block
//! transforms one *tile* in shared memory. In a *round*, each thread runs a few butterfly layers in
//! registers.

use std::ops::Range;
use std::sync::OnceLock;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Result, View};

use crate::Batch;
use crate::tables::Scaling;

/// The shape of an NTT pass, for [`Ntt::with_tiling`](crate::Ntt::with_tiling). It changes the
/// speed, never the result.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// A thread block transforms a tile of `2^tile_bits` elements.
    pub tile_bits: u32,
    /// Each thread holds `2^radix_bits` elements in registers.
    pub radix_bits: u32,
    /// The occupancy to compile for, in threads per SM. It caps the registers of a thread.
    pub resident_threads: u32,
}

impl Tiling {
    /// The fastest tiling for a 256-bit field on an H100.
    pub const DEFAULT: Self = Self { tile_bits: 9, radix_bits: 2, resident_threads: 640 };

    /// The default tiling for a field. For one-word fields it is a compromise over sizes and
    /// batches.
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

/// The butterfly network, which fixes the order of the layers and so the order of the output.
#[derive(Clone, Copy)]
pub(crate) enum Network<'a, F> {
    /// Cooley–Tukey butterflies, from natural to bit-reversed order.
    Split,
    /// Like `Split`, but reads only `2^log_size` coefficients of each polynomial, from another
    /// view.
    SplitFrom { coefficients: View<'a, F>, log_size: u32 },
    /// Gentleman–Sande butterflies, from bit-reversed to natural order.
    Merge,
}

/// One run of a network over a batch.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, F> {
    pub(crate) network: Network<'a, F>,
    pub(crate) direction: Direction,
    pub(crate) batch: Batch,
    /// Scales the input of a forward transform, or the output of an inverse transform.
    pub(crate) scaling: Option<&'a Scaling<F>>,
}

impl<'a, F: Field> Job<'a, F> {
    pub(crate) fn merges(&self) -> bool {
        matches!(self.network, Network::Merge)
    }

    /// Returns the view that the first pass reads, unless it works in place, and the number of
    /// layers to run.
    pub(crate) fn source(&self, log_size: u32) -> (Option<View<'a, F>>, u32) {
        match self.network {
            Network::SplitFrom { coefficients, log_size } => (Some(coefficients), log_size),
            Network::Split | Network::Merge => (None, log_size),
        }
    }

    /// The layers of each pass, in launch order.
    pub(crate) fn passes(&self, layers: u32, limits: PassLimits) -> Vec<Range<u32>> {
        let mut passes = limits.divide(layers);
        if self.merges() {
            passes.reverse();
        }
        passes
    }

    /// Whether the pass at index `pass`, out of `passes`, applies the scaling.
    pub(crate) fn scales(&self, pass: usize, passes: usize) -> bool {
        let scaling_pass = if self.direction == Direction::Forward { 0 } else { passes - 1 };
        self.scaling.is_some() && pass == scaling_pass
    }

    /// The low and the high table of the scaling.
    pub(crate) fn tables(&self) -> [Option<View<'a, F>>; 2] {
        let low = self.scaling.map(|scaling| &scaling.low);
        [low, self.scaling.and_then(|scaling| scaling.high.as_ref())]
            .map(|table| Some(table?.view()))
    }
}

/// Whether a pass over `len` elements should use programmatic dependent launch. A smaller pass
/// would wait for the host anyway, and its few blocks would crowd onto the SMs that become free
/// first.
pub(crate) fn uses_dependent_launch<F>(pass: usize, len: usize) -> bool {
    pass > 0 && len * size_of::<F>() >= 32 << 20
}

/// Returns the value in `slot`, and makes it if this is its first use.
pub(crate) fn get_or_make<T>(slot: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match slot.get() {
        Some(value) => Ok(value),
        None => make().map(|value| slot.get_or_init(|| value)),
    }
}

/// The limits on the number of layers in one pass.
#[derive(Clone, Copy)]
pub(crate) struct PassLimits {
    /// The maximum for the pass that contains layer 0.
    pub(crate) lowest: u32,
    /// The maximum for any other pass.
    pub(crate) strided: u32,
    /// Each of those other passes runs a multiple of `unit` layers. Both maxima are multiples of
    /// it.
    pub(crate) unit: u32,
}

impl PassLimits {
    /// Divides the layers, from the top down, into as few passes as possible and at least one. The
    /// shares are equal so that each pass has enough arithmetic to hide its memory traffic.
    fn divide(self, layers: u32) -> Vec<Range<u32>> {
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
    use super::PassLimits;

    #[test]
    fn large_transforms_take_few_passes() {
        let big = PassLimits { lowest: 8, strided: 6, unit: 2 };
        assert_eq!(big.divide(0).len(), 1);
        assert_eq!(big.divide(20), [14..20, 8..14, 0..8]);
        assert_eq!(big.divide(21), [17..21, 11..17, 5..11, 0..5]);
        let word = PassLimits { lowest: 14, strided: 10, unit: 1 };
        assert_eq!(word.divide(24), [14..24, 0..14]);
        assert_eq!(word.divide(25), [17..25, 9..17, 0..9]);
    }
}
