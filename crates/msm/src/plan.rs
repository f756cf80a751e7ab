//! Bases on a device, and Pippenger's method over them.
#![expect(unsafe_code, reason = "the steps rely on each other's output")]

use std::fmt;

use ark_ec::short_weierstrass::{Affine, Projective};
use limbwise_runtime::{Buffer, Device, Error, Result, View};

use crate::accumulate::Grid;
use crate::memory::{Memory, Placement, Plan};
use crate::{Curve, PendingPoint, Tuning, accumulate, digits, precompute, reduce, sort};

/// How much memory and set-up to spend on faster multiplications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precompute {
    /// Keeps the bases alone. Right for a few multiplications.
    None,
    /// Keeps a multiple of each base for every window, so that all windows share their buckets.
    /// From 2^20 bases on, that is 12 to 15 times the memory.
    AllWindows,
}

/// Bases that stay on a device, to be multiplied by many vectors of scalars.
pub struct Msm<C: Curve> {
    /// The bases, then their multiples if any.
    tables: Buffer<Affine<C>>,
    plan: Plan,
    /// Whether the memory allows several multiplications at once.
    roomy: bool,
    tuning: Tuning,
    digits: digits::Kernels<C::ScalarField>,
    sort: sort::Kernels,
    accumulate: accumulate::Accumulator<C>,
    reduce: reduce::Kernels<C>,
}

impl<C: Curve> Msm<C> {
    /// Copies bases to a device. They must lie in the group of prime order, as arkworks' checked
    /// constructors ensure; infinity and repeats are fine.
    ///
    /// It makes do with [`Device::free_memory`]: first it drops the precomputation, then it works in
    /// pieces, and last it streams the bases from pinned host memory.
    pub fn new(device: &Device, bases: &[Affine<C>], precompute: Precompute) -> Result<Self> {
        let (most, least) = (
            Memory::most::<C>(device, bases.len(), precompute),
            Memory::least::<C>(device, bases.len()),
        );
        Self::within(device, bases, precompute, most.share_of(device.free_memory()?, least))
    }

    /// Takes bases that are in a buffer already, whatever the memory. From a pinned one and
    /// without precomputation, it streams them.
    pub fn from_buffer(bases: Buffer<Affine<C>>, precompute: Precompute) -> Result<Self> {
        let (device, tuning) = (&bases.device().clone(), Tuning::DEFAULT);
        let placement = match Placement::fastest(precompute) {
            Placement::Resident if bases.is_pinned() => Placement::Streamed,
            placement => placement,
        };
        let plan = Plan::within::<C>(device, placement, bases.len(), Memory::UNLIMITED, tuning)?;
        let tables = match plan.placement {
            Placement::Precomputed => {
                precompute::tables(device, plan.len, plan.windows, |mut to| to.copy_from(&bases))?
            }
            Placement::Resident | Placement::Streamed => bases,
        };
        Self::with_tables(tables, plan, Memory::UNLIMITED, tuning)
    }

    #[doc(hidden)]
    pub fn within(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        budget: Memory,
    ) -> Result<Self> {
        Self::upload(device, bases, precompute, budget, Tuning::DEFAULT)
    }

    #[doc(hidden)]
    pub fn with_tuning(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        tuning: Tuning,
    ) -> Result<Self> {
        Self::upload(device, bases, precompute, Memory::UNLIMITED, tuning)
    }

    /// With another width, unless the precomputation or a tight budget has fixed it.
    #[doc(hidden)]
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
        let len = bases.len();
        let plan = Plan::within::<C>(device, Placement::fastest(precompute), len, budget, tuning)?;
        let tables = match plan.placement {
            Placement::Precomputed => {
                precompute::tables(device, len, plan.windows, |mut to| to.write(bases))?
            }
            Placement::Resident => device.upload(bases)?,
            Placement::Streamed => {
                let mut pinned = device.alloc_pinned(len)?;
                pinned.view_mut().write(bases).map(|()| pinned)?
            }
        };
        Self::with_tables(tables, plan, budget, tuning)
    }

    fn with_tables(
        tables: Buffer<Affine<C>>,
        plan: Plan,
        budget: Memory,
        tuning: Tuning,
    ) -> Result<Self> {
        let device = tables.device();
        Ok(Self {
            plan,
            roomy: plan.can_overlap::<C>(device, budget.scratch),
            tuning,
            digits: digits::Kernels::load(device, &digits::program::<C::ScalarField>())?,
            sort: sort::Kernels::load(device, &sort::program(sort::threads(device)))?,
            accumulate: accumulate::Accumulator::load(device, plan.paired)?,
            reduce: reduce::Kernels::load(device, &reduce::program::<C>())?,
            tables,
        })
    }

    /// The bytes that it keeps on the device.
    pub fn bytes(&self) -> usize {
        if self.tables.is_pinned() { 0 } else { self.tables.len() * size_of::<Affine<C>>() }
    }

    /// Whether its budget has room for multiplications on several streams at once.
    #[doc(hidden)]
    pub fn can_overlap(&self) -> bool {
        self.roomy
    }

    /// The sum of `scalars[i] * bases[i]`. With fewer scalars than bases, it takes the first bases.
    pub fn compute<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<Projective<C>> {
        self.queue(scalars)?.wait()
    }

    /// As [`Self::compute`], queued on the stream of the scalars without waiting.
    pub fn queue<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<PendingPoint<C>> {
        let scalars = scalars.into();
        let (device, len) = (scalars.device(), scalars.len());
        if len > self.plan.len {
            let expected = format_args!("at most {}, one for each base", self.plan.len);
            return Err(Error::invalid("scalars", expected, len));
        }
        let Plan { placement, piece, windows, .. } = self.plan_for(len);
        let table_stride = if placement == Placement::Precomputed { self.plan.len } else { 0 };
        let _span = tracing::debug_span!("msm", len, windows.width).entered();

        let multiply = |start: usize| {
            let range = start..len.min(start + piece);
            let digits =
                self.digits.digits(scalars.slice(range.clone())?, windows, table_stride)?;
            // Each base is read once for every window, at random: too often to do over the bus.
            let fetch = || self.tables.slice(range)?.on(device).to_buffer();
            let fetched = (placement == Placement::Streamed).then(fetch).transpose()?;
            let bases =
                fetched.as_ref().map_or_else(|| self.tables.slice(start..), |b| b.slice(..))?;
            // SAFETY: each step gets the last one's output for the same windows, and every scalar
            // of the piece has its base in each table.
            let sums = unsafe {
                let sorted = self.sort.sort(digits)?;
                let mut buckets = device.zeros(windows.buckets())?;
                let entries = sorted.entries.len();
                let paired = self.plan.paired && self.tuning.pairs::<C>(entries);
                let grid = Grid::new::<C>(device, entries, paired, self.tuning);
                let leftovers = self.accumulate.fill(&mut buckets, sorted, bases, grid)?;
                self.reduce.bit_sums(buckets, leftovers, windows)?
            };
            Ok((if self.roomy { sums } else { sums.view().to_pinned()? }, windows.width))
        };
        Ok(PendingPoint { pieces: (0..len).step_by(piece).map(multiply).collect::<Result<_>>()? })
    }

    /// Fewer scalars want narrower windows, which take more memory for each.
    fn plan_for(&self, len: usize) -> Plan {
        match self.plan.placement {
            placement @ (Placement::Resident | Placement::Streamed) if self.roomy => {
                Plan::whole::<C>(placement, len, Tuning { piece: self.plan.piece, ..self.tuning })
            }
            _ => self.plan,
        }
    }
}

impl<C: Curve> fmt::Debug for Msm<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Msm").field("bases", &self.plan.len).finish_non_exhaustive()
    }
}
