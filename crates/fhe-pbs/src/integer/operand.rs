//! The operands of integer operations, which are encrypted or clear.

use std::borrow::Cow;

use limbwise_runtime::Result;
use num_bigint::BigInt;

use crate::integer::{Encrypted, Integers};

/// An operand of an integer operation. It converts from an [`Encrypted`], from a reference to
/// [`Integers`], from a [`ClearInteger`] (a scalar, in TFHE-rs' terms), and from a slice, array or
/// vector of clear integers.
///
/// An operand has either one integer for each item of the batch, or a single integer that is
/// broadcast to all items. A clear value is rejected if it lies outside the type of the encrypted
/// operands. Rust first evaluates a clear expression in its own type, which is `i32` for a bare
/// literal, so write `1u64 << n` and `!0xffu64`.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::Integers;
/// use tfhe::FheUint8;
/// use tfhe::prelude::*;
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (client, key) = toy::keys()?;
/// let bytes = Integers::from_tfhe(&key, &[1u8, 2].map(|x| FheUint8::encrypt(x, &client)))?;
/// assert!(key.add(&bytes, 10).is_ok()); // One scalar for both.
/// assert!(key.sub(&[10, 20], &bytes).is_ok()); // One scalar for each.
/// assert!(key.add(&bytes, 256).is_err()); // This is not a `u8`.
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Operand<'a>(pub(crate) Source<'a>);

#[derive(Clone, Debug)]
pub(crate) enum Source<'a> {
    Encrypted(Cow<'a, Encrypted>),
    Clear(Vec<BigInt>),
}

impl Operand<'_> {
    pub(crate) fn len(&self) -> Result<usize> {
        match &self.0 {
            Source::Encrypted(handle) => handle.len(),
            Source::Clear(values) => Ok(values.len()),
        }
    }
}

/// A clear operand: a primitive integer or a `bool`. With the feature `tfhe`, TFHE-rs' big integers
/// such as `U256` and `I256` are clear operands too.
pub trait ClearInteger: sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        const BITS: usize;
        const IS_SIGNED: bool;

        fn value(&self) -> num_bigint::BigInt;
    }
}

macro_rules! primitives {
    ($($is_signed:literal: $($primitive:ty)*;)*) => {$($(
        impl ClearInteger for $primitive {}

        impl sealed::Sealed for $primitive {
            const BITS: usize = <$primitive>::BITS as usize;
            const IS_SIGNED: bool = $is_signed;

            fn value(&self) -> BigInt {
                (*self).into()
            }
        }
    )*)*};
}
primitives! {
    false: u8 u16 u32 u64 u128 usize;
    true: i8 i16 i32 i64 i128 isize;
}

impl ClearInteger for bool {}

impl sealed::Sealed for bool {
    const BITS: usize = 1;
    const IS_SIGNED: bool = false;

    fn value(&self) -> BigInt {
        (*self).into()
    }
}

impl<'a> From<&'a Encrypted> for Operand<'a> {
    fn from(handle: &'a Encrypted) -> Self {
        Self(Source::Encrypted(Cow::Borrowed(handle)))
    }
}

impl From<Encrypted> for Operand<'_> {
    fn from(handle: Encrypted) -> Self {
        Self(Source::Encrypted(Cow::Owned(handle)))
    }
}

impl<'a> From<&'a Integers> for Operand<'a> {
    fn from(integers: &'a Integers) -> Self {
        Encrypted::from(integers).into()
    }
}

impl<T: ClearInteger> From<T> for Operand<'_> {
    fn from(value: T) -> Self {
        Self::from(&[value])
    }
}

impl<T: ClearInteger> From<&[T]> for Operand<'_> {
    fn from(values: &[T]) -> Self {
        Self(Source::Clear(values.iter().map(T::value).collect()))
    }
}

impl<T: ClearInteger, const N: usize> From<&[T; N]> for Operand<'_> {
    fn from(values: &[T; N]) -> Self {
        Self::from(&values[..])
    }
}

impl<T: ClearInteger> From<&Vec<T>> for Operand<'_> {
    fn from(values: &Vec<T>) -> Self {
        Self::from(&values[..])
    }
}
