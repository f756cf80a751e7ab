//! Starknet's Poseidon.

use std::sync::LazyLock;

use ark_ff::{AdditiveGroup, Field, PrimeField};
use limbwise_fields::{M31, Stark252};
use sha2::{Digest, Sha256};

const ROUNDS: usize = 91;
/// At either end.
const FULL_ROUNDS: usize = 4;

static ROUND_KEYS: LazyLock<Vec<Stark252>> = LazyLock::new(|| {
    let key = |i| Stark252::from_be_bytes_mod_order(&Sha256::digest(format!("Hades{i}")));
    (0..3 * ROUNDS).map(key).collect()
});

/// The hash of two felts.
pub fn hash(x: Stark252, y: Stark252) -> Stark252 {
    hades([x, y, Stark252::ONE.double()])[0]
}

/// The hash of any number of felts.
pub fn hash_many(felts: &[Stark252]) -> Stark252 {
    let padded = [felts, &[Stark252::ONE, Stark252::ZERO]].concat();
    let pairs = padded.as_chunks().0.iter();
    pairs.fold([Stark252::ZERO; 3], |[a, b, c], [x, y]| hades([a + x, b + y, c]))[0]
}

/// Starts from `h = 0`, and sets `h = hash_many([h] ++ chunk)` for each chunk of `chunk` felts.
///
/// # Panics
///
/// If `chunk` is 0.
pub fn hash_chained(felts: &[Stark252], chunk: usize) -> Stark252 {
    felts.chunks(chunk).fold(Stark252::ZERO, |h, chunk| hash_many(&[&[h], chunk].concat()))
}

/// A felt for each seven values, the first lowest, in base 2^31. It does not bind trailing zeros.
pub fn pack(values: &[M31]) -> Vec<Stark252> {
    values.chunks(7).map(|digits| from_digits(digits.iter().rev())).collect()
}

/// In base 2^31, the highest first.
pub(crate) fn from_digits<'a>(digits: impl Iterator<Item = &'a M31>) -> Stark252 {
    let base = Stark252::from(1u32 << 31);
    digits.fold(Stark252::ZERO, |felt, digit| felt * base + Stark252::from(digit.value))
}

fn hades(mut state: [Stark252; 3]) -> [Stark252; 3] {
    for (round, keys) in ROUND_KEYS.chunks(3).enumerate() {
        state.iter_mut().zip(keys).for_each(|(felt, key)| *felt += key);
        let partial = (FULL_ROUNDS..ROUNDS - FULL_ROUNDS).contains(&round);
        state[if partial { 2 } else { 0 }..].iter_mut().for_each(|felt| *felt *= felt.square());
        let [a, b, c] = state;
        state = [a.double() + a + b + c, a - b + c, a + b - c.double()];
    }
    state
}
