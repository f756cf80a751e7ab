//! Interaction traces, made on the device from the AIR that constrains them.

use limbwise_field_cuda::M31;
use limbwise_runtime::{Buffer, Error, Result};
use num_traits::Zero;
use rustc_hash::FxHashMap;
use stwo::core::fields::qm31::SecureField;
use stwo::core::poly::circle::CanonicCoset;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{FrameworkEval, ORIGINAL_TRACE_IDX, PREPROCESSED_TRACE_IDX};
use tracing::debug_span;

use super::graph::ColumnId;
use super::{fractions, running_sums, tracer};
use crate::column::OnDevice;
use crate::{Evaluation, Gpu, GpuColumn};

/// The coordinates of a component's sum, and whether a denominator was zero.
const OUTCOME_WORDS: usize = 5;

/// Makes the logup trace of one component after another, from the entries that each AIR adds to its
/// relations. The columns and the sums are those of stwo's `LogupTraceGenerator`, batched as the
/// AIR batches them.
#[derive(Debug)]
pub struct Logup {
    gpu: Gpu,
    running_sums: running_sums::Kernels,
    preprocessed: FxHashMap<PreProcessedColumnId, Evaluation>,
    /// The columns of each AIR, and its outcome.
    queued: Vec<(Vec<Evaluation>, Buffer<M31>)>,
}

impl Logup {
    /// With the preprocessed columns that lookups may read. Cloning an [`Evaluation`] copies
    /// nothing, so keep one of each column that is committed before this.
    pub fn new(
        gpu: &Gpu,
        preprocessed: impl IntoIterator<Item = (PreProcessedColumnId, Evaluation)>,
    ) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            running_sums: running_sums::Kernels::load(gpu.device(), &running_sums::program())?,
            preprocessed: preprocessed.into_iter().collect(),
            queued: Vec::new(),
        })
    }

    /// Queues the work for an AIR, with the relations that were drawn, on its own columns of the
    /// main trace. An AIR with no lookups gets no columns, and a sum of zero. Do not add one
    /// that is disabled: its columns are stwo's `zero_padding`.
    pub fn add(&mut self, air: &impl FrameworkEval, trace: &[Evaluation]) -> Result<()> {
        let _span = debug_span!("logup").entered();
        let (gpu, log_size) = (&self.gpu, air.log_size());
        let (traced, graph) = tracer::trace(air, SecureField::zero())?;
        let rows = 1 << log_size;
        Error::check_len(
            "columns of a component",
            traced.columns(ORIGINAL_TRACE_IDX),
            trace.len(),
        )?;
        let column = |ColumnId { tree, index }| match tree {
            ORIGINAL_TRACE_IDX => trace[index].view(gpu),
            PREPROCESSED_TRACE_IDX => {
                let id = &traced.preprocessed[index];
                let missing = || {
                    Error::invalid(
                        "preprocessed columns",
                        format_args!("{:?}", id.id),
                        "none of that name",
                    )
                };
                self.preprocessed.get(id).ok_or_else(missing)?.view(gpu)
            }
            _ => Err(Error::invalid(
                "column in a lookup",
                "one of the preprocessed or the main trace",
                format_args!("one of tree {tree}"),
            )),
        };

        let (mut outcome, count) = (gpu.device().zeros(OUTCOME_WORDS)?, 4 * traced.batches.len());
        let mut columns = Vec::new();
        if count > 0 {
            let (mut totals, met_zero) = outcome.view_mut().split_at(4)?;
            let mut sums = gpu.device().alloc(count * rows)?;
            fractions::add(
                gpu,
                sums.view_mut(),
                met_zero,
                log_size,
                (&graph, &traced.batches),
                column,
            )?;
            self.running_sums
                .run(sums.view_mut().into_slice((count - 4) * rows..)?, &mut totals)?;
            let domain = CanonicCoset::new(log_size).circle_domain();
            let split = GpuColumn::split(gpu, sums, count)?.into_iter();
            columns.extend(split.map(|values| Evaluation::new(domain, values)));
        }
        self.queued.push((columns, outcome));
        Ok(())
    }

    /// Waits once, and gives the columns and the claimed sum of each AIR.
    pub fn finish(self) -> Result<Vec<(Vec<Evaluation>, SecureField)>> {
        let outcomes = Vec::from_iter(self.queued.iter().map(|(_, outcome)| outcome.view()));
        let words = self.gpu.device().concatenate(&outcomes)?.cast::<u32>()?.download()?;
        let outcomes = words.as_chunks::<OUTCOME_WORDS>().0;
        if let Some(index) = outcomes.iter().position(|&[.., met_zero]| met_zero != 0) {
            return Err(Error::invalid(
                "denominators of lookups",
                "no zero",
                format_args!("one in AIR {index}"),
            ));
        }
        let sums = outcomes.iter().map(|[sum @ .., _]| SecureField::from_words(sum));
        Ok(self.queued.into_iter().map(|(columns, _)| columns).zip(sums).collect())
    }
}
