//! Comparisons, minimum and maximum.

use std::cmp::Ordering;

use limbwise_runtime::Result;

use super::{Columns, Digits};
use crate::integer::Fewest;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

/// The relation that [`ServerKey::compare`](crate::ServerKey::compare) tests between `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `a == b`.
    Equal,
    /// `a != b`.
    NotEqual,
    /// `a < b`.
    Less,
    /// `a <= b`.
    LessOrEqual,
    /// `a > b`.
    Greater,
    /// `a >= b`.
    GreaterOrEqual,
}

impl Comparison {
    fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl Circuit {
    /// Compares two integers, and returns a block that holds 0 or 1. The most significant digits
    /// that differ decide.
    ///
    /// The digits may be noisy, if the noise limit allows each pair's difference plus one more
    /// term. Equal masks then cancel, so only `min_or_max` passes noisy digits: it outputs no
    /// comparison.
    pub(crate) fn compare(
        &mut self,
        a: &[Value],
        comparison: Comparison,
        b: &[Value],
        kind: IntegerType,
    ) -> Result<Value> {
        // If one integer is clear, a PBS has room for two digits of the other.
        let is_clear = |digits: &[Value]| digits.iter().all(|digit| digit.as_constant().is_some());
        let is_clean = a.iter().chain(b).all(|digit| digit.noise <= 1);
        let step = if is_clean && (is_clear(a) || is_clear(b)) { 2 } else { 1 };
        if step == 1 && a.len() > 1 && self.fewest == Fewest::Bootstraps {
            return self.compare_by_ripple(a, comparison, b, kind);
        }

        let first_bits = (0..).step_by(step * self.block_bits());
        let pairs = a.chunks(step).zip(b.chunks(step)).zip(first_bits);
        let signs = pairs.map(|((a, b), first_bit)| {
            self.sign_of_difference([&self.join(a), &self.join(b)], kind, first_bit, step)
        });
        let signs = signs.collect::<Result<Vec<_>>>()?;
        let holds = |sign: i64| i64::from(comparison.holds(sign.cmp(&0)));
        let Some(run) = self.lower_of_two_runs(signs.len()) else {
            let sign = self.leading_sign(&signs)?;
            return self.map(&sign, holds);
        };
        // The last PBS has an input of only four values, so `map_gated` can fuse it into a select.
        let [lower, upper] = [self.leading_sign(&signs[..run])?, self.leading_sign(&signs[run..])?];
        let lower = self.map(&lower, holds)?;
        let upper = self.map(&upper, |sign| sign.abs() * (2 * holds(sign) - 1))?;
        self.map(&upper.plus(&lower), |sum| i64::from(sum > 0))
    }

    /// Gives the minimum for [`Comparison::Less`], and the maximum for [`Comparison::Greater`]. The
    /// digits may be noisy, so a tree of these seldom refreshes what it has selected.
    pub(crate) fn min_or_max(
        &mut self,
        a: &[Value],
        comparison: Comparison,
        b: &[Value],
        kind: IntegerType,
    ) -> Result<Digits> {
        let (mut a, mut b) = (a.to_vec(), b.to_vec());
        // Comparing noisy digits can give a condition with a zero mask. A trivial digit would
        // inherit that mask in the select, so all digits are refreshed if there is one.
        let are_masked = a.iter().chain(&b).all(|digit| digit.encrypted);
        let max_noise = if are_masked { self.max_noise - 1 } else { 0 };
        for (a, b) in a.iter_mut().zip(&mut b) {
            while a.noise + b.noise > max_noise && a.noise.max(b.noise) > 1 {
                let noisier = if a.noise > b.noise { &mut *a } else { &mut *b };
                *noisier = self.refresh(noisier)?;
            }
        }
        let is_less = self.compare(&a, Comparison::Less, &b, kind)?;
        match comparison {
            Comparison::Less => self.select(&is_less, &a, &b),
            _ => self.select(&is_less, &b, &a),
        }
    }

    /// Tells whether any of these booleans is set.
    pub(crate) fn any(&mut self, mut flags: Vec<Value>) -> Result<Value> {
        // Flags with opposite masks would sum to a trivial ciphertext. The first two go through a
        // bivariate LUT instead, whose output has a mask.
        flags.sort_by_key(|flag| !flag.encrypted);
        flags.dedup();
        let pair = Vec::from_iter(flags.drain(..flags.len().min(2)));
        let mut packed = match &pair[..] {
            [a, b] => Some(self.map_pair(a, b, |a, b| a | b)?),
            _ => pair.first().cloned(),
        };
        loop {
            let sums = self.gather(&flags).into_iter().map(|sum| self.map(&sum, i64::signum));
            flags = sums.chain(packed.take().map(Ok)).collect::<Result<_>>()?;
            if flags.len() == 1 {
                return Ok(flags.remove(0));
            }
        }
    }

    /// The sign of `a - b`, which are `len` digits each from `first_bit` up.
    fn sign_of_difference(
        &mut self,
        [a, b]: [&Value; 2],
        kind: IntegerType,
        first_bit: usize,
        len: usize,
    ) -> Result<Value> {
        let is_top = first_bit + len * self.block_bits() >= kind.bits;
        let read = |digit| kind.read(digit, first_bit);
        let is_plain = !is_top || (0..self.base()).all(|digit| read(digit) == digit);
        if a == b {
            Ok(Value::constant(0))
        } else if a.noise.max(b.noise) > 1 && len == 1 && is_plain {
            self.map(&a.minus(b), i64::signum)
        } else {
            self.map_pair(a, b, |a, b| (read(a) - read(b)).signum())
        }
    }

    /// Compares with one PBS for each digit. `a < b` is the borrow of the ripple-carry `a - b`, so
    /// a program that has both shares their blind rotations.
    fn compare_by_ripple(
        &mut self,
        a: &[Value],
        comparison: Comparison,
        b: &[Value],
        kind: IntegerType,
    ) -> Result<Value> {
        if let Comparison::Equal | Comparison::NotEqual = comparison {
            let (a, b, base) = (self.finish(a, kind)?, self.finish(b, kind)?, self.base());
            let mut differs = Value::constant(0);
            for (a, b) in a.iter().zip(&b).filter(|(a, b)| a != b) {
                differs = match differs.encrypted {
                    true => {
                        self.map(&a.minus(b).plus(&differs), |sum| base * sum.signum().abs())?
                    }
                    // Packing keeps the first two masks from cancelling.
                    false => {
                        let own = self.map_pair(a, b, |a, b| base * i64::from(a != b))?;
                        self.map(&own.plus(&differs), |sum| base * sum.signum())?
                    }
                };
            }
            return self.map(&differs, |differs| comparison.holds(differs.cmp(&0)).into());
        }
        let is_reversed = matches!(comparison, Comparison::Greater | Comparison::LessOrEqual);
        let (a, b) = if is_reversed { (b, a) } else { (a, b) };
        let mut widened = |digits| {
            let digits = self.map_top(digits, kind, |top| top);
            digits.map(|digits| Columns::of(digits.into_iter().chain([Value::constant(0)])))
        };
        let difference = widened(a)?.minus(&widened(b)?);
        let is_strict = !comparison.holds(Ordering::Equal);
        let sign = &self.propagate(difference)?[a.len()];
        self.map(sign, |sign| i64::from((sign > 0) == is_strict))
    }
}
