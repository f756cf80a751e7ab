//! The pairing of a STARK's base field with the extension that its challenges come from.

use ark_ff::{PrimeField, SmallFp, SmallFpConfig};
use limbwise_runtime::{Headers, Inlined, source};

use crate::element::{arkworks_arithmetic, with_extension};
use crate::{Binomial, Element, M31, QM31};

/// The largest degree of an [`Extension`].
pub const MAX_DEGREE: usize = 8;

/// An extension field together with its base field: [`QM31`] over [`M31`], or any [`Binomial`].
///
/// Host arithmetic on both is arkworks'. With [`Element::headers`] of the extension, device code can
/// include `limbwise/extension.cuh`, which defines the two as `Field` and `Base`.
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{Extension, KoalaBear, KoalaBear4};
///
/// fn scale<E: Extension>(challenge: E, value: E::Base) -> E {
///     challenge.mul_by_base_prime_field(&value)
/// }
///
/// assert_eq!(scale(KoalaBear4::from(2), KoalaBear::from(3)), KoalaBear4::from(6));
/// assert_eq!(KoalaBear4::DEGREE, 4);
/// ```
pub trait Extension: Element + ark_ff::Field<BasePrimeField = <Self as Extension>::Base> {
    /// The prime field that traces are written in.
    type Base: Element + PrimeField;

    /// The number of base-field coordinates of an element, up to [`MAX_DEGREE`].
    const DEGREE: usize = size_of::<Self>() / size_of::<Self::Base>();

    /// Returns the elements that have a single coordinate of one, in the order of the coordinates.
    fn basis() -> impl Iterator<Item = Self> {
        (0..Self::DEGREE).filter_map(|k| {
            Self::from_base_prime_field_elems((0..Self::DEGREE).map(|j| Self::Base::from(j == k)))
        })
    }
}

/// The kernel parameter `ExtensionIn` of `limbwise/extension.cuh`. Pass it the columns of a
/// [`MatrixView`](crate::MatrixView) of width `E::DEGREE`.
pub type ExtensionIn<E> = Inlined<*const <E as Extension>::Base, MAX_DEGREE>;

/// The kernel parameter `ExtensionOut` of `limbwise/extension.cuh`. Pass it the columns of a
/// [`MatrixViewMut`](crate::MatrixViewMut) of width `E::DEGREE`.
pub type ExtensionOut<E> = Inlined<*mut <E as Extension>::Base, MAX_DEGREE>;

impl Extension for QM31 {
    type Base = M31;
}

impl<C: SmallFpConfig, const D: usize, const W: u32> Extension for Binomial<SmallFp<C>, D, W>
where
    SmallFp<C>: Element,
{
    type Base = SmallFp<C>;
}

impl<C: SmallFpConfig, const D: usize, const W: u32> Element for Binomial<SmallFp<C>, D, W>
where
    SmallFp<C>: Element,
{
    fn headers() -> Headers {
        const { assert!(D <= MAX_DEGREE, "the degree of an extension is at most MAX_DEGREE") };
        let word = |element: SmallFp<C>| -> u128 { element.value.into() };
        let (w, root) = (word(W.into()), word(Self::frobenius_root()));
        let headers =
            files(SmallFp::<C>::headers()).include([source!("binomial.cuh" in "limbwise")]);
        with_extension(headers, "binomial.cuh", format_args!("Binomial<Prime, {D}, {w}u, {root}u>"))
    }
}

arkworks_arithmetic!(Binomial<SmallFp<C>, D, W> where C: SmallFpConfig, const D: usize, const W: u32);

/// Adds `limbwise/extension.cuh` and what it includes.
pub(crate) fn files(headers: Headers) -> Headers {
    headers
        .include([source!("deferred.cuh" in "limbwise"), source!("extension.cuh" in "limbwise")])
        .define("LIMBWISE_MAX_DEGREE", MAX_DEGREE)
}
