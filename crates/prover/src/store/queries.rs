//! Operations with a result for the host. None of them waits for it.

use std::sync::atomic::{AtomicUsize, Ordering};

use limbwise_field_cuda::{Field, Pending};
use limbwise_msm::{Curve, Msm, PendingPoint};
use limbwise_runtime::{Device, Result};

use super::{Form, PolynomialStore};

/// Commitments take turns on this many streams, so that the thin end of one overlaps the next.
const COMMIT_STREAMS: usize = 3;

/// Streams that are handed out in turn.
#[derive(Debug)]
pub(super) struct Rotation {
    streams: Vec<Device>,
    turn: AtomicUsize,
}

impl Rotation {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let streams = (0..COMMIT_STREAMS).map(|_| device.new_stream()).collect::<Result<_>>()?;
        Ok(Self { streams, turn: AtomicUsize::new(0) })
    }

    fn next(&self) -> &Device {
        &self.streams[self.turn.fetch_add(1, Ordering::Relaxed) % COMMIT_STREAMS]
    }
}

impl<F: Field> PolynomialStore<F> {
    /// The sum of the entries of one form.
    pub fn sum(&self, name: &str, form: Form) -> Result<Pending<F>> {
        self.vectors.sum(self.view(name, form)?)
    }

    /// The value of a polynomial at any point, from its coefficients.
    pub fn evaluate(&self, name: &str, point: F) -> Result<Pending<F>> {
        self.vectors.evaluate(self.view(name, Form::Coefficients)?, point)
    }

    /// Divides a polynomial's coefficients by `X - point`, for any point, and returns the
    /// remainder. The quotient keeps their length, with a zero on top.
    pub fn divide_by_linear(&mut self, name: &str, point: F) -> Result<Pending<F>> {
        let vectors = self.vectors.clone();
        vectors.divide_by_linear(self.buffer_mut(name, Form::Coefficients)?, point)
    }

    /// Sets value i of `to` to the product of `numerators / denominators` over the rows before i,
    /// and returns the product over all rows. A zero denominator makes its ratio zero.
    pub fn grand_product(
        &mut self,
        numerators: &str,
        denominators: &str,
        to: &str,
    ) -> Result<Pending<F>> {
        let numerators = self.view(numerators, Form::Values)?;
        let mut ratios = self.view(denominators, Form::Values)?.to_buffer()?;
        self.vectors.batch_invert(&mut ratios)?;
        self.vectors.mul(&mut ratios, numerators)?;
        let total = self.vectors.prefix_product(&mut ratios)?;
        self.insert(to, Form::Values, ratios).map(|()| total)
    }

    /// The entries of one form times the first of `bases`: a KZG commitment, if those are the
    /// set-up's powers and the form is the coefficients. It overlaps with the work that follows.
    pub fn commit<C: Curve<ScalarField = F>>(
        &self,
        name: &str,
        form: Form,
        bases: &Msm<C>,
    ) -> Result<PendingPoint<C>> {
        bases.queue(self.view(name, form)?.on(self.commit_streams.next()))
    }
}
