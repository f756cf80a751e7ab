//! Field elements that record what is done with them.
//!
//! An AIR makes them out of nothing, as in `E::F::one()`, so their graph belongs to the thread.

use std::cell::RefCell;
use std::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub};

use num_traits::{One, Zero};
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;

use super::graph::{Field, Graph, Id, Node, ONE, Operator, ZERO};

thread_local! {
    static GRAPH: RefCell<Graph> = RefCell::default();
}

/// Returns the graph of all symbols that `work` makes.
pub(super) fn record<T>(work: impl FnOnce() -> T) -> (T, Graph) {
    let outer = GRAPH.take();
    (work(), GRAPH.replace(outer))
}

/// An element of either field. The graph knows which.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symbol(pub(super) Id);

impl Symbol {
    pub(super) fn of(node: Node) -> Self {
        Self(GRAPH.with_borrow_mut(|graph| graph.insert(node)))
    }
}

impl From<BaseField> for Symbol {
    fn from(value: BaseField) -> Self {
        Self(GRAPH.with_borrow_mut(|graph| graph.constant(value.into(), Field::Base)))
    }
}

impl From<SecureField> for Symbol {
    fn from(value: SecureField) -> Self {
        Self(GRAPH.with_borrow_mut(|graph| graph.constant(value, Field::Extension)))
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident $(, $assign:ident::$assign_method:ident)?;)*) => {$(
        impl<T: Into<Self>> $name<T> for Symbol {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self(GRAPH.with_borrow_mut(|graph| graph.binary(Operator::$name, self.0, other.0)))
            }
        }

        $(impl<T: Into<Self>> $assign<T> for Symbol {
            fn $assign_method(&mut self, other: T) {
                *self = self.$method(other);
            }
        })?
    )*};
}
operators! {
    Add::add, AddAssign::add_assign;
    Mul::mul, MulAssign::mul_assign;
    Sub::sub;
}

impl Neg for Symbol {
    type Output = Self;

    fn neg(self) -> Self {
        Self::zero() - self
    }
}

impl Zero for Symbol {
    fn zero() -> Self {
        Self(ZERO)
    }

    /// Whether it is zero by its form, in every row and every proof.
    fn is_zero(&self) -> bool {
        self.0 == ZERO
    }
}

impl One for Symbol {
    fn one() -> Self {
        Self(ONE)
    }
}

impl FieldExpOps for Symbol {
    fn inverse(&self) -> Self {
        Self::of(Node::Inverse(self.0))
    }
}
