//! Operations on LWE ciphertexts, each of which is a mask followed by a body.

use super::torus::{Word, add_multiple, decompose, negated, round};

/// The keyswitch: it subtracts from the body each digit of the mask times that digit's ciphertext
/// in `key`.
pub fn keyswitch<W: Word>(key: &[W], base_log: u32, levels: u32, input: &[u64]) -> Vec<W> {
    let (body, mask) = input.split_last().expect("a body");
    let words = key.len() / (mask.len() * levels as usize);
    let mut output = vec![W::wrap(0); words];
    output[words - 1] = W::wrap(round(*body, W::BITS).unsigned() >> (64 - W::BITS));
    let digits = mask.iter().flat_map(|&word| decompose(word, base_log, levels));
    digits.zip(key.chunks(words)).fold(output, |sum, (digit, row)| add_multiple(&sum, -digit, row))
}

/// The plain modulus switch, which rounds each word to the nearest integer modulo 2^`log_modulus`.
pub fn switch_modulus<W: Word>(words: &[W], log_modulus: u32) -> Vec<u32> {
    let switch =
        |&word: &W| (round(word, log_modulus).unsigned() >> (W::BITS - log_modulus)) as u32;
    words.iter().map(switch).collect()
}

/// Prepares a ciphertext for the centred-mean modulus switch. The body gains half the sum of the
/// mask's rounding errors, and loses half a step of the new modulus.
///
/// See de Ruijter, D'Anvers and Verbauwhede, [Don't be mean: Reducing Approximation Noise in TFHE
/// through Mean Compensation](https://eprint.iacr.org/2025/809), 2025.
pub fn centre<W: Word>(input: &[W], log_modulus: u32) -> Vec<W> {
    let (body, mask) = input.split_last().expect("a body");
    let errors =
        mask.iter().map(|&word| W::wrap(round(word, log_modulus).signed() - word.signed()));
    // TFHE-rs halves each error, rounding towards zero, and then halves the sum of the remainders.
    let halves: i128 = errors.clone().map(|error| error.signed() / 2).sum();
    let left: i128 = errors.map(|error| error.signed() % 2).sum();
    let half_step = 1 << (W::BITS - log_modulus - 1);
    [mask, &[W::wrap(body.signed() + halves + left / 2 - half_step)]].concat()
}

/// Sample extraction: returns the LWE ciphertext of coefficient `index` of a GLWE ciphertext whose
/// polynomials have `size` coefficients.
pub fn extract_sample<W: Word>(glwe: &[W], size: usize, index: usize) -> Vec<W> {
    let (mask, body) = glwe.split_at(glwe.len() - size);
    let words = mask.chunks(size).flat_map(|p| {
        let (direct, wrapped) = p.split_at(index + 1);
        let wrapped = wrapped.iter().rev().map(|word| negated(*word));
        direct.iter().rev().copied().chain(wrapped)
    });
    words.chain([body[index]]).collect()
}
