//! The packing keyswitch, and compact lists.

use super::polynomial::mul_monomial;
use super::torus::{Word, add_multiple, decompose, round};

/// Packs LWE ciphertexts into one GLWE ciphertext with polynomials of `size` coefficients. Its
/// coefficient i has the plaintext of input i.
///
/// `key` has one GLWE ciphertext for each word of a mask, and each level from the least significant.
/// As in TFHE-rs, a mask is rounded before it is decomposed.
pub fn pack<W: Word>(
    key: &[W],
    size: usize,
    base_log: u32,
    levels: u32,
    inputs: &[&[W]],
) -> Vec<W> {
    let words = key.len() / ((inputs[0].len() - 1) * levels as usize);
    let zeros = vec![W::wrap(0); words];
    let rows = inputs.iter().zip(0..).map(|(input, index)| {
        let (body, mask) = input.split_last().expect("a body");
        let mut row = zeros.clone();
        row[words - size] = *body;
        let digits = mask
            .iter()
            .flat_map(|&word| decompose(round(word, base_log * levels), base_log, levels));
        let row = digits
            .zip(key.chunks(words))
            .fold(row, |sum, (digit, glwe)| add_multiple(&sum, -digit, glwe));
        Vec::from_iter(row.chunks(size).flat_map(|p| mul_monomial(p, index)))
    });
    rows.fold(zeros.clone(), |sum, row| add_multiple(&sum, 1, &row))
}

/// Expands a compact list with one mask: ciphertext i has that mask times X^i, and body i.
pub fn expand<W: Word>(mask: &[W], bodies: &[W]) -> Vec<W> {
    let ciphertext = |(body, index)| mul_monomial(mask, index).into_iter().chain([body]);
    bodies.iter().copied().zip(0..).flat_map(ciphertext).collect()
}
