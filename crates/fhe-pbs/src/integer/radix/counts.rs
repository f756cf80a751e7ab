//! Counts of an integer's bits. Each digit gives its own count, and the counts are summed.

use limbwise_runtime::Result;

use super::{Columns, Digits};
use crate::integer::Signedness::Unsigned;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Count {
    Ones,
    LeadingZeros,
    TrailingZeros,
    /// The position of the highest one.
    Log2,
}

impl Circuit {
    /// Counts bits, and gives an integer of type `result`.
    pub(crate) fn count(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        count: Count,
        result: IntegerType,
    ) -> Result<Digits> {
        let kind = IntegerType { signedness: Unsigned, ..kind };
        let (mut digits, bits) = (self.finish(digits, kind)?, self.block_bits());
        let own_bits = |index: usize| bits.min(kind.bits - index * bits) as i64;
        let bit_len = |digit: i64| i64::from(i64::BITS - digit.leading_zeros());

        let mut sum_bits = kind.bits.ilog2() as usize + 1;
        let mut counts = Vec::new();
        match count {
            Count::Ones => {
                for pair in digits.chunks(2) {
                    counts.push(self.map(&self.join(pair), |pair| pair.count_ones().into())?);
                }
            }
            Count::LeadingZeros | Count::Log2 => {
                let above = self.any_from(&digits)?;
                for (index, digit) in digits.iter().enumerate() {
                    let zeros = |above, digit| (1 - above) * (own_bits(index) - bit_len(digit));
                    counts.push(self.map_pair(&above[index + 1], digit, zeros)?);
                }
            }
            Count::TrailingZeros => {
                digits.reverse();
                let below = self.any_from(&digits)?;
                for (place, digit) in digits.iter().enumerate() {
                    let own = own_bits(digits.len() - 1 - place);
                    let zeros =
                        |below, digit: i64| (1 - below) * own.min(digit.trailing_zeros().into());
                    counts.push(self.map_pair(&below[place + 1], digit, zeros)?);
                }
            }
        }
        if count == Count::Log2 {
            // For zero, TFHE-rs gives −1 in the blocks of a signed counter.
            sum_bits = (kind.bits - 1).max(1).ilog2() as usize + 2;
            counts = counts.iter().map(|zeros| zeros.times(-1)).collect();
            counts.push(Value::constant(kind.bits as i64 - 1));
        }

        let mut sum = Columns::zero(sum_bits.div_ceil(bits));
        counts.into_iter().for_each(|count| sum.add(&Columns::of([count]), 1, 0));
        let mut digits = self.propagate(sum)?;
        digits.resize(result.width(self.encoding), Value::constant(0));
        Ok(digits)
    }
}
