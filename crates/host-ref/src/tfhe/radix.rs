//! Shifts of radix integers, with a bootstrap for each bit.

use super::torus::add_multiple;

/// A way to move bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum Shift {
    Left,
    LogicalRight,
    ArithmeticRight,
    RotateLeft,
    RotateRight,
}

/// Evaluates a function on one block, by a keyswitch and a bootstrap.
pub type LookUp<'a> = &'a dyn Fn(&[u64], &dyn Fn(u64) -> u64) -> Vec<u64>;

/// Shifts an integer of blocks with `block_bits` of message each, the least significant first. They
/// may have carries, up to the size of a message.
pub fn shift(
    look_up: LookUp,
    block_bits: usize,
    blocks: &[Vec<u64>],
    shift: Shift,
    amount: usize,
) -> Vec<Vec<u64>> {
    let (base, zero) = (1 << block_bits, vec![0; blocks[0].len()]);
    let (mut carry, mut bits) = (zero.clone(), Vec::new());
    for block in blocks {
        // The block's own carry may leave no room for another.
        let sum = add_multiple(&look_up(block, &|value| value % base), 1, &carry);
        let carries = [block, &sum].map(|part| look_up(part, &|value| value / base));
        carry = look_up(&add_multiple(&carries[0], 1, &carries[1]), &|value| value);
        bits.extend((0..block_bits).map(|bit| look_up(&sum, &|value| value >> bit & 1)));
    }

    let len = bits.len();
    let fill = if shift == Shift::ArithmeticRight { bits[len - 1].clone() } else { zero.clone() };
    let fill = vec![fill; amount.min(len)];
    match shift {
        Shift::Left => bits = [&fill, &bits[..len - fill.len()]].concat(),
        Shift::LogicalRight | Shift::ArithmeticRight => {
            bits = [&bits[fill.len()..], &fill].concat()
        }
        Shift::RotateLeft => bits.rotate_right(amount % len),
        Shift::RotateRight => bits.rotate_left(amount % len),
    }
    let pack = |bits: &[Vec<u64>]| {
        bits.iter().rfold(zero.clone(), |high, bit| add_multiple(bit, 2, &high))
    };
    bits.chunks(block_bits).map(|bits| look_up(&pack(bits), &|value| value)).collect()
}
