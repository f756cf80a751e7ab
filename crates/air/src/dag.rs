//! The structure of an AIR's expressions, without the values of its constants.
//!
//! Nodes are hash-consed, which eliminates common subexpressions: Filliâtre and Conchon, "Type-safe
//! modular hash-consing" (2006).

use limbwise_field_cuda::MAX_DEGREE;
use rustc_hash::FxHashMap;

/// Names a base-field column. The numbers mean nothing to this crate, which only passes them back
/// when it asks for the column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColumnId {
    /// The matrix that holds the column, such as the preprocessed, main or interaction trace.
    pub matrix: usize,
    /// The position of the column in that matrix.
    pub index: usize,
}

/// The position of a node in its [`Dag`].
pub(crate) type Id = u32;

pub(crate) const ZERO: Id = 0;
pub(crate) const ONE: Id = 1;

/// The limit of terms in a [`WeightedSum`]. Each term nests the generated C++ one level deeper.
const MAX_TERMS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Zero,
    One,
    /// The offset is stored modulo 2^32, which every trace height divides.
    Cell {
        column: ColumnId,
        offset: u32,
    },
    Periodic {
        column: ColumnId,
        log_period: u32,
    },
    /// An index into the graph's constants. Equal constants are never merged: they may differ in the
    /// next proof, which must reuse the kernel.
    Constant(usize, Field),
    Binary(Operator, Id, Id),
    Inverse(Id),
    /// An extension element from its coordinates. The first number is how many are in use.
    FromCoordinates(u8, [Id; MAX_DEGREE]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
}

/// The smallest field that holds a node's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Field {
    Base,
    Extension,
}

/// A node of the form `rest + Σ weight · value`, with extension weights and base-field values.
/// Lookups combine their tuples this way, and the device can reduce the whole sum once.
pub(crate) struct WeightedSum {
    /// The weight and the value of each term.
    pub(crate) terms: Vec<[Id; 2]>,
    pub(crate) rest: Id,
}

#[derive(Debug)]
pub(crate) struct Dag {
    nodes: Vec<Node>,
    facts: Vec<Facts>,
    /// Most nodes are binary. Their own table has a short key, so a large graph stays in the CPU's cache.
    binaries: FxHashMap<(Operator, Id, Id), Id>,
    others: FxHashMap<Node, Id>,
}

/// What follows for one node from the list of all nodes.
#[derive(Clone, Copy, Debug)]
struct Facts {
    field: Field,
    /// The number of times that the node is an operand.
    uses: u32,
}

impl Default for Dag {
    fn default() -> Self {
        let facts = vec![Facts { field: Field::Base, uses: 0 }; 2];
        let (binaries, others) = Default::default();
        Self { nodes: vec![Node::Zero, Node::One], facts, binaries, others }
    }
}

impl Dag {
    /// Returns the id of an equal node, or else adds this one.
    #[inline]
    pub(crate) fn insert(&mut self, node: Node) -> Id {
        let next = self.nodes.len() as Id;
        let id = match node {
            Node::Binary(operator, a, b) => *self.binaries.entry((operator, a, b)).or_insert(next),
            Node::Constant(..) => next,
            _ => *self.others.entry(node).or_insert(next),
        };
        if id == next {
            self.push(node);
        }
        id
    }

    #[inline]
    fn push(&mut self, node: Node) {
        let mut field = match node {
            Node::Constant(_, field) => field,
            Node::FromCoordinates(..) => Field::Extension,
            _ => Field::Base,
        };
        for operand in node.operands() {
            let operand = &mut self.facts[operand as usize];
            operand.uses += 1;
            field = field.max(operand.field);
        }
        self.facts.push(Facts { field, uses: 0 });
        self.nodes.push(node);
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id as usize]
    }

    #[inline]
    pub(crate) fn field(&self, id: Id) -> Field {
        self.facts[id as usize].field
    }

    /// Matches `sum` as a weighted sum of at least two terms. The match stops at a partial sum that
    /// is already computed or has other uses, so that no term is computed twice.
    pub(crate) fn weighted_sum(
        &self,
        sum: Id,
        is_computed: impl Fn(Id) -> bool,
    ) -> Option<WeightedSum> {
        let (mut terms, mut rest) = (Vec::new(), sum);
        while rest != ZERO
            && terms.len() < MAX_TERMS
            && (rest == sum || self.facts[rest as usize].uses == 1 && !is_computed(rest))
        {
            let (term, others) = match self.node(rest) {
                Node::Binary(Operator::Add, a, b) => match self.weighted_term(b) {
                    Some(term) => (Some(term), a),
                    None => (self.weighted_term(a), b),
                },
                _ => (self.weighted_term(rest), ZERO),
            };
            let Some(term) = term else { break };
            terms.push(term);
            rest = others;
        }
        terms.reverse();
        (terms.len() > 1).then_some(WeightedSum { terms, rest })
    }

    /// Matches the product of an extension weight and a base-field value.
    fn weighted_term(&self, id: Id) -> Option<[Id; 2]> {
        let Node::Binary(Operator::Mul, a, b) = self.node(id) else { return None };
        match (self.field(a), self.field(b)) {
            (Field::Extension, Field::Base) => Some([a, b]),
            (Field::Base, Field::Extension) => Some([b, a]),
            _ => None,
        }
    }
}

impl Operator {
    pub(crate) fn apply<F: ark_ff::Field>(self, a: F, b: F) -> F {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
        }
    }
}

impl Node {
    #[inline]
    pub(crate) fn operands(self) -> impl Iterator<Item = Id> {
        let mut ids = [ZERO; MAX_DEGREE];
        let count;
        match self {
            Self::Binary(_, a, b) => (ids[0], ids[1], count) = (a, b, 2),
            Self::Inverse(a) => (ids[0], count) = (a, 1),
            Self::FromCoordinates(degree, coordinates) => (ids, count) = (coordinates, degree),
            _ => count = 0,
        }
        ids.into_iter().take(count.into())
    }
}
