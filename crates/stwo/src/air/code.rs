//! CUDA statements from a graph, for `constraints.cu` and `fractions.cu`. Each hands its row the
//! values of one constraint, or of one fraction.

use std::ops::Range;

use limbwise_field_cuda::{Element, M31, QM31};
use limbwise_runtime::{Error, Headers, Program, Result, Source, View, source};
use rustc_hash::{FxHashMap, FxHashSet};

use super::THREADS;
use super::graph::{ColumnId, Field, Graph, Id, Node, Operator};
use crate::column::OnDevice;

/// A part ends with the statement that takes it past so many operations of M31. That bounds the
/// time to compile it, and the values that it keeps in registers. But a part repeats what it shares
/// with earlier ones, and goes on until it has done as much anew, or the total could be quadratic.
const PART_COST: usize = 2000;
const INVERSE_COST: usize = 40;

/// The code of consecutive statements. It numbers its values, columns and constants as they first
/// appear, so parts of the same shape have the same text, and are compiled once.
#[derive(Default)]
pub(super) struct Part {
    pub(super) statements: Range<usize>,
    pub(super) text: String,
    pub(super) columns: Vec<ColumnId>,
    pub(super) constants: Vec<QM31>,
}

impl Part {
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
        .define("STATEMENTS", statements)
}

/// What a statement takes: a constraint, or a numerator and a denominator.
pub(super) trait Statement: Copy {
    fn values(&self) -> &[Id];
    /// Of taking them, in operations of M31.
    fn cost(self, graph: &Graph) -> usize;
}

impl Statement for Id {
    fn values(&self) -> &[Id] {
        std::slice::from_ref(self)
    }

    fn cost(self, graph: &Graph) -> usize {
        4 * width(graph, self)
    }
}

impl Statement for [Id; 2] {
    fn values(&self) -> &[Id] {
        self
    }

    fn cost(self, graph: &Graph) -> usize {
        INVERSE_COST + 12 * width(graph, self[1])
    }
}

#[derive(Default)]
struct Writer {
    part: Part,
    variables: FxHashMap<Id, usize>,
    column_numbers: FxHashMap<ColumnId, usize>,
    in_earlier_parts: FxHashSet<Id>,
    new_cost: usize,
    repeated_cost: usize,
}

pub(super) fn parts(graph: &Graph, statements: &[impl Statement]) -> Vec<Part> {
    let (mut parts, mut next, mut in_earlier_parts) = (Vec::new(), 0, FxHashSet::default());
    while next < statements.len() {
        let (mut writer, first) = (Writer { in_earlier_parts, ..Writer::default() }, next);
        while next < statements.len() && writer.new_cost < PART_COST.max(writer.repeated_cost) {
            writer.take(graph, next - first, statements[next]);
            next += 1;
        }
        parts.push(Part { statements: first..next, ..writer.part });
        in_earlier_parts = writer.in_earlier_parts;
        in_earlier_parts.extend(writer.variables.into_keys());
    }
    parts
}

impl Writer {
    /// Defines each value just before its first use. A stack, as sums can be very deep.
    fn take(&mut self, graph: &Graph, index: usize, statement: impl Statement) {
        let mut wanted = statement.values().to_vec();
        while let Some(&id) = wanted.last() {
            let waiting = wanted.len();
            if !self.variables.contains_key(&id) {
                let operands = graph.nodes[id].0.operands().rev();
                wanted.extend(operands.filter(|id| !self.variables.contains_key(id)));
                if wanted.len() > waiting {
                    continue;
                }
                self.define(graph, id);
            }
            wanted.pop();
        }
        let values = statement.values().iter().map(|id| format!(", v{}", self.variables[id]));
        self.part.text += &format!("r.take({index}{}); ", String::from_iter(values));
        self.new_cost += statement.cost(graph);
    }

    fn define(&mut self, graph: &Graph, id: Id) {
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
                self.part.constants.push(graph.constants[index].to_device());
                let getter = if field == Field::Base { "base_constant" } else { "constant" };
                format!("r.{getter}({})", self.part.constants.len() - 1)
            }
            Node::Binary(Operator::Add, a, b) => format!("v{} + v{}", v(a), v(b)),
            Node::Binary(Operator::Sub, a, b) => format!("v{} - v{}", v(a), v(b)),
            Node::Binary(Operator::Mul, a, b) => format!("v{} * v{}", v(a), v(b)),
            Node::Inverse(a) => format!("v{}.inverse()", v(a)),
            Node::Combined([a, b, c, d]) => {
                format!("QM31::from(v{}, v{}, v{}, v{})", v(a), v(b), v(c), v(d))
            }
        };
        let repeated = self.in_earlier_parts.contains(&id);
        *(if repeated { &mut self.repeated_cost } else { &mut self.new_cost }) += match node {
            Node::Binary(Operator::Mul, a, b) => width(graph, a) * width(graph, b),
            Node::Inverse(_) => INVERSE_COST,
            _ => width(graph, id),
        };
        self.part.text += &format!("const auto v{} = {value}; ", self.variables.len());
        self.variables.insert(id, self.variables.len());
    }
}

/// In coordinates.
fn width(graph: &Graph, id: Id) -> usize {
    match graph.field(id) {
        Field::Base => 1,
        Field::Extension => 4,
    }
}
