//! One AIR with its trace.

use limbwise_runtime::{Error, Variant};
use p3_air::symbolic::ConstraintLayout;
use p3_field::PrimeCharacteristicRing;
use p3_lookup::{LogUpGadget, Lookup, LookupProtocol};

use crate::air::{BaseConstraints, Captured, Declared, ExtensionConstraints};
use crate::air::{Inputs, LookupValues, Recorded, record_fractions};
use crate::{Config, Hashes, Privacy, Prover, Result, Trace, TraceField};

/// The inputs of one table, whose shapes agree with each other and with the configuration.
pub(crate) struct Statement<'a, F: TraceField> {
    pub(crate) air: Declared<F>,
    pub(crate) trace: Trace<'a, F>,
    pub(crate) log_height: u32,
    pub(crate) public_values: &'a [F],
    pub(crate) lookups: &'a [Lookup<F>],
}

impl<'a, F: TraceField> Statement<'a, F> {
    pub(crate) fn new<H: Hashes<Val = F>, P: Privacy<H>>(
        config: &Config<H, P>,
        air: Declared<F>,
        trace: Trace<'a, F>,
        public_values: &'a [F],
        lookups: &'a [Lookup<F>],
    ) -> Result<Self> {
        Error::check_len("columns of a trace", air.layout.main_width, trace.width)?;
        Error::check_len("public values", air.layout.num_public_values, public_values.len())?;
        let opens_next = air.opens_next_main
            || air.opens_next_preprocessed && air.layout.preprocessed_width > 0
            || !lookups.is_empty();
        let log_height = config.log_height(trace.height()?, 1 + usize::from(opens_next))?;
        Ok(Self { air, trace, log_height, public_values, lookups })
    }
}

pub(crate) struct Table<'a, F: TraceField> {
    pub(crate) statement: Statement<'a, F>,
    /// The quotient has `2^log_chunks` chunks, each as long as the trace.
    pub(crate) log_chunks: u32,
    /// These are zeros until the lookups' round.
    pub(crate) lookup_values: LookupValues<F>,
    /// The constraints that read no challenge, and so are recorded once.
    pub(super) base: Vec<Recorded<F>>,
    pub(super) extension: ExtensionConstraints<F>,
    pub(super) positions: ConstraintLayout,
    log_periods: Vec<u32>,
}

impl<'a, F: TraceField> Table<'a, F> {
    /// Returns the table, and its base constraints' symbolic expressions. Those are slow to free, so the
    /// caller chooses when.
    pub(super) fn new<H: Hashes<Val = F>, P: Privacy<H>>(
        statement: Statement<'a, F>,
        captured: Captured<F>,
    ) -> Result<(Self, BaseConstraints<F>)> {
        let Statement { ref air, log_height, public_values, lookups, .. } = statement;
        let is_hiding = Config::<H, P>::IS_HIDING;
        let log_degree = captured.log_quotient_degree(air, 1 << log_height, is_hiding);
        let log_chunks = log_degree + u32::from(is_hiding);
        let sizes = 0..=Config::<H, P>::MAX_LOG_SIZE as u32;
        Error::check_range("log size of a quotient domain", sizes, log_height + log_chunks)?;

        let challenges = F::Challenge::zero_vec(LogUpGadget.num_challenges() * lookups.len());
        let lookup_values = LookupValues { challenges, terminal: F::Challenge::ZERO };
        let log_periods = air.log_periods();
        let inputs = Inputs { log_periods: &log_periods, public_values, lookups: &lookup_values };
        let Captured { base: spent, extension, positions } = captured;
        let base = spent.record(inputs);
        let table =
            Self { statement, log_chunks, lookup_values, base, extension, positions, log_periods };
        Ok((table, spent))
    }

    pub(super) fn inputs(&self) -> Inputs<'_, F> {
        let public_values = self.statement.public_values;
        Inputs { log_periods: &self.log_periods, public_values, lookups: &self.lookup_values }
    }

    pub(crate) fn has_lookups(&self) -> bool {
        !self.statement.lookups.is_empty()
    }

    pub(super) fn has_preprocessed(&self) -> bool {
        self.statement.air.layout.preprocessed_width > 0
    }

    /// Lists the programs that the prover has yet to load for this AIR. No challenge changes them.
    pub(super) fn programs<H: Hashes<Val = F>, P>(
        &self,
        prover: &Prover<H, P>,
    ) -> Result<Vec<Variant>> {
        let extension = self.extension.record(self.inputs());
        let fractions = record_fractions(self.statement.lookups, self.inputs());
        let mut programs = prover.lookups.programs(&fractions.graph, &fractions.symbols)?;
        for Recorded { graph, symbols } in self.base.iter().chain([&extension]) {
            programs.extend(prover.constraints.programs(graph, symbols)?);
        }
        Ok(programs)
    }
}
