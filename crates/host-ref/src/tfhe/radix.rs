//! Radix integers as the circuits of a textbook, with a bootstrap for each gate.

use super::torus::add_multiple;

/// An LWE ciphertext. An integer is a list of them, as blocks or as bits, from the lowest.
pub type Ciphertext = Vec<u64>;

/// Evaluates a function on one block, by a keyswitch and a bootstrap.
pub type LookUp<'a> = &'a dyn Fn(&[u64], &dyn Fn(u64) -> u64) -> Ciphertext;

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

impl Shift {
    /// Moves bits by a clear amount.
    pub fn by(self, bits: &[Ciphertext], amount: usize) -> Vec<Ciphertext> {
        let (len, turn) = (bits.len(), amount % bits.len());
        let fill = if self == Self::ArithmeticRight { bits[len - 1].clone() } else { zero(bits) };
        let fill = vec![fill; amount.min(len)];
        match self {
            Self::Left => [&fill, &bits[..len - fill.len()]].concat(),
            Self::LogicalRight | Self::ArithmeticRight => [&bits[fill.len()..], &fill].concat(),
            Self::RotateLeft => [&bits[len - turn..], &bits[..len - turn]].concat(),
            Self::RotateRight => [&bits[turn..], &bits[..turn]].concat(),
        }
    }
}

/// Arithmetic on encrypted bits. It wraps.
#[derive(Clone, Copy)]
pub struct Gates<'a> {
    look_up: LookUp<'a>,
    block_bits: usize,
}

impl<'a> Gates<'a> {
    /// For blocks with `block_bits` of message, and as many of carry.
    pub fn new(look_up: LookUp<'a>, block_bits: usize) -> Self {
        Self { look_up, block_bits }
    }

    /// The bits of blocks, which may have carries.
    pub fn bits(&self, blocks: &[Ciphertext]) -> Vec<Ciphertext> {
        let (look_up, base) = (self.look_up, 1 << self.block_bits);
        let (mut carry, mut bits) = (zero(blocks), Vec::new());
        for block in blocks {
            // The block's own carry may leave no room for another.
            let sum = add_multiple(&look_up(block, &|value| value % base), 1, &carry);
            let carries = [block, &sum].map(|part| look_up(part, &|value| value / base));
            carry = look_up(&add_multiple(&carries[0], 1, &carries[1]), &|value| value);
            bits.extend((0..self.block_bits).map(|bit| look_up(&sum, &|value| value >> bit & 1)));
        }
        bits
    }

    /// Bits as blocks.
    pub fn blocks(&self, bits: &[Ciphertext]) -> Vec<Ciphertext> {
        let pack = |own: &[Ciphertext]| {
            own.iter().rfold(zero(bits), |high, bit| add_multiple(bit, 2, &high))
        };
        bits.chunks(self.block_bits).map(|own| (self.look_up)(&pack(own), &|value| value)).collect()
    }

    /// A function of each pair of bits.
    pub fn bitwise(
        &self,
        a: &[Ciphertext],
        b: &[Ciphertext],
        function: fn(bool, bool) -> bool,
    ) -> Vec<Ciphertext> {
        a.iter().zip(b).map(|(a, b)| self.gate(a, b, function)).collect()
    }

    /// `a + b`.
    pub fn add(&self, a: &[Ciphertext], b: &[Ciphertext]) -> Vec<Ciphertext> {
        self.ripple(a, b, |a, b| a & b).0
    }

    /// `a - b`.
    pub fn sub(&self, a: &[Ciphertext], b: &[Ciphertext]) -> Vec<Ciphertext> {
        self.ripple(a, b, |a, b| !a & b).0
    }

    /// `a * b`.
    pub fn mul(&self, a: &[Ciphertext], b: &[Ciphertext]) -> Vec<Ciphertext> {
        let nothing = vec![zero(a); a.len()];
        b.iter().enumerate().fold(nothing.clone(), |sum, (index, bit)| {
            self.add(&sum, &self.select(bit, &Shift::Left.by(a, index), &nothing))
        })
    }

    /// Whether `a < b`, without signs.
    pub fn less(&self, a: &[Ciphertext], b: &[Ciphertext]) -> Ciphertext {
        self.ripple(a, b, |a, b| !a & b).1
    }

    /// The same with signs, which reverse the answer where they differ.
    pub fn less_signed(&self, a: &[Ciphertext], b: &[Ciphertext]) -> Ciphertext {
        let differ = self.gate(&a[a.len() - 1], &b[b.len() - 1], |a, b| a ^ b);
        self.gate(&self.less(a, b), &differ, |a, b| a ^ b)
    }

    /// `if condition { a } else { b }`.
    pub fn select(&self, condition: &[u64], a: &[Ciphertext], b: &[Ciphertext]) -> Vec<Ciphertext> {
        let differ = self.bitwise(a, b, |a, b| a ^ b);
        let flips =
            Vec::from_iter(differ.iter().map(|bit| self.gate(condition, bit, |a, b| a & b)));
        self.bitwise(b, &flips, |a, b| a ^ b)
    }

    /// Moves bits by an encrypted amount, which has fewer bits than a `usize`.
    pub fn shift(
        &self,
        bits: &[Ciphertext],
        shift: Shift,
        amount: &[Ciphertext],
    ) -> Vec<Ciphertext> {
        amount.iter().enumerate().fold(bits.to_vec(), |bits, (index, bit)| {
            self.select(bit, &shift.by(&bits, 1 << index), &bits)
        })
    }

    /// A sum or a difference, and its last carry. `carries` says when two bits give one.
    fn ripple(
        &self,
        a: &[Ciphertext],
        b: &[Ciphertext],
        carries: fn(bool, bool) -> bool,
    ) -> (Vec<Ciphertext>, Ciphertext) {
        let (mut carry, mut bits) = (zero(a), Vec::new());
        for (a, b) in a.iter().zip(b) {
            let half = self.gate(a, b, |a, b| a ^ b);
            bits.push(self.gate(&half, &carry, |a, b| a ^ b));
            carry =
                self.gate(&self.gate(a, b, carries), &self.gate(&half, &carry, carries), |a, b| {
                    a | b
                });
        }
        (bits, carry)
    }

    fn gate(&self, a: &[u64], b: &[u64], function: fn(bool, bool) -> bool) -> Ciphertext {
        (self.look_up)(&add_multiple(b, 2, a), &|pair| function(pair & 2 > 0, pair & 1 > 0).into())
    }
}

fn zero(like: &[Ciphertext]) -> Ciphertext {
    vec![0; like[0].len()]
}
