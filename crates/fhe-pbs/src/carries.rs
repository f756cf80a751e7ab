//! Carry propagation.

use std::cmp::Ordering;

use limbwise_runtime::{Error, Result};

use crate::circuit::{Circuit, Value};

// What a run of blocks does with a carry. A run that starts at the lowest block gets none, and so
// its state is just the carry that it gives: 0 or 1.
const ABSORBS: u64 = 0;
const PASSES: u64 = 1;
const GIVES: u64 = 2;

impl Circuit {
    /// Refuses a key whose blocks cannot hold a pair of messages, which all radix arithmetic needs.
    pub(crate) fn check_radix(&self) -> Result<()> {
        let base = self.encoding.message_modulus();
        self.encoding.check_pairs()?;
        if self.max_noise <= base {
            let expected = format_args!("at least {}", base + 1);
            return Err(Error::invalid("noise budget for integers", expected, self.max_noise));
        }
        Ok(())
    }

    /// The same integer in clean blocks. Those that need no work get none.
    pub(crate) fn propagate(&mut self, blocks: &[Value]) -> Result<Vec<Value>> {
        let (base, max_noise) = (self.encoding.message_modulus(), self.max_noise);
        blocks.iter().try_for_each(|block| self.check(block.bounds))?;
        if blocks.iter().all(|block| block.bounds.is_clean(self.encoding)) {
            return Ok(blocks.to_vec());
        }
        let takes_a_carry =
            |block: &Value| block.bounds.degree < 2 * base - 1 && block.bounds.noise < max_noise;
        let mut blocks = blocks.to_vec();
        while !blocks.iter().all(takes_a_carry) {
            blocks = self.hand_on_carries(&blocks)?;
        }

        let lower = &blocks[..blocks.len() - 1];
        let room_for_states = self.encoding.values() > 2 * GIVES + GIVES;
        let carries =
            if room_for_states { self.prefixes(lower, true)? } else { self.ripple(lower)? };
        let carries = [Value::constant(0)].into_iter().chain(carries);
        let sums = blocks.iter().zip(carries).map(|(block, carry)| block.plus(&carry));
        sums.map(|sum| self.map(&sum, |sum| sum % base)).collect()
    }

    /// Each block's message, plus the carry of the block below.
    fn hand_on_carries(&mut self, blocks: &[Value]) -> Result<Vec<Value>> {
        let (base, mut carry) = (self.encoding.message_modulus(), Value::constant(0));
        let hand_on = |block| {
            let sum = self.map(block, |value| value % base)?.plus(&carry);
            carry = self.map(block, |value| value / base)?;
            Ok(sum)
        };
        blocks.iter().map(hand_on).collect()
    }

    /// The carry out of each block, in a wave for each.
    fn ripple(&mut self, blocks: &[Value]) -> Result<Vec<Value>> {
        let (base, mut carry) = (self.encoding.message_modulus(), Value::constant(0));
        let next = |block: &Value| {
            carry = self.map(&block.plus(&carry), |sum| sum / base)?;
            Ok(carry.clone())
        };
        blocks.iter().map(next).collect()
    }

    /// The state of each prefix of a run, in a wave for each halving (Sklansky's adder).
    fn prefixes(&mut self, run: &[Value], from_lowest: bool) -> Result<Vec<Value>> {
        let base = self.encoding.message_modulus();
        if run.len() < 2 {
            let state = |value: u64| match from_lowest {
                true => value / base,
                false => value.saturating_sub(base - 2).min(GIVES),
            };
            return run.iter().map(|block| self.map(block, state)).collect();
        }
        let (lower, upper) = run.split_at(run.len() / 2);
        let mut states = self.prefixes(lower, from_lowest)?;
        let below = states[states.len() - 1].clone();
        for state in self.prefixes(upper, false)? {
            states.push(if from_lowest {
                self.map(&state.plus(&below), |sum| u64::from(sum >= GIVES))?
            } else {
                // Pairs of states with the same sum here have the same outcome.
                self.map(&state.times_plus(2, &below), |sum| match sum.cmp(&(3 * PASSES)) {
                    Ordering::Less => ABSORBS,
                    Ordering::Equal => PASSES,
                    Ordering::Greater => GIVES,
                })?
            });
        }
        Ok(states)
    }
}
