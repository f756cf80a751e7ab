//! How scalars are cut into windows, and the settings that override the defaults.

use std::ops::RangeInclusive;

use ark_ff::PrimeField;
use limbwise_runtime::{Error, Plain, Result};

use crate::Precompute;
use crate::sort::MAX_BASES;

const WIDTHS: RangeInclusive<u32> = 2..=23;
/// Step 1 keeps a word per coarse bin in shared memory, of which the smallest supported GPU has
/// 99 KiB. Only scalars of more than 276 bits can reach this limit.
const MAX_COARSE_BINS: usize = 24 << 10;
/// The second pass of the sort has a histogram for two coarse bins of this many bits.
const MAX_FINE_BITS: u32 = 11;
/// Sorting more digits of a batch together would take more memory, and save no time.
const MAX_BATCH_DIGITS: usize = 1 << 28;
const MAX_SHARE: usize = 1 << 16;

/// Settings that affect the speed and memory use of an MSM, but never its result.
///
/// The defaults suit most uses. Benchmarks and tests pass other values to
/// [`Msm::with_tuning`](crate::Msm::with_tuning).
///
/// # Examples
///
/// ```
/// use limbwise_msm::Tuning;
///
/// let tuning = Tuning { width: Some(16), ..Tuning::DEFAULT };
/// assert_eq!(tuning.paired, None);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The window width in bits, often called c. With `None`, a cost model chooses it.
    ///
    /// A width outside 2 to 23 counts as `None`, as does a width that needs too much shared memory,
    /// which happens only for scalars of more than 276 bits.
    pub width: Option<u32>,
    /// The most scalars to process at once, at least 1. A longer input is split into pieces of this
    /// length, which bounds the scratch memory.
    pub piece: usize,
    /// The most bases of one bucket that one thread adds up, from 1 to 65,536. A fuller bucket is
    /// divided among threads, and so is every bucket of more than 511.
    pub share: usize,
    /// Whether to add neighbouring bases in affine pairs first, if memory allows. With `None`, pairs
    /// are used for the field sizes and lengths at which they were measured to be faster.
    pub paired: Option<bool>,
}

impl Tuning {
    /// The settings that are fastest on an H100.
    pub const DEFAULT: Self = Self { width: None, piece: 1 << 26, share: 128, paired: None };

    pub(crate) fn check(self) -> Result<()> {
        Error::check_range("piece of a tuning", 1..=usize::MAX, self.piece)?;
        Error::check_range("share of a tuning", 1..=MAX_SHARE, self.share)
    }

    pub(crate) fn singly(self) -> Self {
        Self { paired: Some(false), ..self }
    }

    /// Decides whether to use affine pairs for coordinates in `F`.
    ///
    /// Pairs save up to a third of the field products, but need inversions and more memory traffic.
    /// The thresholds were measured on both groups of BN254 and of BLS12-381.
    pub(crate) fn pairs<F>(self, terms: usize) -> bool {
        self.paired.unwrap_or(match size_of::<F>() {
            32 => terms >= 1 << 27,
            48 => terms >= 1 << 23,
            64 | 96 => terms >= 1 << 21,
            _ => false,
        })
    }
}

/// Mirrors `Layout` in `entry.cuh`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Layout {
    pub(crate) rows: u32,
    pub(crate) vector_buckets: u32,
    pub(crate) run_len: u32,
    pub(crate) scalars: u32,
    pub(crate) windows: u32,
    pub(crate) width: u32,
    pub(crate) set_stride: u32,
    pub(crate) table_stride: u32,
    pub(crate) fine_bits: u32,
    pub(crate) coarse_bins: u32,
}

// SAFETY: its fields are integers of one size.
#[expect(unsafe_code, reason = "a kernel's argument")]
unsafe impl Plain for Layout {}

/// A division of the scalars into `count` windows of `width` bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Windows {
    pub(crate) width: u32,
    pub(crate) count: u32,
    /// The number of bucket sets: one per window, or one in all if each window has its own table of
    /// precomputed bases.
    pub(crate) sets: u32,
}

impl Windows {
    /// Chooses the cheapest windows for pieces of `len` scalars in `S`.
    pub(crate) fn choose<S: PrimeField>(
        len: usize,
        precompute: Precompute,
        tuning: Tuning,
    ) -> Self {
        let cost = |windows: &Self| windows.cost(len);
        let of_width = |width| {
            let count = S::MODULUS_BIT_SIZE.div_ceil(width);
            let sets = if precompute == Precompute::None { count } else { 1 };
            Self { width, count, sets }
        };
        let usable =
            WIDTHS.map(of_width).filter(|windows| windows.coarse_bins(1) <= MAX_COARSE_BINS);
        let requested = usable.clone().find(|windows| Some(windows.width) == tuning.width);
        requested.or_else(|| usable.min_by_key(cost)).expect("the narrowest windows always fit")
    }

    /// Estimates the time for `len` scalars, in additions of a term. Reducing a bucket takes about as
    /// long as adding three terms, but its first term is free.
    pub(crate) fn cost(self, len: usize) -> usize {
        len * self.count as usize + 2 * self.buckets()
    }

    /// A set has `2^set_bits` buckets, as signed digits need only half of `2^width`.
    pub(crate) fn set_bits(self) -> u32 {
        self.width - 1
    }

    pub(crate) fn buckets(self) -> usize {
        (self.sets as usize) << self.set_bits()
    }

    /// The second pass of the sort handles this many low bits of a bucket's index.
    fn fine_bits(self, vectors: usize) -> u32 {
        (self.set_bits() + vectors.ilog2()).div_ceil(2).min(MAX_FINE_BITS)
    }

    fn coarse_bins(self, vectors: usize) -> usize {
        (vectors * self.buckets()).div_ceil(1 << self.fine_bits(vectors))
    }

    /// Returns the layout for up to [`Self::max_vectors`] vectors of up to [`Self::max_scalars`]
    /// scalars. An entry refers to the base at index `window * table_stride + scalar`.
    pub(crate) fn layout(self, vectors: usize, scalars: usize, table_stride: usize) -> Layout {
        Layout {
            rows: vectors as u32,
            vector_buckets: self.buckets() as u32,
            run_len: 0,
            scalars: scalars as u32,
            windows: self.count,
            width: self.width,
            set_stride: if self.sets == 1 { 0 } else { 1 << self.set_bits() },
            table_stride: table_stride as u32,
            fine_bits: self.fine_bits(vectors),
            coarse_bins: self.coarse_bins(vectors) as u32,
        }
    }

    /// Returns how many of `wanted` vectors of `scalars` scalars to sort together. Any fewer
    /// fit too.
    pub(crate) fn max_vectors(self, wanted: usize, scalars: usize) -> usize {
        let most = wanted.min(MAX_BATCH_DIGITS / self.count as usize / scalars);
        (2..=most).take_while(|&count| self.coarse_bins(count) <= MAX_COARSE_BINS).count() + 1
    }

    /// Returns the most scalars whose digits can be counted in 31 bits.
    pub(crate) fn max_scalars(self) -> usize {
        (i32::MAX as usize / self.count as usize).min(MAX_BASES)
    }
}
