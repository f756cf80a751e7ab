//! Radix integer algorithms, which record the operation on one integer in a [`Circuit`].
//!
//! Sums take and give [`Columns`]. The other operations take [`Digits`], which are clean unless the
//! operation says otherwise. Either may have arbitrary bits above the integer's width.

mod bits;
mod boundary;
mod carries;
mod columns;
mod counts;
mod division;
mod order;
mod products;
mod shift;
mod signs;
mod tables;

use limbwise_runtime::Result;
use num_bigint::BigInt;

pub(crate) use self::columns::Columns;
pub(crate) use self::counts::Count;
pub use self::order::Comparison;
pub use self::shift::Shift;
use crate::core::check::at_least;
use crate::integer::Signedness::{Signed, Unsigned};
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

/// An integer's blocks with no carries, the least significant first.
pub(crate) type Digits = Vec<Value>;

impl Circuit {
    /// Checks that the key supports bivariate LUTs, which all of these algorithms need.
    pub(crate) fn check_radix(&self) -> Result<()> {
        let base = self.encoding.message_modulus();
        self.encoding.message_bits()?;
        self.encoding.check_pairs()?;
        at_least("noise budget for integers", base as usize + 1, self.max_noise as usize)
    }

    /// The digits of a clear integer, truncated to `len` blocks.
    pub(crate) fn constant(&self, value: &BigInt, len: usize) -> Digits {
        let bits = self.block_bits();
        let bit = |index: usize| i64::from(value.bit(index as u64));
        let digit = |first| (first..first + bits).rfold(0, |high, index| 2 * high + bit(index));
        (0..len * bits).step_by(bits).map(digit).map(Value::constant).collect()
    }

    /// The value of an integer whose digits are all constants.
    fn as_constant(&self, digits: &[Value], kind: IntegerType) -> Option<BigInt> {
        let mut places = digits.iter().enumerate();
        places.try_rfold(BigInt::ZERO, |high, (index, digit)| {
            Some(high * self.base() + kind.read(digit.as_constant()?, index * self.block_bits()))
        })
    }

    fn block_bits(&self) -> usize {
        self.base().ilog2() as usize
    }

    /// Makes digits clean.
    pub(crate) fn refresh_all(&mut self, digits: &[Value]) -> Result<Digits> {
        digits.iter().map(|digit| self.refresh(digit)).collect()
    }

    /// Replaces the last digit by a function of what it adds to the integer, which is negative for
    /// a negative integer.
    fn map_top(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        function: impl Fn(i64) -> i64,
    ) -> Result<Digits> {
        let (mut digits, last) = (digits.to_vec(), digits.len() - 1);
        let first_bit = last * self.block_bits();
        digits[last] = self.map(&digits[last], |top| function(kind.read(top, first_bit)))?;
        Ok(digits)
    }

    /// Fills the spare bits of the last block with zeros or the sign.
    fn finish(&mut self, digits: &[Value], kind: IntegerType) -> Result<Digits> {
        let base = self.base();
        self.map_top(digits, kind, |top| top.rem_euclid(base))
    }

    /// Gives `then` if the integer is negative, and otherwise zero.
    fn if_negative(&mut self, digits: &[Value], kind: IntegerType, then: i64) -> Result<Value> {
        let first_bit = (digits.len() - 1) * self.block_bits();
        self.map(
            &digits[digits.len() - 1],
            |top| if kind.read(top, first_bit) < 0 { then } else { 0 },
        )
    }

    /// Reads a few digits as one value.
    pub(crate) fn join(&self, digits: &[Value]) -> Value {
        digits.iter().rfold(Value::constant(0), |high, low| high.times(self.base()).plus(low))
    }
}

impl IntegerType {
    /// Reads `digit` as the bits of an integer of this type from `first_bit` up. If it reaches the
    /// top bit, it is truncated there and sign- or zero-extended. Otherwise it is unchanged.
    fn read(self, digit: i64, first_bit: usize) -> i64 {
        let spare = i64::BITS as usize - (self.bits - first_bit).min(i64::BITS as usize);
        match self.signedness {
            Signed => digit << spare >> spare,
            Unsigned => ((digit as u64) << spare >> spare) as i64,
        }
    }
}
