//! The scalars of an MSM as signed digits, with the terms grouped by the length of their scalars.

use ark_ff::{BigInteger, PrimeField};

/// The terms of one block that are in one class, with their digits.
pub(super) struct Digits {
    /// The index of each term in its block.
    pub(super) terms: Vec<u16>,
    /// The lowest digit of every term, then the next digit of every term, and so on.
    digits: Vec<i16>,
}

/// Returns the smaller of a scalar and its negation, and whether that is the negation.
fn magnitude<F: PrimeField>(scalar: &F) -> (F::BigInt, bool) {
    let (plain, mut negated) = (scalar.into_bigint(), F::MODULUS);
    negated.sub_with_borrow(&plain);
    let is_negative = negated < plain;
    ([plain, negated][usize::from(is_negative)], is_negative)
}

/// Returns the number of bits in the smaller of a scalar and its negation.
pub(super) fn bit_len<F: PrimeField>(scalar: &F) -> u16 {
    if scalar.is_zero() || scalar.is_one() {
        return scalar.is_one().into();
    }
    magnitude(scalar).0.num_bits() as u16
}

impl Digits {
    /// Writes the scalars of `terms` with `windows` digits, each at most `2^(width - 1)` in size.
    /// The digits must have room for one bit more than the longest scalar.
    pub(super) fn new<F: PrimeField>(
        scalars: &[F],
        terms: Vec<u16>,
        width: usize,
        windows: usize,
    ) -> Self {
        let mut digits = vec![0; windows * terms.len()];
        for (index, &term) in terms.iter().enumerate() {
            let (magnitude, is_negative) = magnitude(&scalars[usize::from(term)]);
            let (sign, mut carry) = (1 - 2 * i32::from(is_negative), 0);
            for window in 0..windows {
                let digit = bits(magnitude.as_ref(), window * width, width) + carry;
                carry = i32::from(digit > 1 << (width - 1));
                digits[window * terms.len() + index] = (sign * (digit - (carry << width))) as i16;
            }
        }
        Self { terms, digits }
    }

    /// Returns the digit of each term in one window.
    pub(super) fn window(&self, window: usize) -> &[i16] {
        &self.digits[window * self.terms.len()..][..self.terms.len()]
    }
}

/// Returns bits `start..start + width` of an integer.
#[inline]
fn bits(words: &[u64], start: usize, width: usize) -> i32 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let both = word(start / 64) | word(start / 64 + 1) << 64;
    (both >> (start % 64)) as i32 & ((1 << width) - 1)
}
