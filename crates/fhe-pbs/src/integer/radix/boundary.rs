//! What a circuit assumes about its operands, and what its results reveal.
//!
//! Inside a circuit, bounds are as tight as possible. At its inputs and outputs, a block always has
//! at least the degree of a fresh encryption. A result's bounds therefore reveal nothing about its
//! value, and later results do not depend on whether it went through a conformant export.

use limbwise_runtime::Result;
use rustc_hash::FxHashMap;

use super::Digits;
use crate::integer::Bounds;
use crate::integer::circuit::{Circuit, Origin, Value};
use crate::integer::integers::IntegerType;

impl Circuit {
    /// Declares the blocks of a stored integer. A trivial ciphertext is the constant that it holds,
    /// and any other block has at least the degree of a fresh one.
    pub(crate) fn integer(
        &self,
        operand: usize,
        bounds: &[Bounds],
        constants: &[Option<u16>],
        kind: IntegerType,
    ) -> Vec<Value> {
        let (operand, fresh) = (operand as u32, kind.fresh_degree(self.encoding));
        let block = |(index, bounds): (u16, &Bounds)| match constants.get(usize::from(index)) {
            Some(&Some(constant)) => Value::constant(i64::from(constant)),
            _ => {
                let widened = Bounds::new(bounds.degree.max(fresh), bounds.noise);
                Value::stored(Origin::Operand { operand, index }, widened)
            }
        };
        (0..).zip(bounds).map(block).collect()
    }

    /// Turns digits, which may be noisy, into the blocks of a result. They are clean, their spare bits
    /// hold zeros or the sign, and they are all encrypted if any block of `operand` is.
    ///
    /// A block that clear operands determine would be a trivial ciphertext. It is instead
    /// bootstrapped from the operand's block at the same position, as in TFHE-rs. Each position has
    /// its own source, because blocks that share a mask reveal their difference.
    pub(crate) fn result(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        operand: &[Value],
    ) -> Result<Digits> {
        let (digits, max) = (self.finish(digits, kind)?, kind.fresh_degree(self.encoding) as i64);
        let last = operand.iter().rfind(|block| block.encrypted);
        let mut masks = FxHashMap::default();
        let block = |(index, digit): (usize, &Value)| {
            let mut digit = self.refresh(digit)?;
            let source = operand.get(index).filter(|block| block.encrypted).or(last);
            if let Some(source) = source.filter(|_| !digit.encrypted) {
                digit = self.masked(&digit, source)?;
            }
            // The last term gives the mask. Before it, a re-randomised block has its old ones.
            if let Some(&(origin, _)) = digit.terms.last()
                && *masks.entry(origin).or_insert_with(|| digit.clone()) != digit
            {
                digit = self.remask(&digit)?;
            }
            Ok(Value { max, ..digit })
        };
        digits.iter().enumerate().map(block).collect()
    }

    /// Adds a fresh encryption of zero to each block of a result. As in TFHE-rs, the sum counts as
    /// fresh too: a parameter set for re-randomisation leaves room for the noise of the zeros.
    pub(crate) fn re_randomize(&self, blocks: &[Value], zeros: &[Value]) -> Digits {
        let add = |(block, zero): (&Value, _)| Value {
            min: 0,
            max: block.max,
            noise: 1,
            ..block.plus(zero)
        };
        blocks.iter().zip(zeros).map(add).collect()
    }

    fn masked(&mut self, digit: &Value, source: &Value) -> Result<Value> {
        if let Some(constant) = digit.as_constant() {
            return self.bootstrap(source, &[constant]);
        }
        // The digit comes from trivial ciphertexts alone, so an encrypted zero gives it a mask.
        let zero = self.bootstrap(source, &[0])?;
        self.remask(&digit.plus(&zero))
    }
}
