//! Splits the integers that results need into components, which share no work with each other.
//!
//! The items of a batch, and independent transactions, are components of one shape, so their circuit
//! is recorded once. The split only saves time on the host: it changes no bit of a result.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::expressions::{Expression, Expressions, Rule};
use super::node::Op;
use crate::integer::Encoding;
use crate::integer::schedule::Place;

/// All that the circuit of a component depends on. Its stored integers have no places.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Shape<'a> {
    pub(super) steps: Vec<Expression<'a>>,
    pub(super) outputs: Vec<usize>,
}

pub(super) struct Component<'a> {
    pub(super) shape: Shape<'a>,
    /// The places of the shape's stored integers, and of its outputs.
    pub(super) operands: Vec<Place>,
    pub(super) outputs: Vec<Place>,
}

impl<'a> Expressions<'a> {
    /// Groups the outputs, each of which is an integer and the place to write it to.
    pub(super) fn components(
        &self,
        outputs: &[(usize, Place)],
        encoding: Encoding,
    ) -> impl Iterator<Item = Component<'a>> {
        let mut groups = self.groups(outputs, encoding);
        let mut members = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for &output in outputs {
            members.entry(groups.root(output.0)).or_default().push(output);
        }
        members.into_values().map(|outputs| self.component(&outputs))
    }

    /// Joins each needed integer with the operands that take work, and with the other operations on
    /// the same operands or on casts of them, which may have bootstraps in common with it.
    fn groups(&self, outputs: &[(usize, Place)], encoding: Encoding) -> Groups {
        let mut groups = Groups((0..self.list.len()).collect());
        let mut is_needed = vec![false; self.list.len()];
        outputs.iter().for_each(|&(output, _)| is_needed[output] = true);
        let mut siblings = FxHashMap::default();
        for (index, expression) in self.list.iter().enumerate().rev() {
            if !is_needed[index] {
                continue;
            }
            let mut encrypted = SmallVec::<[usize; 3]>::new();
            for &operand in &expression.operands {
                is_needed[operand] = true;
                match self.list[operand].rule {
                    Rule::Clear(_) => continue,
                    Rule::Stored { bounds, .. }
                        if bounds.iter().all(|own| own.is_clean(encoding)) => {}
                    _ => groups.join(index, operand),
                }
                let Expression { rule, operands, .. } = &self.list[operand];
                encrypted.push(if *rule == Rule::Computed(&Op::Cast) {
                    operands[0]
                } else {
                    operand
                });
            }
            if !encrypted.is_empty() {
                encrypted.sort_unstable();
                groups.join(index, *siblings.entry(encrypted).or_insert(index));
            }
        }
        groups
    }

    /// Numbers what some outputs need in depth-first order, which does not depend on the order in
    /// which a program built it.
    fn component(&self, outputs: &[(usize, Place)]) -> Component<'a> {
        let mut order = IndexSet::<usize, FxBuildHasher>::default();
        for &(output, _) in outputs {
            let is_new = !order.contains(&output);
            let mut pending =
                Vec::from_iter(is_new.then(|| (output, self.list[output].operands.iter())));
            while let Some((index, left)) = pending.last_mut() {
                if let Some(&operand) = left.find(|&operand| !order.contains(operand)) {
                    pending.push((operand, self.list[operand].operands.iter()));
                } else {
                    order.insert(*index);
                    pending.pop();
                }
            }
        }

        let number = |index: &usize| order.get_index_of(index).expect("it was visited");
        let mut operands = Vec::new();
        let step = |&index: &usize| {
            let mut step = self.list[index].clone();
            step.operands.iter_mut().for_each(|operand| *operand = number(operand));
            if let Rule::Stored { place, .. } = &mut step.rule {
                operands.push(std::mem::take(place));
            }
            step
        };
        let steps = order.iter().map(step).collect();
        let (numbers, outputs) =
            outputs.iter().map(|(index, place)| (number(index), place)).unzip();
        Component { shape: Shape { steps, outputs: numbers }, operands, outputs }
    }
}

/// A union-find forest, as the parent of each member.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }
}
