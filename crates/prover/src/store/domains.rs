//! The domain of a store, its cosets, and their transforms.

use std::collections::HashMap;
use std::hash::Hash;

use limbwise_field_cuda::Field;
use limbwise_ntt::Ntt;
use limbwise_runtime::{Device, Error, Result};
use parking_lot::Mutex;

/// How a polynomial is held. The domain is the n powers of a root of unity ω, in natural order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// Any number of coefficients, the constant term first.
    Coefficients,
    /// Its n values on the domain.
    Values,
    /// Its n values at `g Ω^index ω^j`, where g generates the field and `Ω^factor = ω`. Together
    /// the cosets of one factor are an extension of that many times n points, none in the domain.
    Coset {
        /// A power of two.
        factor: usize,
        /// Below the factor.
        index: usize,
    },
}

/// Plans are made on first use, and kept.
#[derive(Debug)]
pub(super) struct Domains<F> {
    device: Device,
    two_adic_root: F,
    pub(super) base: Ntt<F>,
    cosets: Mutex<HashMap<(usize, usize), Ntt<F>>>,
    extensions: Mutex<HashMap<usize, Ntt<F>>>,
}

impl<F: Field> Domains<F> {
    pub(super) fn new(device: &Device, log_size: u32, two_adic_root: F) -> Result<Self> {
        if root_of_order(two_adic_root, 1) != -F::ONE {
            let expected = format_args!("one of order 2^{}", F::TWO_ADICITY);
            return Err(Error::invalid("two-adic root", expected, two_adic_root));
        }
        let base = Ntt::with_root(device, log_size, root_of_order(two_adic_root, log_size))?;
        let (cosets, extensions) = Default::default();
        Ok(Self { device: device.clone(), two_adic_root, base, cosets, extensions })
    }

    pub(super) fn log_size(&self) -> u32 {
        self.base.size().ilog2()
    }

    /// Refuses a coset that the field does not have.
    pub(super) fn check(&self, form: Form) -> Result<()> {
        let Form::Coset { factor, index } = form else { return Ok(()) };
        let most = F::TWO_ADICITY.min(usize::BITS - 1) - self.log_size();
        if !factor.is_power_of_two() || factor.ilog2() > most {
            return Err(Error::invalid(
                "factor",
                format_args!("a power of two up to 2^{most}"),
                factor,
            ));
        }
        if index >= factor {
            return Err(Error::invalid("coset", format_args!("one below {factor}"), index));
        }
        Ok(())
    }

    /// The transform between coefficients and a form, unless that is the coefficients themselves.
    pub(super) fn plan(&self, form: Form) -> Result<Option<Ntt<F>>> {
        self.check(form)?;
        match form {
            Form::Coefficients => Ok(None),
            Form::Values => Ok(Some(self.base.clone())),
            Form::Coset { factor, index } => {
                let shift = || F::GENERATOR * self.extended_root(factor).pow([index as u64]);
                cached(&self.cosets, (factor, index), || self.base.coset(shift())).map(Some)
            }
        }
    }

    /// The transform of all the cosets of a factor at once.
    pub(super) fn extension(&self, factor: usize) -> Result<Ntt<F>> {
        self.check(Form::Coset { factor, index: 0 })?;
        cached(&self.extensions, factor, || {
            let log_size = self.log_size() + factor.ilog2();
            Ntt::with_root(&self.device, log_size, self.extended_root(factor))?.coset(F::GENERATOR)
        })
    }

    fn extended_root(&self, factor: usize) -> F {
        root_of_order(self.two_adic_root, self.log_size() + factor.ilog2())
    }
}

fn root_of_order<F: Field>(two_adic_root: F, log_order: u32) -> F {
    (log_order..F::TWO_ADICITY).fold(two_adic_root, |root, _| root.square())
}

fn cached<K: Eq + Hash, V: Clone>(
    cache: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let mut cache = cache.lock();
    match cache.get(&key) {
        Some(value) => Ok(value.clone()),
        None => Ok(cache.entry(key).or_insert(make()?).clone()),
    }
}
