//! Division that rounds towards zero: long division by an encrypted divisor, and multiplication by
//! the reciprocal of a clear one.

use std::iter;

use limbwise_runtime::Result;
use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::{Columns, Digits, Shift};
use crate::integer::Fewest;
use crate::integer::Signedness::{Signed, Unsigned};
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

/// A multiple of the divisor, which a step of the long division tries to subtract.
struct Multiple {
    factor: i64,
    digits: Digits,
    /// For each position, whether any digit from there up is not zero.
    any_from: Vec<Value>,
}

impl Circuit {
    /// Returns the quotient and the remainder. As in TFHE-rs, the magnitude of a quotient by zero is
    /// all ones and its remainder is the dividend, and the minimum over −1 wraps.
    pub(crate) fn div_rem(
        &mut self,
        [a, b]: [&[Value]; 2],
        kind: IntegerType,
    ) -> Result<[Columns; 2]> {
        if let Some(divisor) = self.as_constant(b, kind).filter(|divisor| *divisor != BigInt::ZERO)
        {
            return self.div_rem_constant(a, kind, divisor);
        }
        let unsigned = IntegerType { signedness: Unsigned, ..kind };
        let mut magnitude = |digits| {
            let magnitude = self.abs(digits, kind)?;
            let magnitude = self.clean(magnitude)?;
            self.finish(&magnitude, unsigned)
        };
        let (dividend, divisor) = (magnitude(a)?, magnitude(b)?);
        let [quotient, remainder] = self.long_division(&dividend, &divisor)?;

        let (a_sign, b_sign) = (self.if_negative(a, kind, 1)?, self.if_negative(b, kind, 1)?);
        let signs_differ = self.map_pair(&a_sign, &b_sign, |a, b| a ^ b)?;
        Ok([self.negate_if(&signs_differ, &quotient)?, self.negate_if(&a_sign, &remainder)?])
    }

    /// Restoring division, one digit after another. The remainder grows by one digit in each step,
    /// so early steps are narrow. The digits of the results may be noisy.
    fn long_division(&mut self, dividend: &[Value], divisor: &[Value]) -> Result<[Digits; 2]> {
        // Each round of a step tries some multiples at once: all of them, or a single power of two.
        let rounds: Vec<Vec<i64>> = match self.fewest {
            Fewest::Waves => vec![(1..self.base()).collect()],
            Fewest::Bootstraps => (0..self.block_bits()).rev().map(|bit| vec![1 << bit]).collect(),
        };
        let mut multiple = |&factor: &i64| {
            let mut product = Columns::zero(divisor.len() + 1);
            product.add(&self.multiple(divisor, None, factor)?, 1, 0);
            let digits = self.clean(product)?;
            Ok(Multiple { factor, any_from: self.any_from(&digits)?, digits })
        };
        let rounds = rounds.iter().map(|factors| factors.iter().map(&mut multiple).collect());
        let rounds: Vec<Vec<Multiple>> = rounds.collect::<Result<_>>()?;

        let (mut quotient, mut remainder) = (Vec::new(), Vec::new());
        for digit in dividend.iter().rev() {
            remainder.insert(0, digit.clone());
            let mut next = Value::constant(0);
            for multiples in &rounds {
                for fits in self.subtract_largest(&mut remainder, multiples)? {
                    next = next.plus(&self.map(&fits, |fits| fits * multiples[0].factor)?);
                }
            }
            quotient.insert(0, next);
        }
        Ok([quotient, remainder])
    }

    /// Subtracts the largest of some increasing multiples that fits, and tells for each whether it
    /// fits.
    fn subtract_largest(
        &mut self,
        remainder: &mut Digits,
        multiples: &[Multiple],
    ) -> Result<Vec<Value>> {
        // The subtraction adds a digit and a carry to the remainder's noise level. A select among
        // several candidates doubles that level, and so needs clean digits.
        let max_noise = if multiples.len() == 1 { self.max_noise - 2 } else { 1 };
        for digit in remainder.iter_mut().filter(|digit| digit.noise > max_noise) {
            *digit = self.refresh(digit)?;
        }
        let (len, zero) = (remainder.len(), Value::constant(0));
        let (mut candidates, mut fits) = (vec![remainder.clone()], Vec::new());
        for Multiple { digits, any_from, .. } in multiples {
            // One more column stands for all the higher digits of the multiple.
            let minuend = Columns::of(remainder.iter().chain([&zero]).cloned());
            let subtrahend = Columns::of(digits[..len].iter().chain([&any_from[len]]).cloned());
            let mut difference = self.clean(minuend.minus(&subtrahend))?;
            // The top column is 0 if the multiple fits, and otherwise −1 or −2. In base 2, −2 wraps
            // to 0, so the multiple's higher digits are tested too.
            let top = difference.pop().expect("one more column");
            fits.push(match self.base() {
                2 => self.map_pair(&top, &any_from[len], |top, any| i64::from(top + any == 0))?,
                _ => self.map(&top, |top| i64::from(top == 0))?,
            });
            candidates.push(difference);
        }
        if let ([kept, reduced], [fits]) = (&candidates[..], &fits[..]) {
            *remainder = self.select(fits, reduced, kept)?;
            return Ok(vec![fits.clone()]);
        }
        // Each multiple that fits takes the remainder from one candidate to the next.
        for (pair, fits) in iter::zip(candidates.windows(2), &fits) {
            for (digit, (before, after)) in remainder.iter_mut().zip(iter::zip(&pair[0], &pair[1]))
            {
                *digit =
                    digit.plus(&self.map_pair(fits, &after.minus(before), |c, step| c * step)?);
            }
        }
        *remainder =
            remainder.drain(..).map(|digit| digit.with_range(0, self.base() - 1)).collect();
        Ok(fits)
    }

    fn div_rem_constant(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        divisor: BigInt,
    ) -> Result<[Columns; 2]> {
        if kind.signedness == Unsigned && divisor.magnitude().count_ones() == 1 {
            let quotient = self.shift_by(digits, kind, Shift::Right, divisor.bits() - 1)?;
            let mask = self.constant(&(divisor - 1), digits.len());
            return Ok(
                [quotient, self.bitwise(digits, &mask, |x, mask| x & mask)?].map(Columns::of)
            );
        }
        let quotient = self.times_reciprocal(digits, kind, &divisor)?;
        let product = self.mul_constant(&quotient, None, divisor, digits.len())?;
        let remainder = Columns::of(digits.to_vec()).minus(&product);
        Ok([Columns::of(quotient), self.compress_to(remainder, self.max_noise as usize)?])
    }

    /// Divides n by a constant d, after Granlund and Montgomery, *Division by Invariant Integers
    /// using Multiplication*, 1994.
    ///
    /// The quotient is floor(T / 2^s) for any T with 0 ≤ T / 2^s − n / d < 1 / d. Here T is n ·
    /// ceil(2^s / d), plus a bias that makes the error positive. Rounding the reciprocal uses half
    /// of the allowed error, and truncating the product's lowest columns uses the other half.
    fn times_reciprocal(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        divisor: &BigInt,
    ) -> Result<Digits> {
        let (bits, magnitude) = (self.block_bits(), BigInt::from(divisor.magnitude().clone()));
        let point = (kind.bits + magnitude.bits() as usize + 2).div_ceil(bits);
        let (one, len) = (BigInt::from(1) << (point * bits), point + digits.len());
        let reciprocal = one.div_ceil(&magnitude);
        let mut product = self.mul_constant(digits, Some(kind), reciprocal.clone(), len)?;
        if kind.signedness == Signed {
            // Adding d − 1 to a negative dividend turns rounding down into rounding towards zero.
            let is_negative = self.if_negative(digits, kind, 1)?;
            let addend = self.constant(&((&magnitude - 1) * reciprocal), len);
            for (column, digit) in addend.iter().enumerate() {
                product
                    .push(column, self.map(&is_negative, |is_negative| is_negative * digit.min)?);
            }
        }

        // The dropped terms are replaced by their maximum, rounded up to a unit of what is kept.
        let (mut bias, mut error) = (BigInt::from(1) << kind.bits, BigInt::ZERO);
        let mut dropped = 0;
        for terms in &product.terms {
            let total = |part: fn(&Value) -> i64| {
                BigInt::from(terms.iter().map(part).sum::<i64>()) << (dropped * bits)
            };
            let (max, spread) = (total(|term| term.max), total(|term| term.max - term.min));
            let unit = BigInt::from(1) << ((dropped + 1) * bits);
            if 2 * (&error + &spread + unit) * &magnitude >= one {
                break;
            }
            (bias, error, dropped) = (bias + max, error + spread, dropped + 1);
        }
        product.terms.drain(..dropped);
        let (len, point) = (len - dropped, point - dropped);
        let bias = bias.div_ceil(&(BigInt::from(1) << (dropped * bits)));
        product.add(&Columns::of(self.constant(&bias, len)), 1, 0);
        if divisor.sign() == Sign::Minus {
            // The integer part of (2^s − 1 − T) / 2^s is minus that of T / 2^s.
            let mut almost_one = self.constant(&BigInt::from(-1), point);
            almost_one.resize(len, Value::constant(0));
            product = Columns::of(almost_one).minus(&product);
        }
        Ok(self.clean(product)?.split_off(point))
    }
}
