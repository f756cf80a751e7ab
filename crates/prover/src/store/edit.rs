//! Arithmetic on the entries of one polynomial.

use std::ops::{Bound, RangeBounds};

use limbwise_field_cuda::{Field, Indices, Pending, Vectors};
use limbwise_runtime::{Error, Result, View, ViewMut};
use rand::RngCore;

use super::{Form, PolynomialStore};

type Range = (Bound<usize>, Bound<usize>);
const WHOLE: Range = (Bound::Unbounded, Bound::Unbounded);

/// One form of one polynomial, or a range of it, to change in place.
///
/// Every method works entry by entry, whatever the form: on coefficients, `mul` is not the product
/// of polynomials, and `add_constant` wants the range `..1` to add a constant polynomial. Another
/// polynomial is read in the same form and range. When whole coefficients are added or subtracted,
/// the shorter side counts as padded with zeros.
#[derive(Debug)]
pub struct Edit<'a, F> {
    store: &'a mut PolynomialStore<F>,
    name: &'a str,
    form: Form,
    range: Range,
}

impl<F: Field> PolynomialStore<F> {
    /// Selects a form of a polynomial for arithmetic.
    #[must_use]
    pub fn edit<'a>(&'a mut self, name: &'a str, form: Form) -> Edit<'a, F> {
        Edit { store: self, name, form, range: WHOLE }
    }
}

impl<F: Field> Edit<'_, F> {
    /// Selects a range of the polynomial's entries.
    #[must_use]
    pub fn range(self, range: impl RangeBounds<usize>) -> Self {
        Self { range: (range.start_bound().cloned(), range.end_bound().cloned()), ..self }
    }

    /// Sets the entries from the host.
    pub fn write(&mut self, entries: &[F]) -> Result<()> {
        self.apply(|_, mut own| own.write(entries))
    }

    /// Adds entries from the host.
    pub fn add_slice(&mut self, entries: &[F]) -> Result<()> {
        let entries = self.store.device.upload(entries)?;
        self.apply(|vectors, own| vectors.add(own, &entries))
    }

    /// Sets each entry to a constant.
    pub fn fill(&mut self, constant: F) -> Result<()> {
        self.apply(|vectors, own| vectors.fill(own, constant))
    }

    /// Sets the entries as [`Vectors::random`] does.
    pub fn random(&mut self, rng: &mut impl RngCore) -> Result<()> {
        self.apply(|vectors, own| vectors.random(own, rng))
    }

    /// Sets the entries to those at `indices` of all of `other`.
    pub fn gather(&mut self, other: &str, indices: &Indices) -> Result<()> {
        let other = self.store.entry(other, self.form)?.clone();
        self.apply(|vectors, own| vectors.gather(own, other.view(), indices))
    }

    /// Adds another polynomial.
    pub fn add(&mut self, other: &str) -> Result<()> {
        self.linear(other, |vectors, own, other| vectors.add(own, other))
    }

    /// Subtracts another polynomial.
    pub fn sub(&mut self, other: &str) -> Result<()> {
        self.linear(other, |vectors, own, other| vectors.sub(own, other))
    }

    /// Adds a multiple of another polynomial.
    pub fn add_scaled(&mut self, other: &str, factor: F) -> Result<()> {
        self.linear(other, |vectors, own, other| vectors.add_scaled(own, other, factor))
    }

    /// Subtracts a multiple of another polynomial.
    pub fn sub_scaled(&mut self, other: &str, factor: F) -> Result<()> {
        self.add_scaled(other, -factor)
    }

    /// Multiplies by the entries of another polynomial.
    pub fn mul(&mut self, other: &str) -> Result<()> {
        let other = self.store.entry(other, self.form)?.clone();
        let other = other.slice(self.range)?;
        self.apply(|vectors, own| vectors.mul(own, other))
    }

    /// Negates each entry.
    pub fn neg(&mut self) -> Result<()> {
        self.apply(|vectors, own| vectors.neg(own))
    }

    /// Squares each entry.
    pub fn square(&mut self) -> Result<()> {
        self.apply(|vectors, own| vectors.square(own))
    }

    /// Inverts each entry, and leaves zeros.
    pub fn batch_invert(&mut self) -> Result<()> {
        self.apply(|vectors, own| vectors.batch_invert(own))
    }

    /// Adds a constant to each entry.
    pub fn add_constant(&mut self, constant: F) -> Result<()> {
        self.apply(|vectors, own| vectors.add_constant(own, constant))
    }

    /// Subtracts a constant from each entry.
    pub fn sub_constant(&mut self, constant: F) -> Result<()> {
        self.add_constant(-constant)
    }

    /// Multiplies each entry by a constant.
    pub fn mul_constant(&mut self, constant: F) -> Result<()> {
        self.apply(|vectors, own| vectors.mul_constant(own, constant))
    }

    /// Multiplies entry i of the range by `first * ratio^i`.
    pub fn mul_powers(&mut self, first: F, ratio: F) -> Result<()> {
        self.apply(|vectors, own| vectors.mul_powers(own, first, ratio))
    }

    /// Replaces each entry by the product of those before it, and returns the product of all.
    pub fn prefix_product(&mut self) -> Result<Pending<F>> {
        self.apply(|vectors, own| vectors.prefix_product(own))
    }

    fn apply<T>(
        &mut self,
        operation: impl FnOnce(&Vectors<F>, ViewMut<F>) -> Result<T>,
    ) -> Result<T> {
        let vectors = self.store.vectors.clone();
        operation(&vectors, self.store.buffer_mut(self.name, self.form)?.slice_mut(self.range)?)
    }

    /// The operand is held while the target is written, so an operand that is the target is read
    /// from before the copy that this forces.
    fn linear(
        &mut self,
        other: &str,
        operation: impl FnOnce(&Vectors<F>, ViewMut<F>, View<F>) -> Result<()>,
    ) -> Result<()> {
        let other = self.store.entry(other, self.form)?.clone();
        let (other, own) = (other.slice(self.range)?, self.store.view(self.name, self.form)?);
        if self.range != WHOLE {
            Error::check_len("second operand", own.slice(self.range)?.len(), other.len())?;
        } else if own.len() < other.len() {
            self.store.resize(self.name, other.len())?;
        }
        self.apply(|vectors, own| operation(vectors, own.into_slice(..other.len())?, other))
    }
}
