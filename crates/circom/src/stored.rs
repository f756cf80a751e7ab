//! Field elements and points as the binary files hold them: little-endian, at full width.

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{BigInt, Field, Fp, MontBackend, MontConfig, PrimeField, Zero};

/// A prime field whose memory form is the files' Montgomery form. Its readers take exactly
/// `size_of::<Self>()` bytes, and give `None` unless the value is below the modulus.
#[doc(hidden)]
pub trait Stored: PrimeField {
    fn from_montgomery_bytes(bytes: &[u8]) -> Option<Self>;
    /// The value times R², as Groth16's coefficients are stored.
    fn from_doubly_montgomery_bytes(bytes: &[u8]) -> Option<Self>;
    fn from_canonical_bytes(bytes: &[u8]) -> Option<Self>;
}

impl<C: MontConfig<N>, const N: usize> Stored for Fp<MontBackend<C, N>, N> {
    fn from_montgomery_bytes(bytes: &[u8]) -> Option<Self> {
        Some(integer(bytes)).filter(|limbs| *limbs < C::MODULUS).map(Self::new_unchecked)
    }

    fn from_doubly_montgomery_bytes(bytes: &[u8]) -> Option<Self> {
        Self::from_montgomery_bytes(bytes).map(|times_r| Self::new_unchecked(times_r.into_bigint()))
    }

    fn from_canonical_bytes(bytes: &[u8]) -> Option<Self> {
        Self::from_bigint(integer(bytes))
    }
}

fn integer<const N: usize>(bytes: &[u8]) -> BigInt<N> {
    let words = bytes.as_chunks().0;
    BigInt(std::array::from_fn(|index| u64::from_le_bytes(words[index])))
}

pub(crate) const fn point_size<C: SWCurveConfig>() -> usize {
    2 * size_of::<C::BaseField>()
}

/// x then y in Montgomery's form, all zero for infinity. The point may be off the curve.
pub(crate) fn point<C: SWCurveConfig>(bytes: &[u8]) -> Option<Affine<C>>
where
    <C::BaseField as Field>::BasePrimeField: Stored,
{
    let coordinate = |bytes: &[u8]| {
        let parts = bytes.chunks(size_of::<<C::BaseField as Field>::BasePrimeField>());
        // A part that is too large ends the list early, which makes the whole `None`.
        C::BaseField::from_base_prime_field_elems(parts.map_while(Stored::from_montgomery_bytes))
    };
    let (x, y) = bytes.split_at(bytes.len() / 2);
    let (x, y) = (coordinate(x)?, coordinate(y)?);
    Some(if x.is_zero() && y.is_zero() { Affine::zero() } else { Affine::new_unchecked(x, y) })
}

pub(crate) fn word(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}
