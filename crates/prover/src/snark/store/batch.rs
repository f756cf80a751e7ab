//! A store that holds each polynomial once for each proof of a batch.
//!
//! The polynomials of one name are interleaved: entry i of proof p is at `i * count + p`. So a range of
//! entries is still one range of memory, and the store's other operations serve a batch as they are.
#![expect(unsafe_code, reason = "kernel launches")]

use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Error, Launch, Program, Result, checked_range, kernels, source};

use super::{Form, PolynomialStore};
use crate::snark::THREADS;
use crate::snark::shards::Sharded;
use crate::snark::witnesses::{self, Group};

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn unpack(batch: *mut F, groups: *const Group, wide: *const F, count: u32, len: u64);
        fn add_multiples(
            batch: *mut F,
            other: *const F,
            factors: *const F,
            count: u32,
            other_count: u32,
            len: u64,
        );
    }
}

pub(crate) fn program<F: Field>() -> Program {
    crate::snark::program::<F>(source!("snark/batch.cu"))
}

impl<F: Field> PolynomialStore<F> {
    /// Returns a clone in which each new polynomial has `count` columns. The present ones keep their
    /// single column, which all proofs share.
    pub(crate) fn for_batch(&self, count: usize) -> Self {
        assert!(count == 1 || self.shards().layout.shards == 1, "a batch is on one device");
        Self { count, ..self.clone() }
    }

    /// Returns the number of proofs in the batch.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Returns the number of elements that hold n values for each proof.
    pub(super) fn values_len(&self) -> usize {
        self.size() * self.count
    }

    /// Returns the elements that hold a range of a vector's entries.
    pub(super) fn elements(
        &self,
        entries: impl RangeBounds<usize>,
        vector: &Sharded<F>,
    ) -> Result<Range<usize>> {
        let Range { start, end } = checked_range(entries, vector.len / self.count)?;
        Ok(start * self.count..end * self.count)
    }

    /// Sets the coefficients of a polynomial to one witness for each proof.
    pub(crate) fn set_witnesses(&mut self, name: &str, witnesses: &[&[F]]) -> Result<()> {
        Error::check_len("witnesses of a batch", self.count, witnesses.len())?;
        if self.shards().layout.shards > 1 {
            return self.set(name, Form::Coefficients, witnesses[0]);
        }
        let mut batch = self.shards().alloc(witnesses[0].len() * self.count)?;
        witnesses::write(batch[0].view_mut(), witnesses)?;
        self.insert(name, Form::Coefficients, self.shards().keep(batch))
    }

    /// Sets the coefficients of `name` to a linear combination of others. Each term has a factor for
    /// each proof.
    pub(crate) fn set_combination(&mut self, name: &str, terms: &[(&str, Vec<F>)]) -> Result<()> {
        let sum = self.combination(terms)?;
        self.insert(name, Form::Coefficients, sum)
    }

    /// Returns a polynomial's coefficients with a column for each proof, even if they share it.
    pub(super) fn columns_of(&self, name: &str) -> Result<Arc<Sharded<F>>> {
        match self.entry(name, Form::Coefficients)? {
            own if own.count == self.count => Ok(own.clone()),
            _ => self.combination(&[(name, vec![F::ONE; self.count])]).map(Arc::new),
        }
    }

    fn combination(&self, terms: &[(&str, Vec<F>)]) -> Result<Sharded<F>> {
        let (shards, count) = (self.shards(), self.count);
        let vectors = terms.iter().map(|(name, _)| self.entry(name, Form::Coefficients));
        let vectors: Vec<_> = vectors.collect::<Result<_>>()?;
        let longest = vectors.iter().map(|vector| vector.len / vector.count).max();
        let mut sum = shards.zeros(longest.unwrap_or(0) * count)?;
        for (shard, sum) in sum.iter_mut().enumerate() {
            let device = shards.device(shard);
            let kernels = Kernels::<F>::load(device, &program::<F>())?;
            for (vector, (_, factors)) in vectors.iter().zip(terms) {
                Error::check_len("factors of a term", count, factors.len())?;
                let (factors, other) = (device.upload(factors)?, vector.pages[shard].read());
                let len = other.len() / vector.count * count;
                let (launch, sum) = (Launch::covering(device, len, THREADS), sum.slice_mut(..len)?);
                let (count, other_count) = (count as u32, vector.count as u32);
                // SAFETY: the sum has `len` elements, and the term as many rows, of one column or of
                // `count`. There is a factor for each column.
                unsafe {
                    kernels.add_multiples(
                        launch,
                        sum,
                        &*other,
                        &factors,
                        count,
                        other_count,
                        len as u64,
                    )?
                };
            }
        }
        Ok(shards.keep(sum))
    }
}
