//! CUDA statements from a graph, for `constraints.cu` and `fractions.cu`. Each hands its row the
//! values of one constraint, or of a few fractions.

use std::fmt::Write;
use std::ops::Range;

use limbwise_field_cuda::{Element, M31, QM31, coordinates};
use limbwise_runtime::{Error, Headers, Inlined, Program, Result, Source, View, source};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The code of consecutive statements. It numbers its values, columns and constants as they first
/// appear, so parts of the same shape have the same text, and are compiled once.
#[derive(Default)]
pub(super) struct Part {
    pub(super) statements: Range<usize>,
    pub(super) text: String,
    pub(super) columns: Vec<ColumnId>,
    /// Coordinate by coordinate.
    pub(super) constants: Vec<M31>,
    /// Where each constraint's weight belongs among those.
    weights: Vec<usize>,
}

impl Part {
    /// Its constants, given the weights of all the AIR's constraints.
    pub(super) fn weighted_constants(&self, weights: &[QM31]) -> Vec<M31> {
        let mut constants = self.constants.clone();
        for (&word, &weight) in self.weights.iter().zip(&weights[self.statements.clone()]) {
            constants[word..word + 4].copy_from_slice(&coordinates(weight));
        }
        constants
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

/// Each proof writes its AIRs anew, so this allocates nothing.
macro_rules! append {
    ($text:expr, $($format:tt)+) => {
        write!($text, $($format)+).expect("a string takes any text")
    };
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
            writer.take(graph, statements[next]);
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
    fn take<S: Statement>(&mut self, graph: &Graph, statement: S) {
        let mut wanted = statement.values().to_vec();
        while let Some(&id) = wanted.last() {
            let waiting = wanted.len();
            if !self.variables.contains_key(&id) {
                let (combination, is_new) =
                    (graph.combination(id), |id: &Id| !self.variables.contains_key(id));
                match &combination {
                    Some((products, rest)) => wanted.extend(
                        products.iter().flatten().chain([rest]).rev().copied().filter(is_new),
                    ),
                    None => wanted.extend(graph.nodes[id].0.operands().rev().filter(is_new)),
                }
                if wanted.len() > waiting {
                    continue;
                }
                self.define(graph, id, combination);
            }
            wanted.pop();
        }
        let Part { text, constants, weights, .. } = &mut self.part;
        *text += "r.take(";
        if S::IS_WEIGHTED {
            append!(text, "{}, ", constants.len());
            weights.push(constants.len());
            constants.extend([M31::default(); 4]);
        }
        for (index, id) in statement.values().iter().enumerate() {
            append!(text, "{}v{}", if index > 0 { ", " } else { "" }, self.variables[id]);
        }
        *text += "); ";
        self.new_cost += statement.cost(graph);
    }

    fn define(&mut self, graph: &Graph, id: Id, combination: Option<(Vec<[Id; 2]>, Id)>) {
        append!(self.part.text, "const auto v{} = ", self.variables.len());
        let cost = match combination {
            Some((products, rest)) => self.write_combination(&products, rest),
            None => self.write_node(graph, id),
        };
        self.part.text += "; ";
        let repeated = self.in_earlier_parts.contains(&id);
        *(if repeated { &mut self.repeated_cost } else { &mut self.new_cost }) += cost;
        self.variables.insert(id, self.variables.len());
    }

    /// Returns its cost.
    fn write_combination(&mut self, products: &[[Id; 2]], rest: Id) -> usize {
        let (text, v) = (&mut self.part.text, |id: Id| self.variables[&id]);
        *text += "QM31Sum()";
        products
            .iter()
            .for_each(|&[weight, value]| append!(text, ".add(v{}, v{})", v(weight), v(value)));
        *text += ".reduce()";
        if rest != ZERO {
            append!(text, " + v{}", v(rest));
        }
        4 * (products.len() + 2)
    }

    /// Returns its cost.
    fn write_node(&mut self, graph: &Graph, id: Id) -> usize {
        let (node, v) = (graph.nodes[id].0, |id: Id| self.variables[&id]);
        let Part { text, columns, constants, .. } = &mut self.part;
        match node {
            Node::Zero => *text += "M31::zero()",
            Node::One => *text += "M31::one()",
            Node::Cell { column, offset } => {
                let number = *self.column_numbers.entry(column).or_insert_with(|| {
                    columns.push(column);
                    columns.len() - 1
                });
                match offset {
                    0 => append!(text, "r.cell({number})"),
                    // Every size of a trace divides 2^32.
                    _ => append!(text, "r.cell({number}, {}u)", offset as u32),
                }
            }
            Node::Constant(index, field) => {
                let getter = if field == Field::Base { "base_constant" } else { "constant" };
                append!(text, "r.{getter}({})", constants.len());
                constants
                    .extend(&coordinates(graph.constants[index].to_device())[..width(graph, id)]);
            }
            Node::Binary(Operator::Add, a, b) => append!(text, "v{} + v{}", v(a), v(b)),
            Node::Binary(Operator::Sub, a, b) => append!(text, "v{} - v{}", v(a), v(b)),
            Node::Binary(Operator::Mul, a, b) => append!(text, "v{} * v{}", v(a), v(b)),
            Node::Inverse(a) => append!(text, "v{}.inverse()", v(a)),
            Node::Combined([a, b, c, d]) => {
                append!(text, "QM31::from(v{}, v{}, v{}, v{})", v(a), v(b), v(c), v(d))
            }
        }
        match node {
            Node::Binary(Operator::Mul, a, b) => width(graph, a) * width(graph, b),
            Node::Inverse(_) => INVERSE_COST,
            _ => width(graph, id),
        }
    }
}

/// In coordinates.
fn width(graph: &Graph, id: Id) -> usize {
    match graph.field(id) {
        Field::Base => 1,
        Field::Extension => 4,
    }
}
