//! Changes of form, and polynomials that are known in every form.

use limbwise_field_cuda::Field;
use limbwise_ntt::{Ntt, Order, bit_reverse};
use limbwise_runtime::{Buffer, Error, Result, View};

use super::{Form, PolynomialStore};

impl<F: Field> PolynomialStore<F> {
    /// Computes the form `to` of a polynomial from its form `from`, which stays. Coefficients may
    /// have any degree; n values stand for the polynomial of degree below n.
    pub fn convert(&mut self, name: &str, from: Form, to: Form) -> Result<()> {
        let entries = self.view(name, from)?;
        let converted = match (self.domains.plan(from)?, self.domains.plan(to)?) {
            _ if from == to => return Ok(()),
            (None, Some(to)) => self.evaluate_on(&to, entries)?,
            (from, to) => {
                let mut buffer = entries.to_buffer()?;
                from.map(|from| from.inverse(&mut buffer, Order::NaturalToNatural)).transpose()?;
                to.map(|to| to.forward(&mut buffer, Order::NaturalToNatural)).transpose()?;
                buffer
            }
        };
        self.insert(name, to, converted)
    }

    /// Computes the `factor * n` coefficients of a polynomial from all its cosets of that factor.
    pub fn interpolate(&mut self, name: &str, factor: usize) -> Result<()> {
        self.domains.check(Form::Coset { factor, index: 0 })?;
        let coset = |index| self.view(name, Form::Coset { factor, index });
        let cosets: Vec<_> = (0..factor).map(coset).collect::<Result<_>>()?;

        // In bit-reversed order the extension is one coset after another, both levels reversed.
        let size = self.size();
        let mut all = self.device.alloc(factor * size)?;
        for (index, coset) in cosets.into_iter().enumerate() {
            let place = index.reverse_bits().unbounded_shr(usize::BITS - factor.ilog2());
            all.slice_mut(place * size..(place + 1) * size)?.copy_from(coset)?;
        }
        bit_reverse(&mut all, self.domains.log_size())?;
        self.domains.extension(factor)?.inverse(&mut all, Order::ReversedToNatural)?;
        self.insert(name, Form::Coefficients, all)
    }

    /// Sets one form of `to` to `from(ω^steps X)`: value j becomes that of row `j + steps`.
    pub fn copy_shifted(&mut self, from: &str, to: &str, form: Form, steps: i64) -> Result<()> {
        let (entries, size) = (self.view(from, form)?, self.size());
        let steps = i128::from(steps).rem_euclid(size as i128) as usize;
        let mut shifted = self.device.alloc(entries.len())?;
        if form == Form::Coefficients {
            shifted.view_mut().copy_from(entries)?;
            self.vectors.mul_powers(&mut shifted, F::ONE, self.root().pow([steps as u64]))?;
        } else {
            let (mut front, mut back) = shifted.view_mut().split_at(size - steps)?;
            front.copy_from(entries.slice(steps..)?)?;
            back.copy_from(entries.slice(..steps)?)?;
        }
        self.insert(to, form, shifted)
    }

    /// Sets one form of a polynomial to X. As coefficients that is 0, 1, then zeros up to n.
    pub fn set_x(&mut self, name: &str, form: Form) -> Result<()> {
        let entries = match self.domains.plan(form)? {
            None => self.unit_vector(self.size().max(2), 1)?,
            Some(domain) => self.powers(domain.shift(), domain.root())?,
        };
        self.insert(name, form, entries)
    }

    /// Sets one form of a polynomial to the one that is 1 at `ω^row` and 0 on the rest of the
    /// domain.
    pub fn set_lagrange(&mut self, name: &str, form: Form, row: usize) -> Result<()> {
        let size = self.size();
        if row >= size {
            return Err(Error::invalid("row", format_args!("one below {size}"), row));
        }
        let coefficients =
            || self.powers(F::ONE / F::from(size as u64), self.root().pow([(size - row) as u64]));
        let entries = match self.domains.plan(form)? {
            None => coefficients()?,
            Some(_) if form == Form::Values => self.unit_vector(size, row)?,
            Some(coset) => self.evaluate_on(&coset, coefficients()?.view())?,
        };
        self.insert(name, form, entries)
    }

    /// `X^n` is constant on a coset, so the terms from n on fold onto the first n.
    fn evaluate_on(&self, coset: &Ntt<F>, coefficients: View<F>) -> Result<Buffer<F>> {
        let (size, len) = (self.size(), coefficients.len());
        let mut values = self.resized(coefficients, size)?;
        for start in (size..len).step_by(size) {
            let terms = coefficients.slice(start..len.min(start + size))?;
            let factor = coset.shift().pow([start as u64]);
            self.vectors.add_scaled(values.slice_mut(..terms.len())?, terms, factor)?;
        }
        coset.forward(&mut values, Order::NaturalToNatural)?;
        Ok(values)
    }

    fn unit_vector(&self, len: usize, index: usize) -> Result<Buffer<F>> {
        let mut entries = self.device.zeros(len)?;
        self.vectors.fill(entries.slice_mut(index..=index)?, F::ONE)?;
        Ok(entries)
    }

    fn powers(&self, first: F, ratio: F) -> Result<Buffer<F>> {
        let mut entries = self.device.alloc(self.size())?;
        self.vectors.fill(&mut entries, first)?;
        self.vectors.mul_powers(&mut entries, F::ONE, ratio)?;
        Ok(entries)
    }
}
