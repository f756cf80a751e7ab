//! The GPU memory that an MSM needs, and the choice of the fastest plan within a budget.

use limbwise_field_cuda::Element;
use limbwise_runtime::{Device, Error, Result};

use crate::accumulate::{Grid, Size};
use crate::curve::{Xy, Xyzz};
use crate::pairs::PairGrid;
use crate::reduce::FAN_IN;
use crate::sort::{Entry, MAX_BASES, Term};
use crate::windows::Windows;
use crate::{AnyCurve, Precompute, Tuning};

/// Each piece has its own bucket reduction. With many more pieces, the reductions would cost more
/// than the accumulation.
const MAX_PIECES: usize = 64;
const MIN_PIECE: usize = 64;
/// If the budget has scratch for this many MSMs, they may run on several streams at once.
const OVERLAPPING: usize = 3;

/// An amount of GPU memory in bytes: what an MSM needs, or a budget for
/// [`Msm::within`](crate::Msm::within).
///
/// A program with several sets of bases can use this to divide the GPU among them. Their `kept`
/// bytes add up, but MSMs that run one after another can share their `scratch`.
///
/// # Examples
///
/// ```
/// use ark_bn254::g1::Config;
/// use limbwise_msm::{Memory, Precompute};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let wanted = Memory::most::<Config>(&gpu, 1 << 20, Precompute::None);
/// assert_eq!(wanted.kept, 64 << 20);
/// let budget = wanted.share_of(100 << 20, Memory::least::<Config>(&gpu, 1 << 20));
/// assert_eq!(budget.kept + budget.scratch, 100 << 20);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    /// The bytes of the bases and their precomputed multiples, which stay allocated.
    pub kept: usize,
    /// The bytes that are allocated only while an MSM runs.
    pub scratch: usize,
}

impl Memory {
    pub(crate) const UNLIMITED: Self = Self { kept: usize::MAX, scratch: usize::MAX };

    /// Returns the scratch that each of several overlapping MSMs may use.
    pub(crate) fn room(self) -> usize {
        self.scratch / OVERLAPPING
    }

    /// Returns the memory with which an MSM of `len` bases needs no fallback. Any further scratch is
    /// used for affine pairs, and to overlap MSMs on several streams.
    pub fn most<C: AnyCurve>(device: &Device, len: usize, precompute: Precompute) -> Self {
        let [plain, wanted] =
            [Placement::Resident, Placement::fastest(precompute)].map(|placement| {
                Plan::whole::<C>(placement, len, Tuning::DEFAULT.singly()).memory::<C>(device)
            });
        Self { kept: wanted.kept, scratch: plain.scratch.max(wanted.scratch) }
    }

    /// Returns the fewest bytes with which an MSM of `len` bases can run. All of them are scratch,
    /// as the bases then stay in host memory.
    pub fn least<C: AnyCurve>(device: &Device, len: usize) -> usize {
        let plans = Plan::with_more_and_more_pieces::<C>(Placement::Streamed, len, Tuning::DEFAULT);
        plans.map(|plan| plan.memory::<C>(device).scratch).min().unwrap_or(0)
    }

    /// Splits `bytes` into a budget, where `self` is from [`Self::most`] and `least` from
    /// [`Self::least`].
    ///
    /// If both parts of `self` fit, the scratch gets the surplus. Otherwise the scratch gets up to
    /// half of `bytes`, or `least` if that is more, and the bases get the rest.
    pub fn share_of(self, bytes: usize, least: usize) -> Self {
        let scratch = match bytes.checked_sub(self.kept) {
            Some(rest) if rest >= self.scratch => rest,
            _ => self.scratch.min(bytes / 2).max(least).min(bytes),
        };
        Self { kept: bytes - scratch, scratch }
    }
}

/// Where the bases are kept, from the fastest choice to the one that needs the least GPU memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Precomputed,
    Resident,
    /// The bases stay in pinned host memory, and are copied to the GPU a piece at a time.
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
    /// Whether terms may be added in pairs, which takes more scratch.
    pub(crate) paired: bool,
}

impl Plan {
    /// Returns the fastest plan that fits the budget, starting from `placement`. It gives up affine
    /// pairs first, then precomputation, then splits the input into pieces, and last streams the bases.
    pub(crate) fn within<C: AnyCurve>(
        device: &Device,
        placement: Placement,
        len: usize,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        let first = Self::whole::<C>(placement, len, tuning);
        let first = Some(first)
            .filter(|plan| placement != Placement::Precomputed || plan.table_len() <= MAX_BASES);
        let others = [Placement::Resident, Placement::Streamed]
            .into_iter()
            .flat_map(|placement| Self::with_more_and_more_pieces::<C>(placement, len, tuning));
        let fits = |plan: &Self| {
            let Memory { kept, scratch } = plan.memory::<C>(device);
            kept <= budget.kept && scratch <= budget.scratch
        };
        let first = first.into_iter().flat_map(|plan| [plan, Self { paired: false, ..plan }]);
        let too_little = || Error::out_of_memory(Memory::least::<C>(device, len), budget.scratch);
        first.chain(others).find(fits).ok_or_else(too_little)
    }

    /// Returns the plan with the fewest pieces that `tuning` allows, whatever its memory.
    pub(crate) fn whole<C: AnyCurve>(placement: Placement, len: usize, tuning: Tuning) -> Self {
        let piece = len.min(tuning.piece).max(1);
        let precompute = match placement {
            Placement::Precomputed => Precompute::AllWindows,
            Placement::Resident | Placement::Streamed => Precompute::None,
        };
        let windows = Windows::choose::<C::ScalarField>(piece, precompute, tuning);
        let piece = piece.min(windows.max_scalars());
        let paired = tuning.pairs::<C::BaseField>(piece * windows.count as usize);
        Self { placement, len, piece, windows, paired }
    }

    fn with_more_and_more_pieces<C: AnyCurve>(
        placement: Placement,
        len: usize,
        tuning: Tuning,
    ) -> impl Iterator<Item = Self> {
        (0..=MAX_PIECES.ilog2()).map(move |halvings| {
            let piece = len.div_ceil(1 << halvings).max(MIN_PIECE).min(tuning.piece);
            Self::whole::<C>(placement, len, Tuning { piece, ..tuning.singly() })
        })
    }

    /// Returns whether `budget` has scratch for several MSMs of this plan at once.
    pub(crate) fn can_overlap<C: AnyCurve>(self, device: &Device, budget: Memory) -> bool {
        self.memory::<C>(device).scratch <= budget.room()
    }

    /// Returns the most terms in one piece.
    pub(crate) fn terms(self) -> usize {
        self.piece * self.windows.count as usize
    }

    fn table_len(self) -> usize {
        match self.placement {
            Placement::Precomputed => self.len.saturating_mul(self.windows.count as usize),
            Placement::Resident => self.len,
            Placement::Streamed => 0,
        }
    }

    pub(crate) fn memory<C: AnyCurve>(self, device: &Device) -> Memory {
        let Self { piece, windows, paired, .. } = self;
        let (base, point) = (size_of::<Xy<C::BaseField>>(), size_of::<Xyzz<C::BaseField>>());
        let size = Size { buckets: windows.buckets(), terms: self.terms() };
        let grid = Grid::new::<C::BaseField>(device, size, paired, Tuning::DEFAULT);
        let sums = (windows.sets * windows.width) as usize * point;
        let streamed = if self.placement == Placement::Streamed { piece * base } else { 0 };
        Memory {
            kept: self.table_len().saturating_mul(base),
            scratch: scratch::<C::BaseField>(size, grid) + sums + streamed,
        }
    }
}

/// Returns the most bytes that steps 1 to 4 hold at once.
pub(crate) fn scratch<F: Element>(Size { buckets, terms }: Size, grid: Grid) -> usize {
    let (point, word, cuts) = (size_of::<Xyzz<F>>(), size_of::<u32>(), grid.division.cuts());
    // The sort has counters for its coarse bins too, and rounds the last bin up.
    let sorted = terms * size_of::<Term>() + 2 * buckets * word;
    let adding = (buckets + cuts) * point
        + cuts.div_ceil(FAN_IN) * (point + word)
        + grid.division.bytes()
        + grid.pairs.map_or(0, PairGrid::bytes::<F>);
    sorted + adding.max(terms * size_of::<Entry>())
}
