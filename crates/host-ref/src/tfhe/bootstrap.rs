//! The programmable bootstrap, with exact products.

use super::lwe::{extract_sample, switch_modulus};
use super::polynomial::{mul_monomial, mul_monomial_minus_one, multiply};
use super::torus::{Word, add_multiple, decompose};

/// A bootstrapping key.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// The polynomials in the mask of a GLWE ciphertext.
    pub glwe_dimension: usize,
    /// The coefficients of a polynomial.
    pub size: usize,
    /// The bits of a digit.
    pub base_log: u32,
    /// The digits of a coefficient.
    pub levels: u32,
    /// The key bits of a step: 1 for a classic key.
    pub group: usize,
    /// Its GGSW ciphertexts.
    pub words: &'a [u64],
}

/// The polynomial of a function on `values` values under a padding bit. Each result fills a box
/// that is centred on its argument.
pub fn table(size: usize, values: u64, function: impl Fn(u64) -> u64) -> Vec<u64> {
    let (box_len, step) = (size as u64 / values, (1 << 63) / values);
    let boxes: Vec<u64> = (0..size as u64).map(|index| function(index / box_len) * step).collect();
    mul_monomial(&boxes, -i128::from(box_len / 2))
}

impl Key<'_> {
    /// An encryption of the constant term of `table` / X^phase, after a plain modulus switch.
    pub fn bootstrap<W: Word>(&self, input: &[W], table: &[u64]) -> Vec<u64> {
        let (body, mask) = input.split_last().expect("a body");
        let power = |word: W| i128::from(switch_modulus(&[word], self.size.ilog2() + 1)[0]);
        let zeros = vec![0; self.glwe_dimension * self.size];
        let mut glwe = [zeros, mul_monomial(table, -power(*body))].concat();

        let steps = self.words.chunks(self.words.len() / (mask.len() / self.group));
        for (words, ggsws) in mask.chunks(self.group).zip(steps) {
            glwe = if let [word] = words {
                let change = self.each(&glwe, |p| mul_monomial_minus_one(p, power(*word)));
                add_multiple(&glwe, 1, &self.external_product(ggsws, &change))
            } else {
                let mut bundle = vec![0; ggsws.len() >> self.group];
                for (subset, ggsw) in ggsws.chunks(bundle.len()).enumerate() {
                    let chosen =
                        words.iter().rev().zip(0..).filter(|(_, bit)| subset >> bit & 1 == 1);
                    let sum = W::wrap(chosen.map(|(word, _)| word.signed()).sum());
                    bundle =
                        add_multiple(&bundle, 1, &self.each(ggsw, |p| mul_monomial(p, power(sum))));
                }
                self.external_product(&bundle, &glwe)
            };
        }
        extract_sample(&glwe, self.size, 0)
    }

    fn external_product(&self, ggsw: &[u64], glwe: &[u64]) -> Vec<u64> {
        let digits: Vec<_> =
            glwe.iter().map(|&word| decompose(word, self.base_log, self.levels)).collect();
        let by_level =
            (0..self.levels as usize).flat_map(|level| digits.iter().map(move |d| d[level] as u64));
        let by_level: Vec<_> = by_level.collect();
        let rows = by_level.chunks(self.size).zip(ggsw.chunks(glwe.len()));
        rows.fold(vec![0; glwe.len()], |sum, (digits, row)| {
            add_multiple(&sum, 1, &self.each(row, |p| multiply(p, digits)))
        })
    }

    fn each(&self, polynomials: &[u64], map: impl Fn(&[u64]) -> Vec<u64>) -> Vec<u64> {
        polynomials.chunks(self.size).flat_map(map).collect()
    }
}
