//! Expands a graph of batches into a graph of single integers. Equal expressions become one node,
//! which is common subexpression elimination by hash consing.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use limbwise_runtime::{Error, Result};
use num_bigint::BigInt;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::node::{Node, Op, Recipe};
use crate::integer::blocks::Limits;
use crate::integer::inputs::{self, Derived, Input};
use crate::integer::integers::IntegerType;
use crate::integer::schedule::Place;
use crate::integer::{Blocks, Bounds};

/// The expression of one integer. Its operands are the indices of earlier expressions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Expression<'a> {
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

pub(super) struct Expressions<'a> {
    limits: &'a Limits,
    pub(super) list: IndexSet<Expression<'a>, FxBuildHasher>,
    /// The integers that depend on a stored one which exceeds the key's limits.
    bad: FxHashMap<usize, Error>,
    /// The inputs that a [`Place`] refers to, by the address of their buffer or of their route.
    pub(super) inputs: IndexMap<usize, Input, FxBuildHasher>,
    /// The integers of each stored batch, which many handles may have.
    of_stored: FxHashMap<(usize, IntegerType), Batch>,
    /// The integers of each node, and how many references to it have not been followed yet.
    of_nodes: FxHashMap<*const Node, (Result<Batch>, usize)>,
}

type Batch = Rc<[usize]>;

impl<'a> Expressions<'a> {
    pub(super) fn new(limits: &'a Limits) -> Self {
        let (list, bad, inputs, of_stored, of_nodes) = Default::default();
        Self { limits, list, bad, inputs, of_stored, of_nodes }
    }

    /// Returns the integers of a node. It fails if the key refuses a stored one that they need.
    pub(super) fn of(&mut self, root: &'a Arc<Node>) -> Result<Batch> {
        let mut pending = vec![(root, root.operands.iter())];
        while let Some((node, left)) = pending.last_mut() {
            let is_new = |node| !self.of_nodes.contains_key(&Arc::as_ptr(node));
            if let Some(operand) = left.find(|operand| is_new(operand)) {
                pending.push((operand, operand.operands.iter()));
                continue;
            }
            if is_new(node) {
                let operands = Vec::from_iter(node.operands.iter().map(|own| self.follow(own)));
                let operands = operands.into_iter().collect::<Result<Vec<_>>>();
                let integers = operands.and_then(|operands| self.expand(node, &operands));
                self.of_nodes.insert(Arc::as_ptr(node), (integers, Arc::strong_count(node)));
            }
            pending.pop();
        }
        let integers = self.of_nodes[&Arc::as_ptr(root)].0.clone()?;
        let error = integers.iter().find_map(|integer| self.bad.get(integer));
        error.cloned().map_or(Ok(integers), Err)
    }

    /// Returns the integers of an operand. Its last reader forgets them, so that a loop which rebuilds
    /// a batch does not keep every version.
    fn follow(&mut self, operand: &Arc<Node>) -> Result<Batch> {
        let Entry::Occupied(mut known) = self.of_nodes.entry(Arc::as_ptr(operand)) else {
            unreachable!("operands are expanded first")
        };
        known.get_mut().1 -= 1;
        if known.get().1 == 0 { known.remove().0 } else { known.get().0.clone() }
    }

    fn expand(&mut self, node: &'a Node, operands: &[Batch]) -> Result<Batch> {
        let mut add = |rule, operands| self.add(Expression { kind: node.kind, rule, operands });
        Ok(match &node.recipe {
            Recipe::Stored(blocks) => self.expand_stored(node, blocks)?,
            Recipe::Derived(integer) => [self.expand_derived(node.kind, integer)?].into(),
            Recipe::Clear(values) => {
                values.iter().map(|value| add(Rule::Clear(value), SmallVec::new())).collect()
            }
            Recipe::Each(op) => {
                let at = |item| operands.iter().map(|batch| batch[item % batch.len()]).collect();
                (0..node.len).map(|item| add(Rule::Computed(op), at(item))).collect()
            }
            Recipe::All(op) => [add(Rule::Computed(op), operands[0][..].into())].into(),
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
            Recipe::Slice(range) => operands[0][range.clone()].into(),
            Recipe::Gather(indices) => indices.iter().map(|&index| operands[0][index]).collect(),
            Recipe::Concat => operands.iter().flat_map(|batch| batch.iter().copied()).collect(),
        })
    }

    fn expand_stored(
        &mut self,
        &Node { kind, len, .. }: &Node,
        blocks: &'a Blocks,
    ) -> Result<Batch> {
        self.limits.check_format(blocks)?;
        let entry = self.inputs.entry(Arc::as_ptr(&blocks.words).addr());
        let source = entry.index();
        entry.or_insert_with(|| Input::Stored(blocks.clone()));
        if let Some(known) = self.of_stored.get(&(source, kind)) {
            return Ok(known.clone());
        }
        let width = kind.width(blocks.format.encoding);
        let integer = |item| {
            let own = item * width..(item + 1) * width;
            let (place, bounds) = ([source, own.start], &blocks.bounds[own.clone()]);
            let rule = Rule::Stored { place, bounds, constants: &blocks.constants[own] };
            let index = self.add(Expression { kind, rule, operands: SmallVec::new() });
            self.bad.extend(self.limits.check_bounds(bounds).err().map(|error| (index, error)));
            index
        };
        let integers: Batch = (0..len).map(integer).collect();
        self.of_stored.insert((source, kind), integers.clone());
        Ok(integers)
    }

    fn expand_derived(&mut self, kind: IntegerType, integer: &'a Derived) -> Result<usize> {
        let Derived { route, bounds, .. } = integer;
        self.limits.check_origin(&route.format, &route.device)?;
        let entry = self.inputs.entry(Arc::as_ptr(route).addr());
        let source = entry.index();
        let Input::Derived(batch) =
            entry.or_insert_with(|| Input::Derived(inputs::Batch::new(route)))
        else {
            unreachable!("a route is not a buffer")
        };
        let rule = Rule::Stored { place: [source, batch.len()], bounds, constants: &[] };
        batch.push(integer);
        Ok(self.add(Expression { kind, rule, operands: SmallVec::new() }))
    }

    fn add(&mut self, expression: Expression<'a>) -> usize {
        let error = expression.operands.iter().find_map(|operand| self.bad.get(operand)).cloned();
        let (index, _) = self.list.insert_full(expression);
        self.bad.extend(error.map(|error| (index, error)));
        index
    }
}
