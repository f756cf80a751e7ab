//! Plonky3's fields, each with the type that has the same bytes in kernels.

use limbwise_field_cuda::{self as device, Extension};
use limbwise_runtime::Plain;
use p3_field::extension::BinomialExtensionField;
use p3_field::{ExtensionField, PrimeField64, TwoAdicField};

/// A Plonky3 field that traces can be written in: KoalaBear, BabyBear or Goldilocks.
#[diagnostic::on_unimplemented(
    message = "`limbwise-plonky3` has no prover over `{Self}`",
    note = "the fields are KoalaBear, BabyBear and Goldilocks"
)]
pub trait TraceField: TwoAdicField + PrimeField64 + Plain {
    /// The extension that challenges come from: quartic for a 31-bit field, and else quadratic.
    type Challenge: ExtensionField<Self> + TwoAdicField + Plain;
    /// The same field as Limbwise's other crates take it. A buffer of one casts to the other.
    type Native: device::Field;
    /// The same for [`Self::Challenge`].
    type NativeChallenge: Extension<Base = Self::Native>;
}

macro_rules! trace_fields {
    ($($field:ty: $degree:literal, $native:ident, $challenge:ident;)*) => {$(
        impl TraceField for $field {
            type Challenge = BinomialExtensionField<Self, $degree>;
            type Native = device::$native;
            type NativeChallenge = device::$challenge;
        }
    )*};
}

trace_fields! {
    p3_koala_bear::KoalaBear: 4, KoalaBear, KoalaBear4;
    p3_baby_bear::BabyBear: 4, BabyBear, BabyBear4;
    p3_goldilocks::Goldilocks: 2, Goldilocks, Goldilocks2;
}

/// The number of base-field coordinates of a challenge.
pub(crate) const fn degree<F: TraceField>() -> usize {
    F::NativeChallenge::DEGREE
}

/// Converts between a value of Plonky3 and its native twin.
#[expect(unsafe_code, reason = "the twins have the same bytes")]
pub(crate) fn cast<A: Plain, B: Plain>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>(), "twins have one size") };
    // SAFETY: the sizes are equal, `A` has no padding, and any bytes are a valid `B`.
    unsafe { std::mem::transmute_copy(&value) }
}

pub(crate) fn cast_all<A: Plain, B: Plain>(values: &[A]) -> Vec<B> {
    values.iter().map(|&value| cast(value)).collect()
}
