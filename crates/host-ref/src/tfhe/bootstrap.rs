//! The programmable bootstrap (PBS), with exact polynomial products instead of an FFT.
//!
//! The multi-bit blind rotation follows Zhou, Yang, Liu, Zhang and Li, *Faster Bootstrapping with
//! Multiple Addends*, 2018.

use super::lwe::{extract_sample, switch_modulus};
use super::polynomial::{mul_monomial, mul_monomial_minus_one, multiply};
use super::torus::{Word, add_multiple, decompose};

/// A standard (coefficient-domain) bootstrapping key, classic or multi-bit, with words of type `K`.
///
/// # Examples
///
/// ```
/// use limbwise_host_ref::tfhe::bootstrap::{Key, table};
///
/// // An all-zero GGSW ciphertext is a noiseless key for the LWE secret key [0].
/// let words = [0; 4 * 256];
/// let key = Key { glwe_dimension: 1, size: 256, base_log: 23, levels: 1, group: 1, words: &words };
/// let delta = 1u64 << 59;
/// let output = key.bootstrap(&[0, 3 * delta], &table(256, 16, |x| x * x % 16));
/// assert_eq!(output[256], 9 * delta);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Key<'a, K = u64> {
    /// The GLWE dimension k: the number of polynomials in a GLWE ciphertext's mask.
    pub glwe_dimension: usize,
    /// The polynomial size N.
    pub size: usize,
    /// The number of bits in a digit of the gadget decomposition.
    pub base_log: u32,
    /// The number of decomposition levels.
    pub levels: u32,
    /// The multi-bit grouping factor, or 1 for a classic key.
    pub group: usize,
    /// The GGSW ciphertexts, one after another.
    pub words: &'a [K],
}

/// Builds the LUT polynomial of a function on `values` values below a padding bit. Each result
/// fills a box of coefficients that is centred on its argument.
pub fn table(size: usize, values: u64, function: impl Fn(u64) -> u64) -> Vec<u64> {
    let (box_len, step) = (size as u64 / values, (1 << 63) / values);
    let boxes: Vec<u64> = (0..size as u64).map(|index| function(index / box_len) * step).collect();
    mul_monomial(&boxes, -i128::from(box_len / 2))
}

impl<K: Word> Key<'_, K> {
    /// Runs a plain modulus switch, the blind rotation and the sample extraction. The result
    /// encrypts the constant term of `table` / X^phase.
    pub fn bootstrap<W: Word>(&self, input: &[W], table: &[K]) -> Vec<K> {
        let (body, mask) = input.split_last().expect("a body");
        let power = |word: W| i128::from(switch_modulus(&[word], self.size.ilog2() + 1)[0]);
        let zeros = vec![K::wrap(0); self.glwe_dimension * self.size];
        let mut glwe = [zeros, mul_monomial(table, -power(*body))].concat();

        let steps = self.words.chunks(self.words.len() / (mask.len() / self.group));
        for (words, ggsws) in mask.chunks(self.group).zip(steps) {
            glwe = if let [word] = words {
                let change = self.each(&glwe, |p| mul_monomial_minus_one(p, power(*word)));
                add_multiple(&glwe, 1, &self.external_product(ggsws, &change))
            } else {
                let mut bundle = vec![K::wrap(0); ggsws.len() >> self.group];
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

    fn external_product(&self, ggsw: &[K], glwe: &[K]) -> Vec<K> {
        let digits: Vec<_> =
            glwe.iter().map(|&word| decompose(word, self.base_log, self.levels)).collect();
        let by_level = (0..self.levels as usize)
            .flat_map(|level| digits.iter().map(move |d| K::wrap(d[level].into())));
        let by_level: Vec<_> = by_level.collect();
        let rows = by_level.chunks(self.size).zip(ggsw.chunks(glwe.len()));
        rows.fold(vec![K::wrap(0); glwe.len()], |sum, (digits, row)| {
            add_multiple(&sum, 1, &self.each(row, |p| multiply(p, digits)))
        })
    }

    fn each(&self, polynomials: &[K], map: impl Fn(&[K]) -> Vec<K>) -> Vec<K> {
        polynomials.chunks(self.size).flat_map(map).collect()
    }
}
