//! What a multiplication takes of a card, and how it makes do with less.

use ark_ec::short_weierstrass::Affine;
use limbwise_runtime::{Device, Error, Result};

use crate::accumulate::Grid;
use crate::curve::Xyzz;
use crate::reduce::FAN_IN;
use crate::sort::Entry;
use crate::windows::Windows;
use crate::{Curve, Precompute, Tuning};

/// Each piece empties its own buckets, so many more would cost more than the additions do.
const MOST_PIECES: usize = 64;
const LEAST_PIECE: usize = 64;
/// With scratch for this many multiplications, they may run on several streams at once.
const OVERLAPPING: usize = 3;

/// Bytes of a card. Multiplications that take turns can share their scratch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    /// For the bases and their multiples.
    pub kept: usize,
    /// While a multiplication runs.
    pub scratch: usize,
}

impl Memory {
    pub(crate) const UNLIMITED: Self = Self { kept: usize::MAX, scratch: usize::MAX };

    /// What `len` bases want. Any further scratch goes to adding in pairs, and to overlap.
    pub fn most<C: Curve>(device: &Device, len: usize, precompute: Precompute) -> Self {
        let [plain, wanted] =
            [Placement::Resident, Placement::fastest(precompute)].map(|placement| {
                Plan::whole::<C>(placement, len, Tuning::DEFAULT.singly()).memory::<C>(device)
            });
        Self { kept: wanted.kept, scratch: plain.scratch.max(wanted.scratch) }
    }

    /// The bytes without which `len` bases are refused.
    pub fn least<C: Curve>(device: &Device, len: usize) -> usize {
        let plans = Plan::in_ever_more_pieces::<C>(Placement::Streamed, len, Tuning::DEFAULT);
        plans.map(|plan| plan.memory::<C>(device).scratch).min().unwrap_or(0)
    }

    /// Divides `bytes`, of which the scratch gets at least `least`. `self` is the most of use.
    pub fn share_of(self, bytes: usize, least: usize) -> Self {
        let scratch = match bytes.checked_sub(self.kept) {
            Some(rest) if rest >= self.scratch => rest,
            _ => self.scratch.min(bytes / 2).max(least).min(bytes),
        };
        Self { kept: bytes - scratch, scratch }
    }
}

/// Where the bases are, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Precomputed,
    Resident,
    /// In pinned host memory, and on the card a piece at a time.
    Streamed,
}

impl Placement {
    pub(crate) fn fastest(precompute: Precompute) -> Self {
        match precompute {
            Precompute::None => Self::Resident,
            Precompute::AllWindows => Self::Precomputed,
        }
    }
}

/// How `len` bases are kept, and how their scalars are cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) placement: Placement,
    pub(crate) len: usize,
    /// The most scalars that go through the steps together.
    pub(crate) piece: usize,
    pub(crate) windows: Windows,
    /// Whether entries may be added in pairs, which takes more scratch.
    pub(crate) paired: bool,
}

impl Plan {
    /// The fastest that fits, from `placement` on. Pairs are given up first, then
    /// precomputation, and then pieces are made.
    pub(crate) fn within<C: Curve>(
        device: &Device,
        placement: Placement,
        len: usize,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        let first = Self::whole::<C>(placement, len, tuning);
        // An entry has 32 bits to name a multiple.
        let first = Some(first).filter(|plan| {
            placement != Placement::Precomputed || u32::try_from(plan.table_len()).is_ok()
        });
        let others = [Placement::Resident, Placement::Streamed]
            .into_iter()
            .flat_map(|placement| Self::in_ever_more_pieces::<C>(placement, len, tuning));
        let fits = |plan: &Self| {
            let Memory { kept, scratch } = plan.memory::<C>(device);
            kept <= budget.kept && scratch <= budget.scratch
        };
        let first = first.into_iter().flat_map(|plan| [plan, Self { paired: false, ..plan }]);
        let too_little = || Error::out_of_memory(Memory::least::<C>(device, len), budget.scratch);
        first.chain(others).find(fits).ok_or_else(too_little)
    }

    pub(crate) fn whole<C: Curve>(placement: Placement, len: usize, tuning: Tuning) -> Self {
        let piece = len.min(tuning.piece).max(1);
        let precompute = match placement {
            Placement::Precomputed => Precompute::AllWindows,
            Placement::Resident | Placement::Streamed => Precompute::None,
        };
        let windows = Windows::choose::<C>(piece, precompute, tuning);
        let piece = piece.min(windows.most_scalars());
        let paired = tuning.pairs::<C>(piece * windows.count as usize);
        Self { placement, len, piece, windows, paired }
    }

    fn in_ever_more_pieces<C: Curve>(
        placement: Placement,
        len: usize,
        tuning: Tuning,
    ) -> impl Iterator<Item = Self> {
        (0..=MOST_PIECES.ilog2()).map(move |halvings| {
            let piece = len.div_ceil(1 << halvings).max(LEAST_PIECE).min(tuning.piece);
            Self::whole::<C>(placement, len, Tuning { piece, ..tuning.singly() })
        })
    }

    /// Whether `scratch` has room to spare for this plan.
    pub(crate) fn can_overlap<C: Curve>(self, device: &Device, scratch: usize) -> bool {
        self.memory::<C>(device).scratch <= scratch / OVERLAPPING
    }

    fn table_len(self) -> usize {
        match self.placement {
            Placement::Precomputed => self.len * self.windows.count as usize,
            Placement::Resident => self.len,
            Placement::Streamed => 0,
        }
    }

    fn memory<C: Curve>(self, device: &Device) -> Memory {
        let Self { piece, windows, paired, .. } = self;
        let (base, point, word) = (size_of::<Affine<C>>(), size_of::<Xyzz<C>>(), size_of::<u32>());
        let digits = piece * windows.count as usize;
        let entries = digits * size_of::<Entry>();
        let Grid { threads, most_pairs, .. } =
            Grid::new::<C>(device, digits, paired, Tuning::DEFAULT);

        let sorting = entries + 2 * windows.buckets() * word;
        let adding = (windows.buckets() + (windows.sets * windows.width) as usize) * point
            + (threads + threads / FAN_IN) * (point + word)
            + threads * most_pairs * size_of::<C::BaseField>();
        let streamed = if self.placement == Placement::Streamed { piece * base } else { 0 };
        Memory { kept: self.table_len() * base, scratch: entries + sorting.max(adding) + streamed }
    }
}
