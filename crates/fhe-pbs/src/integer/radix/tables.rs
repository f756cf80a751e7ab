//! A user's table over a small integer. One PBS reads two digits, and each further pair of digits
//! selects among the results.

use limbwise_runtime::Result;
use num_bigint::BigInt;

use super::Digits;
use crate::integer::Signedness::Unsigned;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

impl Circuit {
    /// Gives the entry whose index has the bits of the integer. The digits of the result may be
    /// noisy.
    pub(crate) fn look_up(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        table: &[BigInt],
        result: IntegerType,
    ) -> Result<Digits> {
        let digits = self.finish(digits, IntegerType { signedness: Unsigned, ..kind })?;
        let pairs = Vec::from_iter(digits.chunks(2).map(|pair| self.join(pair)));
        let entries = table.iter().map(|entry| self.constant(entry, result.width(self.encoding)));
        self.entry(&pairs, &Vec::from_iter(entries))
    }

    fn entry(&mut self, pairs: &[Value], entries: &[Digits]) -> Result<Digits> {
        let (base, width) = (self.base(), entries[0].len());
        let (top, lower) = pairs.split_last().expect("an integer has a digit");
        if lower.is_empty() {
            return self.map_each(top, width, |digit, index| entries[index as usize][digit].min);
        }
        let parts = Vec::from_iter(entries.chunks((base as usize).pow(2 * lower.len() as u32)));
        let is_chosen =
            self.map_each(top, parts.len(), |part, top| i64::from(part as i64 == top))?;
        let mut candidates = vec![Vec::new(); width];
        for (part, is_chosen) in parts.iter().zip(&is_chosen) {
            for (candidates, digit) in candidates.iter_mut().zip(self.entry(lower, part)?) {
                candidates.push(self.map_pair(is_chosen, &digit, |is_chosen, x| is_chosen * x)?);
            }
        }
        candidates.into_iter().map(|candidates| self.one_of(candidates, base - 1)).collect()
    }

    /// Adds values of which at most one is not zero, and none is above `max`. The sum may be noisy.
    fn one_of(&mut self, mut values: Vec<Value>, max: i64) -> Result<Value> {
        values.retain(|value| value.max > 0);
        let add = |values: &[Value]| {
            values.iter().fold(Value::constant(0), |sum, value| sum.plus(value)).with_range(0, max)
        };
        while values.len() > self.max_noise as usize {
            let sums =
                values.chunks(self.max_noise as usize).map(|group| self.refresh(&add(group)));
            values = sums.collect::<Result<_>>()?;
        }
        Ok(add(&values))
    }
}
