//! An AIR with one BLAKE3 hash of 64 bytes in each row, which looks its XORs up in a table.
//!
//! O'Connor, Aumasson, Neves and Wilcox-O'Hearn, "BLAKE3: one function, fast everywhere" (2020).

use std::array::from_fn;

use num_traits::{One, Zero};
use stwo::core::fields::m31::M31;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{EvalAtRow, FrameworkEval, RelationEntry, relation};

/// The input of one hash, as little-endian words.
pub type Message = [u32; 16];

/// Each word of the message has 4 columns. Each of 56 mixing steps has 8 words and 2 rotations of 6
/// columns. The 8 words of the digest come last.
pub const COLUMNS: usize = 16 * 4 + 56 * (8 * 4 + 2 * 6) + 8 * 4;

/// The table has a row for each pair of bytes.
pub const TABLE_LOG_SIZE: u32 = 16;

const IV: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
/// A counter of zero, a length of 64 bytes, and the flags of a block that is a whole input.
const PARAMETERS: [u32; 4] = [0, 0, 64, 0b1011];
const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];

relation!(Xor, 3);

/// Operations on 32-bit words. The AIR constrains them, and a trace generator computes them.
pub trait Words {
    /// A word, or the four bytes that stand for it.
    type Word: Clone;

    /// Takes no columns.
    fn constant(&mut self, value: u32) -> Self::Word;
    /// Takes the 4 bytes of a word of the message.
    fn input(&mut self, index: usize) -> Self::Word;
    /// Takes the 4 bytes of the sum. They are checked to be bytes when the sum goes into an XOR.
    fn add(&mut self, terms: &[&Self::Word]) -> Self::Word;
    /// Takes the 4 bytes of the XOR, and returns it rotated right by whole bytes.
    fn xor(&mut self, a: &Self::Word, b: &Self::Word, bytes: usize) -> Self::Word;
    /// Takes the 4 bytes of the result, and the bits that leave each half of the word.
    fn rotate_left(&mut self, word: &Self::Word, bits: u32) -> Self::Word;
}

/// Returns the words of the digest.
pub fn hash<W: Words>(words: &mut W) -> [W::Word; 8] {
    let mut message: [_; 16] = from_fn(|index| words.input(index));
    let mut v: [_; 16] =
        from_fn(|i| words.constant(if i < 12 { IV[i % 8] } else { PARAMETERS[i - 12] }));
    for _round in 0..7 {
        for step in 0..8 {
            // Four columns of the state, and then four diagonals.
            let [a, b, c, d] = from_fn(|row| 4 * row + (step + step / 4 * row) % 4);
            // The rotations to the right are by 16 and 12 bits, and then by 8 and 7.
            for (word, (bytes, bits)) in message[2 * step..].iter().zip([(2, 4), (1, 1)]) {
                v[a] = words.add(&[&v[a], &v[b], word]);
                v[d] = words.xor(&v[d], &v[a], bytes);
                v[c] = words.add(&[&v[c], &v[d]]);
                let mixed = words.xor(&v[b], &v[c], bytes);
                v[b] = words.rotate_left(&mixed, bits);
            }
        }
        message = PERMUTATION.map(|index| message[index].clone());
    }
    from_fn(|i| words.xor(&v[i], &v[i + 8], 0))
}

/// The component of the hashes.
#[derive(Clone, Debug)]
pub struct Hashes {
    /// The log2 of the number of hashes.
    pub log_size: u32,
    /// The relation of the triples (a, b, a ^ b).
    pub xor: Xor,
}

impl FrameworkEval for Hashes {
    fn log_size(&self) -> u32 {
        self.log_size
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_size + 1
    }

    fn evaluate<E: EvalAtRow>(&self, eval: E) -> E {
        let mut constrained = Constrained { eval, xor: &self.xor };
        hash(&mut constrained);
        constrained.eval.finalize_logup_in_pairs();
        constrained.eval
    }
}

struct Constrained<'a, E> {
    eval: E,
    xor: &'a Xor,
}

impl<E: EvalAtRow> Constrained<'_, E> {
    fn next_word(&mut self) -> [E::F; 4] {
        from_fn(|_| self.eval.next_trace_mask())
    }

    fn look_up(&mut self, triple: [E::F; 3]) {
        self.eval.add_to_relation(RelationEntry::new(self.xor, E::EF::one(), &triple));
    }

    /// `mask` is one less than a power of two. Only a value within it has this XOR with it.
    fn check_within(&mut self, value: &E::F, mask: u32) {
        let mask = E::F::from(M31(mask));
        self.look_up([value.clone(), mask.clone(), mask - value.clone()]);
    }

    fn half(word: &[E::F; 4], index: usize) -> E::F {
        word[2 * index].clone() + word[2 * index + 1].clone() * M31(1 << 8)
    }
}

impl<E: EvalAtRow> Words for Constrained<'_, E> {
    type Word = [E::F; 4];

    fn constant(&mut self, value: u32) -> Self::Word {
        value.to_le_bytes().map(|byte| M31(byte.into()).into())
    }

    fn input(&mut self, _: usize) -> Self::Word {
        let word = self.next_word();
        word.iter().for_each(|byte| self.check_within(byte, 0xff));
        word
    }

    fn add(&mut self, terms: &[&Self::Word]) -> Self::Word {
        let (sum, mut carry) = (self.next_word(), E::F::zero());
        for index in 0..2 {
            let total = terms.iter().fold(carry, |total, term| total + Self::half(term, index));
            // 2^15 is the inverse of 2^16. The carry must be less than the number of terms.
            carry = (total - Self::half(&sum, index)) * M31(1 << 15);
            let others = (1..terms.len() as u32).map(|k| carry.clone() - M31(k).into());
            self.eval
                .add_constraint(others.fold(carry.clone(), |product, factor| product * factor));
        }
        sum
    }

    fn xor(&mut self, a: &Self::Word, b: &Self::Word, bytes: usize) -> Self::Word {
        let mut result = self.next_word();
        (0..4).for_each(|i| self.look_up([a[i].clone(), b[i].clone(), result[i].clone()]));
        result.rotate_left(bytes);
        result
    }

    fn rotate_left(&mut self, word: &Self::Word, bits: u32) -> Self::Word {
        let (result, left): (_, [_; 2]) =
            (self.next_word(), from_fn(|_| self.eval.next_trace_mask()));
        for index in 0..2 {
            self.check_within(&left[index], (1 << bits) - 1);
            let shifted = Self::half(word, index) * M31(1 << bits) + left[1 - index].clone();
            let parts = Self::half(&result, index) + left[index].clone() * M31(1 << 16);
            self.eval.add_constraint(shifted - parts);
        }
        result
    }
}

/// The table of XORs. Its one main column holds the multiplicities.
#[derive(Clone, Debug)]
pub struct XorTable(pub Xor);

impl XorTable {
    /// The names of the preprocessed columns.
    pub fn ids() -> [PreProcessedColumnId; 3] {
        ["a", "b", "a ^ b"].map(|id| PreProcessedColumnId { id: id.to_owned() })
    }

    /// The values of the preprocessed columns.
    pub fn columns() -> [Vec<M31>; 3] {
        let triple = |row: u32| [row >> 8, row & 0xff, (row >> 8) ^ (row & 0xff)].map(M31);
        from_fn(|column| (0..1 << TABLE_LOG_SIZE).map(|row| triple(row)[column]).collect())
    }
}

impl FrameworkEval for XorTable {
    fn log_size(&self) -> u32 {
        TABLE_LOG_SIZE
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        TABLE_LOG_SIZE + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let triple = Self::ids().map(|id| eval.get_preprocessed_column(id));
        let multiplicity = E::EF::from(eval.next_trace_mask());
        eval.add_to_relation(RelationEntry::new(&self.0, -multiplicity, &triple));
        eval.finalize_logup();
        eval
    }
}
