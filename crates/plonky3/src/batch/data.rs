//! What the proofs of one batch of AIRs share.

use std::fmt;

use limbwise_runtime::Error;
use p3_air::Air;
use p3_air::symbolic::{AirLayout, SymbolicExpressionExt};
use p3_batch_stark::CommonData;
use p3_batch_stark::common::{GlobalPreprocessed, PreprocessedInstanceMeta};
use p3_field::Algebra;
use p3_lookup::{InteractionSymbolicBuilder, LogUpGadget, Lookups};
use p3_lookup::{check_bus_widths, check_multiplicity_height_bound};
use p3_matrix::Matrix;

use crate::air::{Captured, Declared};
use crate::hashes::Challenge;
use crate::masks::Secrecy;
use crate::trace::CommittedTraces;
use crate::{Config, Hashes, Privacy, Prover, Result, StockConfig, Transparent};

/// The lookups and the committed preprocessed traces of some AIRs, like `p3_batch_stark::ProverData`.
/// The traces stay on the device for any number of proofs.
pub struct ProverData<H: Hashes, P: Privacy<H> = Transparent> {
    pub(super) common: CommonData<StockConfig<H, P>>,
    pub(super) preprocessed: Option<CommittedTraces<H>>,
    pub(super) shapes: Vec<Shape>,
}

/// The dimensions that an AIR had at the set-up.
#[derive(Debug)]
pub(super) struct Shape {
    pub(super) layout: AirLayout,
    height: usize,
}

impl Shape {
    pub(super) fn check(&self, layout: &AirLayout, height: usize) -> Result<(), Error> {
        let AirLayout { main_width, num_public_values, num_periodic_columns, .. } = self.layout;
        Error::check_len("rows of an instance", self.height, height)?;
        Error::check_len("columns of an instance", main_width, layout.main_width)?;
        Error::check_len("public values", num_public_values, layout.num_public_values)?;
        Error::check_len("periodic columns", num_periodic_columns, layout.num_periodic_columns)
    }
}

impl<H: Hashes, P: Privacy<H>> ProverData<H, P> {
    /// Sets up AIRs whose traces have `2^log_heights[i]` rows. In a hiding proof too, those are the
    /// heights without the masks.
    ///
    /// # Errors
    ///
    /// Those of [`prove`](crate::prove) that need no trace. Also
    /// [`Error::Lookups`](crate::Error::Lookups) if the tuples of a bus differ in width, or if a
    /// multiplicity could overflow.
    pub fn new<A>(prover: &Prover<H, P>, airs: &[A], log_heights: &[usize]) -> Result<Self>
    where
        A: Air<InteractionSymbolicBuilder<H::Val, Challenge<H>>>,
        SymbolicExpressionExt<H::Val, Challenge<H>>: Algebra<Challenge<H>>,
    {
        Self::with_lookup_budgets(prover, airs, log_heights, &vec![0; airs.len()])
    }

    /// Like [`Self::new`], but packs the lookups of each AIR up to a constraint degree of at least its
    /// budget, as Plonky3's `from_airs_and_degrees_with_lookup_budgets` does.
    ///
    /// # Errors
    ///
    /// Those of [`Self::new`], and [`Error::Runtime`](crate::Error::Runtime) if a budget gives a quotient
    /// more chunks than the blow-up, which Plonky3 refuses too.
    pub fn with_lookup_budgets<A>(
        prover: &Prover<H, P>,
        airs: &[A],
        log_heights: &[usize],
        budgets: &[usize],
    ) -> Result<Self>
    where
        A: Air<InteractionSymbolicBuilder<H::Val, Challenge<H>>>,
        SymbolicExpressionExt<H::Val, Challenge<H>>: Algebra<Challenge<H>>,
    {
        Error::check_range("AIRs of a batch", 1..=usize::MAX, airs.len())?;
        Error::check_len("heights", airs.len(), log_heights.len())?;
        Error::check_len("lookup budgets", airs.len(), budgets.len())?;
        let is_hiding = Config::<H, P>::IS_HIDING;
        let unpacked = Vec::from_iter(airs.iter().map(Lookups::from_air::<Challenge<H>, A>));
        check_bus_widths(&unpacked)?;

        let (mut shapes, mut lookups, mut metas, mut traces) = (vec![], vec![], vec![], vec![]);
        for (index, (air, unpacked)) in airs.iter().zip(unpacked).enumerate() {
            Error::check_range("log height", 0..=Config::<H, P>::MAX_LOG_SIZE, log_heights[index])?;
            let height = 1 << log_heights[index];
            prover.config.log_height(height, 1)?;
            let trace = air.preprocessed_trace().filter(|trace| trace.width > 0);
            let declared = Declared::of(air, trace.as_ref().map_or(0, Matrix::width), height)?;
            metas.push(trace.as_ref().map(|trace| PreprocessedInstanceMeta {
                matrix_index: traces.len(),
                width: trace.width,
                degree_bits: log_heights[index] + usize::from(is_hiding),
            }));
            if let Some(trace) = trace {
                Error::check_len("rows of a preprocessed trace", height, trace.height())?;
                traces.push((index, trace));
            }

            // Lookups share a column for as long as that leaves the quotient's degree as it is.
            let log_degree = |lookups: &Lookups<H::Val>| -> Result<_> {
                let captured = Captured::with_lookups(air, declared.layout, lookups)?;
                Ok(captured.log_quotient_degree(&declared, height, is_hiding))
            };
            let free_budget = 2usize
                .saturating_pow(log_degree(&unpacked)?)
                .saturating_add(usize::from(!is_hiding));
            let packed = unpacked.pack_same_bus(&LogUpGadget, free_budget.max(budgets[index]));
            if budgets[index] > free_budget
                && log_degree(&packed)? + u32::from(is_hiding) > prover.log_blowup()
            {
                let expected = "one whose quotient has no more chunks than the blow-up";
                return Err(Error::invalid("lookup budget", expected, budgets[index]).into());
            }
            lookups.push(packed);
            shapes.push(Shape { layout: declared.layout, height });
        }
        let heights = Vec::from_iter(shapes.iter().map(|shape| shape.height));
        check_multiplicity_height_bound(&lookups, &heights)?;

        let inputs =
            traces.iter().map(|(index, trace)| (trace.into(), !lookups[*index].is_empty()));
        let preprocessed = (!traces.is_empty())
            .then(|| prover.commit_traces(&Vec::from_iter(inputs), Secrecy::Public))
            .transpose()?;
        let global = preprocessed.as_ref().map(|preprocessed| GlobalPreprocessed {
            commitment: preprocessed.committed.cap.clone(),
            instances: metas,
            matrix_to_instance: traces.iter().map(|&(index, _)| index).collect(),
        });
        Ok(Self { common: CommonData::new(global, lookups), preprocessed, shapes })
    }

    /// Returns what `p3_batch_stark::verify_batch` needs. Unless the proofs are hiding, it equals what
    /// a verifier computes with Plonky3 alone. Otherwise the commitment has random salts.
    pub fn common(&self) -> &CommonData<StockConfig<H, P>> {
        &self.common
    }
}

impl<H: Hashes, P: Privacy<H>> fmt::Debug for ProverData<H, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProverData").field("shapes", &self.shapes).finish_non_exhaustive()
    }
}
