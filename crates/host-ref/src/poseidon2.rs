//! The Poseidon2 permutation with Plonky3's linear layers, and Plonky3's tree hasher on it.
//!
//! The permutation is from Grassi, Khovratovich and Schofnegger, [Poseidon2: A Faster Version of the
//! Poseidon Hash Function](https://eprint.iacr.org/2023/323) (2023).

use std::array;

use ark_ff::PrimeField;

use crate::merkle::{Hasher, inject};

/// A Poseidon2 permutation, given by its parameters. Its width is the length of its diagonal, and
/// is a multiple of 4.
///
/// # Examples
///
/// These constants only keep the example short, and are not secure.
///
/// ```
/// use limbwise_host_ref::fields::KoalaBear;
/// use limbwise_host_ref::poseidon2::Poseidon2;
///
/// let numbers = [1, 2, 3, 4, 5, 6, 7, 8].map(KoalaBear::from);
/// let permutation = Poseidon2::new(3, numbers, &[numbers; 4], &numbers, &[numbers; 4]);
/// let mut state = numbers;
/// permutation.permute(&mut state);
/// assert_ne!(state, numbers);
/// ```
#[derive(Clone, Debug)]
pub struct Poseidon2<F> {
    sbox_degree: u32,
    diagonal: Vec<F>,
    initial: Vec<F>,
    internal: Vec<F>,
    terminal: Vec<F>,
}

impl<F: PrimeField> Poseidon2<F> {
    /// Takes the S-box's degree, the internal layer's diagonal, and the constants of the initial
    /// external rounds, of the internal rounds, and of the terminal external rounds.
    pub fn new<const WIDTH: usize>(
        sbox_degree: u32,
        diagonal: [F; WIDTH],
        initial: &[[F; WIDTH]],
        internal: &[F],
        terminal: &[[F; WIDTH]],
    ) -> Self {
        const { assert!(WIDTH > 0 && WIDTH.is_multiple_of(4), "the width must be a multiple of 4") };
        let [initial, terminal] = [initial, terminal].map(|rounds| rounds.as_flattened().to_vec());
        Self {
            sbox_degree,
            diagonal: diagonal.into(),
            initial,
            internal: internal.into(),
            terminal,
        }
    }

    /// Returns the number of elements in a state.
    pub fn width(&self) -> usize {
        self.diagonal.len()
    }

    /// Permutes a state in place.
    ///
    /// # Panics
    ///
    /// If the state's length is not the width.
    pub fn permute(&self, state: &mut [F]) {
        assert_eq!(state.len(), self.width(), "the length of a state");
        external_layer(state);
        self.external_rounds(state, &self.initial);
        for &constant in &self.internal {
            state[0] = self.sbox(state[0] + constant);
            let sum: F = state.iter().sum();
            state.iter_mut().zip(&self.diagonal).for_each(|(x, entry)| *x = *x * entry + sum);
        }
        self.external_rounds(state, &self.terminal);
    }

    fn external_rounds(&self, state: &mut [F], constants: &[F]) {
        for round in constants.chunks(self.width()) {
            state.iter_mut().zip(round).for_each(|(x, constant)| *x = self.sbox(*x + constant));
            external_layer(state);
        }
    }

    fn sbox(&self, x: F) -> F {
        x.pow([u64::from(self.sbox_degree)])
    }
}

/// Multiplies each group of four elements by the circulant matrix (2, 3, 1, 1), and then adds the
/// sum of all groups to each group.
fn external_layer<F: PrimeField>(state: &mut [F]) {
    let (groups, first_row) = (state.as_chunks_mut::<4>().0, [2u8, 3, 1, 1].map(F::from));
    for group in groups.iter_mut() {
        *group = array::from_fn(|i| (0..4).map(|j| first_row[j] * group[(i + j) % 4]).sum());
    }
    let sums: [F; 4] = array::from_fn(|i| groups.iter().map(|group| group[i]).sum());
    state.iter_mut().zip(sums.iter().cycle()).for_each(|(x, sum)| *x += sum);
}

/// The hasher of Plonky3's `MerkleTreeMmcs` with a `PaddingFreeSponge` for rows and a
/// `TruncatedPermutation` for pairs of digests. A digest is `DIGEST` elements.
///
/// Hashing panics if `rate` is 0, or if a block or two digests do not fit their permutation.
#[derive(Clone, Debug)]
pub struct Poseidon2Hasher<F, const DIGEST: usize> {
    /// The permutation that hashes rows.
    pub sponge: Poseidon2<F>,
    /// The number of elements that the sponge absorbs at a time.
    pub rate: usize,
    /// The permutation that hashes two digests.
    pub compression: Poseidon2<F>,
}

impl<F: PrimeField, const DIGEST: usize> Poseidon2Hasher<F, DIGEST> {
    /// Each block overwrites the start of the state. There is no padding.
    fn hash_row(&self, row: &[F]) -> [F; DIGEST] {
        let mut state = vec![F::ZERO; self.sponge.width()];
        for block in row.chunks(self.rate) {
            state[..block.len()].copy_from_slice(block);
            self.sponge.permute(&mut state);
        }
        array::from_fn(|i| state[i])
    }

    fn compress(&self, digests: [[F; DIGEST]; 2]) -> [F; DIGEST] {
        let mut state = vec![F::ZERO; self.compression.width()];
        state[..2 * DIGEST].copy_from_slice(digests.as_flattened());
        self.compression.permute(&mut state);
        array::from_fn(|i| state[i])
    }
}

impl<F: PrimeField, const DIGEST: usize> Hasher for Poseidon2Hasher<F, DIGEST> {
    type Field = F;
    type Output = [F; DIGEST];

    fn hash_node(&self, children: Option<[[F; DIGEST]; 2]>, row: &[F]) -> [F; DIGEST] {
        inject(children, row, |row| self.hash_row(row), |pair| self.compress(pair))
    }
}
