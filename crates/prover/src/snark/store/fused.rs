//! Runs fused kernels, which read the same rows of several polynomials, on each device's share.

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Result, View, ViewMut};

use super::{Form, PolynomialStore};
use crate::snark::THREADS;
use crate::snark::shards::{Sharded, views};

/// One shard's rows of `N` polynomials. Those of a key have one column, and the others `count`.
pub(crate) struct Rows<'a, F, const N: usize> {
    pub(crate) shard: usize,
    /// A launch with one thread for each row of each proof.
    pub(crate) launch: Launch<'a>,
    pub(crate) columns: [View<'a, F>; N],
    /// The number of proofs.
    pub(crate) count: u32,
    /// The number of rows, times the number of proofs.
    pub(crate) len: u64,
}

impl<F: Field> PolynomialStore<F> {
    /// Computes `M` vectors of n values. `kernel` is called for each shard, and writes that shard's
    /// rows.
    pub(crate) fn compute<const N: usize, const M: usize>(
        &self,
        names: &[&[&str]],
        form: Form,
        kernel: impl Fn(Rows<F, N>, [ViewMut<F>; M]) -> Result<()>,
    ) -> Result<[Sharded<F>; M]> {
        // The outputs are allocated before the inputs are locked, so that inputs can be paged out
        // for them.
        let outputs = (0..M).map(|_| self.shards().alloc(self.values_len()));
        let mut outputs: [_; M] = array(outputs.collect::<Result<_>>()?);
        for shard in 0..self.shards().layout.shards {
            let own = outputs.each_mut().map(|shares| shares[shard].view_mut());
            self.with_rows(shard, names, form, |rows| kernel(rows, own))?;
        }
        Ok(outputs.map(|shares| self.shards().keep(shares)))
    }

    /// Returns for each proof the first row of the domain that `kernel` reports, and waits for the GPU.
    /// The kernel reports a row by an `atomicMin` of its local index into the proof's word.
    pub(crate) fn find_rows<const N: usize>(
        &self,
        names: &[&[&str]],
        kernel: impl Fn(Rows<F, N>, &mut Buffer<u32>) -> Result<()>,
    ) -> Result<Vec<Option<usize>>> {
        let reports = self.shards().each(|shard, device| {
            let mut firsts = device.upload(&vec![u32::MAX; self.count])?;
            self.with_rows(shard, names, Form::Values, |rows| kernel(rows, &mut firsts))?;
            Ok(firsts)
        })?;
        let mut found = vec![None; self.count];
        for (firsts, run) in reports.iter().zip(self.shards().layout.runs(0..self.size())) {
            for (found, row) in found.iter_mut().zip(firsts.download()?) {
                *found = found.or((row != u32::MAX).then_some(run.global.start + row as usize));
            }
        }
        Ok(found)
    }

    fn with_rows<const N: usize>(
        &self,
        shard: usize,
        names: &[&[&str]],
        form: Form,
        borrower: impl FnOnce(Rows<F, N>) -> Result<()>,
    ) -> Result<()> {
        assert_ne!(form, Form::Coefficients, "only values are sure to number n");
        let page = |name| Ok(self.entry(name, form)?.pages[shard].read());
        let pages: Vec<_> = names.concat().into_iter().map(page).collect::<Result<_>>()?;
        let len = self.shards().layout.share(shard, self.values_len());
        let launch = Launch::covering(self.shards().device(shard), len, THREADS);
        borrower(Rows {
            shard,
            launch,
            columns: array(views(&pages)),
            count: self.count as u32,
            len: len as u64,
        })
    }
}

fn array<T, const N: usize>(items: Vec<T>) -> [T; N] {
    items.try_into().ok().expect("as many items as the kernel declares")
}
