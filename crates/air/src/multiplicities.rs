//! Counts how often an AIR's lookups use each row of a table.
//!
//! Under random challenges, two entries have the same denominator only if they are the same tuple
//! of the same relation. So a hash table of the tables' denominators matches every lookup with its
//! row, whatever the table holds and however it is laid out.
#![expect(unsafe_code, reason = "kernel launches")]

use std::sync::OnceLock;

use limbwise_field_cuda::{Extension, Matrix};
use limbwise_runtime::{
    Buffer, Device, Error, Headers, Launch, Program, Result, Variant, View, kernels, source,
};

use crate::cache::ShapeCache;
use crate::codegen::Statement;
use crate::dag::{Id, Node, Operator, ZERO};
use crate::part::{self, ColumnTable, ConstantTable, table_bytes};
use crate::{ColumnId, Fraction, Graph, MAX_LOG_SIZE, RowOrder, THREADS};

/// Stands for the first cell of an entry that belongs to no table.
const NOT_A_TABLE: u32 = u32::MAX;

/// The hash table is at most half full, which keeps its probes short.
const SLOTS_PER_CELL: usize = 2;

/// A tag, and a table cell with its padding.
type Slot = [u64; 2];

kernels! {
    pub(crate) struct Kernels<E: Extension> {
        fn match_entries(
            index: *mut Slot,
            slots: u64,
            tallies: *mut u64,
            first_cells: *const u32,
            columns: ColumnTable<E>,
            constants: ConstantTable,
            log_size: u32,
        );
    }
}

kernels! {
    pub(crate) struct Balance<E: Extension> {
        fn balance(
            column: *mut E::Base,
            initial: *const E::Base,
            tallies: *const u64,
            is_negated: u32,
            log_size: u32,
        );
    }
}

pub(crate) fn program<E: Extension>(order: RowOrder, statements: &str) -> Program {
    let program = part::program::<E>(source!("entries.cu"), order, statements);
    program.with(tally()).define("NOT_A_TABLE", format_args!("{NOT_A_TABLE}u"))
}

pub(crate) fn balance_program<E: Extension>() -> Program {
    let program = Program::new(source!("multiplicities.cu")).with(E::headers()).with(tally());
    program.define("THREADS", THREADS)
}

fn tally() -> Headers {
    Headers::default().include([source!("tally.cuh")])
}

/// The lookup entries of one AIR, before any batching.
#[derive(Clone, Copy, Debug)]
pub struct Entries<'a, E> {
    /// The AIR's graph. Its challenges must be random, but need not be those of the proof.
    pub graph: &'a Graph<E>,
    /// The multiplicity and the combined tuple of each entry. Multiplicities lie in the base field.
    pub fractions: &'a [Fraction<E>],
    /// The log2 of the number of rows.
    pub log_size: u32,
    /// For an AIR that holds tables, the `matrix` of their multiplicity columns. An entry belongs to
    /// a table if its numerator is the current cell of such a column, or that cell's negation.
    pub multiplicities: Option<usize>,
}

/// The multiplicity columns of one AIR.
#[derive(Debug)]
pub struct Counted<E: Extension> {
    /// The name of each column of `columns`.
    pub ids: Vec<ColumnId>,
    /// The values of the columns.
    pub columns: Matrix<E::Base>,
}

/// Compiles lookup entries to kernels, keeps those kernels, and counts multiplicities.
///
/// # Examples
///
/// Column 0 looks its values up in column 1, whose multiplicities are a column of matrix 1.
///
/// ```
/// use limbwise_air::{ColumnId, Entries, Fraction, Graph, Multiplicities, RowOrder, Symbol};
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let columns = [[7, 5, 7, 7], [5, 6, 7, 8], [0; 4]].map(|column| column.map(KoalaBear::from));
/// let trace = Matrix::upload(&gpu, &columns)?;
/// let challenge = KoalaBear4::new([5, 6, 7, 8].map(KoalaBear::from));
///
/// let (fractions, graph) = Graph::<KoalaBear4>::record(|| {
///     let multiplicity = Symbol::cell(ColumnId { matrix: 1, index: 2 }, 0);
///     [(0, Symbol::ONE), (1, -multiplicity)].map(|(index, numerator)| {
///         let value = Symbol::cell(ColumnId { matrix: 0, index }, 0);
///         Fraction { numerator, denominator: Symbol::constant(challenge) - value }
///     })
/// });
/// let air = Entries { graph: &graph, fractions: &fractions, log_size: 2, multiplicities: Some(1) };
/// let counter = Multiplicities::new(&gpu, RowOrder::NATURAL);
/// let counted = counter.count(&[air], |_, id| trace.column(id.index))?;
/// assert_eq!(counted[0].columns.download()?, [[1, 0, 3, 0].map(KoalaBear::from)]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Multiplicities<E> {
    device: Device,
    order: RowOrder,
    cache: ShapeCache<Kernels<E>>,
    balance: OnceLock<Balance<E>>,
}

/// A column of multiplicities, with the position of its first row among all tables' cells.
#[derive(Clone, Copy)]
struct Table {
    column: ColumnId,
    is_negated: bool,
    first_cell: usize,
}

impl<E: Extension> Multiplicities<E> {
    /// The number of 64-bit sums in the tally of one cell.
    const TALLY: usize = size_of::<E::Base>() / size_of::<u32>();

    /// Prepares to count on columns in the given order. Nothing is compiled yet.
    pub fn new(device: &Device, order: RowOrder) -> Self {
        let (cache, balance) = (ShapeCache::new(Statement::Entry), OnceLock::new());
        Self { device: device.clone(), order, cache, balance }
    }

    /// Like [`Constraints::programs`](crate::Constraints::programs), for the entries of an AIR.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a symbol is not valid in `graph`.
    pub fn programs(&self, graph: &Graph<E>, fractions: &[Fraction<E>]) -> Result<Vec<Variant>> {
        let variant = |text: &str| Kernels::<E>::variant("", program::<E>(self.order, text));
        Ok(self.cache.missing(graph, &Fraction::roots(graph, fractions)?, variant))
    }

    /// Queues the count of the lookups of all `airs`, and returns the multiplicity columns of each.
    /// `column` returns the values of a column of the AIR at a position in `airs`.
    ///
    /// Each multiplicity is its initial value in `column`, plus the amount that cancels the other
    /// entries with its denominator. If several rows of tables hold one tuple, the first takes all
    /// its lookups. Lookups that no table holds are ignored, and all lookups read initial values.
    /// While it runs, the count takes 40 bytes for each multiplicity in a 31-bit field.
    ///
    /// # Errors
    ///
    /// The errors of `column`. [`Error::Invalid`] if a symbol is not valid in its graph, if a column
    /// has the wrong length, if two entries share a multiplicity column, or if there are 2^32
    /// multiplicities or more. [`Error::OutOfMemory`] if the count does not fit.
    pub fn count<'a>(
        &self,
        airs: &[Entries<E>],
        column: impl Fn(usize, ColumnId) -> Result<View<'a, E::Base>>,
    ) -> Result<Vec<Counted<E>>> {
        let mut cells = 0;
        let tables = airs.iter().map(|air| air.tables(&mut cells)).collect::<Result<Vec<_>>>()?;
        Error::check_range("multiplicities", 0..=NOT_A_TABLE as usize, cells)?;
        let tallies = self.tally(airs, &tables, cells, &column)?;

        let counted = airs.iter().zip(&tables).enumerate().map(|(position, (air, tables))| {
            let (rows, tables) = (1 << air.log_size, Vec::from_iter(tables.iter().flatten()));
            let mut columns = Matrix::alloc(&self.device, rows, tables.len())?;
            for (index, table) in tables.iter().enumerate() {
                let initial = column(position, table.column)?;
                Error::check_len("column of multiplicities", rows, initial.len())?;
                let tallies = tallies.slice(Self::TALLY * table.first_cell..)?;
                // SAFETY: both columns have `rows` rows, and the table has a tally for each.
                unsafe {
                    self.balance()?.balance(
                        Launch::covering(&self.device, rows, THREADS),
                        columns.column_mut(index)?,
                        initial,
                        tallies,
                        u32::from(table.is_negated),
                        air.log_size,
                    )?;
                }
            }
            Ok(Counted { ids: tables.iter().map(|table| table.column).collect(), columns })
        });
        counted.collect()
    }

    /// Returns the sum of the numerators that look up each of the tables' `cells`.
    fn tally<'a>(
        &self,
        airs: &[Entries<E>],
        tables: &[Vec<Option<Table>>],
        cells: usize,
        column: impl Fn(usize, ColumnId) -> Result<View<'a, E::Base>>,
    ) -> Result<Buffer<u64>> {
        let first_cell = |entry: &Option<Table>| entry.map_or(NOT_A_TABLE, |t| t.first_cell as u32);
        let first_cells = Vec::from_iter(tables.iter().flatten().map(first_cell));
        let uploaded = self.device.upload(&first_cells)?;

        let (mut launches, mut first_entry) = (Vec::new(), 0);
        for (position, air) in airs.iter().enumerate() {
            let load = |text: &str| Kernels::load(&self.device, &program::<E>(self.order, text));
            let roots = Fraction::roots(air.graph, air.fractions)?;
            for (part, kernels) in &*self.cache.get_or_load(air.graph, roots, load)? {
                let entries =
                    first_entry + part.statements.start..first_entry + part.statements.end;
                let columns = part.columns(air.log_size, 0, |id| column(position, id))?;
                let constants = part.constants(air.graph, &[]);
                launches.push((kernels.clone(), entries, columns, constants, air.log_size));
            }
            first_entry += air.fractions.len();
        }

        let slots = SLOTS_PER_CELL * cells + 1;
        let mut index = self.device.zeros::<Slot>(slots)?;
        let mut tallies = self.device.zeros(Self::TALLY * cells)?;
        for is_counting in [false, true] {
            for (kernels, entries, columns, constants, log_size) in &launches {
                let takes_part = |&first_cell: &u32| (first_cell == NOT_A_TABLE) == is_counting;
                if cells == 0 || !first_cells[entries.clone()].iter().any(takes_part) {
                    continue;
                }
                // SAFETY: the generated code names only the part's columns, constants and entries.
                // `Part::columns` has checked the length of each column. Each row of a table has a
                // tally, and the index has more slots than there are rows.
                unsafe {
                    kernels.match_entries(
                        Launch::covering(&self.device, 1 << log_size, THREADS),
                        &mut index,
                        slots as u64,
                        is_counting.then(|| tallies.view_mut()),
                        uploaded.slice(entries.clone())?,
                        &columns[..],
                        table_bytes(constants),
                        *log_size,
                    )?;
                }
            }
        }
        Ok(tallies)
    }

    fn balance(&self) -> Result<&Balance<E>> {
        if let Some(loaded) = self.balance.get() {
            return Ok(loaded);
        }
        let loaded = Balance::load(&self.device, &balance_program::<E>())?;
        Ok(self.balance.get_or_init(|| loaded))
    }
}

impl<E: Extension> Entries<'_, E> {
    /// Returns the table of each entry that has one, and adds the tables' rows to `cells`.
    fn tables(&self, cells: &mut usize) -> Result<Vec<Option<Table>>> {
        Error::check_range("log size of a trace", 0..=MAX_LOG_SIZE, self.log_size)?;
        let mut tables = Vec::<Option<Table>>::new();
        for numerator in self.graph.ids(self.fractions.iter().map(|entry| entry.numerator))? {
            let table = self.table(numerator, *cells);
            if let Some(Table { column, .. }) = table {
                if tables.iter().flatten().any(|earlier| earlier.column == column) {
                    return Err(Error::invalid("entries of a multiplicity column", 1, "several"));
                }
                *cells += 1 << self.log_size;
            }
            tables.push(table);
        }
        Ok(tables)
    }

    fn table(&self, numerator: Id, first_cell: usize) -> Option<Table> {
        let (cell, is_negated) = match self.graph.dag.node(numerator) {
            Node::Binary(Operator::Sub, ZERO, cell) => (cell, true),
            _ => (numerator, false),
        };
        let Node::Cell { column, offset: 0 } = self.graph.dag.node(cell) else { return None };
        (Some(column.matrix) == self.multiplicities).then_some(Table {
            column,
            is_negated,
            first_cell,
        })
    }
}
