//! Commitments as multi-scalar multiplications (MSMs). Each device multiplies the entries that it
//! holds by their bases, and the host adds the results.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use ark_ec::short_weierstrass::Affine;
use limbwise_field_cuda::Field;
use limbwise_msm::{Curve, Msm, PendingPoint, PendingPoints, Precompute, Scalars};
use limbwise_runtime::{Device, Error, Result};

use super::{Form, PolynomialStore};
use crate::snark::budget::Allowance;
use crate::snark::shards::{Layout, Page};

/// MSMs are queued round-robin on this many streams, so that the low-occupancy tail of one MSM
/// overlaps the start of the next. Each of Groth16's four MSMs has its own stream, and can be
/// awaited alone.
pub(crate) const SIDE_STREAMS: usize = 4;

/// MSM bases that are distributed over devices in the same way as a store's polynomials.
/// [`PolynomialStore::bases`] makes them.
pub struct Bases<C: Curve> {
    layout: Layout,
    len: usize,
    shares: Vec<Msm<C>>,
}

/// The entries of one polynomial as the scalars of MSMs, which share their sort where they can.
pub(crate) struct Committer<'a, F> {
    store: &'a PolynomialStore<F>,
    len: usize,
    shares: Vec<Scalars<'a, F>>,
}

/// A device's extra streams, which are handed out round-robin.
#[derive(Debug)]
pub(super) struct SideStreams {
    streams: Vec<Device>,
    turn: AtomicUsize,
}

impl SideStreams {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let streams = (0..SIDE_STREAMS).map(|_| device.new_stream()).collect::<Result<_>>()?;
        Ok(Self { streams, turn: AtomicUsize::new(0) })
    }

    fn next(&self) -> &Device {
        &self.streams[self.turn.fetch_add(1, Ordering::Relaxed) % SIDE_STREAMS]
    }
}

impl<F: Field> PolynomialStore<F> {
    /// Copies points to the devices as [`Msm::new`] does, for this store and its clones to commit
    /// with. The bases fit themselves into the memory that is free, so make them before the
    /// polynomials.
    pub fn bases<C: Curve<ScalarField = F>>(
        &self,
        points: &[Affine<C>],
        precompute: Precompute,
    ) -> Result<Bases<C>> {
        self.distribute(points, |device, share| Msm::new(device, share, precompute))
    }

    /// Copies points as [`Self::bases`] does, and deducts their memory from an allowance that
    /// several lists of bases share.
    pub(crate) fn bases_within<C: Curve<ScalarField = F>>(
        &self,
        points: &[Affine<C>],
        allowance: &mut Allowance,
    ) -> Result<Bases<C>> {
        let Allowance { precompute, memory } = *allowance;
        let bases = self
            .distribute(points, |device, share| Msm::within(device, share, precompute, memory))?;
        allowance.memory.kept -= bases.shares.iter().map(Msm::bytes).max().unwrap_or(0);
        Ok(bases)
    }

    /// Queues the MSM of a form's entries with the first points of `bases`. This is a KZG
    /// commitment if the form is the coefficients and the bases are the powers of τ. The MSM
    /// overlaps the work that is queued after it.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] also if there are more entries than bases, or if the bases are
    /// distributed for a store of another layout.
    pub fn commit<C: Curve<ScalarField = F>>(
        &self,
        name: &str,
        form: Form,
        bases: &Bases<C>,
    ) -> Result<PendingPoint<C>> {
        self.with_committer(name, form, |scalars| scalars.commit(bases)).map(PendingPoints::total)
    }

    /// Lends a polynomial to `borrower`, for any number of commitments.
    pub(crate) fn with_committer<T>(
        &self,
        name: &str,
        form: Form,
        borrower: impl FnOnce(&mut Committer<F>) -> Result<T>,
    ) -> Result<T> {
        let vector = self.entry(name, form)?;
        let pages = Vec::from_iter(vector.pages.iter().map(Page::read));
        let shares = pages.iter().map(|page| Scalars::columns(page.view(), vector.count));
        let (len, shares) = (vector.len / vector.count, shares.collect::<Result<_>>()?);
        borrower(&mut Committer { store: self, len, shares })
    }

    fn distribute<C: Curve>(
        &self,
        points: &[Affine<C>],
        upload: impl Fn(&Device, &[Affine<C>]) -> Result<Msm<C>>,
    ) -> Result<Bases<C>> {
        let (layout, len) = (self.shards().layout, points.len());
        let shares = self.shards().each(|shard, device| {
            let runs = layout.runs(0..len).filter(|run| run.shard == shard);
            let share = match runs.map(|run| &points[run.global]).collect::<Vec<_>>()[..] {
                [run] => Cow::Borrowed(run),
                ref runs => runs.concat().into(),
            };
            upload(device, &share)
        })?;
        Ok(Bases { layout, len, shares })
    }
}

impl<'a, F: Field> Committer<'a, F> {
    /// Queues a commitment for each proof of the batch, as [`PolynomialStore::commit`] does.
    pub(crate) fn commit<C: Curve<ScalarField = F>>(
        &mut self,
        bases: &Bases<C>,
    ) -> Result<PendingPoints<C>> {
        let Self { store, len, shares } = self;
        if bases.layout != store.shards().layout {
            return Err(Error::invalid("bases", "those of this store", "those of another"));
        }
        Error::check_range("entries to commit to", 0..=bases.len, *len)?;
        let queue = |(shard, (msm, scalars)): (usize, (&Msm<C>, &mut Scalars<'a, F>))| {
            let own = store.shards().device(shard);
            scalars.use_stream(if msm.can_overlap() {
                store.side_streams[shard].next()
            } else {
                own
            });
            msm.queue_batch(scalars)
        };
        bases.shares.iter().zip(shares).enumerate().map(queue).sum()
    }
}

impl<C: Curve> fmt::Debug for Bases<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bases").field("len", &self.len).finish_non_exhaustive()
    }
}
