//! Torus elements as machine words, with their rounding and gadget decomposition.

use std::fmt::Debug;

/// A torus element: `u32`, `u64` or `u128`. A word w of b bits represents w / 2^b in the reals
/// modulo 1.
pub trait Word: Copy + Debug + Eq + Send + Sync + sealed::Sealed {
    /// The width of the word, in bits.
    const BITS: u32;

    /// Truncates an integer to a word.
    fn wrap(integer: i128) -> Self;

    /// The word as an unsigned integer. The top bit of a `u128` becomes the sign.
    fn unsigned(self) -> i128;

    /// The word in two's complement.
    fn signed(self) -> i128 {
        self.unsigned() << (128 - Self::BITS) >> (128 - Self::BITS)
    }
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl sealed::Sealed for $word {}
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;
            #[inline]
            fn wrap(integer: i128) -> Self {
                integer as Self
            }
            #[inline]
            fn unsigned(self) -> i128 {
                self as i128
            }
        }
    )*};
}
words!(u32 u64 u128);

/// Returns `a + factor * b`, element by element. Every linear operation on polynomials and
/// ciphertexts is a case of this.
pub fn add_multiple<W: Word>(a: &[W], factor: i64, b: &[W]) -> Vec<W> {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(&a, &b)| multiply_add(W::wrap(factor.into()), b, a)).collect()
}

/// Returns `a * b + c`, modulo the word's modulus.
#[inline]
pub(super) fn multiply_add<W: Word>(a: W, b: W, c: W) -> W {
    W::wrap(a.unsigned().wrapping_mul(b.unsigned()).wrapping_add(c.unsigned()))
}

pub(super) fn negated<W: Word>(word: W) -> W {
    W::wrap(word.unsigned().wrapping_neg())
}

/// Rounds a word to its top `bits` bits. Ties round up.
pub fn round<W: Word>(word: W, bits: u32) -> W {
    let step: i128 = 1 << (W::BITS - bits);
    W::wrap(word.unsigned().wrapping_add(step / 2) & -step)
}

/// The signed gadget decomposition of a word, rounded to a multiple of 2^-(`base_log` · `levels`).
/// The least significant digit comes first.
///
/// Ties are broken as in TFHE-rs. A digit of half the base is negative if the next digit, before
/// any carry, is in its upper half. A rounded word of exactly 1/2 counts as negative if it was
/// rounded up.
pub fn decompose<W: Word>(word: W, base_log: u32, levels: u32) -> Vec<i64> {
    let (base, bits) = (1 << base_log, base_log * levels);
    let rounded = round(word, bits);
    let is_half = rounded.unsigned() == 1 << (W::BITS - 1);
    let stays_positive = is_half && word.signed() < 0;
    let mut rest: i128 =
        if stays_positive { 1 << (bits - 1) } else { rounded.signed() >> (W::BITS - bits) };

    let digit = |_| {
        let (low, next) = (rest.rem_euclid(base), rest.div_euclid(base).rem_euclid(base));
        let negative = low > base / 2 || (low == base / 2 && next >= base / 2);
        let digit = if negative { low - base } else { low };
        rest = (rest - digit) / base;
        digit as i64
    };
    (0..levels).map(digit).collect()
}
