//! Openings.

use limbwise_field_cuda::M31;
use limbwise_runtime::{Error, Result, View};

use crate::commit::{check_lifted, log_sizes};
use crate::hash::DIGEST_WORDS;
use crate::tree::Kind;
use crate::{Groups, Hash, Merkle, Tree};

/// What shows that some values lie on the way from a leaf to the root.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opening<Digest> {
    /// A value of each column, in their order.
    pub values: Vec<M31>,
    /// The sibling of each node on the way, from the leaf's up.
    pub path: Vec<Digest>,
}

impl<H: Hash> Merkle<H> {
    /// Opens a tree at each of some leaves, in one transfer. The columns are those of its commitment.
    pub fn open(
        &self,
        tree: &Tree<H>,
        columns: &[View<M31>],
        positions: &[usize],
    ) -> Result<Vec<Opening<H::Digest>>> {
        let log_size = tree.log_size();
        // A lifted column repeats pairs of rows, and a mixed-degree one single rows.
        let log_group = match tree.kind {
            Kind::Lifted => check_lifted(columns, log_size).map(|()| 1)?,
            Kind::Mixed => check_mixed(columns, log_size).map(|()| 0)?,
        };
        let rows = columns.iter().map(|&column| Groups::new(column, log_group));
        let pairs = (1..=log_size).rev().map(|layer| Groups::new(tree.layer(layer)?, 1));
        let arrays: Vec<_> = rows.chain(pairs).collect::<Result<_>>()?;
        let words = self.gather.download(&arrays, positions, log_size)?;

        let mut openings = vec![Opening { values: Vec::new(), path: Vec::new() }; positions.len()];
        let mut rest = &words[..];
        for (index, array) in arrays.iter().enumerate() {
            for (opening, position) in openings.iter_mut().zip(positions) {
                let group;
                (group, rest) = rest.split_at(array.words());
                match index.checked_sub(columns.len()) {
                    None => opening.values.push(M31::from_raw(group[position % group.len()])),
                    Some(height) => {
                        let sibling = !(position >> height) & 1;
                        opening.path.push(H::digest(&group[sibling * DIGEST_WORDS..]));
                    }
                }
            }
        }
        Ok(openings)
    }
}

fn check_mixed(columns: &[View<M31>], log_size: u32) -> Result<()> {
    let longest = log_sizes(columns)?.into_iter().max().unwrap_or(0);
    Error::check_len("longest column of the tree", 1 << log_size, 1 << longest)
}
