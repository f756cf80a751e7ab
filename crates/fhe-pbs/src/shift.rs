//! Shifts and rotations by a clear amount.

use std::iter;

use limbwise_runtime::Result;

use crate::check::for_each;
use crate::circuit::{Circuit, Value};
use crate::integers::Kind;
use crate::operation::Target;
use crate::schedule::Schedule;
use crate::{Integers, Operation, ServerKey, Signedness};

/// A way to move an integer's bits. A shift by the width or more leaves only what it fills with,
/// as Rust's `unbounded_shl` and `unbounded_shr` do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shift {
    /// Up, filling with zeros.
    Left,
    /// Down, as `>>`: filling with the sign of a signed integer, and otherwise with zeros.
    Right,
    /// Down, filling with zeros whatever the sign.
    LogicalRight,
    /// Up, and around.
    RotateLeft,
    /// Down, and around.
    RotateRight,
}

impl ServerKey {
    /// Shifts each integer by its number of bits. `amounts` has one for all, or one for each.
    ///
    /// The results have no carries, and noise levels of at most 1. Other input is cleaned first.
    /// The whole batch then takes one wave of bootstraps, or none for a logical move by whole blocks.
    /// Integers that do not fill their last block may take one more.
    pub fn shift<'a>(
        &'a self,
        integers: &'a Integers,
        shift: Shift,
        amounts: &[u64],
    ) -> Result<Operation<'a, Integers>> {
        let schedule = self.schedule_shift(integers, shift, amounts)?;
        Ok(Operation::new(
            self,
            schedule,
            Target::New(vec![integers.blocks()], Box::new(integers.same_type())),
        ))
    }

    /// The same, over the input.
    pub fn shift_in_place<'a>(
        &'a self,
        integers: &'a mut Integers,
        shift: Shift,
        amounts: &[u64],
    ) -> Result<Operation<'a, ()>> {
        let schedule = self.schedule_shift(integers, shift, amounts)?;
        Ok(Operation::new(self, schedule, Target::Over(&mut integers.blocks, ())))
    }

    fn schedule_shift(
        &self,
        integers: &Integers,
        shift: Shift,
        amounts: &[u64],
    ) -> Result<Schedule> {
        let (blocks, mut circuit) = (self.operand(0, integers.blocks())?, self.circuit());
        circuit.check_radix()?;
        let amounts = for_each("amounts of a shift", amounts, integers.len())?;
        let mut outputs = Vec::with_capacity(blocks.len());
        for (integer, &amount) in blocks.chunks(integers.width()).zip(amounts) {
            outputs.extend(circuit.shift(integer, integers.kind, shift, amount)?);
        }
        Ok(Schedule::new(circuit, &outputs))
    }
}

impl Shift {
    /// The bit of the input that lands on `bit`, or `None` for a zero.
    fn source(self, kind: Kind, amount: u64, bit: u64) -> Option<u64> {
        let (bits, signed) = (kind.bits as u64, kind.signedness == Signedness::Signed);
        // The spare bits of the last block extend the result.
        let bit = if signed { bit.min(bits - 1) } else { (bit < bits).then_some(bit)? };
        match self {
            Self::Left => bit.checked_sub(amount),
            Self::Right if signed => Some(bit.saturating_add(amount).min(bits - 1)),
            Self::Right | Self::LogicalRight => bit.checked_add(amount).filter(|&from| from < bits),
            Self::RotateLeft => Some((bit + bits - amount % bits) % bits),
            Self::RotateRight => Some((bit + amount % bits) % bits),
        }
    }
}

/// For each bit of a block, from the lowest, the block and the bit that it is taken from.
type Picks = [Option<(usize, u64)>];

impl Circuit {
    pub(crate) fn shift(
        &mut self,
        blocks: &[Value],
        kind: Kind,
        shift: Shift,
        amount: u64,
    ) -> Result<Vec<Value>> {
        let blocks = self.propagate(blocks)?;
        let block_bits = self.encoding.message_bits()? as u64;
        let sources =
            (0..blocks.len() as u64 * block_bits).map(|bit| shift.source(kind, amount, bit));
        let locate = |bit: u64| ((bit / block_bits) as usize, bit % block_bits);
        let picks: Vec<_> = sources.map(|source| source.map(locate)).collect();
        let picks: Vec<_> = picks.chunks(block_bits as usize).collect();

        // Blocks full of the sign are all the same, and share one bootstrap.
        let mut results = Vec::with_capacity(blocks.len());
        for alike in picks.chunk_by(|a, b| a == b) {
            let result = self.pick_bits(&blocks, alike[0])?;
            results.extend(iter::repeat_n(result, alike.len()));
        }
        Ok(results)
    }

    /// One bootstrap at most for bits of two clean blocks. Only a rotation across a last block with
    /// spare bits can meet a third.
    fn pick_bits(&mut self, blocks: &[Value], picks: &Picks) -> Result<Value> {
        let share = |block: usize, value: u64| -> u64 {
            let own = picks.iter().zip(0..).filter_map(|(&pick, to)| Some((pick?, to)));
            own.filter(|&((of, _), _)| of == block)
                .map(|((_, from), to)| (value >> from & 1) << to)
                .sum()
        };
        let mut sources: Vec<_> = picks.iter().flatten().map(|&(block, _)| block).collect();
        sources.sort_unstable();
        sources.dedup();
        match sources[..] {
            [] => Ok(Value::constant(0)),
            [a] => self.map(&blocks[a], |x| share(a, x)),
            [a, b, ref others @ ..] => {
                let pair =
                    self.map_pair(&blocks[a], &blocks[b], |x, y| share(a, x) | share(b, y))?;
                others.iter().try_fold(pair, |so_far, &c| {
                    self.map_pair(&so_far, &blocks[c], |so_far, z| so_far | share(c, z))
                })
            }
        }
    }
}
