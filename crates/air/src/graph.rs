//! An AIR's expression graph with its constants, and the recording that builds it.

use std::any::Any;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use limbwise_field_cuda::Extension;
use limbwise_runtime::{Error, Result};

use crate::dag::{Dag, Field, Id, Node, ONE, Operator, ZERO};
use crate::{ColumnId, Symbol};

thread_local! {
    /// The `Graph<E>` that this thread is recording. An AIR creates values without any context, as
    /// in `F::one()`, so a symbol cannot carry a reference to its graph.
    static RECORDING: RefCell<Option<Box<dyn Any>>> = const { RefCell::new(None) };
}

/// The expressions of an AIR, in which equal subexpressions are stored once.
///
/// Record the AIR again for every proof, with that proof's challenges and public values as
/// constants. Kernels depend only on the shape of the graph, so they are compiled once.
///
/// # Examples
///
/// ```
/// use limbwise_air::{ColumnId, Graph, Symbol};
/// use limbwise_field_cuda::KoalaBear4;
///
/// let ((first, second), _graph) = Graph::<KoalaBear4>::record(|| {
///     let [x, y] = [0, 1].map(|index| Symbol::<KoalaBear4>::cell(ColumnId { matrix: 0, index }, 0));
///     (x * y + Symbol::ONE, Symbol::ONE + y * x)
/// });
/// assert_eq!(first, second);
/// ```
#[derive(Debug)]
pub struct Graph<E> {
    pub(crate) dag: Dag,
    pub(crate) constants: Vec<E>,
    /// A number that is unique in the process and never zero. The graph's symbols carry it.
    pub(crate) serial: u64,
}

impl<E: Extension> Graph<E> {
    /// Runs `work`, and returns its result with the graph of every [`Symbol<E>`] that it made on
    /// this thread. Recordings may nest.
    pub fn record<T>(work: impl FnOnce() -> T) -> (T, Self) {
        /// Resumes the enclosing recording, even if `work` panics.
        struct Resume(Option<Box<dyn Any>>);
        impl Drop for Resume {
            fn drop(&mut self) {
                RECORDING.set(self.0.take());
            }
        }

        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        let graph = Self { dag: Dag::default(), constants: Vec::new(), serial };
        let _resume = Resume(RECORDING.replace(Some(Box::new(graph))));
        let result = work();
        let graph = RECORDING.take().and_then(|graph| graph.downcast().ok());
        (result, *graph.expect("every nested recording restores the enclosing one"))
    }

    /// Evaluates symbols on the host, as a verifier does at an out-of-domain point. `cell` returns the
    /// value of a column at an offset, which is 0 for a periodic column.
    ///
    /// # Errors
    ///
    /// The errors of `cell`, and [`Error::Invalid`] if a symbol is not valid in this graph.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_air::{ColumnId, Graph, Symbol};
    /// use limbwise_field_cuda::KoalaBear4;
    ///
    /// let (product, graph) = Graph::<KoalaBear4>::record(|| {
    ///     let column = ColumnId { matrix: 0, index: 0 };
    ///     Symbol::cell(column, 0) * Symbol::cell(column, 1)
    /// });
    /// let values = graph.evaluate(&[product], |_, offset| Ok(KoalaBear4::from(6 + offset as i32)))?;
    /// assert_eq!(values, [KoalaBear4::from(42)]);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn evaluate(
        &self,
        symbols: &[Symbol<E>],
        cell: impl Fn(ColumnId, isize) -> Result<E>,
    ) -> Result<Vec<E>> {
        let roots = self.ids(symbols.iter().copied())?;
        let mut values = Vec::<E>::with_capacity(self.dag.nodes().len());
        for &node in self.dag.nodes() {
            let value = |id: Id| values[id as usize];
            values.push(match node {
                Node::Zero => E::ZERO,
                Node::One => E::ONE,
                Node::Cell { column, offset } => cell(column, offset as i32 as isize)?,
                Node::Periodic { column, .. } => cell(column, 0)?,
                Node::Constant(index, _) => self.constants[index],
                Node::Binary(operator, a, b) => operator.apply(value(a), value(b)),
                Node::Inverse(a) => value(a).inverse().unwrap_or(E::ZERO),
                Node::FromCoordinates(..) => {
                    E::basis().zip(node.operands()).map(|(unit, id)| unit * value(id)).sum()
                }
            });
        }
        Ok(roots.into_iter().map(|id| values[id as usize]).collect())
    }

    /// Calls `work` on the graph that this thread is recording, if there is one over `E`.
    pub(crate) fn with_current<T>(work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        RECORDING.with_borrow_mut(|graph| work(graph.as_mut()?.downcast_mut()?))
    }

    /// Returns the node of each symbol, or an error if one is not valid in this graph.
    pub(crate) fn ids(&self, symbols: impl Iterator<Item = Symbol<E>>) -> Result<Vec<Id>> {
        let mut ids = Vec::with_capacity(symbols.size_hint().0);
        for symbol in symbols {
            ids.push(symbol.id_in(self).ok_or_else(|| {
                let got = "one from outside its recording, or from invalid coordinates";
                Error::invalid("symbol", "one of the given graph", got)
            })?);
        }
        Ok(ids)
    }

    pub(crate) fn constant(&mut self, value: E, field: Field) -> Id {
        self.constants.push(value);
        self.dag.insert(Node::Constant(self.constants.len() - 1, field))
    }

    /// Adds an operation, unless the host can do it once for all rows by constant folding.
    pub(crate) fn binary(&mut self, operator: Operator, a: Id, b: Id) -> Id {
        use Operator::{Add, Mul, Sub};
        match (operator, a, b) {
            (Add | Sub, same, ZERO) | (Add, ZERO, same) | (Mul, same, ONE) | (Mul, ONE, same) => {
                return same;
            }
            (Mul, ZERO, _) | (Mul, _, ZERO) => return ZERO,
            _ => (),
        }
        if let (Some(x), Some(y)) = (self.constant_value(a), self.constant_value(b)) {
            return self.constant(operator.apply(x, y), self.dag.field(a).max(self.dag.field(b)));
        }
        // A tuple that ends in many constants adds them to its combination one by one.
        if operator != Mul
            && self.constant_value(b).is_some()
            && let Node::Binary(Add, x, y) = self.dag.node(a)
            && let Some([constant, rest]) =
                [[x, y], [y, x]].into_iter().find(|&[id, _]| self.constant_value(id).is_some())
        {
            let constant = self.binary(operator, constant, b);
            return self.binary(Add, rest, constant);
        }
        // Sorting the operands of a commutative operation lets `a * b` and `b * a` share a node.
        let (a, b) = if operator == Sub { (a, b) } else { (a.min(b), a.max(b)) };
        self.dag.insert(Node::Binary(operator, a, b))
    }

    fn constant_value(&self, id: Id) -> Option<E> {
        match self.dag.node(id) {
            Node::Zero => Some(E::ZERO),
            Node::One => Some(E::ONE),
            Node::Constant(index, _) => Some(self.constants[index]),
            _ => None,
        }
    }
}
