//! The polynomial store: named polynomials on one or more devices.

mod bases;
pub(crate) mod batch;
mod domains;
mod edit;
mod forms;
mod fused;
mod queries;

use std::collections::HashMap;
use std::ops::RangeBounds;
use std::slice;
use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Device, Error, Result, View};

pub use self::bases::Bases;
pub(crate) use self::bases::SIDE_STREAMS;
use self::bases::SideStreams;
use self::domains::Domains;
pub use self::domains::Form;
pub use self::edit::Edit;
pub(crate) use self::fused::Rows;
use crate::snark::shards::{Sharded, Shards};

/// Polynomials over one domain of size n, kept on devices by name and [`Form`].
///
/// Each form of a polynomial is a separate entry, so writing one form leaves the others unchanged.
/// Methods queue their work, and only [`Self::get`] and the `wait` of a result block. The
/// polynomial that a method writes is its first argument, except in `copy` and `rename`, which
/// follow `std::fs`. Copies of a polynomial and clones of the store are copy-on-write.
///
/// The store never hands out a buffer, so it is free to move its polynomials. When a GPU is full or
/// at its [limit](Device::set_memory_limit), the oldest polynomials move to pinned host memory. The
/// output of one operation must fit on the GPUs.
///
/// # Errors
///
/// All methods fail in the same ways. [`Error::Invalid`] means that a polynomial is not in the
/// store in the form that is needed, that the field has no such domain or coset, or that a length,
/// row or range is wrong. [`Error::OutOfMemory`] and [`Error::OutOfHostMemory`] mean that the
/// result does not fit, and [`Error::Faulted`] means that a GPU is lost.
///
/// # Examples
///
/// ```
/// use ark_bn254::Fr;
/// use limbwise_prover::{Form, PolynomialStore};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let mut store = PolynomialStore::new(&gpu, 2)?;
/// store.set("p", Form::Coefficients, &[6, -5, 1].map(Fr::from))?;
/// let remainder = store.divide_by_linear("p", Fr::from(2))?;
/// assert_eq!(remainder.wait()?, Fr::from(0));
/// assert_eq!(store.get("p", Form::Coefficients)?, [-3, 1, 0].map(Fr::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PolynomialStore<F> {
    domains: Arc<Domains<F>>,
    side_streams: Arc<Vec<SideStreams>>,
    /// The number of proofs in a batch. It is 1 in every store that a user can have.
    count: usize,
    polynomials: HashMap<String, HashMap<Form, Arc<Sharded<F>>>>,
}

impl<F: Field> PolynomialStore<F> {
    /// Makes an empty store for the domain of size `2^log_size`, with the roots of unity of
    /// arkworks.
    pub fn new(device: &Device, log_size: u32) -> Result<Self> {
        Self::with_two_adic_root(device, log_size, F::TWO_ADIC_ROOT_OF_UNITY)
    }

    /// Makes an empty store whose roots of unity are all powers of `two_adic_root`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] also if that root does not have the field's largest power-of-two order.
    pub fn with_two_adic_root(device: &Device, log_size: u32, two_adic_root: F) -> Result<Self> {
        Self::sharded(slice::from_ref(device), log_size, two_adic_root)
    }

    /// Makes an empty store as [`Self::with_two_adic_root`] does, and divides each polynomial among
    /// several devices. It uses at most √n of them, and they may be one GPU that is opened several
    /// times. Every result is the same as on one device.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] also if there are not 1, 2, 4 or 8 devices.
    pub fn sharded(devices: &[Device], log_size: u32, two_adic_root: F) -> Result<Self> {
        let domains = Arc::new(Domains::new(devices, log_size, two_adic_root)?);
        let side_streams = Arc::new(domains.shards.each(|_, device| SideStreams::new(device))?);
        Ok(Self { domains, side_streams, count: 1, polynomials: HashMap::new() })
    }

    /// Returns n, the size of the domain.
    pub fn size(&self) -> usize {
        1 << self.domains.log_size
    }

    /// Returns ω, the generator of the domain.
    pub fn root(&self) -> F {
        self.domains.base.root
    }

    /// Returns the point at which a form has its first value: the shift of a coset, or 1 for the
    /// domain.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] also for [`Form::Coefficients`], which has no points.
    pub fn first_point(&self, form: Form) -> Result<F> {
        let no_points = || Error::invalid("form", "values or a coset", "coefficients");
        Ok(self.domains.plan(form)?.ok_or_else(no_points)?.shift)
    }

    /// Returns whether the store holds a polynomial in a form.
    pub fn contains(&self, name: &str, form: Form) -> bool {
        self.entry(name, form).is_ok()
    }

    /// Sets a polynomial to n zeros.
    pub fn set_zeros(&mut self, name: &str, form: Form) -> Result<()> {
        self.insert(name, form, self.shards().keep(self.shards().zeros(self.values_len())?))
    }

    /// Sets a polynomial from the host: n values, or any number of coefficients.
    pub fn set(&mut self, name: &str, form: Form, entries: &[F]) -> Result<()> {
        let (shards, len) = (self.shards(), entries.len());
        let mut uploaded = shards.keep(shards.alloc(len)?);
        shards.update_runs(&mut uploaded, 0..len, |run, mut own| {
            own.write(&entries[run.global.clone()])
        })?;
        self.insert(name, form, uploaded)
    }

    /// Sets a polynomial as [`Self::set`] does, from a buffer on any device.
    pub fn set_from<'a>(
        &mut self,
        name: &str,
        form: Form,
        entries: impl Into<View<'a, F>>,
    ) -> Result<()> {
        self.insert(name, form, self.shards().keep(self.shards().scatter(entries.into())?))
    }

    /// Waits for a polynomial, and copies it to the host.
    pub fn get(&self, name: &str, form: Form) -> Result<Vec<F>> {
        self.shards().download(self.entry(name, form)?)
    }

    /// Drops every form of a polynomial. A missing name is ignored.
    pub fn free(&mut self, name: &str) {
        self.polynomials.remove(name);
    }

    /// Drops one form of a polynomial. A missing name or form is ignored.
    pub fn free_form(&mut self, name: &str, form: Form) {
        if self
            .polynomials
            .get_mut(name)
            .is_some_and(|forms| forms.remove(&form).is_some() && forms.is_empty())
        {
            self.free(name);
        }
    }

    /// Moves every form of `from` to the name `to`, and drops all earlier forms of `to`.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        self.copy(from, to)?;
        if to != from {
            self.free(from);
        }
        Ok(())
    }

    /// Copies every form of `from` to the name `to`, and drops all earlier forms of `to`.
    pub fn copy(&mut self, from: &str, to: &str) -> Result<()> {
        let missing =
            || Error::invalid("polynomial", "a name in the store", format_args!("{from:?}"));
        let forms = self.polynomials.get(from).ok_or_else(missing)?.clone();
        self.polynomials.insert(to.to_owned(), forms);
        Ok(())
    }

    /// Sets the coefficients of `name` to a range of the coefficients of `other`.
    pub fn set_part(
        &mut self,
        name: &str,
        other: &str,
        range: impl RangeBounds<usize>,
    ) -> Result<()> {
        let (terms, shards) = (self.entry(other, Form::Coefficients)?, self.shards());
        let range = self.elements(range, terms)?;
        let part = shards.join(terms, slice::from_ref(&range), range.len())?;
        self.insert(name, Form::Coefficients, shards.keep(part))
    }

    /// Truncates the coefficients to a length, or pads them with zeros.
    pub fn resize(&mut self, name: &str, len: usize) -> Result<()> {
        let resized =
            self.shards().resized(self.entry(name, Form::Coefficients)?, len * self.count)?;
        self.insert(name, Form::Coefficients, self.shards().keep(resized))
    }

    pub(crate) fn shards(&self) -> &Shards<F> {
        &self.domains.shards
    }

    /// Looks up one form of a polynomial. Every form but the coefficients has exactly n entries.
    pub(crate) fn entry(&self, name: &str, form: Form) -> Result<&Arc<Sharded<F>>> {
        let entry = self.polynomials.get(name).and_then(|forms| forms.get(&form));
        entry.ok_or_else(|| {
            Error::invalid("polynomial", "one in the store", format_args!("{name:?} as {form:?}"))
        })
    }

    /// Looks up one form for writing, and copies it first if it is shared.
    fn entry_mut(&mut self, name: &str, form: Form) -> Result<(&Shards<F>, &mut Sharded<F>)> {
        let (entry, shards) = (self.entry(name, form)?, self.shards());
        if Arc::strong_count(entry) > 1 {
            self.insert(name, form, shards.keep(shards.resized(entry, entry.len)?))?;
        }
        let entry = self.polynomials.get_mut(name).and_then(|forms| forms.get_mut(&form));
        let entry = entry.and_then(Arc::get_mut).expect("the entry is there, and is not shared");
        Ok((&self.domains.shards, entry))
    }

    pub(crate) fn insert(&mut self, name: &str, form: Form, entries: Sharded<F>) -> Result<()> {
        self.domains.check(form)?;
        if form != Form::Coefficients {
            Error::check_len("values of a polynomial", self.values_len(), entries.len)?;
        }
        let entries = Sharded { count: self.count, ..entries };
        self.polynomials.entry(name.to_owned()).or_default().insert(form, Arc::new(entries));
        Ok(())
    }
}
