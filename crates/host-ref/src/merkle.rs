//! The check of an opening of a Merkle tree over columns of M31 values.
// The hidden oracles give a tree as its layers from the root down.

use std::fmt::Debug;

use ark_ff::{Field, PrimeField};
use blake2::{Blake2s256, Digest as _};
use limbwise_fields::{M31, Stark252};
use rayon::prelude::*;

use crate::circle::lifted;
use crate::{Rejection, poseidon};

/// A hash function of trees. Each is as in stwo.
pub trait Hash: sealed::Sealed {
    /// A node of a tree.
    type Digest: Copy + Debug + Eq + Send + Sync;
    /// [`grind`] only tries nonces whose low word has this many bits.
    #[doc(hidden)]
    const LOW_NONCE_BITS: u32;

    /// The hash of two children, if there are any, and then of some values.
    #[doc(hidden)]
    fn node(children: Option<[Self::Digest; 2]>, values: &[M31]) -> Self::Digest;

    /// The lowest word of the hash of a seed and a nonce.
    #[doc(hidden)]
    fn work(seed: Self::Digest, nonce: u64) -> u32;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Blake2s {}
    impl Sealed for super::Blake2sM31 {}
    impl Sealed for super::Poseidon252 {}
}

/// Blake2s of little-endian words.
#[derive(Clone, Copy, Debug)]
pub struct Blake2s;

/// [`Blake2s`], with each word of a digest reduced modulo 2^31 − 1.
#[derive(Clone, Copy, Debug)]
pub struct Blake2sM31;

/// Starknet's Poseidon, with eight values to a felt.
#[derive(Clone, Copy, Debug)]
pub struct Poseidon252;

impl Hash for Blake2s {
    type Digest = [u8; 32];
    const LOW_NONCE_BITS: u32 = 20;

    fn node(children: Option<[[u8; 32]; 2]>, values: &[M31]) -> [u8; 32] {
        let words = values.iter().flat_map(|value| value.value.to_le_bytes());
        let message: Vec<u8> = children.into_iter().flatten().flatten().chain(words).collect();
        Blake2s256::digest(message).into()
    }

    fn work(seed: [u8; 32], nonce: u64) -> u32 {
        let digest = Blake2s256::new_with_prefix(seed).chain_update(nonce.to_le_bytes()).finalize();
        u32::from_le_bytes(digest.as_chunks().0[0])
    }
}

impl Hash for Blake2sM31 {
    type Digest = [u8; 32];
    const LOW_NONCE_BITS: u32 = Blake2s::LOW_NONCE_BITS;

    fn node(children: Option<[[u8; 32]; 2]>, values: &[M31]) -> [u8; 32] {
        let mut digest = Blake2s::node(children, values);
        for word in digest.as_chunks_mut().0 {
            *word = M31::from(u32::from_le_bytes(*word)).value.to_le_bytes();
        }
        digest
    }

    fn work(seed: [u8; 32], nonce: u64) -> u32 {
        M31::from(Blake2s::work(seed, nonce)).value
    }
}

impl Hash for Poseidon252 {
    type Digest = Stark252;
    const LOW_NONCE_BITS: u32 = 14;

    fn node(children: Option<[Stark252; 2]>, values: &[M31]) -> Stark252 {
        if let (Some([left, right]), []) = (children, values) {
            return poseidon::hash(left, right);
        }
        let packed = values.chunks(8).map(|digits| {
            let tag = Stark252::from(digits.len() as u64 % 8) * Stark252::from(2).pow([248]);
            poseidon::from_digits(digits.iter()) + tag
        });
        poseidon::hash_many(&children.into_iter().flatten().chain(packed).collect::<Vec<_>>())
    }

    fn work(seed: Stark252, nonce: u64) -> u32 {
        poseidon::hash(seed, nonce.into()).into_bigint().0[0] as u32
    }
}

/// A tree of `2^log_size` leaves, each of which hashes a row of all columns, the shortest first.
/// Shorter ones are [`lifted`].
#[doc(hidden)]
pub fn commit_lifted<H: Hash>(columns: &[&[M31]], log_size: u32) -> Vec<Vec<H::Digest>> {
    let mut columns = columns.to_vec();
    columns.sort_by_key(|column| column.len());
    commit::<H>(log_size, |rows, row| match rows == 1 << log_size {
        true => columns.iter().map(|column| lifted(column, rows, row)).collect(),
        false => Vec::new(),
    })
}

/// A tree in which each node hashes its children, and a row of the columns as long as its layer.
#[doc(hidden)]
pub fn commit_mixed<H: Hash>(columns: &[&[M31]]) -> Vec<Vec<H::Digest>> {
    let log_size = columns.iter().map(|column| column.len().ilog2()).max().unwrap_or(0);
    commit::<H>(log_size, |rows, row| {
        columns.iter().filter(|column| column.len() == rows).map(|column| column[row]).collect()
    })
}

/// `values(rows, row)` are those of a node in the layer of `rows` nodes.
fn commit<H: Hash>(
    log_size: u32,
    values: impl Fn(usize, usize) -> Vec<M31> + Sync,
) -> Vec<Vec<H::Digest>> {
    let mut layers: Vec<Vec<H::Digest>> = Vec::new();
    for rows in (0..=log_size).rev().map(|log| 1 << log) {
        let children = |row: usize| layers.last().map(|below| [below[2 * row], below[2 * row + 1]]);
        let nodes = (0..rows).into_par_iter().map(|row| H::node(children(row), &values(rows, row)));
        layers.push(nodes.collect());
    }
    layers.reverse();
    layers
}

/// What a verifier knows of a tree.
#[derive(Clone, Copy, Debug)]
pub struct Commitment<'a, H: Hash> {
    /// The root.
    pub root: H::Digest,
    /// The logarithm of the number of leaves.
    pub log_size: u32,
    /// That of the rows of each column.
    pub column_log_sizes: &'a [u32],
}

impl<H: Hash> Commitment<'_, H> {
    /// Accepts if a lifted tree has these values, one of each column, at a leaf. The path is the
    /// sibling of each node from the leaf's up.
    pub fn verify_lifted(
        &self,
        position: usize,
        values: &[M31],
        path: &[H::Digest],
    ) -> Result<(), Rejection> {
        self.verify(position, values, path, |_| self.log_size)
    }

    /// Accepts if a mixed-degree tree has them on the way from a leaf to the root.
    pub fn verify_mixed(
        &self,
        position: usize,
        values: &[M31],
        path: &[H::Digest],
    ) -> Result<(), Rejection> {
        self.verify(position, values, path, |log_size| log_size)
    }

    fn verify(
        &self,
        position: usize,
        values: &[M31],
        path: &[H::Digest],
        layer_of: impl Fn(u32) -> u32,
    ) -> Result<(), Rejection> {
        // An unreduced word would carry into its neighbour's digit of a felt.
        let fits = values.iter().all(|&value| M31::from(value.value) == value)
            && values.len() == self.column_log_sizes.len()
            && self.column_log_sizes.iter().all(|&log_size| log_size <= self.log_size)
            && path.len() == self.log_size as usize
            && position.checked_shr(self.log_size) == Some(0);
        if !fits {
            return Err(Rejection::Opening);
        }
        let mut cells: Vec<_> = self.column_log_sizes.iter().copied().zip(values).collect();
        cells.sort_by_key(|&(log_size, _)| log_size);
        let node = |layer: u32, children| {
            let here = cells.iter().filter(|&&(log_size, _)| layer_of(log_size) == layer);
            H::node(children, &here.map(|&(_, &value)| value).collect::<Vec<_>>())
        };
        let climb = |below, (height, &sibling): (u32, _)| {
            let children =
                if position >> height & 1 == 0 { [below, sibling] } else { [sibling, below] };
            node(self.log_size - 1 - height, Some(children))
        };
        let root = (0..).zip(path).fold(node(self.log_size, None), climb);
        if root == self.root { Ok(()) } else { Err(Rejection::Opening) }
    }
}

/// The least nonce, of those whose low word has [`Hash::LOW_NONCE_BITS`], for which
/// [`Hash::work`] ends in `bits` zeros.
///
/// # Panics
///
/// If that is more than 32.
#[doc(hidden)]
pub fn grind<H: Hash>(seed: H::Digest, bits: u32) -> u64 {
    assert!(bits <= u32::BITS, "a word has 32 bits");
    let with_high_word = |high: u64| {
        let nonces =
            (0..1u32 << H::LOW_NONCE_BITS).into_par_iter().map(|low| high << 32 | u64::from(low));
        nonces
            .by_exponential_blocks()
            .find_first(|&nonce| H::work(seed, nonce).trailing_zeros() >= bits)
    };
    (0..).find_map(with_high_word).expect("the search has no end")
}
