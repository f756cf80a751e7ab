//! Converts polynomials between forms, and builds X and the Lagrange polynomials in any form.

use std::ops::Range;

use limbwise_field_cuda::Field;
use limbwise_ntt::Order;
use limbwise_runtime::{Error, Result};

use super::{Form, PolynomialStore};
use crate::snark::shards::{Sharded, Transform};

impl<F: Field> PolynomialStore<F> {
    /// Computes the form `to` of a polynomial from its form `from`, which is kept. Coefficients may
    /// have any degree, whereas n values stand for the polynomial of degree below n.
    pub fn convert(&mut self, name: &str, from: Form, to: Form) -> Result<()> {
        let (entries, shards) = (self.entry(name, from)?, self.shards());
        let values = || shards.resized(entries, self.values_len());
        let converted = match (self.domains.plan(from)?, self.domains.plan(to)?) {
            (None, None) => return Ok(()),
            _ if from == to => return Ok(()),
            (None, Some(to)) => self.evaluate_on(&to, entries)?,
            (Some(from), None) => shards.keep(from.inverse(shards, values()?)?),
            (Some(from), Some(to)) => shards.keep(from.onto(&to, shards, values()?)?),
        };
        self.insert(name, to, converted)
    }

    /// Computes the `factor * n` coefficients of a polynomial from its values on all the cosets of
    /// that factor, which must be in the store.
    pub fn interpolate(&mut self, name: &str, factor: usize) -> Result<()> {
        let coset = |index| Form::Coset { factor, index };
        self.domains.check(coset(0))?;
        (0..factor).try_for_each(|index| self.entry(name, coset(index)).map(drop))?;

        // Think of the coefficients as a matrix with rows of length n. X^n is constant on a coset,
        // so each coset interpolates to one linear combination of the rows. An inverse NTT along
        // the columns then recovers the rows.
        let (shards, size) = (self.shards(), self.values_len());
        let mut rows = shards.alloc(factor * size)?;
        for index in 0..factor {
            let plan = self.domains.plan(coset(index))?.expect("a coset has a transform");
            let values = shards.resized(self.entry(name, coset(index))?, size)?;
            let row = index.reverse_bits().unbounded_shr(usize::BITS - factor.ilog2());
            for (rows, terms) in rows.iter_mut().zip(plan.inverse(shards, values)?) {
                rows.slice_mut(row * terms.len()..(row + 1) * terms.len())?.copy_from(&terms)?;
            }
        }
        for (ntt, rows) in self.domains.across_cosets(factor)?.iter().zip(&mut rows) {
            ntt.inverse(rows, Order::ReversedToNatural)?;
        }
        self.insert(name, Form::Coefficients, shards.keep(rows))
    }

    /// Permutes the n entries of one form into bit-reversed order. All other methods expect natural
    /// order.
    pub fn bit_reverse(&mut self, name: &str, form: Form) -> Result<()> {
        let (entries, shards) = (self.entry(name, form)?, self.shards());
        Error::check_len("entries to reverse", self.size(), entries.len)?;
        let reversed = shards.bit_reverse(shards.resized(entries, entries.len)?)?;
        self.insert(name, form, shards.keep(reversed))
    }

    /// Sets one form of a polynomial to `other(ω^steps X)`, whose value in row j is that of `other`
    /// in row `j + steps`.
    pub fn set_shifted(&mut self, name: &str, form: Form, other: &str, steps: i64) -> Result<()> {
        let (entries, shards, size) = (self.entry(other, form)?, self.shards(), self.size());
        let steps = i128::from(steps).rem_euclid(size as i128) as usize;
        let shifted = if form == Form::Coefficients {
            let mut terms = shards.keep(shards.resized(entries, entries.len)?);
            shards.mul_powers(
                &mut terms,
                0..entries.len,
                F::ONE,
                self.root().pow([steps as u64]),
            )?;
            terms
        } else {
            let (first, len) = (steps * self.count, self.values_len());
            shards.keep(shards.join(entries, &[first..len, 0..first], len)?)
        };
        self.insert(name, form, shifted)
    }

    /// Sets one form of a polynomial to X. Its coefficients are 0 and 1, padded with zeros to n.
    pub fn set_x(&mut self, name: &str, form: Form) -> Result<()> {
        let entries = match self.domains.plan(form)? {
            None => self.unit_vector(self.size().max(2), 1)?,
            Some(domain) => self.powers(domain.shift, domain.root)?,
        };
        self.insert(name, form, entries)
    }

    /// Sets one form of a polynomial to the Lagrange polynomial that is 1 at `ω^row` and 0 on the
    /// rest of the domain.
    pub fn set_lagrange(&mut self, name: &str, form: Form, row: usize) -> Result<()> {
        let size = self.size();
        Error::check_range("row", 0..=size - 1, row)?;
        let coefficients =
            || self.powers(F::ONE / F::from(size as u64), self.root().pow([(size - row) as u64]));
        let entries = match self.domains.plan(form)? {
            None => coefficients()?,
            Some(_) if form == Form::Values => self.unit_vector(size, row)?,
            Some(coset) => self.evaluate_on(&coset, &coefficients()?)?,
        };
        self.insert(name, form, entries)
    }

    /// Evaluates coefficients of any degree on a coset. `X^n` is constant there, so the terms from
    /// n on are first folded onto the first n. Terms i and i + n are always on the same device.
    fn evaluate_on(&self, coset: &Transform<F>, coefficients: &Sharded<F>) -> Result<Sharded<F>> {
        let (shards, size) = (self.shards(), self.values_len());
        let mut folded = shards.resized(coefficients, size)?;
        for start in (size..coefficients.len).step_by(size) {
            let (terms, factor) = (
                start..coefficients.len.min(start + size),
                coset.shift.pow([(start / self.count) as u64]),
            );
            for (shard, folded) in folded.iter_mut().enumerate() {
                let share = coefficients.pages[shard].read();
                let terms = share.slice(shards.layout.local(shard, &terms))?;
                shards.vectors[shard].add_scaled(
                    folded.slice_mut(..terms.len())?,
                    terms,
                    factor,
                )?;
            }
        }
        Ok(shards.keep(coset.forward(shards, folded)?))
    }

    fn unit_vector(&self, len: usize, index: usize) -> Result<Sharded<F>> {
        self.filled(len, index..index + 1, F::ONE)
    }

    fn powers(&self, first: F, ratio: F) -> Result<Sharded<F>> {
        let mut entries = self.filled(self.size(), 0..self.size(), first)?;
        self.shards().mul_powers(&mut entries, 0..self.size(), F::ONE, ratio)?;
        Ok(entries)
    }

    /// Returns a vector that has `value` in a range, and zeros elsewhere.
    fn filled(&self, len: usize, range: Range<usize>, value: F) -> Result<Sharded<F>> {
        let shards = self.shards();
        let mut entries = shards.keep(shards.zeros(len)?);
        shards.update_shares(&mut entries, &range, |shard, _, own| {
            shards.vectors[shard].fill(own, value)
        })?;
        Ok(entries)
    }
}
