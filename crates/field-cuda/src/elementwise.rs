//! Element-wise arithmetic.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Error, Launch, Program, Result, View, ViewMut, kernels, source};

use crate::vectors::{self, THREADS, operand, thread_each};
use crate::{Element, Indices, Vectors};

/// Each thread of `mul_powers` starts with an exponentiation, which is amortised over this many
/// elements.
const POWERS_PER_THREAD: usize = 16;

kernels! {
    pub(crate) struct Kernels<E: Element> {
        fn add(values: *mut E, other: *const E, len: u64);
        fn sub(values: *mut E, other: *const E, len: u64);
        fn mul(values: *mut E, other: *const E, len: u64);
        fn add_scaled(values: *mut E, other: *const E, factor: E, len: u64);
        fn negate(values: *mut E, len: u64);
        fn square(values: *mut E, len: u64);
        fn add_constant(values: *mut E, constant: E, len: u64);
        fn mul_constant(values: *mut E, constant: E, len: u64);
        fn fill(values: *mut E, constant: E, len: u64);
        fn gather(values: *mut E, source: *const E, indices: *const u32, len: u64);
        fn mul_powers(values: *mut E, first: E, ratio: E, step: E, len: u64);
    }
}

pub(crate) fn program<E: Element>() -> Program {
    vectors::program::<E>(source!("elementwise.cu")).define("RUN", run::<E>())
}

/// A thread takes this many elements, to have enough bytes in flight.
fn run<E>() -> usize {
    32usize.div_ceil(size_of::<E>())
}

/// Returns a launch with one thread per run, together with the view and its length.
fn in_runs<'a, E: Element>(values: impl Into<ViewMut<'a, E>>) -> (Launch<'a>, ViewMut<'a, E>, u64) {
    let values = values.into();
    let len = values.len();
    (thread_each(values.device(), len.div_ceil(run::<E>())), values, len as u64)
}

impl<E: Element> Vectors<E> {
    /// `values[i] += other[i]`.
    pub fn add<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        other: impl Into<View<'a, E>>,
    ) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: both views have `len` elements.
        unsafe { self.elementwise.add(launch, values, operand(other, len)?, len) }
    }

    /// `values[i] -= other[i]`.
    pub fn sub<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        other: impl Into<View<'a, E>>,
    ) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: both views have `len` elements.
        unsafe { self.elementwise.sub(launch, values, operand(other, len)?, len) }
    }

    /// `values[i] *= other[i]`.
    pub fn mul<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        other: impl Into<View<'a, E>>,
    ) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: both views have `len` elements.
        unsafe { self.elementwise.mul(launch, values, operand(other, len)?, len) }
    }

    /// `values[i] += other[i] * factor`.
    pub fn add_scaled<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        other: impl Into<View<'a, E>>,
        factor: E,
    ) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: both views have `len` elements.
        unsafe { self.elementwise.add_scaled(launch, values, operand(other, len)?, factor, len) }
    }

    /// `values[i] -= other[i] * factor`.
    pub fn sub_scaled<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        other: impl Into<View<'a, E>>,
        factor: E,
    ) -> Result<()> {
        self.add_scaled(values, other, factor.negated())
    }

    /// `values[i] = -values[i]`.
    pub fn neg<'a>(&self, values: impl Into<ViewMut<'a, E>>) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.negate(launch, values, len) }
    }

    /// `values[i] *= values[i]`.
    pub fn square<'a>(&self, values: impl Into<ViewMut<'a, E>>) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.square(launch, values, len) }
    }

    /// `values[i] += constant`.
    pub fn add_constant<'a>(&self, values: impl Into<ViewMut<'a, E>>, constant: E) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.add_constant(launch, values, constant, len) }
    }

    /// `values[i] -= constant`.
    pub fn sub_constant<'a>(&self, values: impl Into<ViewMut<'a, E>>, constant: E) -> Result<()> {
        self.add_constant(values, constant.negated())
    }

    /// `values[i] *= constant`.
    pub fn mul_constant<'a>(&self, values: impl Into<ViewMut<'a, E>>, constant: E) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.mul_constant(launch, values, constant, len) }
    }

    /// `values[i] = constant`.
    pub fn fill<'a>(&self, values: impl Into<ViewMut<'a, E>>, constant: E) -> Result<()> {
        let (launch, values, len) = in_runs(values);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.fill(launch, values, constant, len) }
    }

    /// `values[i] *= first * ratio^i`.
    pub fn mul_powers<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        first: E,
        ratio: E,
    ) -> Result<()> {
        let values = values.into();
        let len = values.len();
        let blocks = len.div_ceil(THREADS * POWERS_PER_THREAD);
        let launch = Launch::new(values.device(), blocks, THREADS);
        let step = ratio.power((blocks * THREADS) as u64);
        // SAFETY: the view has `len` elements.
        unsafe { self.elementwise.mul_powers(launch, values, first, ratio, step, len as u64) }
    }

    /// `values[i] = source[indices[i]]`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is not one index for each value, or an index is outside
    /// `source`.
    pub fn gather<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        source: impl Into<View<'a, E>>,
        indices: &'a Indices,
    ) -> Result<()> {
        let ((launch, values, len), source) = (in_runs(values), source.into());
        Error::check_len("indices", values.len(), indices.buffer.len())?;
        if let Some(index) = indices.largest {
            Error::check_index("index", index as usize, source.len())?;
        }
        // SAFETY: there are `len` values and indices, and each index lies within the source.
        unsafe { self.elementwise.gather(launch, values, source, &indices.buffer, len) }
    }
}
