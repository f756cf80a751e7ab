//! Divides GPU memory between a prover's polynomials and its MSM bases, before either is allocated.

use limbwise_msm::{Curve, Memory, Precompute};
use limbwise_runtime::Device;

use crate::snark::Error;
use crate::snark::schedule::Schedule;
use crate::snark::shards::Layout;
use crate::snark::store::SIDE_STREAMS;

/// The memory that all the MSM bases of one prover may use on each device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    pub(crate) precompute: Precompute,
    pub(crate) memory: Memory,
}

/// The memory that a prover needs on each device.
pub(crate) struct Budget<'a> {
    devices: &'a [Device],
    log_size: u32,
    layout: Layout,
    /// The size in bytes of one shard's share of one polynomial.
    share: usize,
    /// The bytes that must stay in device memory.
    resident: usize,
    /// Further bytes that can be paged out to the host, at a cost in speed.
    pageable: usize,
    /// For each list of bases: the most memory that is useful with precomputation, the same without
    /// it, and the minimum of scratch memory.
    bases: Vec<(Memory, Memory, usize)>,
}

impl<'a> Budget<'a> {
    /// Starts with what an empty store over `F` needs: its twiddles, the shifts of its cosets, and
    /// the partial totals of its scans.
    pub(crate) fn new<F>(devices: &'a [Device], log_size: u32) -> Result<Self, Error> {
        let layout = Layout::for_domain(devices.len(), log_size)?;
        let rows = layout.share(0, 1 << log_size);
        let (share, resident) =
            (rows * size_of::<F>(), (rows + 32 * rows.isqrt() + 256) * size_of::<F>());
        Ok(Self {
            devices: &devices[..layout.shards],
            log_size,
            layout,
            share,
            resident,
            pageable: 0,
            bases: Vec::new(),
        })
    }

    /// Adds `live` polynomials that exist at once, of which `working` are in use by one operation.
    pub(crate) fn polynomials(self, working: usize, live: usize) -> Self {
        let share = self.share;
        self.resident_bytes(working * share).pageable_bytes((live - working) * share)
    }

    /// Adds bytes that must stay on each device.
    pub(crate) fn resident_bytes(self, bytes: usize) -> Self {
        Self { resident: self.resident + bytes, ..self }
    }

    /// Adds bytes that each device reads only once in a proof, so that they can be paged out.
    pub(crate) fn pageable_bytes(self, bytes: usize) -> Self {
        Self { pageable: self.pageable + bytes, ..self }
    }

    pub(crate) fn shards(&self) -> usize {
        self.layout.shards
    }

    /// Adds a list of `len` MSM bases.
    pub(crate) fn bases<C: Curve>(mut self, len: usize) -> Self {
        let device = &self.devices[0];
        // Shares differ in length, and a shorter MSM may choose a window size that takes more
        // memory.
        let lens = || (0..self.layout.shards).map(|shard| self.layout.share(shard, len));
        let largest = |precompute| {
            let each = lens().map(|len| Memory::most::<C>(device, len, precompute));
            each.fold(Memory::default(), |a, b| Memory {
                kept: a.kept.max(b.kept),
                scratch: a.scratch.max(b.scratch),
            })
        };
        let min_scratch = lens().map(|len| Memory::least::<C>(device, len)).max().unwrap_or(0);
        self.bases.push((largest(Precompute::AllWindows), largest(Precompute::None), min_scratch));
        // An MSM's result stays on the GPU until it is awaited. It has a point of four coordinates
        // for each bit of a scalar, and for each spare bit of the top window.
        self.resident_bytes(4 * size_of::<C::BaseField>() * 9 * size_of::<C::ScalarField>())
    }

    /// Decides how much memory the bases get. If memory is short, precomputation is dropped first,
    /// because it gains the least. The bases and the polynomials then each get at least half of the
    /// spare memory.
    pub(crate) fn allowance(&self, precompute: Precompute) -> Result<Allowance, Error> {
        let min_scratch = self.bases.iter().map(|bases| bases.2).max().unwrap_or(0);
        let (needed, available) = (self.resident + min_scratch, self.available()?);
        if needed > available {
            return Err(Error::DoesNotFit { needed, available });
        }
        let spare = available - self.resident;
        let unused = spare.saturating_sub(self.pageable);

        let (precomputed, plain) =
            (self.all_bases(Precompute::AllWindows), self.all_bases(Precompute::None));
        Ok(if precompute != Precompute::None && precomputed.kept + precomputed.scratch <= unused {
            Allowance { precompute, memory: precomputed.share_of(unused, min_scratch) }
        } else {
            let bytes = unused.max(spare / 2).max(min_scratch);
            Allowance { precompute: Precompute::None, memory: plain.share_of(bytes, min_scratch) }
        })
    }

    /// Decides how many proofs may run at once, from the scratch memory that is left to the bases.
    pub(crate) fn schedule(&self, allowance: &Allowance) -> Schedule {
        Schedule::new(self.log_size, self.shards(), allowance.memory.scratch / self.per_proof())
    }

    /// Returns the free memory with which nothing is dropped or paged out, and [`Self::schedule`] has
    /// room for this many proofs, or for as many as it can use.
    pub(crate) fn ample(&self, precompute: Precompute, proofs: usize) -> usize {
        let at_once = Schedule::new(self.log_size, self.shards(), proofs).room();
        self.resident + self.pageable + self.all_bases(precompute).kept + at_once * self.per_proof()
    }

    fn per_proof(&self) -> usize {
        let scratch = self.all_bases(Precompute::AllWindows).scratch;
        self.resident + self.pageable + SIDE_STREAMS * scratch
    }

    /// Returns the most memory that is useful to the lists of bases, which share their scratch.
    fn all_bases(&self, precompute: Precompute) -> Memory {
        let each = self.bases.iter().map(|&(precomputed, plain, _)| match precompute {
            Precompute::None => plain,
            _ => precomputed,
        });
        each.fold(Memory::default(), |a, b| Memory {
            kept: a.kept + b.kept,
            scratch: a.scratch.max(b.scratch),
        })
    }

    /// Returns the free memory of the fullest device. Streams of one device share its memory.
    fn available(&self) -> Result<usize, Error> {
        self.devices.iter().try_fold(usize::MAX, |min, device| {
            let sharers = self.devices.iter().filter(|other| other.shares_memory_with(device));
            Ok(min.min(device.free_memory()? / sharers.count()))
        })
    }
}
