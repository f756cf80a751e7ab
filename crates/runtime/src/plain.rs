//! Plain old data: types that are copied between the host and the device as raw bytes.

use std::mem::MaybeUninit;

use crate::driver::Address;
use crate::{Error, Result};

/// A type that is copied to and from a device byte for byte.
///
/// Primitive numbers and arrays are plain. The feature `ark-ff` adds arkworks' field
/// elements, and `ark-ec` adds its affine points that have no infinity flag. The feature
/// `plonky3` adds Plonky3's 31-bit Montgomery fields, its Goldilocks, and their binomial extensions.
///
/// # Safety
///
/// The type must have a nonzero size, no padding and no pointers. Every bit pattern must be a value
/// that is memory-safe to use.
///
/// # Examples
///
/// ```
/// use limbwise_runtime::Plain;
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// #[repr(C)]
/// struct Span {
///     start: u32,
///     len: u32,
/// }
///
/// // SAFETY: both fields are integers of one size, so there is no padding.
/// unsafe impl Plain for Span {}
///
/// # fn main() -> limbwise_runtime::Result<()> {
/// # let gpu = limbwise_runtime::testing::device();
/// let spans = [Span { start: 4, len: 2 }];
/// assert_eq!(gpu.upload(&spans)?.download()?, spans);
/// # Ok(())
/// # }
/// ```
pub unsafe trait Plain: Copy + Send + Sync + 'static {}

macro_rules! plain_numbers {
    ($($number:ty)*) => {$(
        // SAFETY: a primitive number has no padding, and every bit pattern is a value.
        unsafe impl Plain for $number {}
    )*};
}
plain_numbers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 f32 f64);

// SAFETY: an array has no padding between its elements. Buffers refuse a size of zero.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

#[cfg(feature = "ark-ff")]
mod arkworks {
    #[cfg(feature = "ark-ec")]
    use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
    use ark_ff::{BigInt, Fp, FpConfig, QuadExtConfig, QuadExtField, SmallFp, SmallFpConfig};
    use limbwise_fields::Binomial;

    use super::Plain;

    // SAFETY: the struct's only field is `[u64; N]`.
    unsafe impl<const N: usize> Plain for BigInt<N> {}

    // SAFETY: the only field with a size is a `BigInt`. An unreduced value gives wrong results, but
    // is memory-safe.
    unsafe impl<P: FpConfig<N>, const N: usize> Plain for Fp<P, N> {}

    // SAFETY: the only field with a size is plain. An unreduced value gives wrong results, but is
    // memory-safe.
    unsafe impl<P: SmallFpConfig<T: Plain>> Plain for SmallFp<P> {}

    // SAFETY: the struct has two fields of one plain type.
    unsafe impl<P: QuadExtConfig<BaseField: Plain>> Plain for QuadExtField<P> {}

    // SAFETY: the struct is a transparent wrapper of an array of plain values.
    unsafe impl<F: Plain, const D: usize, const W: u32> Plain for Binomial<F, D, W> {}

    #[cfg(feature = "ark-ec")]
    // SAFETY: without an infinity flag, the struct has two fields of one plain type. A `bool` flag
    // would add padding and invalid bit patterns.
    unsafe impl<C: SWCurveConfig<ZeroFlag = (), BaseField: Plain>> Plain for Affine<C> {}
}

#[cfg(feature = "plonky3")]
mod plonky3 {
    use p3_field::extension::BinomialExtensionField;
    use p3_goldilocks::Goldilocks;
    use p3_monty_31::{MontyField31, MontyParameters};

    use super::Plain;

    // SAFETY: the struct is a transparent wrapper of a `u32`. An unreduced value gives wrong results,
    // but is memory-safe.
    unsafe impl<P: MontyParameters> Plain for MontyField31<P> {}

    // SAFETY: the struct is a transparent wrapper of a `u64`, and any `u64` is an element.
    unsafe impl Plain for Goldilocks {}

    // SAFETY: the struct is a transparent wrapper of an array of plain values.
    unsafe impl<F: Plain, const D: usize> Plain for BinomialExtensionField<F, D> {}
}

/// The size in bytes of the widest vectorised load.
pub(crate) const WIDEST_LOAD: usize = 16;

/// Returns the device alignment of a value of `size` bytes. Kernels use the widest loads that the size
/// allows, whatever the alignment of the type in Rust.
pub(crate) fn alignment(size: usize) -> usize {
    1 << size.trailing_zeros().min(WIDEST_LOAD.ilog2())
}

/// Refuses a null or misaligned address. A load from one would fault, and after a fault the process
/// cannot use the GPU again.
pub(crate) fn check_address<T>(address: Address) -> Result<()> {
    let alignment = alignment(size_of::<T>());
    if address != 0 && address.is_multiple_of(alignment as Address) {
        return Ok(());
    }
    let expected = format_args!("a nonzero multiple of {alignment}");
    Err(Error::invalid("device address", expected, format_args!("{address:#x}")))
}

pub(crate) fn bytes_of<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: a plain type has no padding, so every byte is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

pub(crate) fn uninit_bytes_of<T>(values: &mut [MaybeUninit<T>]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: both slices cover the same memory, and either may hold any bytes.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}
