//! Vectors that are distributed over several devices, and may be paged out to host memory.
//!
//! A shard is one of the devices, and a share is the part of a vector that a shard holds. All data
//! between devices goes through [`limbwise_runtime::exchange`].

pub(crate) mod kernels;
mod layout;
mod page;
mod scans;
mod transform;

use std::ops::{Deref, Range};
use std::sync::Arc;

use limbwise_field_cuda::{Field, Vectors};
use limbwise_runtime::{Buffer, Device, Result, View, ViewMut};

use self::layout::redistribute;
pub(crate) use self::layout::{Layout, Run};
pub(crate) use self::page::{Page, Pager};
pub(crate) use self::transform::Transform;

/// The devices of a store, with the pager and the vector kernels of each.
#[derive(Debug)]
pub(crate) struct Shards<F> {
    pub(crate) layout: Layout,
    pub(crate) pagers: Vec<Arc<Pager>>,
    pub(crate) vectors: Vec<Vectors<F>>,
}

/// A stored vector. It has one page on each shard, and each page can move to host memory.
#[derive(Debug)]
pub(crate) struct Sharded<F> {
    pub(crate) len: usize,
    /// The number of interleaved columns, which the store sets as it takes the vector.
    pub(crate) count: usize,
    pub(crate) pages: Vec<Page<F>>,
}

/// A vector that is being computed. It has one buffer on each shard, and cannot be paged out.
pub(crate) type Shares<F> = Vec<Buffer<F>>;

impl<F: Field> Shards<F> {
    pub(crate) fn new(devices: &[Device], log_size: u32) -> Result<Self> {
        let layout = Layout::for_domain(devices.len(), log_size)?;
        let devices = &devices[..layout.shards];
        let vectors = devices.iter().map(Vectors::new).collect::<Result<_>>()?;
        Ok(Self { layout, pagers: devices.iter().map(Pager::new).collect(), vectors })
    }

    pub(crate) fn device(&self, shard: usize) -> &Device {
        self.pagers[shard].device()
    }

    /// Calls `make` with the index and the device of each shard, and collects the results.
    pub(crate) fn each<T>(
        &self,
        mut make: impl FnMut(usize, &Device) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.layout.shards).map(|shard| make(shard, self.device(shard))).collect()
    }

    pub(crate) fn alloc(&self, len: usize) -> Result<Shares<F>> {
        self.each(|shard, device| device.alloc(self.layout.share(shard, len)))
    }

    pub(crate) fn zeros(&self, len: usize) -> Result<Shares<F>> {
        self.each(|shard, device| device.zeros(self.layout.share(shard, len)))
    }

    /// Turns buffers into pages, which can be paged out from then on.
    pub(crate) fn keep(&self, shares: Shares<F>) -> Sharded<F> {
        let len = shares.iter().map(Buffer::len).sum();
        Sharded {
            len,
            count: 1,
            pages: self.pagers.iter().zip(shares).map(|(pager, share)| pager.keep(share)).collect(),
        }
    }

    /// Concatenates ranges of a vector, and pads the result with zeros to `len`.
    pub(crate) fn join(
        &self,
        vector: &Sharded<F>,
        ranges: &[Range<usize>],
        len: usize,
    ) -> Result<Shares<F>> {
        let mut shares = self.alloc(len)?;
        let target = (self.layout, shares.iter_mut().map(Buffer::view_mut).collect());
        redistribute((self.layout, &views(&vector.read())), ranges, target)?;
        Ok(shares)
    }

    /// Copies a vector, truncated or padded with zeros to `len`.
    pub(crate) fn resized(&self, vector: &Sharded<F>, len: usize) -> Result<Shares<F>> {
        self.join(vector, &[up_to(len.min(vector.len))], len)
    }

    /// Distributes a vector from any one device over the shards.
    pub(crate) fn scatter(&self, whole: View<F>) -> Result<Shares<F>> {
        let mut shares = self.alloc(whole.len())?;
        let target = (self.layout, shares.iter_mut().map(Buffer::view_mut).collect());
        redistribute((Layout::WHOLE, &[whole]), &[up_to(whole.len())], target)?;
        Ok(shares)
    }

    /// Gathers a whole vector on one shard, and passes it to `borrower`.
    pub(crate) fn gathered<T>(
        &self,
        vector: &Sharded<F>,
        shard: usize,
        borrower: impl FnOnce(View<F>) -> Result<T>,
    ) -> Result<T> {
        if let [page] = &vector.pages[..] {
            return borrower(page.fetch()?.view());
        }
        let mut whole = self.device(shard).alloc(vector.len)?;
        let target = (Layout::WHOLE, vec![whole.view_mut()]);
        redistribute((self.layout, &views(&vector.read())), &[up_to(vector.len)], target)?;
        borrower(whole.view())
    }

    pub(crate) fn download(&self, vector: &Sharded<F>) -> Result<Vec<F>> {
        let run = |run: Run| vector.pages[run.shard].read().slice(run.local)?.download();
        let mut runs = self.layout.runs(0..vector.len).map(run);
        let first = runs.next().expect("every range has a run")?;
        runs.try_fold(first, |mut all, run| {
            all.extend(run?);
            Ok(all)
        })
    }

    /// Updates a range with one call for each shard. `change` also gets the range's indices in the
    /// share.
    pub(crate) fn update_shares(
        &self,
        vector: &mut Sharded<F>,
        range: &Range<usize>,
        mut change: impl FnMut(usize, Range<usize>, ViewMut<F>) -> Result<()>,
    ) -> Result<()> {
        vector.pages.iter_mut().enumerate().try_for_each(|(shard, page)| {
            match self.layout.local(shard, range) {
                local if local.is_empty() => Ok(()),
                local => change(shard, local.clone(), page.write()?.slice_mut(local)?),
            }
        })
    }

    /// Updates a range with one call for each run, for work that depends on the global index.
    pub(crate) fn update_runs<T>(
        &self,
        vector: &mut Sharded<F>,
        range: Range<usize>,
        mut change: impl FnMut(&Run, ViewMut<F>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let run =
            |run: Run| change(&run, vector.pages[run.shard].write()?.slice_mut(run.local.clone())?);
        self.layout.runs(range).map(run).collect()
    }

    /// Multiplies element i of a range by `first * ratio^i`.
    pub(crate) fn mul_powers(
        &self,
        vector: &mut Sharded<F>,
        range: Range<usize>,
        first: F,
        ratio: F,
    ) -> Result<()> {
        let start = range.start;
        let change = |run: &Run, own: ViewMut<F>| {
            let first = first * ratio.pow([(run.global.start - start) as u64]);
            self.vectors[run.shard].mul_powers(own, first, ratio)
        };
        self.update_runs(vector, range, change).map(drop)
    }
}

impl<F: Field> Sharded<F> {
    fn read(&self) -> Vec<impl Deref<Target = Buffer<F>>> {
        self.pages.iter().map(Page::read).collect()
    }
}

pub(crate) fn views<F: Field>(buffers: &[impl Deref<Target = Buffer<F>>]) -> Vec<View<'_, F>> {
    buffers.iter().map(|buffer| buffer.view()).collect()
}

fn up_to(len: usize) -> Range<usize> {
    0..len
}
