//! The expressions of an AIR, with each subexpression stored once.

use rustc_hash::FxHashMap;
use stwo::core::fields::qm31::SecureField;

/// An index of [`Graph::nodes`].
pub(super) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Zero,
    One,
    Cell {
        column: ColumnId,
        offset: isize,
    },
    /// An index of [`Graph::constants`]. Equal values stay apart, as they may differ in the next
    /// proof, and the code must not.
    Constant(usize, Field),
    Binary(Operator, Id, Id),
    Inverse(Id),
    /// A QM31 value from its coordinates.
    Combined([Id; 4]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
}

/// The smaller field that holds a node, whatever type the AIR gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Field {
    Base,
    Extension,
}

/// A tree, and a column among those that the component has there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ColumnId {
    pub(super) tree: usize,
    pub(super) index: usize,
}

pub(super) struct Graph {
    pub(super) nodes: Vec<(Node, Field)>,
    pub(super) constants: Vec<SecureField>,
    ids: FxHashMap<Node, Id>,
    /// How many nodes have each as an operand.
    uses: Vec<usize>,
}

/// In one combination, as each nests its expression deeper.
const MOST_PRODUCTS: usize = 32;

pub(super) const ZERO: Id = 0;
pub(super) const ONE: Id = 1;

impl Default for Graph {
    fn default() -> Self {
        let nodes = vec![(Node::Zero, Field::Base), (Node::One, Field::Base)];
        Self { nodes, constants: Vec::new(), ids: FxHashMap::default(), uses: vec![0; 2] }
    }
}

impl Graph {
    pub(super) fn insert(&mut self, node: Node) -> Id {
        let field = match node {
            Node::Constant(_, field) => field,
            Node::Combined(_) => Field::Extension,
            _ => node.operands().map(|id| self.field(id)).max().unwrap_or(Field::Base),
        };
        *self.ids.entry(node).or_insert_with(|| {
            node.operands().for_each(|operand| self.uses[operand] += 1);
            self.uses.push(0);
            self.nodes.push((node, field));
            self.nodes.len() - 1
        })
    }

    pub(super) fn constant(&mut self, value: SecureField, field: Field) -> Id {
        self.constants.push(value);
        self.insert(Node::Constant(self.constants.len() - 1, field))
    }

    /// Leaves out what the host can do once for all rows.
    pub(super) fn binary(&mut self, operator: Operator, a: Id, b: Id) -> Id {
        use Operator::{Add, Mul, Sub};
        match (operator, a, b) {
            (Add | Sub, same, ZERO) | (Add, ZERO, same) | (Mul, same, ONE) | (Mul, ONE, same) => {
                return same;
            }
            (Mul, ZERO, _) | (Mul, _, ZERO) => return ZERO,
            _ => (),
        }
        if let (Some(x), Some(y)) = (self.value(a), self.value(b)) {
            let value = match operator {
                Add => x + y,
                Sub => x - y,
                Mul => x * y,
            };
            return self.constant(value, self.field(a).max(self.field(b)));
        }
        let (a, b) = if operator == Sub { (a, b) } else { (a.min(b), a.max(b)) };
        self.insert(Node::Binary(operator, a, b))
    }

    pub(super) fn field(&self, id: Id) -> Field {
        self.nodes[id].1
    }

    /// A sum as products of a QM31 weight and an M31 value, and what is added to those, if there are
    /// several. That is how lookups combine their tuples, and it takes one reduction. It stops at
    /// a partial sum that is known already, or has other uses.
    pub(super) fn combination(
        &self,
        sum: Id,
        is_known: impl Fn(Id) -> bool,
    ) -> Option<(Vec<[Id; 2]>, Id)> {
        let (mut products, mut rest) = (Vec::new(), sum);
        while rest != ZERO
            && products.len() < MOST_PRODUCTS
            && (rest == sum || self.uses[rest] == 1 && !is_known(rest))
        {
            let (product, left) = match self.nodes[rest].0 {
                Node::Binary(Operator::Add, a, b) => match self.weighted(b) {
                    Some(product) => (Some(product), a),
                    None => (self.weighted(a), b),
                },
                _ => (self.weighted(rest), ZERO),
            };
            let Some(product) = product else { break };
            products.push(product);
            rest = left;
        }
        products.reverse();
        (products.len() > 1).then_some((products, rest))
    }

    fn weighted(&self, id: Id) -> Option<[Id; 2]> {
        let Node::Binary(Operator::Mul, a, b) = self.nodes[id].0 else { return None };
        match (self.field(a), self.field(b)) {
            (Field::Extension, Field::Base) => Some([a, b]),
            (Field::Base, Field::Extension) => Some([b, a]),
            _ => None,
        }
    }

    fn value(&self, id: Id) -> Option<SecureField> {
        match self.nodes[id].0 {
            Node::Zero => Some(0.into()),
            Node::One => Some(1.into()),
            Node::Constant(index, _) => Some(self.constants[index]),
            _ => None,
        }
    }
}

impl Node {
    pub(super) fn operands(self) -> impl DoubleEndedIterator<Item = Id> {
        let (ids, count) = match self {
            Self::Binary(_, a, b) => ([a, b, ZERO, ZERO], 2),
            Self::Inverse(a) => ([a, ZERO, ZERO, ZERO], 1),
            Self::Combined(coordinates) => (coordinates, 4),
            _ => ([ZERO; 4], 0),
        };
        ids.into_iter().take(count)
    }
}
