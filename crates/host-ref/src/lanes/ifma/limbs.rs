//! Modular arithmetic on eight integers at once, in limbs of 52 bits.
//!
//! See Gueron and Krasnov, "Accelerating Big Integer Arithmetic Using Intel IFMA Extensions"
//! (ARITH 2016). Every result is below the modulus, so it equals that of arkworks bit for bit.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use ark_ff::MontConfig;

/// The bits in a limb, which is what the multiplier reads of each 64-bit lane.
const BITS: usize = 52;
const MASK: u64 = (1 << BITS) - 1;

/// Vector j holds limb j of each of the eight integers, least significant first.
pub(super) type Limbs<const L: usize> = [__m512i; L];

/// Arithmetic modulo the prime of the field `C`, whose `N` words take `L` limbs. The prime must be
/// below half of the Montgomery radix R, which is 2^(64 N).
pub(super) struct Modular<C, const N: usize, const L: usize>(PhantomData<C>);

impl<C: MontConfig<N>, const N: usize, const L: usize> Modular<C, N, L> {
    const MODULUS: [u64; L] = {
        assert!(C::MODULUS.0[N - 1] >> 63 == 0 && L == (64 * N).div_ceil(BITS));
        let (mut limbs, mut bit) = ([0; L], 0);
        while bit < 64 * N {
            limbs[bit / BITS] |= (C::MODULUS.0[bit / 64] >> (bit % 64) & 1) << (bit % BITS);
            bit += 1;
        }
        limbs
    };
    /// The number of bits by which L limbs are wider than R.
    const EXCESS: usize = BITS * L - 64 * N;

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn add(mut a: Limbs<L>, b: Limbs<L>) -> Limbs<L> {
        for j in 0..L {
            a[j] = _mm512_add_epi64(a[j], b[j]);
        }
        Self::reduce(a)
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub(super) fn sub(mut a: Limbs<L>, b: Limbs<L>) -> Limbs<L> {
        for j in 0..L {
            a[j] = _mm512_add_epi64(_mm512_sub_epi64(a[j], b[j]), splat(Self::MODULUS[j]));
        }
        Self::reduce(a)
    }

    /// Returns the sum of one or two products, divided by R, with one Montgomery reduction.
    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512ifma")]
    pub(super) fn dot<const TERMS: usize>(terms: [[&Limbs<L>; 2]; TERMS]) -> Limbs<L> {
        const { assert!(TERMS <= 2, "the sum must stay below twice the modulus") };
        let zero = _mm512_setzero_si512();
        let mut sum = [zero; L];
        for i in 0..L {
            // These are the high halves of the products, which belong one limb further up.
            let mut high = [zero; L];
            for [a, b] in terms {
                // The L rounds divide by more than R, so `a` is shifted up by the difference.
                let below = if i == 0 { zero } else { shift_right(a[i - 1], BITS - Self::EXCESS) };
                let limb = _mm512_or_si512(shift_left(a[i], Self::EXCESS), below);
                for j in 0..L {
                    sum[j] = _mm512_madd52lo_epu64(sum[j], limb, b[j]);
                    high[j] = _mm512_madd52hi_epu64(high[j], limb, b[j]);
                }
            }
            let multiple = _mm512_madd52lo_epu64(zero, sum[0], splat(C::INV & MASK));
            for j in 0..L {
                sum[j] = _mm512_madd52lo_epu64(sum[j], multiple, splat(Self::MODULUS[j]));
                high[j] = _mm512_madd52hi_epu64(high[j], multiple, splat(Self::MODULUS[j]));
            }
            high[0] = _mm512_add_epi64(high[0], shift_right(sum[0], BITS));
            for j in 1..L {
                high[j - 1] = _mm512_add_epi64(high[j - 1], sum[j]);
            }
            sum = high;
        }
        Self::reduce(sum)
    }

    /// Reduces a value from 0 to twice the modulus, whose limbs may be negative or too wide.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn reduce(value: Limbs<L>) -> Limbs<L> {
        let mut less = value;
        for (limb, modulus) in less.iter_mut().zip(Self::MODULUS) {
            *limb = _mm512_sub_epi64(*limb, splat(modulus));
        }
        let (mut value, less) = (carry(value), carry(less));
        let fits = _mm512_cmpge_epi64_mask(less[L - 1], _mm512_setzero_si512());
        for j in 0..L {
            value[j] = _mm512_mask_blend_epi64(fits, value[j], less[j]);
        }
        value
    }
}

/// Propagates signed carries, which leaves the sign in the last limb.
#[inline]
#[target_feature(enable = "avx512f")]
fn carry<const L: usize>(mut limbs: Limbs<L>) -> Limbs<L> {
    for j in 1..L {
        limbs[j] = _mm512_add_epi64(limbs[j], _mm512_srai_epi64::<{ BITS as u32 }>(limbs[j - 1]));
        limbs[j - 1] = _mm512_and_si512(limbs[j - 1], splat(MASK));
    }
    limbs
}

/// Splits 64-bit words into limbs.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn from_words<const L: usize>(words: &[__m512i; 8]) -> Limbs<L> {
    let mut limbs = [_mm512_setzero_si512(); L];
    for (j, limb) in limbs.iter_mut().enumerate() {
        let (word, offset) = (BITS * j / 64, BITS * j % 64);
        let (low, high) =
            (shift_right(words[word], offset), shift_left(words[word + 1], 64 - offset));
        *limb = _mm512_and_si512(_mm512_or_si512(low, high), splat(MASK));
    }
    limbs
}

/// Joins limbs into 64-bit words.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn to_words<const L: usize>(limbs: &Limbs<L>) -> [__m512i; 8] {
    let mut words = [_mm512_setzero_si512(); 8];
    for (j, &limb) in limbs.iter().enumerate() {
        let (word, offset) = (BITS * j / 64, BITS * j % 64);
        words[word] = _mm512_or_si512(words[word], shift_left(limb, offset));
        words[word + 1] = shift_right(limb, 64 - offset);
    }
    words
}

/// Transposes an 8 × 8 matrix, by swapping its off-diagonal blocks of size 4, 2 and 1.
#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn transpose(mut rows: [__m512i; 8]) -> [__m512i; 8] {
    let steps = [
        (4, _mm512_setr_epi64(0, 1, 2, 3, 8, 9, 10, 11)),
        (2, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13)),
        (1, _mm512_setr_epi64(0, 8, 2, 10, 4, 12, 6, 14)),
    ];
    for (size, left) in steps {
        let right = _mm512_add_epi64(left, splat(size as u64));
        for i in 0..8 {
            if i & size == 0 {
                let (upper, lower) = (rows[i], rows[i + size]);
                rows[i] = _mm512_permutex2var_epi64(upper, left, lower);
                rows[i + size] = _mm512_permutex2var_epi64(upper, right, lower);
            }
        }
    }
    rows
}

#[inline]
#[target_feature(enable = "avx512f")]
pub(super) fn splat(word: u64) -> __m512i {
    _mm512_set1_epi64(word as i64)
}

/// A shift by 64 bits gives zero, here and in [`shift_right`].
#[inline]
#[target_feature(enable = "avx512f")]
fn shift_left(words: __m512i, bits: usize) -> __m512i {
    _mm512_sllv_epi64(words, splat(bits as u64))
}

#[inline]
#[target_feature(enable = "avx512f")]
fn shift_right(words: __m512i, bits: usize) -> __m512i {
    _mm512_srlv_epi64(words, splat(bits as u64))
}
