//! Element-wise arithmetic on one polynomial.

use std::ops::{Bound, Range, RangeBounds};

use limbwise_field_cuda::{Field, Indices, Pending, Vectors};
use limbwise_runtime::{Buffer, Error, Result, Transfer, View, ViewMut, exchange};
use rand::RngCore;

use super::{Form, PolynomialStore};
use crate::snark::shards::{Run, Sharded};

type Bounds = (Bound<usize>, Bound<usize>);
const WHOLE: Bounds = (Bound::Unbounded, Bound::Unbounded);

/// A handle that changes one form of one polynomial, or a range of its entries, in place.
///
/// Every method works element-wise, whatever the form. So on coefficients `mul` is not the product
/// of polynomials, and `add_constant` adds a constant polynomial only with the range `..1`. A
/// second operand is read in the same form and range. When whole lists of coefficients are added or
/// subtracted, the shorter one is padded with zeros.
///
/// # Errors
///
/// Every method fails with [`Error::Invalid`] if a polynomial is not in the store in this form, the
/// range is out of bounds, or the operands differ in length. The other errors are those of
/// [`PolynomialStore`].
///
/// # Examples
///
/// ```
/// use ark_bn254::Fr;
/// use limbwise_prover::{Form, PolynomialStore};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let mut store = PolynomialStore::new(&gpu, 2)?;
/// store.set("p", Form::Values, &[1, 2, 3, 4].map(Fr::from))?;
/// store.edit("p", Form::Values).range(2..).square()?;
/// assert_eq!(store.get("p", Form::Values)?, [1, 2, 9, 16].map(Fr::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Edit<'a, F> {
    store: &'a mut PolynomialStore<F>,
    name: &'a str,
    form: Form,
    range: Bounds,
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
        self.with_slice(entries, |_, mut own, entries| own.write(entries))
    }

    /// Adds entries from the host.
    pub fn add_slice(&mut self, entries: &[F]) -> Result<()> {
        self.with_slice(entries, |vectors, own, entries| {
            let entries = own.device().upload(entries)?;
            vectors.add(own, &entries)
        })
    }

    /// Sets each entry to a constant.
    pub fn fill(&mut self, constant: F) -> Result<()> {
        self.apply(|vectors, own| vectors.fill(own, constant))
    }

    /// Sets the entries to random values as [`Vectors::random`] does. All are drawn on the first
    /// device.
    pub fn random(&mut self, rng: &mut impl RngCore) -> Result<()> {
        let shards = self.store.shards();
        let mut drawn = shards.device(0).alloc(self.selected()?.len())?;
        shards.vectors[0].random(&mut drawn, rng)?;
        self.scatter(&drawn)
    }

    /// Sets the entries to those of `other` at `indices`, which may point anywhere in `other`. The
    /// gather runs on the first device, so the indices must be there.
    pub fn gather(&mut self, other: &str, indices: &Indices) -> Result<()> {
        let (other, shards) = (self.store.entry(other, self.form)?, self.store.shards());
        let mut found = shards.device(0).alloc(self.selected()?.len())?;
        shards.gathered(other, 0, |other| shards.vectors[0].gather(&mut found, other, indices))?;
        self.scatter(&found)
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
        let range = self.selected()?;
        Error::check_len(
            "second operand",
            range.len(),
            self.store.elements(self.range, &other)?.len(),
        )?;
        self.combine(range, &other, |vectors, own, other| vectors.mul(own, other))
    }

    /// Negates each entry.
    pub fn neg(&mut self) -> Result<()> {
        self.apply(|vectors, own| vectors.neg(own))
    }

    /// Squares each entry.
    pub fn square(&mut self) -> Result<()> {
        self.apply(|vectors, own| vectors.square(own))
    }

    /// Inverts each entry, and leaves zeros unchanged.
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
        let (range, (shards, own)) =
            (self.selected()?, self.store.entry_mut(self.name, self.form)?);
        shards.mul_powers(own, range, first, ratio)
    }

    /// Replaces each entry by the product of the entries before it, and returns the product of all.
    pub fn prefix_product(&mut self) -> Result<Pending<F>> {
        let (range, (shards, own)) =
            (self.selected()?, self.store.entry_mut(self.name, self.form)?);
        shards.prefix_product(own, range, 1)
    }

    fn selected(&self) -> Result<Range<usize>> {
        self.store.elements(self.range, self.store.entry(self.name, self.form)?)
    }

    fn apply(&mut self, operation: impl Fn(&Vectors<F>, ViewMut<F>) -> Result<()>) -> Result<()> {
        let (range, (shards, own)) =
            (self.selected()?, self.store.entry_mut(self.name, self.form)?);
        shards.update_shares(own, &range, |shard, _, own| operation(&shards.vectors[shard], own))
    }

    fn with_slice(
        &mut self,
        entries: &[F],
        operation: impl Fn(&Vectors<F>, ViewMut<F>, &[F]) -> Result<()>,
    ) -> Result<()> {
        let range = self.selected()?;
        Error::check_len("entries from the host", range.len(), entries.len())?;
        let (start, (shards, own)) = (range.start, self.store.entry_mut(self.name, self.form)?);
        let change = |run: &Run, own: ViewMut<F>| {
            operation(
                &shards.vectors[run.shard],
                own,
                &entries[run.global.start - start..][..run.local.len()],
            )
        };
        shards.update_runs(own, range, change).map(drop)
    }

    fn scatter(&mut self, entries: &Buffer<F>) -> Result<()> {
        let (range, (shards, own)) =
            (self.selected()?, self.store.entry_mut(self.name, self.form)?);
        let start = range.start;
        let change = |run: &Run, to: ViewMut<F>| {
            let from = entries.slice(run.global.start - start..run.global.end - start)?;
            exchange([Transfer { from, to }])
        };
        shards.update_runs(own, range, change).map(drop)
    }

    fn linear(
        &mut self,
        other: &str,
        operation: impl Fn(&Vectors<F>, ViewMut<F>, View<F>) -> Result<()>,
    ) -> Result<()> {
        let other = self.store.entry(other, self.form)?.clone();
        let (range, own) = (self.store.elements(self.range, &other)?, self.selected()?);
        if self.range != WHOLE {
            Error::check_len("second operand", own.len(), range.len())?;
        } else if own.len() < other.len {
            self.store.resize(self.name, other.len / other.count)?;
        }
        self.combine(range, &other, operation)
    }

    /// The caller holds a reference to `other` while the target is written. If both are the same
    /// polynomial, that forces a copy on write, so `other` keeps the old values.
    fn combine(
        &mut self,
        range: Range<usize>,
        other: &Sharded<F>,
        operation: impl Fn(&Vectors<F>, ViewMut<F>, View<F>) -> Result<()>,
    ) -> Result<()> {
        let (shards, own) = self.store.entry_mut(self.name, self.form)?;
        shards.update_shares(own, &range, |shard, local, own| {
            operation(&shards.vectors[shard], own, other.pages[shard].read().slice(local)?)
        })
    }
}
