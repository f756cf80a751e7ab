//! The columns and constants that one generated kernel reads, and their launch parameters.
#![expect(unsafe_code, reason = "constants are passed as bytes")]

use std::ops::Range;

use ark_ff::Field;
use limbwise_field_cuda::Extension;
use limbwise_runtime::{Error, Headers, Inlined, Plain, Program, Result, Source, View, source};

use crate::{ColumnId, Graph, RowOrder, THREADS};

// Together, the three tables nearly fill the 4 KiB that a launch has for parameters. Entries beyond
// these sizes are uploaded with the launch.
const INLINED_COLUMNS: usize = 128;
const INLINED_CONSTANT_BYTES: usize = 2928;
const INLINED_INVERSE_BYTES: usize = 32;

pub(crate) type ColumnTable<E> = Inlined<*const <E as Extension>::Base, INLINED_COLUMNS>;
// These two hold base-field elements. They are declared in bytes, because the length of a Rust array
// cannot depend on the size of a generic type.
pub(crate) type ConstantTable = Inlined<u8, INLINED_CONSTANT_BYTES>;
pub(crate) type InverseTable = Inlined<u8, INLINED_INVERSE_BYTES>;

/// The argument for a [`ConstantTable`] or an [`InverseTable`].
pub(crate) fn table_bytes<T: Plain>(values: &[T]) -> &[u8] {
    // SAFETY: a `Plain` type has no padding, so every byte of the slice is initialised.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// The program of a kernel template, with `statements` as its generated code.
pub(crate) fn program<E: Extension>(
    template: Source,
    order: RowOrder,
    statements: &str,
) -> Program {
    Program::new(template)
        .with(E::headers())
        .with(order.headers())
        .with(Headers::default().include([source!("cells.cuh")]))
        .define("THREADS", THREADS)
        .define("INLINED_COLUMNS", INLINED_COLUMNS)
        .define("INLINED_CONSTANT_BYTES", INLINED_CONSTANT_BYTES)
        .define("INLINED_INVERSE_BYTES", INLINED_INVERSE_BYTES)
        .define("STATEMENTS", statements)
}

/// The inputs of one kernel, which evaluates a run of consecutive statements.
#[derive(Debug)]
pub(crate) struct Part {
    /// The positions of the part's statements among those of the AIR.
    pub(crate) statements: Range<usize>,
    columns: Vec<Column>,
    /// Each constant, with the number of its coordinates that the kernel reads.
    constants: Vec<(Constant, usize)>,
    /// The number of base-field elements in the constant table.
    table_len: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Column {
    /// A column with a value for every row of the domain.
    Full(ColumnId),
    /// One period of a column, with the logarithm of the period in trace rows.
    Periodic(ColumnId, u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Constant {
    /// The graph's constant with this index.
    OfGraph(usize),
    /// The weight of the constraint with this index.
    Weight(usize),
}

impl Part {
    pub(crate) fn new(first_statement: usize) -> Self {
        let statements = first_statement..first_statement;
        Self { statements, columns: Vec::new(), constants: Vec::new(), table_len: 0 }
    }

    /// Adds a column, and returns its position in the column table.
    pub(crate) fn push_column(&mut self, column: Column) -> usize {
        self.columns.push(column);
        self.columns.len() - 1
    }

    /// Adds a constant of `width` coordinates, and returns its position in the constant table.
    pub(crate) fn push_constant(&mut self, constant: Constant, width: usize) -> usize {
        self.constants.push((constant, width));
        self.table_len += width;
        self.table_len - width
    }

    /// The constant table for one proof.
    pub(crate) fn constants<E: Extension>(&self, graph: &Graph<E>, weights: &[E]) -> Vec<E::Base> {
        let mut table = Vec::with_capacity(self.table_len);
        for &(constant, width) in &self.constants {
            let value = match constant {
                Constant::OfGraph(index) => &graph.constants[index],
                Constant::Weight(index) => &weights[index],
            };
            let end = table.len() + width;
            Field::to_base_prime_field_elements(value)
                .for_each(|coordinate| table.push(coordinate));
            table.truncate(end);
        }
        table
    }

    /// The column table for a domain of `2^log_size` rows, which is `2^log_blowup` times the trace.
    /// The length of every column is checked.
    pub(crate) fn columns<'a, T: Plain>(
        &self,
        log_size: u32,
        log_blowup: u32,
        view_of: impl Fn(ColumnId) -> Result<View<'a, T>>,
    ) -> Result<Vec<View<'a, T>>> {
        let mut table = Vec::with_capacity(self.columns.len());
        for &column in &self.columns {
            let (what, id, log_len) = match column {
                Column::Full(id) => ("column of an AIR", id, log_size),
                Column::Periodic(id, log_period) => {
                    Error::check_range("log period", 0..=log_size - log_blowup, log_period)?;
                    ("periodic column", id, log_period + log_blowup)
                }
            };
            let view = view_of(id)?;
            Error::check_len(what, 1 << log_len, view.len())?;
            table.push(view);
        }
        Ok(table)
    }
}
