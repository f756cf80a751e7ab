//! Words as points of the torus.

use std::fmt::Debug;

/// `u32` or `u64`.
pub trait Word: Copy + Debug + Eq + Send + Sync + Into<u64> + sealed::Sealed {
    /// Its width.
    const BITS: u32;

    /// The low bits of an integer.
    fn wrap(integer: i128) -> Self;

    /// The word as an unsigned integer.
    fn unsigned(self) -> i128 {
        self.into().into()
    }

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
            fn wrap(integer: i128) -> Self {
                integer as Self
            }
        }
    )*};
}
words!(u32 u64);

/// `a + factor * b`, word by word: all linear operations on polynomials and on ciphertexts.
pub fn add_multiple<W: Word>(a: &[W], factor: i64, b: &[W]) -> Vec<W> {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| W::wrap(a.signed() + i128::from(factor) * b.signed())).collect()
}

/// The closest word that has only its top `bits` bits. Halves go up.
pub fn round<W: Word>(word: W, bits: u32) -> W {
    let step = 1 << (W::BITS - bits);
    W::wrap((word.unsigned() + step / 2) / step * step)
}

/// The signed digits of the closest multiple of 2^-(`base_log` · `levels`), least significant first.
///
/// A digit of half the base is negative if the next digit, before any carry, is in its upper half.
/// A multiple of one half is negative if the word was rounded up to it.
pub fn decompose<W: Word>(word: W, base_log: u32, levels: u32) -> Vec<i64> {
    let (base, bits) = (1 << base_log, base_log * levels);
    let rounded = round(word, bits);
    let is_half = rounded.unsigned() == 1 << (W::BITS - 1);
    let stays_positive = is_half && word.unsigned() >= rounded.unsigned();
    let mut rest =
        if stays_positive { rounded.unsigned() } else { rounded.signed() } >> (W::BITS - bits);

    let digit = |_| {
        let (low, next) = (rest.rem_euclid(base), rest.div_euclid(base).rem_euclid(base));
        let negative = low > base / 2 || (low == base / 2 && next >= base / 2);
        let digit = if negative { low - base } else { low };
        rest = (rest - digit) / base;
        digit as i64
    };
    (0..levels).map(digit).collect()
}
