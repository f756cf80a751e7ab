//! How scalars are cut into windows.

use ark_ff::PrimeField;
use limbwise_runtime::Plain;

use crate::{Curve, Precompute};

const WIDTHS: std::ops::RangeInclusive<u32> = 2..=23;

/// Sizes that are no part of the API: tests and sweeps vary them.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The bits in a window, instead of the cheapest number.
    pub width: Option<u32>,
    /// Longer inputs go in pieces, which bounds the scratch memory.
    pub piece: usize,
    /// The entries of a thread that adds them singly, where there are enough to fill the card.
    pub share: usize,
    /// Whether entries are added in pairs where memory allows, instead of where that is faster.
    pub paired: Option<bool>,
}

impl Tuning {
    /// The fastest on an H100.
    pub const DEFAULT: Self = Self { width: None, piece: 1 << 26, share: 48, paired: None };

    pub(crate) fn singly(self) -> Self {
        Self { paired: Some(false), ..self }
    }

    /// Pairs save a sixth of the products, but read each base twice and take more registers. In the
    /// groups of BLS12-381, those cost as much as the products save.
    pub(crate) fn pairs<C: Curve>(self, entries: usize) -> bool {
        self.paired.unwrap_or(match size_of::<C::BaseField>() {
            32 => entries >= 1 << 26,
            64 => entries >= 1 << 22,
            _ => false,
        })
    }
}

/// Mirrors `Layout` in `entry.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Layout {
    pub(crate) scalars: u32,
    pub(crate) windows: u32,
    pub(crate) set_stride: u32,
    pub(crate) table_stride: u32,
    pub(crate) fine_bits: u32,
    pub(crate) coarse_bins: u32,
}

// SAFETY: its fields are integers of one size.
#[expect(unsafe_code, reason = "a kernel's argument")]
unsafe impl Plain for Layout {}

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

    /// For at most [`Self::most_scalars`]. An entry names the base `window * table_stride + scalar`.
    pub(crate) fn layout(self, scalars: usize, table_stride: usize) -> Layout {
        let fine_bits = self.set_bits().div_ceil(2);
        Layout {
            scalars: scalars as u32,
            windows: self.count,
            set_stride: if self.sets == 1 { 0 } else { 1 << self.set_bits() },
            table_stride: table_stride as u32,
            fine_bits,
            coarse_bins: (self.buckets() >> fine_bits) as u32,
        }
    }

    /// The most scalars whose digits can be counted in 31 bits.
    pub(crate) fn most_scalars(self) -> usize {
        i32::MAX as usize / self.count as usize
    }
}
