//! Splits a graph into kernels, and writes the CUDA statements of each.
//!
//! The text is the `STATEMENTS` macro of `constraints.cu`, `fractions.cu` or `entries.cu`. It defines
//! one variable for each node, and passes the values of each statement to `r.take`. Variables,
//! columns and constants are numbered in order of appearance, so parts of the same shape have the
//! same text and are compiled once.

use limbwise_field_cuda::Extension;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dag::{Dag, Field, Id, Node, Operator, WeightedSum, ZERO};
use crate::part::{Column, Constant, Part};

/// A part ends with the statement that takes it past this many base-field operations, which bounds
/// its compile time and its register pressure.
///
/// A part recomputes the nodes that it shares with earlier parts. It therefore also continues until
/// its new work is as much as its repeated work. Otherwise the total could be quadratic.
const PART_COST: usize = 2000;

/// A part of this cost would hold up the compilation of all others. It ends once its new work is a
/// quarter of its repeated work.
const LONG_PART_COST: usize = 2 * PART_COST;

/// The estimated cost of an inversion, in base-field operations.
const INVERSE_COST: usize = 40;

/// What a call of a function that is not inlined adds to the size of a part.
const CALL_COST: usize = 8;

/// The number of LogUp fractions that share one base-field inversion.
const FRACTIONS_PER_INVERSION: usize = 4;

/// What a kernel's statements compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statement {
    /// One constraint, which is multiplied by its weight.
    Constraint,
    /// The numerator and the denominator of one LogUp fraction.
    Fraction,
    /// The numerator and the denominator of one lookup entry.
    Entry,
}

/// Groups `roots` into statements and those into parts, and returns each part with its text.
pub(crate) fn split<E: Extension>(dag: &Dag, kind: Statement, roots: &[Id]) -> Vec<(Part, String)> {
    let roots_per_statement = if kind == Statement::Constraint { 1 } else { 2 };
    let mut statements = roots.chunks(roots_per_statement).enumerate().peekable();
    let (mut parts, mut in_earlier_parts) = (Vec::new(), FxHashSet::default());
    while let Some(&(first_statement, _)) = statements.peek() {
        let mut writer = Writer::new::<E>(dag, first_statement, &in_earlier_parts);
        while let Some((index, values)) = statements.next_if(|_| !writer.is_full()) {
            writer.statement(kind, index, values);
        }
        writer.take_fractions();
        let Writer { part, text, variables, .. } = writer;
        parts.push((part, text));
        in_earlier_parts.extend(variables.into_keys());
    }
    parts
}

/// Writes one part.
struct Writer<'a> {
    dag: &'a Dag,
    degree: usize,
    /// The 32-bit words of a base-field element. A product's instructions grow with their square.
    base_words: usize,
    in_earlier_parts: &'a FxHashSet<Id>,
    part: Part,
    text: String,
    /// The number of the variable that holds each node computed so far.
    variables: FxHashMap<Id, usize>,
    /// The position of each column in the part's table.
    column_slots: FxHashMap<Column, usize>,
    /// The numerators and denominators that wait for their shared inversion.
    fractions: Vec<Id>,
    new_cost: usize,
    repeated_cost: usize,
}

impl<'a> Writer<'a> {
    fn new<E: Extension>(
        dag: &'a Dag,
        first_statement: usize,
        in_earlier_parts: &'a FxHashSet<Id>,
    ) -> Self {
        Self {
            dag,
            degree: E::DEGREE,
            base_words: size_of::<E::Base>().div_ceil(size_of::<u32>()),
            in_earlier_parts,
            part: Part::new(first_statement),
            text: String::new(),
            variables: FxHashMap::default(),
            column_slots: FxHashMap::default(),
            fractions: Vec::new(),
            new_cost: 0,
            repeated_cost: 0,
        }
    }

    fn is_full(&self) -> bool {
        let scale = self.base_words.pow(2);
        let (new_cost, repeated_cost) = (scale * self.new_cost, scale * self.repeated_cost);
        new_cost >= PART_COST.max(repeated_cost)
            || new_cost + repeated_cost >= LONG_PART_COST && 4 * new_cost >= repeated_cost
    }

    fn statement(&mut self, kind: Statement, index: usize, values: &[Id]) {
        self.compute(values);
        let arguments = self.variable_list(values.iter().copied());
        match kind {
            Statement::Constraint => {
                let weight = self.part.push_constant(Constant::Weight(index), self.degree);
                self.text += &format!("r.take({weight}, {arguments}); ");
                self.new_cost += self.degree * self.width(values[0]);
            }
            Statement::Fraction => {
                self.new_cost += 3 * self.degree * self.width(values[1]);
                self.fractions.extend(values);
                if self.fractions.len() == 2 * FRACTIONS_PER_INVERSION {
                    self.take_fractions();
                }
            }
            Statement::Entry => {
                self.text += &format!("r.take({arguments}); ");
                self.new_cost += CALL_COST;
            }
        }
        self.part.statements.end = index + 1;
    }

    fn take_fractions(&mut self) {
        if !self.fractions.is_empty() {
            self.text +=
                &format!("r.take({}); ", self.variable_list(self.fractions.iter().copied()));
            self.new_cost += INVERSE_COST;
            self.fractions.clear();
        }
    }

    /// Defines each node just before its first use, which keeps few values live. The traversal uses
    /// an explicit stack, because a long sum is a very deep graph.
    fn compute(&mut self, values: &[Id]) {
        let mut stack = values.to_vec();
        while let Some(&id) = stack.last() {
            let is_computed = |id: Id| self.variables.contains_key(&id);
            if !is_computed(id) {
                let sum = self.dag.weighted_sum(id, is_computed);
                let operands = match &sum {
                    Some(sum) => [&[sum.rest], sum.terms.as_flattened()].concat(),
                    None => self.dag.node(id).operands().collect(),
                };
                let depth = stack.len();
                stack.extend(operands.into_iter().rev().filter(|&id| !is_computed(id)));
                if stack.len() > depth {
                    continue;
                }
                let (expression, cost) = match sum {
                    Some(sum) => self.weighted_sum(&sum),
                    None => (self.expression(id), self.cost(id)),
                };
                self.define(id, &expression, cost);
            }
            stack.pop();
        }
    }

    fn define(&mut self, id: Id, expression: &str, cost: usize) {
        let is_repeated = self.in_earlier_parts.contains(&id);
        *(if is_repeated { &mut self.repeated_cost } else { &mut self.new_cost }) += cost;
        self.text += &format!("const auto v{} = {expression}; ", self.variables.len());
        self.variables.insert(id, self.variables.len());
    }

    /// Returns the expression of a weighted sum, and its estimated cost.
    fn weighted_sum(&self, WeightedSum { terms, rest }: &WeightedSum) -> (String, usize) {
        let add = |&term: &[Id; 2]| format!(".add({})", self.variable_list(term.into_iter()));
        let mut expression =
            format!("Field::WeightedSum(){}", String::from_iter(terms.iter().map(add)));
        expression += ".reduce()";
        if *rest != ZERO {
            expression += &format!(" + v{}", self.variables[rest]);
        }
        (expression, self.degree * (terms.len() + 2))
    }

    /// Returns the expression of a node whose operands have variables.
    fn expression(&mut self, id: Id) -> String {
        match self.dag.node(id) {
            Node::Zero => "Base::zero()".to_owned(),
            Node::One => "Base::one()".to_owned(),
            Node::Cell { column, offset: 0 } => {
                format!("r.cell({})", self.slot(Column::Full(column)))
            }
            Node::Cell { column, offset } => {
                format!("r.cell({}, {offset}u)", self.slot(Column::Full(column)))
            }
            Node::Periodic { column, log_period } => {
                let slot = self.slot(Column::Periodic(column, log_period));
                format!("r.periodic({slot}, {log_period}u)")
            }
            Node::Constant(index, field) => {
                let getter = if field == Field::Base { "base_constant" } else { "constant" };
                let start = self.part.push_constant(Constant::OfGraph(index), self.width(id));
                format!("r.{getter}({start})")
            }
            Node::Binary(operator, a, b) => {
                let sign = match operator {
                    Operator::Add => '+',
                    Operator::Sub => '-',
                    Operator::Mul => '*',
                };
                format!("v{} {sign} v{}", self.variables[&a], self.variables[&b])
            }
            Node::Inverse(a) => format!("v{}.inverse()", self.variables[&a]),
            node @ Node::FromCoordinates(..) => {
                format!("r.from_coordinates({})", self.variable_list(node.operands()))
            }
        }
    }

    /// The estimated cost of a node, in base-field operations.
    fn cost(&self, id: Id) -> usize {
        match self.dag.node(id) {
            Node::Binary(Operator::Mul, a, b) => self.width(a) * self.width(b),
            Node::Inverse(_) => INVERSE_COST,
            _ => self.width(id),
        }
    }

    /// The number of base-field coordinates of a node's value.
    fn width(&self, id: Id) -> usize {
        match self.dag.field(id) {
            Field::Base => 1,
            Field::Extension => self.degree,
        }
    }

    fn slot(&mut self, column: Column) -> usize {
        *self.column_slots.entry(column).or_insert_with(|| self.part.push_column(column))
    }

    fn variable_list(&self, ids: impl Iterator<Item = Id>) -> String {
        Vec::from_iter(ids.map(|id| format!("v{}", self.variables[&id]))).join(", ")
    }
}
