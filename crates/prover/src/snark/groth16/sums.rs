//! The GPU's part of Groth16: from a batch of witnesses to the results of their four MSMs.

use ark_ff::Field;
use limbwise_msm::PendingPoints;

use super::matrices::Matrices;
use crate::snark::Form::{self, Coefficients, Values};
use crate::snark::{Bases, Curve, Error, PolynomialStore};

const WITNESS: &str = "witness";
const PRODUCTS: [&str; 3] = [A, B, C];
const A: &str = "a";
const B: &str = "b";
const C: &str = "c";

/// At most `WORKING` polynomials are in use at once, an input and an output, and at most `LIVE`
/// exist.
pub(super) const WORKING: usize = 2;
pub(super) const LIVE: usize = 7;

/// The parts of a key that are on the devices.
pub(super) struct Queries<E: Curve> {
    pub(super) store: PolynomialStore<E::ScalarField>,
    pub(super) matrices: Matrices<E::ScalarField>,
    /// The coset on which `a b - c` is evaluated.
    pub(super) coset: Form,
    pub(super) a: Bases<E::G1Config>,
    pub(super) b: Bases<E::G2Config>,
    /// The public signals have bases at infinity here, so that all three lists fit the witness.
    pub(super) c: Bases<E::G1Config>,
    pub(super) h: Bases<E::G1Config>,
}

/// The queued MSMs of a batch, in the order in which they end.
pub(super) struct PendingSums<E: Curve> {
    pub(super) b: PendingPoints<E::G2Config>,
    pub(super) a: PendingPoints<E::G1Config>,
    /// The sums over C and H together.
    pub(super) c: PendingPoints<E::G1Config>,
    /// The first constraint that each witness fails. Only a key with the matrix C can tell.
    pub(super) failing_rows: Vec<Option<usize>>,
}

impl<E: Curve> Queries<E> {
    /// The witnesses must have the key's length.
    pub(super) fn queue(&self, witnesses: &[&[E::ScalarField]]) -> Result<PendingSums<E>, Error> {
        let mut store = self.store.for_batch(witnesses.len());
        store.set_witnesses(WITNESS, witnesses)?;
        let failing_rows = self.multiply(&mut store)?;

        // The slowest MSM, in G2, is queued first. All three MSMs of the witness overlap the NTTs.
        let (b, a, private) = store.with_committer(WITNESS, Coefficients, |witness| {
            Ok((witness.commit(&self.b)?, witness.commit(&self.a)?, witness.commit(&self.c)?))
        })?;
        store.free(WITNESS);
        let form = self.quotient(&mut store)?;
        let h = store.with_committer(A, form, |h| h.commit(&self.h))?;
        Ok(PendingSums { b, a, c: [private, h].into_iter().sum(), failing_rows })
    }

    /// Stores the values of a, b and c on the domain. If the key has the matrix C, it returns the
    /// first row that fails for each witness.
    fn multiply(
        &self,
        store: &mut PolynomialStore<E::ScalarField>,
    ) -> Result<Vec<Option<usize>>, Error> {
        let products =
            self.matrices.products(store.shards(), store.entry(WITNESS, Coefficients)?)?;
        for (name, values) in PRODUCTS.into_iter().zip(products) {
            store.insert(name, Values, values)?;
        }
        if store.contains(C, Values) {
            return Ok(self.matrices.failing_rows(store, PRODUCTS)?);
        }
        store.copy(A, C)?;
        store.edit(C, Values).mul(B)?;
        Ok(vec![None; store.count()])
    }

    /// Replaces a by the scalars of the H query, and returns the form in which they are stored.
    fn quotient(&self, store: &mut PolynomialStore<E::ScalarField>) -> Result<Form, Error> {
        let (coset, size, one) = (self.coset, store.size(), E::ScalarField::ONE);
        for name in PRODUCTS {
            store.convert(name, Values, coset)?;
            store.free_form(name, Values);
        }
        store.edit(A, coset).mul(B)?;
        store.edit(A, coset).sub(C)?;
        [B, C].into_iter().for_each(|name| store.free(name));
        if coset == Form::Midpoints {
            return Ok(coset);
        }
        let vanishing = store.first_point(coset)?.pow([size as u64]) - one;
        store.edit(A, coset).mul_constant(one / vanishing)?;
        store.convert(A, coset, Coefficients)?;
        store.resize(A, size - 1)?;
        Ok(Coefficients)
    }
}
