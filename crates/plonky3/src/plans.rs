//! The NTT plans that a device has needed so far.

use std::collections::hash_map::{Entry, HashMap};

use limbwise_field_cuda::{Field, Matrix};
use limbwise_ntt::{Ntt, Order};
use limbwise_runtime::{Device, Result};
use parking_lot::Mutex;

#[derive(Debug)]
pub(crate) struct Plans<F> {
    pub(crate) device: Device,
    /// The plans by log size and shift.
    known: Mutex<HashMap<(u32, F), Ntt<F>>>,
}

impl<F: Field> Plans<F> {
    pub(crate) fn new(device: &Device) -> Self {
        Self { device: device.clone(), known: Mutex::default() }
    }

    /// Returns the plan for `shift` times the subgroup of `2^log_size` elements.
    pub(crate) fn coset(&self, log_size: u32, shift: F) -> Result<Ntt<F>> {
        let subgroup = (shift != F::ONE).then(|| self.coset(log_size, F::ONE)).transpose()?;
        Ok(match (self.known.lock().entry((log_size, shift)), subgroup) {
            (Entry::Occupied(known), _) => known.get().clone(),
            (Entry::Vacant(new), Some(subgroup)) => new.insert(subgroup.coset(shift)?).clone(),
            (Entry::Vacant(new), None) => new.insert(Ntt::new(&self.device, log_size)?).clone(),
        })
    }

    /// Extends columns from the coset `from` to the coset `to`, which is `2^log_blowup` times as large.
    /// Both are given by their shifts, and both matrices are in bit-reversed order.
    pub(crate) fn extend(
        &self,
        values: &Matrix<F>,
        from: F,
        to: F,
        log_blowup: u32,
    ) -> Result<Matrix<F>> {
        let log_height = values.height().ilog2();
        let (from, to) = (self.coset(log_height, from)?, self.coset(log_height + log_blowup, to)?);
        let mut extended = Matrix::alloc(&self.device, to.size(), values.width())?;
        to.extend(extended.values_mut(), values.values(), &from, Order::ReversedToReversed)?;
        Ok(extended)
    }
}
