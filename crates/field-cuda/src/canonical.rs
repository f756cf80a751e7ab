//! Field elements held as plain integers.

use limbwise_runtime::{Headers, Plain};

use crate::element::{Arithmetic, headers};
use crate::{Element, Field};

/// An element of `F` as its integer below the modulus, as most files store it. On the device it
/// multiplies by Barrett's reduction over a Karatsuba product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Canonical<F: Field>(F::BigInt);

// SAFETY: it is a transparent wrapper of a plain type, and no method relies on its range.
#[expect(unsafe_code)]
unsafe impl<F: Field> Plain for Canonical<F> {}

impl<F: Field> Canonical<F> {
    /// `None` unless the integer is below the modulus.
    pub fn from_bigint(integer: F::BigInt) -> Option<Self> {
        (integer < F::MODULUS).then_some(Self(integer))
    }

    /// The integer.
    pub fn into_bigint(self) -> F::BigInt {
        self.0
    }

    /// The same element as arkworks holds it. Unwritten device memory may give zero.
    pub fn into_field(self) -> F {
        F::from_bigint(self.0).unwrap_or_default()
    }
}

impl<F: Field> From<F> for Canonical<F> {
    fn from(value: F) -> Self {
        Self(value.into_bigint())
    }
}

impl<F: Field> Element for Canonical<F> {
    fn headers() -> Headers {
        headers::<F>("Barrett")
    }
}

impl<F: Field> Arithmetic for Canonical<F> {
    fn small(value: u64) -> Self {
        F::small(value).into()
    }

    fn negated(self) -> Self {
        self.into_field().negated().into()
    }

    fn power(self, exponent: u64) -> Self {
        self.into_field().power(exponent).into()
    }
}
