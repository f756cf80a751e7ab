//! Queues the steps of Pippenger's bucket method, for one vector of scalars or a batch.
#![expect(unsafe_code, reason = "the steps rely on each other's output")]

use std::cmp;
use std::ops::Range;

use ark_ec::short_weierstrass::Projective;
use limbwise_runtime::{Device, Error, Result, View};

use crate::accumulate::{Grid, Size};
use crate::memory::{Placement, Plan, scratch};
use crate::pending::Piece;
use crate::{AnyCurve, Msm, PendingPoint, PendingPoints, Scalars, Tuning};

/// A chain of additions runs faster on a host core than in a quad, but the GPU runs thousands at once.
/// So it combines the sums of each bucket set if there are this many sets.
const MIN_SETS_ON_DEVICE: usize = 8;
/// It also combines the sets of each vector if there are this many vectors.
const MIN_VECTORS_ON_DEVICE: usize = 32;

impl<C: AnyCurve> Msm<C> {
    /// Computes the sum of `scalars[i] * bases[i]`, and waits for it. If there are fewer scalars than
    /// bases, the remaining bases are left out.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there are more scalars than bases, or another of
    /// [the type's errors](Self#errors).
    pub fn compute<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<Projective<C>> {
        self.queue(scalars)?.wait()
    }

    /// Queues the work of [`Self::compute`] on the stream of the scalars, and returns without waiting.
    ///
    /// # Errors
    ///
    /// The errors are those of [`Self::compute`].
    pub fn queue<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<PendingPoint<C>> {
        self.queue_batch(&mut Scalars::rows(scalars, 1)?).map(PendingPoints::total)
    }

    /// Queues one MSM for each vector of a batch. All share each kernel launch, so that many small
    /// MSMs fill the GPU as one large MSM does.
    ///
    /// As many MSMs run together as the budget and the device's free memory allow. If the budget has no
    /// room to [overlap](Self::can_overlap), they run one after another.
    ///
    /// # Errors
    ///
    /// The errors are those of [`Self::compute`].
    pub fn queue_batch(&self, scalars: &mut Scalars<C::ScalarField>) -> Result<PendingPoints<C>> {
        let (count, used) = (scalars.count, scalars.bases_of(&(0..scalars.count)).end);
        Error::check_range("number of scalars", 0..=self.len, used)?;
        let kept_of = |len| self.support.as_ref().map_or(len, |support| support.kept_of(len));
        let len = if scalars.are_runs { scalars.len.min(self.plan.len) } else { kept_of(used) };
        let plan = self.plan_for(len);
        let _span = tracing::debug_span!("msm", len, count, plan.windows.width).entered();

        let together = self.vectors_together(scalars.values.device(), plan, count)?;
        let mut pieces = Vec::new();
        for vectors in ranges(0..count, together) {
            let Range { start, end } = scalars.bases_of(&vectors);
            let most = plan.piece * if scalars.are_runs { vectors.len() } else { 1 };
            for bases in ranges(kept_of(start)..kept_of(end), most) {
                pieces.push(self.queue_piece(scalars, vectors.clone(), bases, plan)?);
            }
        }
        Ok(PendingPoints { count, pieces })
    }

    /// Returns how many of `count` vectors go through the steps together.
    fn vectors_together(&self, device: &Device, plan: Plan, count: usize) -> Result<usize> {
        if count == 1 || !self.can_overlap {
            return Ok(1);
        }
        // Half of the free memory stays for affine pairs and for other streams.
        let room = self.room.min(device.free_memory()? / 2);
        let affordable = room / plan.memory::<C>(device).scratch;
        Ok(plan.windows.max_vectors(count.min(affordable), plan.piece))
    }

    /// The ranges must lie within the batch and its kept bases, and be no longer than `plan` allows.
    fn queue_piece(
        &self,
        scalars: &mut Scalars<C::ScalarField>,
        vectors: Range<usize>,
        bases: Range<usize>,
        Plan { placement, windows, .. }: Plan,
    ) -> Result<Piece<C>> {
        let device = scalars.values.device();
        let table_stride = if placement == Placement::Precomputed { self.plan.len } else { 0 };
        let mut layout = windows.layout(vectors.len(), bases.len(), table_stride);
        if scalars.are_runs {
            (layout.rows, layout.run_len) = (1, scalars.len as u32);
        }
        let is_whole = vectors.len() == scalars.count && bases == scalars.bases_of(&vectors);
        let sorted = match scalars.sorted.take() {
            Some((sorted_for, sorted)) if is_whole && sorted_for == layout => sorted,
            unsuitable => {
                drop(unsuitable);
                let support = self.support.as_ref().map(|support| support.on_device.view());
                let first = (vectors.start, bases.start);
                // SAFETY: the batch has these vectors and a scalar for each of these bases, and the
                // sort's kernels were loaded for this device.
                unsafe { self.sort.sort(self.digits.digits(scalars, support, first, layout)?)? }
            }
        };

        // Each base is read once per window, in random order. That is too slow over PCIe, so
        // streamed bases are copied to the GPU first.
        let fetch = || self.tables.slice(bases.clone())?.on(device).to_buffer();
        let fetched = (placement == Placement::Streamed).then(fetch).transpose()?;
        let tables = fetched
            .as_ref()
            .map_or_else(|| self.tables.slice(bases.start..), |all| all.slice(..))?;
        let size = Size { buckets: vectors.len() * windows.buckets(), terms: sorted.terms.len() };
        let grid = self.grid(device, size);
        let mut buckets = device.alloc(size.buckets)?;
        // SAFETY: the terms were sorted for this layout, so each belongs to one of these buckets, and
        // names a base of this piece in one of the tables.
        let partial_sums = unsafe {
            let segments = self.segments.divide(device, &sorted, grid.division)?;
            self.accumulate.fill(&mut buckets, segments, &sorted, tables, grid)?
        };
        scalars.sorted = (is_whole && self.can_overlap).then_some((layout, sorted));
        // SAFETY: the partial sums come from accumulating into these buckets.
        let mut terms = unsafe { self.reduce.bit_sums(buckets, partial_sums, windows)? };
        let on_device = [
            (windows.width, vectors.len() * windows.sets as usize >= MIN_SETS_ON_DEVICE),
            (windows.sets, windows.sets > 1 && vectors.len() >= MIN_VECTORS_ON_DEVICE),
        ];
        for (run, _) in on_device.into_iter().take_while(|&(_, is_faster)| is_faster) {
            terms = self.reduce.combine(&terms, run)?;
        }
        if !self.can_overlap {
            terms.sums = terms.sums.view().to_pinned()?;
        }
        Ok(Piece { terms, vectors })
    }

    /// Plans step 3. It uses affine pairs if they are faster, and if the plan has counted their memory
    /// or the budget has room to spare.
    fn grid(&self, device: &Device, size: Size) -> Grid {
        let grid = |paired| Grid::new::<C::BaseField>(device, size, paired, self.tuning);
        let planned = self.plan.paired && size.terms <= self.plan.terms();
        let has_room = || scratch::<C::BaseField>(size, grid(true)) <= self.room;
        grid(self.tuning.pairs::<C::BaseField>(size.terms) && (planned || has_room()))
    }

    /// Fewer scalars are faster with narrower windows, even if those must do without the precomputed
    /// tables. They need more scratch per scalar, so the plan changes only if the budget has room to spare.
    fn plan_for(&self, len: usize) -> Plan {
        let tuning = Tuning { piece: self.plan.piece, ..self.tuning };
        let plain = |placement| Plan::whole::<C>(placement, len, tuning);
        match self.plan.placement {
            _ if !self.can_overlap => self.plan,
            Placement::Precomputed => {
                // The first table holds the bases themselves.
                let cost = |plan: &Plan| plan.windows.cost(plan.piece);
                let whole = Plan { piece: len.clamp(1, self.plan.piece), ..self.plan };
                cmp::min_by_key(whole, plain(Placement::Resident), cost)
            }
            placement => plain(placement),
        }
    }
}

/// Cuts a range into ranges of at most `most` indices.
fn ranges(all: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(most).map(move |start| start..all.end.min(start + most))
}
