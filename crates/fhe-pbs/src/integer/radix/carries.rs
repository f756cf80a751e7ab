//! Carry propagation: from columns of terms to digits, by ripple carry or by carry lookahead.

use limbwise_runtime::Result;

use super::{Columns, Digits};
use crate::integer::Fewest;
use crate::integer::circuit::{Circuit, Value};

impl Circuit {
    /// Whether any column of a sum is more than a digit.
    pub(crate) fn has_carries(&self, sum: &Columns) -> bool {
        let is_digit = |term: &Value| term.min >= 0 && term.max < self.base();
        !sum.terms.iter().all(|terms| terms.len() <= 1 && terms.iter().all(is_digit))
    }

    /// Propagates a sum's carries. A digit that had none keeps its noise, and costs nothing.
    pub(crate) fn propagate(&mut self, mut sum: Columns) -> Result<Digits> {
        if !self.has_carries(&sum) {
            let digit = |mut terms: Vec<Value>| terms.pop().unwrap_or(Value::constant(0));
            return Ok(sum.terms.into_iter().map(digit).collect());
        }
        self.normalise(&mut sum)?;
        if self.fewest == Fewest::Bootstraps {
            return self.ripple(sum);
        }
        loop {
            let sums = Vec::from_iter(sum.terms.iter().map(|terms| self.gather(terms)));
            if sums.iter().all(|sums| sums.len() == 1) && self.carry_at_most_one(&sums.concat()) {
                return self.look_ahead(&sums.concat());
            }
            sum = self.compress(sums)?;
        }
    }

    /// Propagates a sum's carries, and makes its blocks clean.
    pub(super) fn clean(&mut self, sum: Columns) -> Result<Digits> {
        let digits = self.propagate(sum)?;
        self.refresh_all(&digits)
    }

    /// Finishes one column after another. Two digits and a carry fill half a block, so one blind
    /// rotation gives both their digit and their carry.
    fn ripple(&mut self, mut sum: Columns) -> Result<Digits> {
        let mut digits = Vec::with_capacity(sum.terms.len());
        for column in 0..sum.terms.len() {
            let mut terms = std::mem::take(&mut sum.terms[column]);
            loop {
                let mut sums = self.gather(&terms);
                let is_last = sums.len() == 1;
                // The last sum may be short, so it waits for the digits of the others.
                terms = Vec::from_iter(sums.pop_if(|last| !is_last && self.has_room(last)));
                for full in &sums {
                    let mut parts = self.split(full)?.into_iter();
                    terms.extend(parts.next());
                    (column + 1..).zip(parts).for_each(|(column, carry)| sum.push(column, carry));
                }
                if is_last {
                    break digits.append(&mut terms);
                }
            }
        }
        Ok(digits)
    }

    /// Whether each sum has room for an incoming carry of 1, and then carries out at most 1.
    fn carry_at_most_one(&self, sums: &[Value]) -> bool {
        sums.iter().enumerate().all(|(column, sum)| {
            let full = if column == 0 { sum.clone() } else { sum.plus(&Value::up_to(1)) };
            self.can_bootstrap(&full) && (column + 1 == sums.len() || full.max < 2 * self.base())
        })
    }

    /// Propagates carries of at most 1, by carry lookahead. Each sum gets a sign: −1 if it kills a
    /// carry, 0 if it propagates one, and +1 if it generates one. A block receives a carry if the
    /// highest non-zero sign below it is positive.
    fn look_ahead(&mut self, sums: &[Value]) -> Result<Digits> {
        let base = self.base();
        let signs =
            sums[..sums.len() - 1].iter().map(|sum| self.map(sum, |x| (x + 1 - base).signum()));
        let signs = signs.collect::<Result<Vec<_>>>()?;
        // If the last wave would only join two runs of signs, the join is merged into the upper
        // run's digits instead.
        let run = self.lower_of_two_runs(signs.len()).filter(|_| self.values() > 2 * base + 1);
        let (lower, upper) = signs.split_at(run.unwrap_or(signs.len()));

        let mut carry = Value::constant(0);
        let mut digits = vec![self.map(&sums[0], |sum| sum % base)?];
        for (sum, sign) in sums[1..].iter().zip(self.leading_signs(lower)?) {
            carry = self.map(&sign, |sign| i64::from(sign > 0))?;
            digits.push(self.map(&sum.plus(&carry), |sum| sum % base)?);
        }
        for (sum, sign) in sums[digits.len()..].iter().zip(self.leading_signs(upper)?) {
            digits.push(self.add_passed_carry(sum, &sign, &carry)?);
        }
        Ok(digits)
    }

    /// Computes the digit of `sum`, which sits above a run of blocks whose leading sign is `sign`
    /// and whose incoming carry is `carry`.
    fn add_passed_carry(&mut self, sum: &Value, sign: &Value, carry: &Value) -> Result<Value> {
        let base = self.base();
        if carry.as_constant().is_some() || sign.as_constant().is_some() {
            let carry = self.map_pair(sign, carry, |sign, carry| i64::from(sign + carry > 0))?;
            return self.map(&sum.plus(&carry), |sum| sum % base);
        }
        // The run carries out if this value is 2 or 3.
        let below = sign.plus(carry).offset(1);
        let mut twice = sum.times(2);
        if !self.can_bootstrap(&twice.plus(&below)) {
            twice = self.map(sum, |sum| 2 * (sum % base))?;
        }
        self.map(&twice.plus(&below), |both| both / 2 % base)
    }
}
