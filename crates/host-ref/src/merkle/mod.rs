//! Merkle trees over columns, the verification of their openings, and proof of work.
//!
//! A tree is returned as its layers, from the root down to the leaves. The construction is from
//! Merkle, "A Digital Signature Based on a Conventional Encryption Function" (1987).

mod serializing;
mod stwo;

use std::fmt::Debug;

use ark_ff::PrimeField;
use rayon::prelude::*;
pub use serializing::{Blake3, Keccak, Keccak256};
pub use stwo::{Blake2s, Blake2sM31, Hash, Poseidon252, grind};

use crate::Rejection;

/// A hash function for trees. It is the CPU twin of `limbwise_merkle::Hasher`.
pub trait Hasher: Sync {
    /// An element of a column.
    type Field: PrimeField;
    /// A digest, which is a node of a tree.
    type Output: Copy + Debug + Eq + Send + Sync;

    /// Hashes a node from its two children, which a leaf does not have, and a row of values, which
    /// may be empty.
    fn hash_node(&self, children: Option<[Self::Output; 2]>, row: &[Self::Field]) -> Self::Output;

    /// A lifted tree stretches a short column by repeating each aligned group of
    /// `2^log_lift_group` rows.
    fn log_lift_group(&self) -> u32 {
        0
    }
}

/// Hashes a node as Plonky3 does, which compresses the parent of the children with the hash of the row.
pub(crate) fn inject<F, D>(
    children: Option<[D; 2]>,
    row: &[F],
    hash: impl Fn(&[F]) -> D,
    compress: impl Fn([D; 2]) -> D,
) -> D {
    match children {
        None => hash(row),
        Some(children) if row.is_empty() => compress(children),
        Some(children) => compress([compress(children), hash(row)]),
    }
}

/// Builds a *lifted* tree of `2^log_size` leaves. A leaf hashes one row of all columns, the shortest
/// column first. Short columns are stretched as [`Hasher::log_lift_group`] says.
///
/// # Panics
///
/// It may panic if a column's length is not a power of two between one group and the whole tree.
pub fn commit_lifted<H: Hasher>(
    hasher: &H,
    columns: &[&[H::Field]],
    log_size: u32,
) -> Vec<Vec<H::Output>> {
    let (mut columns, group) = (columns.to_vec(), 1 << hasher.log_lift_group());
    columns.sort_by_key(|column| column.len());
    commit(hasher, log_size, |rows, row| {
        let source = |len: usize| row / (rows / len) / group * group + row % group;
        let at_leaves = if rows == 1 << log_size { &columns[..] } else { &[] };
        at_leaves.iter().map(|column| column[source(column.len())]).collect()
    })
}

/// Builds a *mixed-degree* tree. Each node hashes its children, and one row of the columns that have
/// as many rows as its layer has nodes. Each column's length must be a power of two.
///
/// # Panics
///
/// If a column is empty.
pub fn commit_mixed<H: Hasher>(hasher: &H, columns: &[&[H::Field]]) -> Vec<Vec<H::Output>> {
    let log_size = columns.iter().map(|column| column.len().ilog2()).max().unwrap_or(0);
    commit(hasher, log_size, |rows, row| {
        columns.iter().filter(|column| column.len() == rows).map(|column| column[row]).collect()
    })
}

/// `values(rows, row)` returns the values that node `row` of the layer of `rows` nodes hashes.
fn commit<H: Hasher>(
    hasher: &H,
    log_size: u32,
    values: impl Fn(usize, usize) -> Vec<H::Field> + Sync,
) -> Vec<Vec<H::Output>> {
    let mut layers: Vec<Vec<H::Output>> = Vec::new();
    for rows in (0..=log_size).rev().map(|log| 1 << log) {
        let children = |row: usize| layers.last().map(|below| [below[2 * row], below[2 * row + 1]]);
        let node = |row| hasher.hash_node(children(row), &values(rows, row));
        layers.push((0..rows).into_par_iter().map(node).collect());
    }
    layers.reverse();
    layers
}

/// What a verifier knows of a tree.
///
/// Each method checks an opening at the leaf `position`. `values` has one value of each column, and
/// `path` is the authentication path: the sibling of each node, starting with the leaf's sibling.
///
/// # Errors
///
/// Each method returns [`Rejection::Opening`] if the opening has the wrong shape, has an unreduced
/// value, or does not lead to the root.
///
/// # Examples
///
/// ```
/// use limbwise_host_ref::fields::M31;
/// use limbwise_host_ref::merkle::{Blake2s, Commitment, commit_mixed};
///
/// let column = [5, 6].map(M31::from);
/// let layers = commit_mixed(&Blake2s, &[&column]);
/// let tree = Commitment::<Blake2s> { root: layers[0][0], log_size: 1, column_log_sizes: &[1] };
/// assert!(tree.verify_mixed(0, &[column[0]], &[layers[1][1]]).is_ok());
/// assert!(tree.verify_mixed(0, &[column[1]], &[layers[1][1]]).is_err());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Commitment<'a, H: Hasher> {
    /// The root.
    pub root: H::Output,
    /// The base-2 logarithm of the number of leaves.
    pub log_size: u32,
    /// The base-2 logarithm of each column's length.
    pub column_log_sizes: &'a [u32],
}

impl<H: Hasher> Commitment<'_, H> {
    /// Verifies an opening of a lifted tree that was built with `hasher`.
    pub fn verify_lifted_with(
        &self,
        hasher: &H,
        position: usize,
        values: &[H::Field],
        path: &[H::Output],
    ) -> Result<(), Rejection> {
        self.verify(hasher, position, values, path, |_| self.log_size)
    }

    /// Verifies an opening of a mixed-degree tree that was built with `hasher`.
    pub fn verify_mixed_with(
        &self,
        hasher: &H,
        position: usize,
        values: &[H::Field],
        path: &[H::Output],
    ) -> Result<(), Rejection> {
        self.verify(hasher, position, values, path, |log_size| log_size)
    }

    /// `layer_of` maps a column's log size to the layer that hashes the column.
    fn verify(
        &self,
        hasher: &H,
        position: usize,
        values: &[H::Field],
        path: &[H::Output],
        layer_of: impl Fn(u32) -> u32,
    ) -> Result<(), Rejection> {
        // Where a hasher packs values into a larger field, an unreduced value would carry into its
        // neighbour, and so open another row.
        let is_reduced =
            |&value: &H::Field| H::Field::from_bigint(value.into_bigint()) == Some(value);
        let well_formed = values.iter().all(is_reduced)
            && values.len() == self.column_log_sizes.len()
            && self.column_log_sizes.iter().all(|&log_size| log_size <= self.log_size)
            && path.len() == self.log_size as usize
            && position.checked_shr(self.log_size) == Some(0);
        if !well_formed {
            return Err(Rejection::Opening);
        }
        let mut cells: Vec<_> = self.column_log_sizes.iter().copied().zip(values).collect();
        cells.sort_by_key(|&(log_size, _)| log_size);
        let node = |layer: u32, children| {
            let row = cells.iter().filter(|&&(log_size, _)| layer_of(log_size) == layer);
            hasher.hash_node(children, &row.map(|&(_, &value)| value).collect::<Vec<_>>())
        };
        let parent = |child, (height, &sibling): (u32, _)| {
            let children =
                if position >> height & 1 == 0 { [child, sibling] } else { [sibling, child] };
            node(self.log_size - 1 - height, Some(children))
        };
        let root = (0..).zip(path).fold(node(self.log_size, None), parent);
        if root == self.root { Ok(()) } else { Err(Rejection::Opening) }
    }
}
