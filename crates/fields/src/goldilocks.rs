//! Goldilocks, as Plonky3 holds it.

use ark_ff::SmallFp;

use crate::word::word_field;

/// 2^64 modulo p.
const WRAP: u64 = (1 << 32) - 1;
const P: u64 = WRAP.wrapping_neg();
const RADIX: u64 = 1;

/// The integers modulo 2^64 − 2^32 + 1. The field `value` is the integer itself.
///
/// Plonky3 lets it reach p and beyond. Arithmetic takes such a value and returns one below p, but
/// `==` compares the words as they are.
pub type Goldilocks = SmallFp<GoldilocksConfig>;

/// The arithmetic of [`Goldilocks`].
#[derive(Debug)]
pub struct GoldilocksConfig;

/// Each fold takes 32 bits off the top, and the third cannot carry.
#[inline]
const fn product(a: u64, b: u64) -> u64 {
    const fn fold(wide: u128) -> u128 {
        (wide >> 64) * WRAP as u128 + wide as u64 as u128
    }
    fold(fold(fold(a as u128 * b as u128))) as u64 % P
}

word_field!(Goldilocks, GoldilocksConfig, u64, generator: 7);
