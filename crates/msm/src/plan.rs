//! [`Msm`], which prepares the bases and holds them.

use std::fmt;

use ark_ec::short_weierstrass::Affine;
#[cfg(doc)]
use limbwise_runtime::Error;
use limbwise_runtime::{Buffer, Device, Result, Variant, ViewMut};

use crate::curve::{self, Xy};
use crate::memory::{Memory, Placement, Plan};
use crate::support::{self, Support};
use crate::{
    AnyCurve, Curve, Tuning, accumulate, bases, digits, pairs, precompute, reduce, segments, sort,
};

/// How much memory and set-up time to spend on faster MSMs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precompute {
    /// Keeps only the bases. This suits bases that are used for a few MSMs.
    None,
    /// Keeps a multiple of each base for every window, so that all windows share one bucket set.
    /// From 2^20 bases on, this takes 12 to 15 times the memory, for scalars of about 255 bits.
    AllWindows,
}

/// A fixed vector of bases, prepared for multi-scalar multiplication (MSM) by many scalar vectors.
///
/// # Examples
///
/// ```
/// use ark_ec::AffineRepr;
/// use ark_pallas::{Affine, Fr};
/// use limbwise_msm::{Msm, Precompute};
///
/// # fn main() -> limbwise_runtime::Result<()> {
/// # let gpu = limbwise_runtime::testing::device();
/// let g = Affine::generator();
/// let msm = Msm::new(&gpu, &[g, -g], Precompute::AllWindows)?;
/// let scalars = gpu.upload(&[Fr::from(7), Fr::from(2)])?;
/// assert_eq!(msm.compute(&scalars)?, g * Fr::from(5));
/// # Ok(())
/// # }
/// ```
///
/// # Errors
///
/// Every constructor returns [`Error::Invalid`] if the curve's coefficient a is not zero, and
/// [`Error::NoNvrtc`] or [`Error::Compile`] if the kernels cannot be built. Every fallible method
/// may return [`Error::OutOfMemory`] or [`Error::OutOfHostMemory`], after which the `Msm` stays
/// usable, and [`Error::Driver`] or [`Error::Faulted`] if the device has failed.
pub struct Msm<C: AnyCurve> {
    /// The bases that are kept, followed by their precomputed multiples if there are any.
    pub(crate) tables: Buffer<Xy<C::BaseField>>,
    /// This is `None` if every base is kept.
    pub(crate) support: Option<Support>,
    /// The number of bases, with those that were dropped.
    pub(crate) len: usize,
    pub(crate) plan: Plan,
    /// Whether the budget has scratch for several MSMs at once.
    pub(crate) can_overlap: bool,
    /// The scratch that one of several overlapping MSMs may use.
    pub(crate) room: usize,
    pub(crate) tuning: Tuning,
    pub(crate) digits: digits::Kernels<C::ScalarField>,
    pub(crate) sort: sort::Kernels,
    pub(crate) segments: segments::Kernels,
    pub(crate) accumulate: accumulate::Kernels<C::BaseField>,
    pub(crate) reduce: reduce::Kernels<C::BaseField>,
}

impl<C: Curve> Msm<C> {
    /// Takes over bases that are already in a buffer, with no limit on memory. The bases must meet
    /// the conditions of [`Self::new`].
    ///
    /// With a pinned buffer and no precomputation, the bases stay in host memory and are streamed.
    ///
    /// # Errors
    ///
    /// See [the type's errors](Self#errors).
    pub fn from_buffer(bases: Buffer<Affine<C>>, precompute: Precompute) -> Result<Self> {
        curve::check::<C>()?;
        let (device, tuning) = (&bases.device().clone(), Tuning::DEFAULT);
        let bases = bases::cast(bases)?;
        let placement = match Placement::fastest(precompute) {
            Placement::Resident if bases.is_pinned() => Placement::Streamed,
            placement => placement,
        };
        let plan = Plan::within::<C>(device, placement, bases.len(), Memory::UNLIMITED, tuning)?;
        device.load_all(&Self::programs_of(device, plan))?;
        let tables = match plan.placement {
            Placement::Precomputed => {
                precompute::tables(device, plan.len, plan.windows, |mut to| to.copy_from(&bases))?
            }
            Placement::Resident | Placement::Streamed => bases,
        };
        Self::with_tables(tables, plan, Memory::UNLIMITED, tuning)
    }
}

impl<C: AnyCurve> Msm<C> {
    /// Copies bases to a device. They must lie in the prime-order subgroup, as arkworks' checked
    /// constructors ensure. Points at infinity and repeated points are fine, and if many are at
    /// infinity, those take neither memory nor time.
    ///
    /// The MSM adapts to [`Device::free_memory`]: first it drops the precomputation, then it splits
    /// the input into pieces, and last it streams the bases from pinned host memory.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if less than [`Memory::least`] is free, or another of
    /// [the type's errors](Self#errors).
    pub fn new(device: &Device, bases: &[Affine<C>], precompute: Precompute) -> Result<Self> {
        let (most, least) = (
            Memory::most::<C>(device, bases.len(), precompute),
            Memory::least::<C>(device, bases.len()),
        );
        Self::within(device, bases, precompute, most.share_of(device.free_memory()?, least))
    }

    /// Works like [`Self::new`], but adapts to `budget` instead of the device's free memory.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the budget's scratch is too small for any plan, or another of
    /// [the type's errors](Self#errors).
    pub fn within(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        budget: Memory,
    ) -> Result<Self> {
        Self::upload(device, bases, precompute, budget, Tuning::DEFAULT)
    }

    /// Works like [`Self::new`], but with the given settings and no limit on memory.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if [`Tuning::piece`] or [`Tuning::share`] is out of range, or another of
    /// [the type's errors](Self#errors).
    pub fn with_tuning(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        tuning: Tuning,
    ) -> Result<Self> {
        tuning.check()?;
        Self::upload(device, bases, precompute, Memory::UNLIMITED, tuning)
    }

    /// Applies [`Tuning::width`] to later MSMs, and ignores the other settings. Precomputed tables
    /// keep their own width, and so does a plan for a tight budget.
    #[must_use]
    pub fn tuned(self, Tuning { width, .. }: Tuning) -> Self {
        Self { tuning: Tuning { width, ..self.tuning }, ..self }
    }

    fn upload(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        curve::check::<C>()?;
        let plan = |len, kept| {
            let (placement, budget) = (Placement::fastest(precompute), Memory { kept, ..budget });
            Plan::within::<C>(device, placement, len, budget, tuning)
        };
        // Fewer bases may take windows that need more scratch, and so fail a budget that all fit.
        let sparse = support::indices(bases).and_then(|indices| {
            let kept = budget.kept.saturating_sub(size_of_val(&indices[..]));
            Some((plan(indices.len(), kept).ok()?, indices))
        });
        let Some((plan, indices)) = sparse else {
            return Self::with_plan(device, bases, plan(bases.len(), budget.kept)?, budget, tuning);
        };
        let msm = Self::with_plan(device, &support::select(bases, &indices), plan, budget, tuning)?;
        let support = Support::upload(device, indices, plan.placement == Placement::Streamed)?;
        Ok(Self { support: Some(support), len: bases.len(), ..msm })
    }

    fn with_plan(
        device: &Device,
        bases: &[Affine<C>],
        plan: Plan,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        device.load_all(&Self::programs_of(device, plan))?;
        let len = bases.len();
        let write = |to: ViewMut<_>| bases::write(to, bases);
        let fill = |mut buffer: Buffer<_>| write(buffer.view_mut()).map(|()| buffer);
        let tables = match plan.placement {
            Placement::Precomputed => precompute::tables(device, len, plan.windows, write)?,
            Placement::Resident => fill(device.alloc(len)?)?,
            Placement::Streamed => fill(device.alloc_pinned(len)?)?,
        };
        Self::with_tables(tables, plan, budget, tuning)
    }

    fn with_tables(
        tables: Buffer<Xy<C::BaseField>>,
        plan: Plan,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        let device = tables.device();
        Ok(Self {
            support: None,
            len: plan.len,
            plan,
            can_overlap: plan.can_overlap::<C>(device, budget),
            room: budget.room(),
            tuning,
            digits: digits::Kernels::load(device, &digits::program::<C::ScalarField>())?,
            sort: sort::Kernels::load(device, &sort::program(sort::threads(device)))?,
            segments: segments::Kernels::load(device, &segments::program())?,
            accumulate: accumulate::Kernels::load(device, &accumulate::program::<C::BaseField>())?,
            reduce: reduce::Kernels::load(device, &reduce::program::<C::BaseField>())?,
            tables,
        })
    }

    /// Lists the programs that batches of up to `count` MSMs of `len` bases run, for
    /// [`Device::load_all`]. The slowest to compile come first.
    pub fn programs(
        device: &Device,
        len: usize,
        count: usize,
        precompute: Precompute,
    ) -> Vec<Variant> {
        let plan = Plan::whole::<C>(Placement::fastest(precompute), len, Tuning::DEFAULT);
        let terms = plan.terms().saturating_mul(count);
        let paired = Tuning::DEFAULT.pairs::<C::BaseField>(terms);
        Self::programs_of(device, Plan { paired, ..plan })
    }

    fn programs_of(device: &Device, plan: Plan) -> Vec<Variant> {
        let in_pairs = pairs::program::<C::BaseField>;
        let tables = precompute::program::<C::BaseField>;
        let all = [
            plan.paired.then(|| pairs::Kernels::<C::BaseField>::variant("", in_pairs())),
            (plan.placement == Placement::Precomputed)
                .then(|| precompute::Kernels::<C::BaseField>::variant("", tables())),
            Some(reduce::Kernels::<C::BaseField>::variant("", reduce::program::<C::BaseField>())),
            Some(accumulate::Kernels::<C::BaseField>::variant(
                "",
                accumulate::program::<C::BaseField>(),
            )),
            Some(sort::Kernels::variant("", sort::program(sort::threads(device)))),
            Some(segments::Kernels::variant("", segments::program())),
            Some(digits::Kernels::<C::ScalarField>::variant(
                "",
                digits::program::<C::ScalarField>(),
            )),
        ];
        all.into_iter().flatten().collect()
    }

    /// Returns the bytes of GPU memory that the bases and their precomputed multiples occupy.
    pub fn bytes(&self) -> usize {
        let indices = self.support.as_ref().map_or(0, |support| support.on_device.len());
        let bytes = self.tables.len() * size_of::<Xy<C::BaseField>>() + indices * size_of::<u32>();
        if self.tables.is_pinned() { 0 } else { bytes }
    }

    /// Returns whether the memory budget has room for MSMs on several streams at once.
    pub fn can_overlap(&self) -> bool {
        self.can_overlap
    }
}

impl<C: AnyCurve> fmt::Debug for Msm<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Msm").field("bases", &self.len).finish_non_exhaustive()
    }
}
