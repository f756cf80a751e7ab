//! Expands a graph of batches into one of single integers, in which equal expressions are one node.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use limbwise_runtime::{Buffer, Result};
use num_bigint::BigInt;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::node::{Node, Op, Recipe};
use crate::integer::integers::IntegerType;
use crate::integer::schedule::Place;
use crate::integer::{Blocks, Bounds};

/// One integer. Its operands are the indices of earlier ones.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Scalar<'a> {
    pub(super) kind: IntegerType,
    pub(super) rule: Rule<'a>,
    pub(super) operands: SmallVec<[usize; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rule<'a> {
    Stored { place: Place, bounds: &'a [Bounds], constants: &'a [Option<u16>] },
    Clear(&'a BigInt),
    Computed(&'a Op),
}

#[derive(Default)]
pub(super) struct Scalars<'a> {
    pub(super) list: IndexSet<Scalar<'a>, FxBuildHasher>,
    /// The batches in GPU memory, which a [`Place`] refers to.
    pub(super) stored: IndexMap<*const Buffer<u64>, &'a Blocks, FxBuildHasher>,
    /// The integers of each node, or the error of a stored batch that it depends on.
    expanded: FxHashMap<*const Node, Result<Vec<usize>>>,
}

impl<'a> Scalars<'a> {
    /// Returns the integers of a node. It fails if `check` refuses a stored batch that they need.
    pub(super) fn of(
        &mut self,
        root: &'a Node,
        check: impl Fn(&Blocks) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let operands = |node: &'a Node| node.operands.iter().map(Arc::as_ref);
        let mut pending = vec![(root, operands(root))];
        while let Some((node, left)) = pending.last_mut() {
            let is_new = |node: &Node| !self.expanded.contains_key(&(node as *const _));
            if let Some(operand) = left.find(|operand| is_new(operand)) {
                pending.push((operand, operands(operand)));
                continue;
            }
            if is_new(node) {
                let integers = self.expand(node, &check);
                self.expanded.insert(*node, integers);
            }
            pending.pop();
        }
        self.expanded[&(root as *const _)].clone()
    }

    /// Expands a node whose operands have been expanded.
    fn expand(
        &mut self,
        node: &'a Node,
        check: impl Fn(&Blocks) -> Result<()>,
    ) -> Result<Vec<usize>> {
        let Self { list, stored, expanded } = self;
        let operands = node.operands.iter().map(|operand| expanded[&Arc::as_ptr(operand)].as_ref());
        let operands = operands.collect::<Result<Vec<_>, _>>().map_err(Clone::clone)?;
        let mut add =
            |rule, operands| list.insert_full(Scalar { kind: node.kind, rule, operands }).0;
        Ok(match &node.recipe {
            Recipe::Stored(blocks) => {
                check(blocks)?;
                let (source, _) = stored.insert_full(Arc::as_ptr(&blocks.words), blocks);
                let width = blocks.len() / node.len.max(1);
                let integer = |item| {
                    let (start, end) = (item * width, (item + 1) * width);
                    let (bounds, constants) =
                        (&blocks.bounds[start..end], &blocks.constants[start..end]);
                    add(Rule::Stored { place: [source, start], bounds, constants }, SmallVec::new())
                };
                (0..node.len).map(integer).collect()
            }
            Recipe::Clear(values) => {
                values.iter().map(|value| add(Rule::Clear(value), SmallVec::new())).collect()
            }
            Recipe::Each(op) => {
                let at = |item| operands.iter().map(|batch| batch[item % batch.len()]).collect();
                (0..node.len).map(|item| add(Rule::Computed(op), at(item))).collect()
            }
            Recipe::All(op) => vec![add(Rule::Computed(op), operands[0][..].into())],
            Recipe::Tree(op) => {
                let mut level = operands[0].clone();
                while level.len() > 1 {
                    let join = |pair: &[usize]| match pair {
                        [alone] => *alone,
                        _ => add(Rule::Computed(op), pair.into()),
                    };
                    level = level.chunks(2).map(join).collect();
                }
                level
            }
            Recipe::Gather(indices) => indices.iter().map(|&index| operands[0][index]).collect(),
            Recipe::Concat => operands.into_iter().flatten().copied().collect(),
        })
    }
}
