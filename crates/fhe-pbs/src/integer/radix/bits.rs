//! Block-wise operations, in which no block depends on its neighbours: bitwise logic, selection,
//! casts and conditional negation.

use limbwise_runtime::Result;

use super::{Columns, Digits};
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

impl Circuit {
    pub(crate) fn bitwise(
        &mut self,
        a: &[Value],
        b: &[Value],
        function: fn(i64, i64) -> i64,
    ) -> Result<Digits> {
        a.iter().zip(b).map(|(a, b)| self.map_pair(a, b, function)).collect()
    }

    /// Flips every bit, which needs no PBS. The digits may be noisy.
    pub(crate) fn not(&self, digits: &[Value]) -> Digits {
        digits.iter().map(|digit| Value::constant(self.base() - 1).minus(digit)).collect()
    }

    /// Gives `a` if the condition is 1, and `b` if it is 0. The digits of both, and of the result,
    /// may be noisy.
    pub(crate) fn select(&mut self, condition: &Value, a: &[Value], b: &[Value]) -> Result<Digits> {
        a.iter().zip(b).map(|(a, b)| self.choose(condition, a, b)).collect()
    }

    /// Casts as Rust's `as` does: it truncates, or extends according to the signedness of `from`.
    /// The digits may be noisy.
    pub(crate) fn cast(
        &mut self,
        digits: &[Value],
        from: IntegerType,
        to: IntegerType,
    ) -> Result<Digits> {
        if to.bits <= from.bits {
            return Ok(digits[..to.width(self.encoding)].to_vec());
        }
        let mut extended = self.finish(digits, from)?;
        extended.resize(to.width(self.encoding), self.if_negative(digits, from, self.base() - 1)?);
        Ok(extended)
    }

    /// The absolute value. For the signed minimum, the result is right if it is read as unsigned.
    pub(crate) fn abs(&mut self, digits: &[Value], kind: IntegerType) -> Result<Columns> {
        let is_negative = self.if_negative(digits, kind, 1)?;
        self.negate_if(&is_negative, digits)
    }

    /// Computes `!x + 1` if the condition is 1. The digits may be noisy.
    pub(super) fn negate_if(&mut self, condition: &Value, digits: &[Value]) -> Result<Columns> {
        let ones = self.base() - 1;
        let flipped =
            digits.iter().map(|digit| self.map_pair(condition, digit, |c, x| x ^ (c * ones)));
        let mut sum = Columns::of(flipped.collect::<Result<Digits>>()?);
        sum.add(&Columns::of([condition.clone()]), 1, 0);
        Ok(sum)
    }

    /// Selects one of two digits. Two digits and a condition do not fit one PBS, but their
    /// difference and a condition may.
    fn choose(&mut self, condition: &Value, a: &Value, b: &Value) -> Result<Value> {
        let pick = |condition, a, b| if condition == 1 { a } else { b };
        let (difference, quiet) = (a.minus(b), if a.noise < b.noise { a } else { b });
        let chosen = match [condition, a, b].map(Value::as_constant) {
            [Some(1), ..] => return Ok(a.clone()),
            [Some(_), ..] => return Ok(b.clone()),
            _ if a == b => return Ok(a.clone()),
            [_, Some(a), Some(b)] => return self.map(condition, |c| pick(c, a, b)),
            [_, Some(a), _] => return self.map_gated(condition, b, |c, b| pick(c, a, b)),
            [_, _, Some(b)] => return self.map_gated(condition, a, |c, a| pick(c, a, b)),
            // Without a mask from `quiet`, blocks with equal differences would share one.
            _ if quiet.encrypted
                && 2 * difference.span() <= self.values()
                && difference.noise < self.max_noise =>
            {
                let stays = i64::from(quiet == a);
                self.map_pair(condition, &difference, |c, step| (c - stays) * step)?.plus(quiet)
            }
            _ => {
                let first = self.map_pair(condition, a, |c, a| pick(c, a, 0))?;
                self.map_pair(condition, b, |c, b| pick(c, 0, b))?.plus(&first)
            }
        };
        Ok(chosen.with_range(a.min.min(b.min), a.max.max(b.max)))
    }
}
