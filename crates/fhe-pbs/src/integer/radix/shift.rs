//! Shifts and rotations, by clear amounts and by encrypted ones.

use limbwise_runtime::Result;
use num_bigint::BigInt;

use super::{Comparison, Digits};
use crate::integer::Signedness;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

/// The kind of a shift or rotation. A shift by the width or more leaves only the fill bits, as
/// Rust's `unbounded_shl` and `unbounded_shr` do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shift {
    /// A left shift, which fills with zeros.
    Left,
    /// A right shift like `>>`: arithmetic for signed integers, and logical for unsigned ones.
    Right,
    /// A right shift that fills with zeros, even for signed integers.
    LogicalRight,
    /// A rotation towards the most significant bit.
    RotateLeft,
    /// A rotation towards the least significant bit.
    RotateRight,
}

impl Shift {
    /// The index of the input bit that lands on `bit`, or `None` if that bit becomes zero.
    fn source(self, kind: IntegerType, amount: u64, bit: u64) -> Option<u64> {
        let (bits, signed) = (kind.bits as u64, kind.signedness == Signedness::Signed);
        match self {
            Self::Left => bit.checked_sub(amount),
            Self::Right if signed => Some(bit.saturating_add(amount).min(bits - 1)),
            Self::Right | Self::LogicalRight => bit.checked_add(amount).filter(|&from| from < bits),
            Self::RotateLeft => Some((bit + bits - amount % bits) % bits),
            Self::RotateRight => Some((bit + amount % bits) % bits),
        }
    }
}

/// The sources of one result block. For each bit, from the lowest, it has the input block and the
/// bit within it, or `None` for a zero.
struct Picks(Vec<Option<(usize, usize)>>);

impl Picks {
    /// The bits that input block `block` contributes to the result block, if it holds `value`.
    fn contribution(&self, block: usize, value: i64) -> i64 {
        let own = self.0.iter().map(|pick| pick.filter(|&(of, _)| of == block));
        own.rfold(0, |high, pick| 2 * high + pick.map_or(0, |(_, bit)| value >> bit & 1))
    }
}

/// The distinct input blocks that any of the picks read.
fn sources<'a>(picks: impl IntoIterator<Item = &'a Picks>) -> Vec<usize> {
    let picks = picks.into_iter().flat_map(|picks| picks.0.iter().flatten());
    let mut blocks = Vec::from_iter(picks.map(|&(block, _)| block));
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

impl Circuit {
    /// Shifts by an unsigned amount of any width, which may be clear or encrypted. The digits of the
    /// result may be noisy.
    pub(crate) fn shift(
        &mut self,
        [digits, amount]: [&[Value]; 2],
        [kind, amount_kind]: [IntegerType; 2],
        shift: Shift,
    ) -> Result<Digits> {
        let amount = self.finish(amount, amount_kind)?;
        let clear = self.as_constant(&amount, amount_kind);
        if let Some(amount) = clear.and_then(|amount| u64::try_from(amount).ok()) {
            return self.shift_by(digits, kind, shift, amount);
        }

        let (mut digits, stay) = (digits.to_vec(), self.picks(kind, Some));
        for (condition, distance) in self.stages(kind, shift, &amount, amount_kind)? {
            let go = self.picks(kind, |bit| shift.source(kind, distance, bit));
            digits = self.pick_either(&digits, &condition, [&stay, &go])?;
        }
        Ok(digits)
    }

    pub(super) fn shift_by(
        &mut self,
        digits: &[Value],
        kind: IntegerType,
        shift: Shift,
        amount: u64,
    ) -> Result<Digits> {
        let picks = self.picks(kind, |bit| shift.source(kind, amount, bit));
        picks.iter().map(|picks| self.pick_bits(digits, picks)).collect()
    }

    pub(crate) fn reverse_bits(&mut self, digits: &[Value], kind: IntegerType) -> Result<Digits> {
        let picks = self.picks(kind, |bit| Some(kind.bits as u64 - 1 - bit));
        picks.iter().map(|picks| self.pick_bits(digits, picks)).collect()
    }

    /// Lists the stages of a barrel shifter. Each has an encrypted condition, and the distance by
    /// which it moves the bits if the condition holds.
    fn stages(
        &mut self,
        kind: IntegerType,
        shift: Shift,
        amount: &[Value],
        amount_kind: IntegerType,
    ) -> Result<Vec<(Value, u64)>> {
        let (bits, block_bits) = (kind.bits as u64, self.block_bits());
        let rotates = matches!(shift, Shift::RotateLeft | Shift::RotateRight);
        let (mut stages, mut distance) = (Vec::new(), 1);
        for index in 0..amount_kind.bits {
            if rotates {
                distance %= bits;
            }
            if distance >= bits {
                // All the higher bits of the amount share a last stage.
                let far = self.constant(&BigInt::from(distance), amount.len());
                let is_far = self.compare(amount, Comparison::GreaterOrEqual, &far, amount_kind)?;
                stages.push((is_far, bits));
                break;
            }
            let (block, bit) = (&amount[index / block_bits], index % block_bits);
            stages.push((self.map(block, |digit| digit >> bit & 1)?, distance));
            distance *= 2;
        }
        stages.retain(|(condition, distance)| condition.max > 0 && *distance > 0);
        Ok(stages)
    }

    /// The sources of each result block, where `source` gives the input bit that lands on a bit.
    fn picks(&self, kind: IntegerType, source: impl Fn(u64) -> Option<u64>) -> Vec<Picks> {
        let (bits, signed) = (self.block_bits(), kind.signedness == Signedness::Signed);
        let pick = |bit: usize| {
            // The spare bits of the last block are a sign or zero extension of the result.
            let bit = (signed || bit < kind.bits).then_some(bit.min(kind.bits - 1))?;
            source(bit as u64).map(|from| (from as usize / bits, from as usize % bits))
        };
        let block = |first| Picks((first..first + bits).map(pick).collect());
        (0..kind.bits).step_by(bits).map(block).collect()
    }

    /// Assembles a result block from up to two clean blocks, with at most one PBS. Only a rotation
    /// across a last block with spare bits reads a third block, which takes a second PBS.
    fn pick_bits(&mut self, blocks: &[Value], picks: &Picks) -> Result<Value> {
        match sources([picks])[..] {
            [] => Ok(Value::constant(0)),
            [a] => self.map(&blocks[a], |x| picks.contribution(a, x)),
            [a, b, ref others @ ..] => {
                let both = |x, y| picks.contribution(a, x) | picks.contribution(b, y);
                let pair = self.map_pair(&blocks[a], &blocks[b], both)?;
                others.iter().try_fold(pair, |so_far, &c| {
                    self.map_pair(&so_far, &blocks[c], |so_far, z| {
                        so_far | picks.contribution(c, z)
                    })
                })
            }
        }
    }

    /// Assembles each result block from whichever of two picks the condition selects, as the sum of
    /// each input block's contribution. The next stage tolerates the noise of that sum, so a stage
    /// takes one wave.
    fn pick_either(
        &mut self,
        blocks: &[Value],
        condition: &Value,
        picks: [&[Picks]; 2],
    ) -> Result<Digits> {
        let mut readers = vec![Vec::new(); blocks.len()];
        for result in 0..blocks.len() {
            for block in sources(picks.map(|picks| &picks[result])) {
                readers[block].push(result);
            }
        }
        let mut sums = vec![Value::constant(0); blocks.len()];
        for (block, readers) in readers.iter().enumerate() {
            let contribution = |reader: usize, condition, value| {
                picks[condition as usize][readers[reader]].contribution(block, value)
            };
            let parts =
                self.map_pair_each([condition, &blocks[block]], readers.len(), contribution)?;
            readers
                .iter()
                .zip(parts)
                .for_each(|(&result, part)| sums[result] = sums[result].plus(&part));
        }
        Ok(sums.into_iter().map(|sum| sum.with_range(0, self.base() - 1)).collect())
    }
}
