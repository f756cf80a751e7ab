//! How scalars are cut into windows.

use ark_ff::PrimeField;

use crate::{Curve, Precompute};

const WIDTHS: std::ops::RangeInclusive<u32> = 2..=23;

/// Sizes that are no part of the API: tests and sweeps vary them.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The bits in a window, instead of the cheapest number.
    pub width: Option<u32>,
    /// Longer inputs go in pieces, which bounds the scratch memory.
    pub piece: usize,
    /// The most threads of `accumulate`, in units of what the card holds at once.
    pub waves: usize,
    /// The blocks of `accumulate` on a multiprocessor, instead of what suits the field.
    pub resident_blocks: Option<usize>,
}

impl Tuning {
    /// The fastest on an H100.
    pub const DEFAULT: Self = Self { width: None, piece: 1 << 26, waves: 2, resident_blocks: None };
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Windows {
    pub(crate) width: u32,
    pub(crate) count: u32,
    /// The sets of buckets: one for each window, or one for all if each has its own table of bases.
    pub(crate) sets: u32,
}

impl Windows {
    /// The cheapest for pieces of `len` scalars.
    pub(crate) fn choose<C: Curve>(len: usize, precompute: Precompute, tuning: Tuning) -> Self {
        // A bucket takes two full additions and some memory traffic: about four entries' worth.
        let cost = |windows: &Self| len * windows.count as usize + 4 * windows.buckets();
        let of_width = |width| {
            let count = C::ScalarField::MODULUS_BIT_SIZE.div_ceil(width);
            let sets = if precompute == Precompute::None { count } else { 1 };
            Self { width, count, sets }
        };
        let width = tuning.width.filter(|width| WIDTHS.contains(width));
        let widths = width.map_or(WIDTHS, |width| width..=width);
        widths.map(of_width).min_by_key(cost).expect("there is a width")
    }

    /// A set has `2^set_bits` buckets: signed digits need only half of `2^width`.
    pub(crate) fn set_bits(self) -> u32 {
        self.width - 1
    }

    pub(crate) fn buckets(self) -> usize {
        (self.sets as usize) << self.set_bits()
    }

    /// The buckets from one window's set to the next one's.
    pub(crate) fn set_stride(self) -> u32 {
        if self.sets == 1 { 0 } else { 1 << self.set_bits() }
    }

    /// The most scalars whose digits can be counted in 31 bits.
    pub(crate) fn most_scalars(self) -> usize {
        i32::MAX as usize / self.count as usize
    }
}
