//! LogUp interaction traces, generated on the device from the AIR that constrains them.

use std::ops::Range;

use limbwise_air::{ColumnId, Counted, Entries, PendingSum};
use limbwise_field_cuda::{M31, QM31};
use limbwise_runtime::{Error, Result, View};
use num_traits::Zero;
use rustc_hash::FxHashMap;
use stwo::core::fields::qm31::SecureField;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{
    FrameworkEval, INTERACTION_TRACE_IDX, ORIGINAL_TRACE_IDX, PREPROCESSED_TRACE_IDX,
};
use tracing::debug_span;

use super::list::{Recorded, record_all, span};
use super::{lookups, multiplicities, tracer};
use crate::column::OnDevice;
use crate::{Evaluation, Gpu, GpuComponent, Stage};

/// Counts the multiplicities of tables and generates the LogUp interaction trace, from the entries that
/// each AIR adds to its relations.
///
/// The columns and the claimed sums equal those of stwo's `LogupTraceGenerator`, with lookups batched
/// as the AIR batches them. The argument is that of Haböck, [Multivariate lookups based on logarithmic
/// derivatives](https://eprint.iacr.org/2022/1530) (2022).
///
/// # Examples
///
/// ```
/// use limbwise_stwo::{Gpu, Logup};
/// use num_traits::{One, Zero};
/// use stwo::core::channel::Blake2sChannel;
/// use stwo::core::fields::m31::M31;
/// use stwo_constraint_framework::{EvalAtRow, FrameworkEval, RelationEntry, relation};
///
/// relation!(Values, 1);
///
/// /// The second column is a permutation of the first.
/// struct Permutation(Values);
///
/// impl FrameworkEval for Permutation {
///     fn log_size(&self) -> u32 {
///         2
///     }
///
///     fn max_constraint_log_degree_bound(&self) -> u32 {
///         3
///     }
///
///     fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
///         for multiplicity in [E::EF::one(), -E::EF::one()] {
///             let value = eval.next_trace_mask();
///             eval.add_to_relation(RelationEntry::new(&self.0, multiplicity, &[value]));
///         }
///         eval.finalize_logup_in_pairs();
///         eval
///     }
/// }
///
/// # let gpu = Gpu::new(&limbwise_runtime::testing::device())?;
/// let trace = gpu.upload_slices(&[[1, 2, 3, 4].map(M31), [3, 1, 4, 2].map(M31)])?;
/// // A real prover commits to the trace before it draws the relation.
/// let air = Permutation(Values::draw(&mut Blake2sChannel::default()));
///
/// let mut logup = Logup::new(&gpu, [])?;
/// logup.add(&air, &trace)?;
/// let (columns, claimed_sum) = logup.finish()?.remove(0);
/// assert!(columns.len() == 4 && claimed_sum.is_zero());
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Logup {
    gpu: Gpu,
    preprocessed: FxHashMap<PreProcessedColumnId, Evaluation>,
    queued: Vec<Queued>,
}

/// The interaction columns and the claimed sum of one AIR.
type Queued = (Vec<Evaluation>, PendingSum<QM31>);

impl Logup {
    /// Starts an interaction trace, given the preprocessed columns that lookups may read.
    ///
    /// Committing consumes a column, so keep a clone of each column that is committed before this
    /// call. Cloning an [`Evaluation`] copies no data.
    ///
    /// # Errors
    ///
    /// This call does not fail. [`Self::add`] loads the kernels, and reports any failure to do so.
    pub fn new(
        gpu: &Gpu,
        preprocessed: impl IntoIterator<Item = (PreProcessedColumnId, Evaluation)>,
    ) -> Result<Self> {
        let preprocessed = preprocessed.into_iter().collect();
        Ok(Self { gpu: gpu.clone(), preprocessed, queued: Vec::new() })
    }

    /// Counts how often the lookups of all components use each row of the `tables`, and adds the counts
    /// to the tables' multiplicity columns in `trace`, which is the whole main trace.
    ///
    /// A multiplicity column is any main column of a table that is, alone or negated, the multiplicity
    /// of one of its entries. It starts as `GpuColumn::zeros`, or with the counts of public lookups. A
    /// tuple that several rows hold is counted in the first. Lookups that no table holds are ignored.
    ///
    /// The proof's relations are drawn only after these columns are committed. So make the components
    /// with relations that are drawn from any other channel. Do not use `dummy`, under which
    /// different relations are equal.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::add_all`], and [`Error::Invalid`] if two entries share a multiplicity
    /// column. `trace` is then unchanged.
    pub fn count(
        &self,
        others: &[&dyn GpuComponent],
        tables: &[&dyn GpuComponent],
        trace: &mut [Evaluation],
    ) -> Result<()> {
        let _span = debug_span!("count").entered();
        let components = [others, tables].concat();
        let (spans, airs) = (main_spans(&components, trace)?, record_all(&components)?);
        self.gpu.load(&airs, &[Stage::Multiplicities])?;
        let entries = airs.iter().enumerate().map(|(position, air)| Entries {
            graph: &air.graph,
            fractions: &air.traced.entries,
            log_size: air.log_size,
            multiplicities: (position >= others.len()).then_some(ORIGINAL_TRACE_IDX),
        });
        let column = |air: usize, id| self.column(&airs[air], &trace[spans[air].clone()], id);
        let counted = multiplicities(&self.gpu).count(&Vec::from_iter(entries), column)?;

        let mut replaced = Vec::new();
        for (Counted { ids, columns }, span) in counted.into_iter().zip(spans) {
            let positions = ids.into_iter().map(|id| span.start + id.index);
            replaced.extend(positions.zip(self.gpu.evaluations(columns)?));
        }
        replaced.into_iter().for_each(|(position, column)| trace[position] = column);
        Ok(())
    }

    /// Queues the interaction traces of components, which hold the relations that were drawn. `trace`
    /// is the whole main trace. Missing kernels are first compiled on all cores.
    ///
    /// A disabled component gets stwo's `zero_padding` columns, and a claimed sum of zero.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::add`], and [`Error::Invalid`] if `trace` lacks a component's columns.
    pub fn add_all(
        &mut self,
        components: &[&dyn GpuComponent],
        trace: &[Evaluation],
    ) -> Result<()> {
        let _span = debug_span!("logup").entered();
        let mut is_compiled = false;
        for (position, own) in main_spans(components, trace)?.into_iter().enumerate() {
            // The GPU works on one component while the next is recorded.
            let (component, air) = (components[position], components[position].record()?);
            if !is_compiled && !air.programs(&self.gpu, Stage::Interaction)?.is_empty() {
                self.gpu.compile_all(&components[position..], &[Stage::Interaction])?;
                is_compiled = true;
            }
            let (mut columns, sum) = self.generate(&air, &trace[own])?;
            if component.is_disabled() {
                let width = span(component, INTERACTION_TRACE_IDX).len();
                columns.resize_with(width, Evaluation::zero_padding);
            }
            self.queued.push((columns, sum));
        }
        Ok(())
    }

    /// Queues the interaction trace of one AIR, which holds the relations that were drawn. `trace` is
    /// the AIR's own columns of the main trace.
    ///
    /// An AIR without lookups gets no columns and a claimed sum of zero.
    ///
    /// # Errors
    ///
    /// The errors of [`Gpu::compile`]. [`Error::Invalid`] if `trace` has the wrong number of columns
    /// or rows, or if a lookup reads a column that is neither in `trace` nor among the preprocessed
    /// columns. [`Error::OutOfMemory`] if the interaction trace does not fit.
    pub fn add(&mut self, air: &impl FrameworkEval, trace: &[Evaluation]) -> Result<()> {
        let _span = debug_span!("logup").entered();
        let air = tracer::trace(air, SecureField::zero())?;
        let expected_columns = air.traced.columns(ORIGINAL_TRACE_IDX);
        Error::check_len("columns of a component", expected_columns, trace.len())?;
        self.queued.push(self.generate(&air, trace)?);
        Ok(())
    }

    /// Waits for the device once, and returns the interaction columns and the claimed sum of each AIR.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] of the kind [`BadWitness`](limbwise_runtime::InvalidKind::BadWitness) if
    /// a denominator is zero in some row, and [`Error::OutOfMemory`] or
    /// [`Error::Faulted`] if the device is full or has failed.
    pub fn finish(self) -> Result<Vec<(Vec<Evaluation>, SecureField)>> {
        let (columns, pending): (Vec<_>, Vec<_>) = self.queued.into_iter().unzip();
        let sums = lookups(&self.gpu).claimed_sums(&pending)?;
        Ok(columns.into_iter().zip(sums.into_iter().map(SecureField::from_device)).collect())
    }

    fn generate(&self, air: &Recorded, own: &[Evaluation]) -> Result<Queued> {
        let Recorded { traced, graph, log_size } = air;
        let column = |id| self.column(air, own, id);
        let (matrix, sum) =
            lookups(&self.gpu).generate(graph, &traced.fractions, *log_size, column)?;
        Ok((self.gpu.evaluations(matrix)?, sum))
    }

    /// Finds a column that a lookup reads. `own` is the AIR's columns of the main trace.
    fn column<'a>(
        &'a self,
        air: &Recorded,
        own: &'a [Evaluation],
        ColumnId { matrix: tree, index }: ColumnId,
    ) -> Result<View<'a, M31>> {
        match tree {
            ORIGINAL_TRACE_IDX => {
                Error::check_index("column of a component", index, own.len())?;
                own[index].view(&self.gpu)
            }
            PREPROCESSED_TRACE_IDX => {
                let id = &air.traced.preprocessed[index];
                let missing = || {
                    let expected = format_args!("{:?}", id.id);
                    Error::invalid("preprocessed columns", expected, "none of that name")
                };
                self.preprocessed.get(id).ok_or_else(missing)?.view(&self.gpu)
            }
            _ => Err(Error::invalid(
                "column in a lookup",
                "one of the preprocessed or the main trace",
                format_args!("one of tree {tree}"),
            )),
        }
    }
}

/// Returns where each component's columns lie in the main trace.
fn main_spans(components: &[&dyn GpuComponent], trace: &[Evaluation]) -> Result<Vec<Range<usize>>> {
    let spans = Vec::from_iter(components.iter().map(|&own| span(own, ORIGINAL_TRACE_IDX)));
    let needed = spans.iter().map(|span| span.end).max().unwrap_or(0);
    Error::check_range("main columns that the components read", 0..=trace.len(), needed)?;
    Ok(spans)
}
