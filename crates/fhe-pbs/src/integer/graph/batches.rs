//! The methods of [`Encrypted`] that rearrange or reduce a batch.

use std::borrow::Borrow;
use std::ops::RangeBounds;

use limbwise_runtime::{Error, Result, checked_range};

use super::Encrypted;
use super::node::{Node, Op, Recipe, same_type};
use crate::core::check::{at_least, described};
use crate::integer::Operand;
use crate::integer::integers::IntegerType;

/// # Batches
///
/// Rearranging a batch costs nothing on the GPU, and an index outside it gives a bad handle. A
/// reduction gives a batch of one.
impl Encrypted {
    /// The integer at `index`, as a batch of one.
    pub fn get(&self, index: usize) -> Self {
        self.gather([index])
    }

    /// The integers in `range`.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        self.then(|node| {
            let range = checked_range(range, node.len)?;
            Ok(Node::new(node.kind, range.len(), Recipe::Slice(range), [node.clone()]))
        })
    }

    /// The integers at `indices`, which may repeat and come in any order.
    pub fn gather(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        self.then(|node| {
            let checked = |index| {
                at_least("integers to gather from", 1, node.len)?;
                let check = Error::check_range("index in a batch", 0..=node.len - 1, index);
                described(check, format_args!("one below {}", node.len)).map(|()| index)
            };
            let indices = indices.into_iter().map(checked).collect::<Result<Vec<_>>>()?;
            Ok(Node::new(node.kind, indices.len(), Recipe::Gather(indices), [node.clone()]))
        })
    }

    /// Joins one or more batches of the same type, end to end.
    pub fn concat(batches: impl IntoIterator<Item: Borrow<Self>>) -> Self {
        Self(same_type("batches to join", batches).map(|batches| {
            let (kind, len) = (batches[0].1.kind, batches.iter().map(|(_, node)| node.len).sum());
            Node::new(kind, len, Recipe::Concat, batches.into_iter().map(|(_, node)| node))
        }))
    }

    /// The wrapped sum of the batch. It takes two bootstraps for every three blocks.
    pub fn sum(&self) -> Self {
        self.then(|node| Ok(Node::new(node.kind, 1, Recipe::All(Op::Add), [node.clone()])))
    }

    /// The smallest integer of the batch, which must not be empty.
    pub fn reduce_min(&self) -> Self {
        self.tree(Op::Min)
    }

    /// The largest integer of the batch, which must not be empty.
    pub fn reduce_max(&self) -> Self {
        self.tree(Op::Max)
    }

    /// Tests whether any of these booleans is set.
    pub fn any(&self) -> Self {
        let flags = Operand::from(self).typed("booleans", IntegerType::BIT);
        Self(flags.map(|(_, node)| Node::new(node.kind, 1, Recipe::All(Op::Any), [node])))
    }

    /// Tests whether all of these booleans are set.
    pub fn all(&self) -> Self {
        !(!self).any()
    }

    /// Tests whether any integer of the batch equals `value`, which must be a single integer.
    pub fn contains<'a>(&self, value: impl Into<Operand<'a>>) -> Self {
        self.then(|node| {
            let (what, value) = value.into().typed("values to look for", node.kind)?;
            Error::check_len(what, 1, value.len)?;
            self.eq(Self(Ok(value))).any().0
        })
    }

    fn tree(&self, op: Op) -> Self {
        self.then(|node| {
            at_least("integers to reduce", 1, node.len)?;
            Ok(Node::new(node.kind, 1, Recipe::Tree(op), [node.clone()]))
        })
    }
}
