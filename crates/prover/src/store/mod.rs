//! Polynomials on a device, by name and form.

mod domains;
mod edit;
mod forms;
mod queries;

use std::collections::HashMap;
use std::ops::RangeBounds;
use std::sync::Arc;

use limbwise_field_cuda::{Field, Vectors};
use limbwise_runtime::{Buffer, Device, Error, Result, View};

use self::domains::Domains;
pub use self::domains::Form;
pub use self::edit::Edit;
use self::queries::Rotation;

/// Polynomials over one domain of size n, kept on a device by name and [`Form`].
///
/// Each form of a name is an entry of its own: writing one leaves the others as they were. Work is
/// queued, and [`Self::get`] and the results' `wait` wait for it. Where a method takes a source and
/// a destination, the source comes first. Clones of a polynomial, or of the whole store, share
/// memory until one is written.
///
/// No buffer ever leaves the store, so where a polynomial lies is the store's own affair.
#[derive(Clone, Debug)]
pub struct PolynomialStore<F> {
    device: Device,
    vectors: Vectors<F>,
    domains: Arc<Domains<F>>,
    commit_streams: Arc<Rotation>,
    polynomials: HashMap<String, HashMap<Form, Arc<Buffer<F>>>>,
}

impl<F: Field> PolynomialStore<F> {
    /// An empty store for the domain of size `2^log_size` that arkworks takes.
    pub fn new(device: &Device, log_size: u32) -> Result<Self> {
        Self::with_root(device, log_size, F::TWO_ADIC_ROOT_OF_UNITY)
    }

    /// The same, with every root of unity a power of `two_adic_root`, whose order must be the
    /// largest power of two that the field has.
    pub fn with_root(device: &Device, log_size: u32, two_adic_root: F) -> Result<Self> {
        Ok(Self {
            domains: Arc::new(Domains::new(device, log_size, two_adic_root)?),
            device: device.clone(),
            vectors: Vectors::new(device)?,
            commit_streams: Arc::new(Rotation::new(device)?),
            polynomials: HashMap::new(),
        })
    }

    /// n, the size of the domain.
    pub fn size(&self) -> usize {
        self.domains.base.size()
    }

    /// ω, which generates the domain.
    pub fn root(&self) -> F {
        self.domains.base.root()
    }

    /// The point at which a form has its first value: 1 for the domain itself.
    pub fn first_point(&self, form: Form) -> Result<F> {
        let no_points = || Error::invalid("form", "values or a coset", "coefficients");
        Ok(self.domains.plan(form)?.ok_or_else(no_points)?.shift())
    }

    /// Whether it holds a polynomial in a form.
    pub fn contains(&self, name: &str, form: Form) -> bool {
        self.entry(name, form).is_ok()
    }

    /// Sets a polynomial to n zeros.
    pub fn allocate(&mut self, name: &str, form: Form) -> Result<()> {
        self.insert(name, form, self.device.zeros(self.size())?)
    }

    /// Sets a polynomial from the host: n values, or any number of coefficients.
    pub fn set(&mut self, name: &str, form: Form, entries: &[F]) -> Result<()> {
        self.insert(name, form, self.device.upload(entries)?)
    }

    /// The same, from the device.
    pub fn set_from<'a>(
        &mut self,
        name: &str,
        form: Form,
        entries: impl Into<View<'a, F>>,
    ) -> Result<()> {
        let copy = entries.into().on(&self.device).to_buffer()?;
        self.insert(name, form, copy)
    }

    /// Waits for a polynomial, and copies it to the host.
    pub fn get(&self, name: &str, form: Form) -> Result<Vec<F>> {
        self.view(name, form)?.download()
    }

    /// Drops every form of a polynomial, if there is any.
    pub fn free(&mut self, name: &str) {
        self.polynomials.remove(name);
    }

    /// Drops one form of a polynomial, if it is there.
    pub fn free_form(&mut self, name: &str, form: Form) {
        if self
            .polynomials
            .get_mut(name)
            .is_some_and(|forms| forms.remove(&form).is_some() && forms.is_empty())
        {
            self.free(name);
        }
    }

    /// Moves every form of `from` to the name `to`, in place of all that was there.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.copy(from, to)?;
        if to != from {
            self.free(from);
        }
        Ok(())
    }

    /// Gives `to` every form of `from`, in place of all that was there.
    pub fn copy(&mut self, from: &str, to: &str) -> Result<()> {
        let missing =
            || Error::invalid("polynomial", "a name in the store", format_args!("{from:?}"));
        let forms = self.polynomials.get(from).ok_or_else(missing)?.clone();
        self.polynomials.insert(to.to_owned(), forms);
        Ok(())
    }

    /// Sets the coefficients of `to` to a range of those of `from`.
    pub fn copy_coefficients(
        &mut self,
        from: &str,
        to: &str,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        let part = self.view(from, Form::Coefficients)?.slice(range)?.to_buffer()?;
        self.insert(to, Form::Coefficients, part)
    }

    /// Cuts the coefficients to a length, or pads them with zeros.
    pub fn resize(&mut self, name: &str, len: usize) -> Result<()> {
        let resized = self.resized(self.view(name, Form::Coefficients)?, len)?;
        self.insert(name, Form::Coefficients, resized)
    }

    fn resized(&self, entries: View<F>, len: usize) -> Result<Buffer<F>> {
        let (mut buffer, kept) = (self.device.alloc(len)?, len.min(entries.len()));
        let (mut front, mut back) = buffer.view_mut().split_at(kept)?;
        front.copy_from(entries.slice(..kept)?)?;
        back.zero()?;
        Ok(buffer)
    }

    fn entry(&self, name: &str, form: Form) -> Result<&Arc<Buffer<F>>> {
        let entry = self.polynomials.get(name).and_then(|forms| forms.get(&form));
        entry.ok_or_else(|| {
            Error::invalid("polynomial", "one in the store", format_args!("{name:?} as {form:?}"))
        })
    }

    /// For this crate's fused kernels. Any form but the coefficients has n entries.
    pub(crate) fn view(&self, name: &str, form: Form) -> Result<View<'_, F>> {
        self.entry(name, form).map(|buffer| buffer.view())
    }

    /// The entries to write, copied first if anything else shares them.
    fn buffer_mut(&mut self, name: &str, form: Form) -> Result<&mut Buffer<F>> {
        let entry = self.entry(name, form)?;
        if Arc::strong_count(entry) > 1 {
            self.insert(name, form, entry.view().to_buffer()?)?;
        }
        let entry = self.polynomials.get_mut(name).and_then(|forms| forms.get_mut(&form));
        Ok(entry.and_then(Arc::get_mut).expect("the entry is there, and is not shared"))
    }

    pub(crate) fn insert(&mut self, name: &str, form: Form, entries: Buffer<F>) -> Result<()> {
        self.domains.check(form)?;
        if form != Form::Coefficients {
            Error::check_len("values of a polynomial", self.size(), entries.len())?;
        }
        self.polynomials.entry(name.to_owned()).or_default().insert(form, Arc::new(entries));
        Ok(())
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }
}
