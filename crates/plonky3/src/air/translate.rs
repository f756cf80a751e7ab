//! Translates Plonky3's symbolic expressions into the symbols of `limbwise-air`.

use std::sync::Arc;

use limbwise_air::{ColumnId, Fraction, Symbol};
use p3_air::symbolic::{BaseEntry, BaseLeaf, ExtEntry, ExtLeaf, SymbolicExpr, SymbolicExpression};
use p3_air::symbolic::{SymbolicExpressionExt, SymbolicVariable, SymbolicVariableExt};
use p3_lookup::Lookup;
use rustc_hash::FxHashMap;

use crate::TraceField;
use crate::field::{cast, degree};

// These are the matrices that a `ColumnId` names.
pub(crate) const PREPROCESSED: usize = 0;
pub(crate) const MAIN: usize = 1;
pub(crate) const PERMUTATION: usize = 2;
pub(crate) const PERIODIC: usize = 3;
/// The columns select the first row and the last row. A quotient domain has a third, for transitions.
pub(crate) const SELECTORS: usize = 4;

type Value<F> = Symbol<<F as TraceField>::NativeChallenge>;

/// What an AIR reads besides its columns.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a, F: TraceField> {
    pub(crate) log_periods: &'a [u32],
    pub(crate) public_values: &'a [F],
    pub(crate) lookups: &'a LookupValues<F>,
}

#[derive(Clone, Default)]
pub(crate) struct LookupValues<F: TraceField> {
    /// Two for each lookup.
    pub(crate) challenges: Vec<F::Challenge>,
    /// The sum of all fractions.
    pub(crate) terminal: F::Challenge,
}

/// Where the expressions are evaluated.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    /// Selectors are zero or one.
    Trace,
    /// Selectors are Plonky3's unnormalised polynomials.
    Quotient,
}

/// It must live within one recording of a graph.
pub(super) struct Translator<'a, F: TraceField> {
    log_periods: &'a [u32],
    domain: Domain,
    public_values: Vec<Value<F>>,
    challenges: Vec<Value<F>>,
    terminal: Value<F>,
    /// A graph does not merge equal constants, because they may differ in the next proof. Those that
    /// an AIR spells out do not.
    literals: FxHashMap<F, Value<F>>,
    /// The expressions that have several owners, by address.
    shared: FxHashMap<*const (), Value<F>>,
}

/// An entry in the stack of a walk.
enum Step<'a, Leaf> {
    Operand(&'a Arc<SymbolicExpr<Leaf>>),
    Expand(&'a SymbolicExpr<Leaf>),
    /// The expression's operands have their values.
    Apply(&'a SymbolicExpr<Leaf>),
    Share(*const ()),
}

impl<'a, F: TraceField> Translator<'a, F> {
    pub(super) fn new(inputs: Inputs<'a, F>, domain: Domain) -> Self {
        let Inputs { log_periods, public_values, lookups } = inputs;
        let constant = |&value: &F::Challenge| Symbol::constant(cast(value));
        Self {
            log_periods,
            domain,
            public_values: public_values.iter().map(|&x| Symbol::base_constant(cast(x))).collect(),
            challenges: lookups.challenges.iter().map(constant).collect(),
            terminal: constant(&lookups.terminal),
            literals: [(F::ZERO, Symbol::ZERO), (F::ONE, Symbol::ONE)].into_iter().collect(),
            shared: FxHashMap::default(),
        }
    }

    pub(super) fn base(&mut self, expression: &'a SymbolicExpression<F>) -> Value<F> {
        self.walk(expression, Self::base_leaf)
    }

    pub(super) fn extension(
        &mut self,
        expression: &'a SymbolicExpressionExt<F, F::Challenge>,
    ) -> Value<F> {
        self.walk(expression, Self::extension_leaf)
    }

    /// Returns the sum of `multiplicity / (α − tuple(β))` over a lookup's tuples. If the lookup has
    /// flags, that is only the term of the tuple whose flag is set, if any is.
    pub(super) fn fraction(
        &mut self,
        lookup: &'a Lookup<F>,
        challenges: [F::Challenge; 2],
    ) -> Fraction<F::NativeChallenge> {
        let [alpha, beta] = challenges.map(|challenge| Symbol::constant(cast(challenge)));
        let (mut numerator, mut denominator) = (Symbol::ZERO, Symbol::ONE);
        for (index, tuple) in lookup.elements.iter().enumerate() {
            let (mut combined, mut power) = (Symbol::ZERO, Symbol::ONE);
            for element in tuple.iter().rev() {
                combined += power * self.base(element);
                power *= beta;
            }
            let (term, count) = (alpha - combined, self.base(&lookup.multiplicities[index]));
            (numerator, denominator) = match &lookup.flags {
                None => (numerator * term + count * denominator, denominator * term),
                Some(flags) => {
                    let flag = self.base(&flags[index]);
                    (numerator + flag * count, denominator + flag * (term - Symbol::ONE))
                }
            };
        }
        Fraction { numerator, denominator }
    }

    fn base_leaf(&mut self, leaf: &'a BaseLeaf<F>) -> Value<F> {
        let selector = |index| cell::<F>(SELECTORS, index, 0);
        match *leaf {
            BaseLeaf::Variable(SymbolicVariable { entry, index, .. }) => match entry {
                BaseEntry::Preprocessed { offset } => cell::<F>(PREPROCESSED, index, offset),
                BaseEntry::Main { offset } => cell::<F>(MAIN, index, offset),
                BaseEntry::Periodic => {
                    Symbol::periodic(ColumnId { matrix: PERIODIC, index }, self.log_periods[index])
                }
                BaseEntry::Public => self.public_values[index],
            },
            BaseLeaf::IsFirstRow => selector(0),
            BaseLeaf::IsLastRow => selector(1),
            BaseLeaf::IsTransition => match self.domain {
                Domain::Trace => Symbol::ONE - selector(1),
                Domain::Quotient => selector(2),
            },
            BaseLeaf::Constant(value) => {
                *self.literals.entry(value).or_insert_with(|| Symbol::base_constant(cast(value)))
            }
        }
    }

    fn extension_leaf(&mut self, leaf: &'a ExtLeaf<F, F::Challenge>) -> Value<F> {
        match *leaf {
            ExtLeaf::Base(ref expression) => self.base(expression),
            ExtLeaf::ExtVariable(SymbolicVariableExt { entry, index, .. }) => match entry {
                ExtEntry::Permutation { offset } => {
                    let columns = index * degree::<F>()..(index + 1) * degree::<F>();
                    let cells = columns.map(|column| cell::<F>(PERMUTATION, column, offset));
                    Symbol::from_coordinates(&Vec::from_iter(cells))
                }
                ExtEntry::Challenge => self.challenges[index],
                ExtEntry::PermutationValue => self.terminal,
            },
            ExtLeaf::ExtConstant(value) => Symbol::constant(cast(value)),
        }
    }

    /// Visits each node once. The stack is explicit, because a long sum is a very deep expression.
    fn walk<L>(
        &mut self,
        root: &'a SymbolicExpr<L>,
        leaf_value: impl Fn(&mut Self, &'a L) -> Value<F>,
    ) -> Value<F> {
        use SymbolicExpr::{Add, Leaf, Mul, Neg, Sub};
        const HAS_VALUE: &str = "a step comes after those of its operands";
        let (mut steps, mut values) = (Vec::with_capacity(32), Vec::with_capacity(16));
        steps.push(Step::Expand(root));
        while let Some(step) = steps.pop() {
            match step {
                Step::Operand(operand) if Arc::strong_count(operand) == 1 => {
                    steps.push(Step::Expand(operand));
                }
                Step::Operand(operand) => {
                    let address = Arc::as_ptr(operand).cast();
                    match self.shared.get(&address) {
                        Some(&value) => values.push(value),
                        None => steps.extend([Step::Share(address), Step::Expand(operand)]),
                    }
                }
                Step::Expand(Leaf(leaf)) => values.push(leaf_value(self, leaf)),
                Step::Expand(node @ Neg { x, .. }) => {
                    steps.extend([Step::Apply(node), Step::Operand(x)]);
                }
                Step::Expand(node @ (Add { x, y, .. } | Sub { x, y, .. } | Mul { x, y, .. })) => {
                    steps.extend([Step::Apply(node), Step::Operand(y), Step::Operand(x)]);
                }
                Step::Apply(node) => {
                    let mut operand = || values.pop().expect(HAS_VALUE);
                    let value = match (node, operand()) {
                        (Add { .. }, y) => operand() + y,
                        (Sub { .. }, y) => operand() - y,
                        (Mul { .. }, y) => operand() * y,
                        (Neg { .. } | Leaf(_), x) => -x,
                    };
                    values.push(value);
                }
                Step::Share(address) => {
                    self.shared.insert(address, *values.last().expect(HAS_VALUE));
                }
            }
        }
        values.pop().expect(HAS_VALUE)
    }
}

fn cell<F: TraceField>(matrix: usize, index: usize, offset: usize) -> Value<F> {
    Symbol::cell(ColumnId { matrix, index }, offset as isize)
}
