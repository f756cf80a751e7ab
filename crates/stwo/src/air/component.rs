//! Adds a component's constraint quotients to the composition polynomial, for any `FrameworkComponent`
//! and for hand-written ones.

use std::mem;

use limbwise_air::{ColumnId, QuotientDomain};
use limbwise_field_cuda::{CircleDomain, M31};
use limbwise_runtime::{Error, Result};
use stwo::core::air::Component;
use stwo::core::constraints::coset_vanishing;
use stwo::core::fields::qm31::SecureField;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::{ComponentProver, DomainEvaluationAccumulator, EvaluationMode, Poly, Trace};
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval};
use tracing::debug_span;

use super::list::Recorded;
use super::{columns, constraints, tracer};
use crate::column::{OnDevice, SecureColumn, rewrite_coordinates};
use crate::failure::or_fail;
use crate::{Evaluation, Gpu, GpuBackend};

/// The quotient domain is twice the trace's size.
///
/// stwo 2.3.0 splits the composition polynomial in two, and takes the size of the halves for the size
/// of the trace. With any other blow-up it rejects a valid trace, unless all quotients are zero.
const LOG_BLOWUP: u32 = 1;

impl<E: FrameworkEval> ComponentProver<GpuBackend> for FrameworkComponent<E> {
    fn evaluate_constraint_quotients_on_domain(
        &self,
        trace: &Trace<'_, GpuBackend>,
        accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
    ) {
        if self.is_disabled() || self.n_constraints() == 0 {
            return accumulator.skip_coeffs(self.n_constraints());
        }
        let (own, count) = (or_fail(columns::polys(self, trace)), self.n_constraints());
        add_constraint_quotients(&**self, self.claimed_sum(), count, &own, &[], accumulator);
    }
}

/// The body of a hand-written `ComponentProver<GpuBackend>`: adds the quotients of the constraints of
/// `air` to the composition polynomial, as `FrameworkComponent` does.
///
/// `air` may be a small type whose `evaluate` calls the component's own constraint function, and which
/// yields the component's `n_constraints`. It reads `committed[t]` as tree `t`. As the tree after those,
/// it reads `uncommitted`: columns on the trace domain that the verifier evaluates by itself.
/// `claimed_sum` is that of the AIR's LogUp columns, if it has any.
///
/// Call this function within [`Gpu::run`]. A failure, such as columns that do not fit the AIR, is the
/// error of that call.
pub fn add_constraint_quotients(
    air: &impl FrameworkEval,
    claimed_sum: SecureField,
    n_constraints: usize,
    committed: &[Vec<&Poly<GpuBackend>>],
    uncommitted: &[Evaluation],
    accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
) {
    let _span = debug_span!("constraints", count = n_constraints).entered();
    Gpu::near(committed.iter().flatten().find_map(|poly| poly.evals.gpu()), |gpu| {
        check_degree_bound(air)?;
        let recorded = tracer::trace(air, claimed_sum)?;
        if recorded.traced.constraints.len() != n_constraints {
            return Err(inconsistent_air());
        }
        accumulate(gpu, &recorded, committed, uncommitted, accumulator)
    });
}

fn accumulate(
    gpu: &Gpu,
    Recorded { traced, graph, log_size: log_trace }: &Recorded,
    committed: &[Vec<&Poly<GpuBackend>>],
    uncommitted: &[Evaluation],
    accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
) -> Result<()> {
    let (roots, log_size) = (&traced.constraints, log_trace + LOG_BLOWUP);
    // The quotient domain is the first `2^log_size` rows of a canonic domain.
    let mode = accumulator.evaluation_mode();
    let log_canonic = match mode {
        EvaluationMode::SubDomain { log_expansion } => log_size + log_expansion,
        EvaluationMode::ExtendToEvalDomain => log_size,
    };
    let canonic = CircleDomain::canonic(log_canonic)?;
    let mut columns = columns::on_domain(gpu, committed, *log_trace, canonic, mode)?;
    columns.push(columns::extended(gpu, uncommitted, *log_trace, canonic)?);
    let column = |ColumnId { matrix: tree, index }| {
        let found = columns.get(tree).and_then(|tree| tree.get(index));
        found.ok_or_else(inconsistent_air)?.view(gpu)?.slice(..1 << log_size)
    };

    let [sums] = accumulator.columns([(log_size, roots.len())]);
    let weights =
        Vec::from_iter(sums.random_coeff_powers.into_iter().rev().map(OnDevice::to_device));
    let vanishing_inverses = &vanishing_inverses(*log_trace, log_canonic);
    let domain = QuotientDomain { log_blowup: LOG_BLOWUP, vanishing_inverses };

    Error::check_len("accumulator", 1 << log_size, sums.col.len())?;
    *sums.col = rewrite_coordinates(gpu, mem::replace(sums.col, SecureColumn::zeros(0)), |sums| {
        constraints(gpu).add_quotients(sums, graph, roots, &weights, domain, column)
    })?;
    Ok(())
}

fn check_degree_bound(air: &impl FrameworkEval) -> Result<()> {
    CircleDomain::canonic(air.log_size())?;
    let (needed, bound) = (air.log_size() + LOG_BLOWUP, air.max_constraint_log_degree_bound());
    if bound != needed {
        let expected =
            format_args!("log_size + 1 = {needed}, as stwo 2.3.0 proves no degree above 3");
        return Err(Error::invalid("max_constraint_log_degree_bound", expected, bound));
    }
    Ok(())
}

/// One period of the inverses of the trace's vanishing polynomial, by natural index.
///
/// The polynomial alternates between two values along the quotient domain's half coset, and has the
/// same value at conjugate points. Odd natural indices walk the conjugates backwards.
fn vanishing_inverses(log_trace: u32, log_canonic: u32) -> [M31; 4] {
    let log_parts = log_canonic - log_trace - LOG_BLOWUP;
    let domain = CanonicCoset::new(log_canonic).circle_domain().split(log_parts).0;
    let trace_coset = CanonicCoset::new(log_trace).coset;
    let [even, odd] =
        [0, 1].map(|index| coset_vanishing(trace_coset, domain.at(index)).inverse().to_device());
    [even, odd, odd, even]
}

fn inconsistent_air() -> Error {
    Error::invalid("AIR", "the same columns and constraints in every `evaluate`", "others")
}
