//! Finds the *leading sign* of a list of signs (−1, 0 or +1), which is the last one that is not
//! zero. It decides both comparisons and carries.
//!
//! The sum of signs with the weights 1, 2, 4, ... has the sign of the leading one. A PBS can take
//! the sign of that sum over twice a block's range by using the padding bit, so blocks of 16 values
//! join four signs in a wave. The weights cost nothing, because they are folded into the LUTs of
//! the previous wave.

use limbwise_runtime::Result;

use crate::integer::Fewest;
use crate::integer::circuit::{Circuit, Value};

impl Circuit {
    /// Returns the last sign that is not zero, or zero if there is none.
    pub(super) fn leading_sign(&mut self, signs: &[Value]) -> Result<Value> {
        if signs.len() > self.fan_in() {
            let runs = signs.chunks(self.run_len(signs.len())).map(|run| self.leading_sign(run));
            let runs = runs.collect::<Result<Vec<_>>>()?;
            return self.leading_sign(&runs);
        }
        let mut sum = Value::constant(0);
        for (index, sign) in signs.iter().enumerate() {
            sum = sum.plus(&self.map(sign, |sign| sign << index)?);
        }
        self.map(&sum, i64::signum)
    }

    /// Returns the leading sign of every prefix, in no more waves than [`Self::leading_sign`]
    /// takes. This is the parallel-prefix network of Sklansky, *Conditional-Sum Addition Logic*,
    /// 1960.
    pub(super) fn leading_signs(&mut self, signs: &[Value]) -> Result<Vec<Value>> {
        if signs.len() < 2 {
            return Ok(signs.to_vec());
        }
        let (mut runs, mut prefixes) = (Vec::new(), Vec::with_capacity(signs.len()));
        for run in signs.chunks(self.run_len(signs.len())) {
            let finished = runs.len();
            for so_far in self.leading_signs(run)? {
                runs.truncate(finished);
                runs.push(so_far);
                prefixes.push(self.leading_sign(&runs)?);
            }
        }
        Ok(prefixes)
    }

    /// Tells for each position whether any digit from there up is not zero. One more answer follows,
    /// for the position above the last digit.
    pub(super) fn any_from(&mut self, digits: &[Value]) -> Result<Vec<Value>> {
        let mut answers = vec![Value::constant(0)];
        if self.fewest == Fewest::Bootstraps {
            for digit in digits.iter().rev() {
                let sum = digit.plus(&answers[answers.len() - 1]);
                answers.push(self.map(&sum, i64::signum)?);
            }
        } else {
            let signs = digits.iter().rev().map(|digit| self.map(digit, i64::signum));
            let signs = signs.collect::<Result<Vec<_>>>()?;
            answers.extend(self.leading_signs(&signs)?);
        }
        answers.reverse();
        Ok(answers)
    }

    /// The length of the lower run, if the last wave of [`Self::leading_sign`] joins exactly two.
    pub(super) fn lower_of_two_runs(&self, len: usize) -> Option<usize> {
        (len > 1).then(|| self.run_len(len)).filter(|run| len <= 2 * run)
    }

    /// The length of the runs that the last wave joins, in a list of at least two signs.
    fn run_len(&self, len: usize) -> usize {
        self.fan_in().pow((len - 1).ilog(self.fan_in()))
    }

    /// The number of signs that one PBS can join, within a block's range and noise limit.
    fn fan_in(&self) -> usize {
        u64::from(self.values().ilog2()).min(self.max_noise) as usize
    }
}
