//! An AIR as Plonky3's symbolic builders capture it, and as `limbwise-air` takes it.

mod translate;

use std::convert::Infallible;

use limbwise_air::{Fraction, Graph, Symbol};
use limbwise_runtime::{Error as RuntimeError, map_on_threads};
use p3_air::symbolic::constraint_degree_from_poly_degree;
use p3_air::symbolic::{AirLayout, ConstraintLayout, SymbolicAirBuilder, SymbolicExpr};
use p3_air::symbolic::{SymLeaf, SymbolicExpression, SymbolicExpressionExt};
use p3_air::{Air, BaseAir};
use p3_commit::PeriodicColumns;
use p3_field::Algebra;
use p3_lookup::{
    IndexedLookupBuilder, InteractionSymbolicBuilder, LogUpGadget, Lookup, LookupProtocol,
};
use translate::{Domain, Translator};
pub(crate) use translate::{
    Inputs, LookupValues, MAIN, PERIODIC, PERMUTATION, PREPROCESSED, SELECTORS,
};

use crate::{Error, Result, TraceField};

/// The number of constraints in one graph. It is fixed, so that kernels do not depend on the host's cores.
const GROUP: usize = 256;
/// At most this many threads record graphs. More would take cores from the upload of the trace.
const MAX_THREADS: usize = 4;

/// What an AIR declares about itself.
#[derive(Clone, Debug)]
pub(crate) struct Declared<F> {
    pub(crate) layout: AirLayout,
    pub(crate) periodic: Vec<Vec<F>>,
    pub(crate) opens_next_main: bool,
    pub(crate) opens_next_preprocessed: bool,
    min_degree: usize,
}

impl<F: TraceField> Declared<F> {
    /// `preprocessed_width` is that of the committed trace, which Plonky3 trusts over the AIR's word.
    pub(crate) fn of(
        air: &impl BaseAir<F>,
        preprocessed_width: usize,
        height: usize,
    ) -> Result<Self> {
        if !air.public_boundary_io().is_empty() {
            return Err(Error::Unsupported { feature: "boundary-IO public values" });
        }
        let declared_width = air.preprocessed_width();
        if preprocessed_width < declared_width {
            RuntimeError::check_len("preprocessed columns", declared_width, preprocessed_width)?;
        }
        let periodic = air.periodic_columns().into_owned();
        RuntimeError::check_len("periodic columns", air.num_periodic_columns(), periodic.len())?;
        PeriodicColumns::new(&periodic, height)?;
        Ok(Self {
            layout: AirLayout { preprocessed_width, ..AirLayout::from_air(air) },
            periodic,
            opens_next_main: !air.main_next_row_columns().is_empty(),
            opens_next_preprocessed: !air.preprocessed_next_row_columns().is_empty(),
            min_degree: air.max_constraint_degree().unwrap_or(0),
        })
    }

    pub(crate) fn log_periods(&self) -> Vec<u32> {
        self.periodic.iter().map(|column| column.len().ilog2()).collect()
    }
}

/// The constraints of an AIR. Only those over the extension can read challenges.
pub(crate) struct Captured<F: TraceField> {
    pub(crate) base: BaseConstraints<F>,
    pub(crate) extension: ExtensionConstraints<F>,
    /// The position of each constraint among all of them.
    pub(crate) positions: ConstraintLayout,
}

pub(crate) struct BaseConstraints<F: TraceField>(Vec<SymbolicExpression<F>>);

pub(crate) struct ExtensionConstraints<F: TraceField>(Vec<SymbolicExpressionExt<F, F::Challenge>>);

/// Symbols with their graph.
pub(crate) struct Recorded<F: TraceField, T = Symbol<<F as TraceField>::NativeChallenge>> {
    pub(crate) symbols: Vec<T>,
    pub(crate) graph: Graph<F::NativeChallenge>,
}

impl<F: TraceField, T> Recorded<F, T> {
    fn new<'a>(
        inputs: Inputs<'a, F>,
        domain: Domain,
        record: impl FnOnce(&mut Translator<'a, F>) -> Vec<T>,
    ) -> Self {
        let (symbols, graph) = Graph::record(|| record(&mut Translator::new(inputs, domain)));
        Self { symbols, graph }
    }
}

impl<F: TraceField> Captured<F> {
    pub(crate) fn of(
        air: &impl Air<SymbolicAirBuilder<F, F::Challenge>>,
        layout: AirLayout,
    ) -> Self {
        let mut builder = SymbolicAirBuilder::new(layout);
        air.eval(&mut builder);
        Self {
            base: BaseConstraints(builder.base_constraints()),
            extension: ExtensionConstraints(builder.extension_constraints()),
            positions: builder.constraint_layout(),
        }
    }

    /// Captures the AIR's own constraints, and then those of LogUp on its lookups.
    pub(crate) fn with_lookups(
        air: &impl Air<InteractionSymbolicBuilder<F, F::Challenge>>,
        layout: AirLayout,
        lookups: &[Lookup<F>],
    ) -> Result<Self>
    where
        SymbolicExpressionExt<F, F::Challenge>: Algebra<F::Challenge>,
    {
        let terminals = usize::from(!lookups.is_empty());
        let mut builder = InteractionSymbolicBuilder::new(AirLayout {
            permutation_width: lookups.len() + terminals,
            num_permutation_challenges: LogUpGadget.num_challenges() * lookups.len(),
            num_permutation_values: terminals,
            ..layout
        });
        LogUpGadget.eval_air_and_lookups(air, &mut builder, lookups);
        if builder.num_indexed_reads() + builder.num_indexed_tables() > 0 {
            return Err(Error::Unsupported { feature: "indexed lookups" });
        }
        Ok(Self {
            base: BaseConstraints(builder.base_constraints()),
            extension: ExtensionConstraints(builder.extension_constraints()),
            positions: builder.constraint_layout(),
        })
    }

    /// Returns the log2 of the quotient's degree, as a multiple of the committed trace's. This is
    /// Plonky3's `get_log_num_quotient_chunks`, which would evaluate the AIR once more.
    pub(crate) fn log_quotient_degree(
        &self,
        air: &Declared<F>,
        height: usize,
        is_hiding: bool,
    ) -> u32 {
        fn highest(
            constraints: &[SymbolicExpr<impl SymLeaf>],
            height: usize,
            periods: &[usize],
        ) -> usize {
            let degrees = constraints.iter().map(|constraint| match periods {
                [] => constraint.degree_multiple(),
                _ => constraint_degree_from_poly_degree(
                    constraint.poly_degree(height, periods),
                    height,
                ),
            });
            degrees.max().unwrap_or(0)
        }
        let periods = Vec::from_iter(air.periodic.iter().map(Vec::len));
        let degree = highest(&self.base.0, height, &periods)
            .max(highest(&self.extension.0, height, &periods))
            .max(air.min_degree);
        p3_util::log2_ceil_usize(degree.saturating_add(usize::from(is_hiding)).max(2) - 1) as u32
    }
}

impl<F: TraceField> BaseConstraints<F> {
    /// Records consecutive groups of the constraints in parallel. The threads are not rayon's, because
    /// its workers are busy with the upload of the trace.
    pub(crate) fn record(&self, inputs: Inputs<F>) -> Vec<Recorded<F>> {
        let groups = Vec::from_iter(self.0.chunks(GROUP));
        let threads = rayon::current_num_threads().min(MAX_THREADS);
        let Ok(graphs) = map_on_threads(&groups, threads, |group| {
            Ok::<_, Infallible>(Recorded::new(inputs, Domain::Quotient, |translator| {
                group.iter().map(|constraint| translator.base(constraint)).collect()
            }))
        });
        graphs
    }
}

impl<F: TraceField> ExtensionConstraints<F> {
    pub(crate) fn record(&self, inputs: Inputs<F>) -> Recorded<F> {
        Recorded::new(inputs, Domain::Quotient, |translator| {
            self.0.iter().map(|constraint| translator.extension(constraint)).collect()
        })
    }
}

/// Records the fraction that each lookup puts in its column of the permutation trace.
pub(crate) fn record_fractions<F: TraceField>(
    lookups: &[Lookup<F>],
    inputs: Inputs<F>,
) -> Recorded<F, Fraction<F::NativeChallenge>> {
    Recorded::new(inputs, Domain::Trace, |translator| {
        let challenges = inputs.lookups.challenges.as_chunks().0;
        let fractions = lookups.iter().zip(challenges);
        fractions.map(|(lookup, &pair)| translator.fraction(lookup, pair)).collect()
    })
}
