//! Reductions and scans across devices, none of which waits for the host.
//!
//! Each run is reduced on its own device. The first device then applies the same operation to the
//! runs' totals. For a scan, that gives the carry which each run still needs.

use std::ops::Range;

use limbwise_field_cuda::{Field, Pending, Vectors};
use limbwise_runtime::{Buffer, Result, Transfer, View, ViewMut, exchange};

use super::{Run, Sharded, Shards, kernels};

impl<F: Field> Shards<F> {
    pub(crate) fn sum(&self, vector: &Sharded<F>) -> Result<Pending<F>> {
        self.reduce(vector, |vectors, values, _| vectors.sum(values))
    }

    /// Evaluates each column at its own point.
    pub(crate) fn evaluate(&self, terms: &Sharded<F>, points: &[F]) -> Result<Pending<F>> {
        self.reduce(terms, |vectors, terms, stride| {
            vectors.evaluate_columns(terms, &raised(points, stride))
        })
    }

    pub(crate) fn prefix_product(
        &self,
        vector: &mut Sharded<F>,
        range: Range<usize>,
        columns: usize,
    ) -> Result<Pending<F>> {
        self.scan(
            vector,
            range,
            |vectors, values, _| vectors.prefix_product_of_columns(values, columns),
            kernels::carry_product,
        )
    }

    /// Divides each column at its own point. Only a single column is ever on several devices.
    pub(crate) fn divide_by_linear(
        &self,
        terms: &mut Sharded<F>,
        points: &[F],
    ) -> Result<Pending<F>> {
        self.scan(
            terms,
            0..terms.len,
            |vectors, terms, stride| {
                vectors.divide_columns_by_linear(terms, &raised(points, stride))
            },
            |quotient, above| kernels::carry_quotient(quotient, above, points[0]),
        )
    }

    /// The last argument of `reduce` is the number of elements that each of its inputs stands for:
    /// 1 within a run, and the block size for the runs' totals.
    fn reduce(
        &self,
        vector: &Sharded<F>,
        reduce: impl Fn(&Vectors<F>, View<F>, u64) -> Result<Pending<F>>,
    ) -> Result<Pending<F>> {
        let total = |Run { shard, local, .. }| {
            reduce(&self.vectors[shard], vector.pages[shard].fetch()?.slice(local)?, 1)
        };
        let mut totals: Vec<_> =
            self.layout.runs(0..vector.len).map(total).collect::<Result<_>>()?;
        if totals.len() == 1 {
            return Ok(totals.remove(0));
        }
        reduce(&self.vectors[0], self.gather_on_first(&totals)?.view(), self.layout.block() as u64)
    }

    fn scan(
        &self,
        vector: &mut Sharded<F>,
        range: Range<usize>,
        scan: impl Fn(&Vectors<F>, ViewMut<F>, u64) -> Result<Pending<F>>,
        carry: impl Fn(ViewMut<F>, View<F>) -> Result<()>,
    ) -> Result<Pending<F>> {
        let own = |run: &Run, values: ViewMut<F>| scan(&self.vectors[run.shard], values, 1);
        let mut totals = self.update_runs(vector, range.clone(), own)?;
        if totals.len() == 1 {
            return Ok(totals.remove(0));
        }
        let mut carries = self.gather_on_first(&totals)?;
        let total = scan(&self.vectors[0], carries.view_mut(), self.layout.block() as u64)?;

        let mut copies = self.each(|_, device| device.alloc(carries.len()))?;
        let to_each = |copy| Transfer { from: carries.view(), to: Buffer::view_mut(copy) };
        exchange(copies.iter_mut().map(to_each))?;
        let mut index = 0;
        self.update_runs(vector, range, |run, values| {
            index += 1;
            carry(values, copies[run.shard].slice(index - 1..index)?)
        })?;
        Ok(total)
    }

    fn gather_on_first(&self, totals: &[Pending<F>]) -> Result<Buffer<F>> {
        let mut all = self.device(0).alloc(totals.len())?;
        let pairs = totals.iter().map(Pending::view).zip(all.view_mut().chunks(1)?);
        exchange(pairs.map(|(from, to)| Transfer { from, to }))?;
        Ok(all)
    }
}

fn raised<F: Field>(points: &[F], exponent: u64) -> Vec<F> {
    points.iter().map(|point| point.pow([exponent])).collect()
}
