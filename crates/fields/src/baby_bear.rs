//! BabyBear, as Plonky3 holds it.

use ark_ff::SmallFp;

use crate::word::word_field;

const P: u32 = (15 << 27) + 1;
const RADIX: u32 = ((1 << 32) % P as u64) as u32;

/// The integers modulo 15·2^27 + 1. The field `value` is Montgomery's form: the integer times 2^32.
pub type BabyBear = SmallFp<BabyBearConfig>;

/// The arithmetic of [`BabyBear`].
#[derive(Debug)]
pub struct BabyBearConfig;

/// Montgomery's. The multiple of p that has the product's low word leaves the high words.
#[inline]
const fn product(a: u32, b: u32) -> u32 {
    // (1 + x)(1 - x) is 1, as x^2 is a multiple of 2^32.
    const INVERSE: u32 = 2u32.wrapping_sub(P);
    let wide = a as u64 * b as u64;
    let multiple = (wide as u32).wrapping_mul(INVERSE) as u64 * P as u64;
    (((wide >> 32) + P as u64 - (multiple >> 32)) % P as u64) as u32
}

word_field!(BabyBear, BabyBearConfig, u32, generator: 31);
