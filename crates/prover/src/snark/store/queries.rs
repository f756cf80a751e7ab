//! Operations that return one field element to the host. They queue their work, and do not wait for
//! it.

use limbwise_field_cuda::{Field, Pending};
use limbwise_runtime::Result;

use super::{Form, PolynomialStore};

impl<F: Field> PolynomialStore<F> {
    /// Sums the entries of one form.
    pub fn sum(&self, name: &str, form: Form) -> Result<Pending<F>> {
        self.shards().sum(self.entry(name, form)?)
    }

    /// Evaluates a polynomial at any point, from its coefficients.
    pub fn evaluate(&self, name: &str, point: F) -> Result<Pending<F>> {
        self.evaluate_each(name, &[point])
    }

    /// Evaluates a polynomial at one point for each proof of a batch.
    pub(crate) fn evaluate_each(&self, name: &str, points: &[F]) -> Result<Pending<F>> {
        self.shards().evaluate(&*self.columns_of(name)?, points)
    }

    /// Divides a polynomial's coefficients in place by `X - point`, for any point, and returns the
    /// remainder. The quotient keeps the length, so its top coefficient is zero.
    pub fn divide_by_linear(&mut self, name: &str, point: F) -> Result<Pending<F>> {
        self.divide_each_by_linear(name, &[point])
    }

    /// Divides a polynomial at one point for each proof of a batch.
    pub(crate) fn divide_each_by_linear(&mut self, name: &str, points: &[F]) -> Result<Pending<F>> {
        let (shards, terms) = self.entry_mut(name, Form::Coefficients)?;
        shards.divide_by_linear(terms, points)
    }

    /// Computes the grand product of a permutation argument. Value i of `name` becomes the product
    /// of `numerators / denominators` over the rows before i, and the product over all rows is
    /// returned. A zero denominator makes its ratio zero.
    pub fn set_grand_product(
        &mut self,
        name: &str,
        numerators: &str,
        denominators: &str,
    ) -> Result<Pending<F>> {
        let (numerators, shards) = (self.entry(numerators, Form::Values)?, self.shards());
        let mut ratios =
            shards.resized(self.entry(denominators, Form::Values)?, self.values_len())?;
        for ((ratios, numerators), vectors) in
            ratios.iter_mut().zip(&numerators.pages).zip(&shards.vectors)
        {
            vectors.batch_invert(&mut *ratios)?;
            vectors.mul(ratios, &*numerators.read())?;
        }
        let mut products = shards.keep(ratios);
        let total = shards.prefix_product(&mut products, 0..self.values_len(), self.count)?;
        self.insert(name, Form::Values, products).map(|()| total)
    }
}
