//! CUDA statements from a graph, for `constraints.cu` and `fractions.cu`. Each hands its row the
//! values of one constraint, or of a few fractions.

use limbwise_field_cuda::{Element, M31};
use limbwise_runtime::{Error, Headers, Inlined, Program, Result, Source, View, source};
use rustc_hash::{FxHashMap, FxHashSet};
use stwo::core::fields::qm31::SecureField;

use super::THREADS;
use super::graph::{ColumnId, Field, Graph, Id, Node, Operator, ZERO};
use crate::column::OnDevice;

/// A part ends with the statement that takes it past so many operations of M31. That bounds the
/// time to compile it, and the values that it keeps in registers. But a part repeats what it shares
/// with earlier ones, and goes on until it has done as much anew, or the total could be quadratic.
const PART_COST: usize = 2000;
const INVERSE_COST: usize = 40;
/// Together they nearly fill the 4 KiB of a launch's parameters.
const INLINED_COLUMNS: usize = 128;
const INLINED_WORDS: usize = 744;

pub(super) type ColumnTable = Inlined<*const M31, INLINED_COLUMNS>;
pub(super) type WordTable = Inlined<M31, INLINED_WORDS>;

/// What the code of consecutive statements reads. It numbers its values, columns and constants as
/// they first appear, so parts of the same shape have the same text, and are compiled once.
#[derive(Debug, Default)]
pub(super) struct Part {
    /// How many statements come before it.
    pub(super) first: usize,
    columns: Vec<ColumnId>,
    constants: Vec<Constant>,
}

#[derive(Clone, Copy, Debug)]
enum Constant {
    /// An index of [`Graph::constants`], and how many coordinates it has.
    OfGraph(usize, usize),
    /// That of a statement.
    Weight(usize),
}

impl Part {
    /// Its constants in a proof, coordinate by coordinate.
    pub(super) fn words(&self, graph: &Graph, weights: &[SecureField]) -> Vec<M31> {
        let words = self.constants.iter().flat_map(|&constant| {
            let (value, width) = match constant {
                Constant::OfGraph(index, width) => (graph.constants[index], width),
                Constant::Weight(statement) => (weights[statement], 4),
            };
            value.to_m31_array().into_iter().take(width).map(OnDevice::to_device)
        });
        words.collect()
    }

    /// Its columns, if each has so many rows.
    pub(super) fn views<'a>(
        &self,
        rows: usize,
        column: impl Fn(ColumnId) -> Result<View<'a, M31>>,
    ) -> Result<Vec<View<'a, M31>>> {
        let checked = |view: View<'a, M31>| {
            Error::check_len("column of a component", rows, view.len()).map(|()| view)
        };
        self.columns.iter().map(|&id| checked(column(id)?)).collect()
    }
}

pub(super) fn program(main: Source, statements: &str) -> Program {
    let own = Headers::default().include([source!("cells.cuh"), source!("steps.cuh")]);
    Program::new(main)
        .with(M31::headers())
        .with(own)
        .define("THREADS", THREADS)
        .define("INLINED_COLUMNS", INLINED_COLUMNS)
        .define("INLINED_WORDS", INLINED_WORDS)
        .define("STATEMENTS", statements)
}

/// What a statement takes: a constraint, or the numerators and denominators of a few fractions.
pub(super) trait Statement: Copy {
    const IS_WEIGHTED: bool;

    fn values(&self) -> &[Id];
    /// Of taking them, in operations of M31.
    fn cost(self, graph: &Graph) -> usize;
}

impl Statement for Id {
    const IS_WEIGHTED: bool = true;

    fn values(&self) -> &[Id] {
        std::slice::from_ref(self)
    }

    fn cost(self, graph: &Graph) -> usize {
        4 * width(graph, self)
    }
}

impl Statement for &[[Id; 2]] {
    const IS_WEIGHTED: bool = false;

    fn values(&self) -> &[Id] {
        self.as_flattened()
    }

    fn cost(self, graph: &Graph) -> usize {
        INVERSE_COST + self.iter().map(|&[_, below]| 12 * width(graph, below)).sum::<usize>()
    }
}

#[derive(Default)]
struct Writer {
    part: Part,
    text: String,
    /// Of the constants.
    words: usize,
    variables: FxHashMap<Id, usize>,
    column_numbers: FxHashMap<ColumnId, usize>,
    in_earlier_parts: FxHashSet<Id>,
    new_cost: usize,
    repeated_cost: usize,
}

/// Each with its text.
pub(super) fn parts(graph: &Graph, statements: &[impl Statement]) -> Vec<(Part, String)> {
    let (mut parts, mut next, mut in_earlier_parts) = (Vec::new(), 0, FxHashSet::default());
    while next < statements.len() {
        let part = Part { first: next, ..Part::default() };
        let mut writer = Writer { part, in_earlier_parts, ..Writer::default() };
        while next < statements.len() && writer.new_cost < PART_COST.max(writer.repeated_cost) {
            writer.take(graph, next, statements[next]);
            next += 1;
        }
        parts.push((writer.part, writer.text));
        in_earlier_parts = writer.in_earlier_parts;
        in_earlier_parts.extend(writer.variables.into_keys());
    }
    parts
}

impl Writer {
    /// Defines each value just before its first use. A stack, as sums can be very deep.
    fn take<S: Statement>(&mut self, graph: &Graph, index: usize, statement: S) {
        let mut wanted = statement.values().to_vec();
        while let Some(&id) = wanted.last() {
            let waiting = wanted.len();
            if !self.variables.contains_key(&id) {
                let combination = graph.combination(id, |id| self.variables.contains_key(&id));
                let operands = match &combination {
                    Some((products, rest)) => [&[*rest], products.as_flattened()].concat(),
                    None => graph.nodes[id].0.operands().collect(),
                };
                wanted.extend(operands.iter().rev().filter(|id| !self.variables.contains_key(id)));
                if wanted.len() > waiting {
                    continue;
                }
                let (value, cost) = match combination {
                    Some((products, rest)) => self.combination(&products, rest),
                    None => self.node(graph, id),
                };
                self.define(id, &value, cost);
            }
            wanted.pop();
        }
        let weight = S::IS_WEIGHTED.then(|| self.constant(Constant::Weight(index), 4).to_string());
        let values = statement.values().iter().map(|id| format!("v{}", self.variables[id]));
        self.text +=
            &format!("r.take({}); ", Vec::from_iter(weight.into_iter().chain(values)).join(", "));
        self.new_cost += statement.cost(graph);
    }

    fn define(&mut self, id: Id, value: &str, cost: usize) {
        let repeated = self.in_earlier_parts.contains(&id);
        *(if repeated { &mut self.repeated_cost } else { &mut self.new_cost }) += cost;
        self.text += &format!("const auto v{} = {value}; ", self.variables.len());
        self.variables.insert(id, self.variables.len());
    }

    /// Returns its first word.
    fn constant(&mut self, constant: Constant, width: usize) -> usize {
        self.part.constants.push(constant);
        self.words += width;
        self.words - width
    }

    /// Its expression and its cost.
    fn combination(&self, products: &[[Id; 2]], rest: Id) -> (String, usize) {
        let v = |id: Id| self.variables[&id];
        let terms =
            products.iter().map(|&[weight, value]| format!(".add(v{}, v{})", v(weight), v(value)));
        let rest = if rest == ZERO { String::new() } else { format!(" + v{}", v(rest)) };
        (format!("QM31Sum(){}.reduce(){rest}", String::from_iter(terms)), 4 * (products.len() + 2))
    }

    /// Its expression and its cost.
    fn node(&mut self, graph: &Graph, id: Id) -> (String, usize) {
        let (node, v) = (graph.nodes[id].0, |id: Id| self.variables[&id]);
        let value = match node {
            Node::Zero => "M31::zero()".to_owned(),
            Node::One => "M31::one()".to_owned(),
            Node::Cell { column, offset } => {
                let number = *self.column_numbers.entry(column).or_insert_with(|| {
                    self.part.columns.push(column);
                    self.part.columns.len() - 1
                });
                match offset {
                    0 => format!("r.cell({number})"),
                    // Every size of a trace divides 2^32.
                    _ => format!("r.cell({number}, {}u)", offset as u32),
                }
            }
            Node::Constant(index, field) => {
                let getter = if field == Field::Base { "base_constant" } else { "constant" };
                let width = width(graph, id);
                format!("r.{getter}({})", self.constant(Constant::OfGraph(index, width), width))
            }
            Node::Binary(Operator::Add, a, b) => format!("v{} + v{}", v(a), v(b)),
            Node::Binary(Operator::Sub, a, b) => format!("v{} - v{}", v(a), v(b)),
            Node::Binary(Operator::Mul, a, b) => format!("v{} * v{}", v(a), v(b)),
            Node::Inverse(a) => format!("v{}.inverse()", v(a)),
            Node::Combined([a, b, c, d]) => {
                format!("QM31::from(v{}, v{}, v{}, v{})", v(a), v(b), v(c), v(d))
            }
        };
        let cost = match node {
            Node::Binary(Operator::Mul, a, b) => width(graph, a) * width(graph, b),
            Node::Inverse(_) => INVERSE_COST,
            _ => width(graph, id),
        };
        (value, cost)
    }
}

/// In coordinates.
fn width(graph: &Graph, id: Id) -> usize {
    match graph.field(id) {
        Field::Base => 1,
        Field::Extension => 4,
    }
}
