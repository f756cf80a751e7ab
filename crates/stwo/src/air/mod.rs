//! Any `FrameworkEval` as a kernel: it is run once on symbols, and their graph becomes CUDA.

mod code;
mod graph;
mod kernel;
mod symbol;
mod tracer;

use std::mem;

use graph::ColumnId;
pub use kernel::registry;
use limbwise_field_cuda::CircleDomain;
use limbwise_runtime::{Error, Result};
use stwo::core::air::Component;
use stwo::core::constraints::coset_vanishing;
use stwo::core::fields::m31::BaseField;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::Column;
use stwo::prover::{ComponentProver, DomainEvaluationAccumulator, EvaluationMode, Poly, Trace};
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval, PREPROCESSED_TRACE_IDX};

use crate::column::{OnDevice, SecureColumn, rewrite_coordinates};
use crate::ops::{evaluate_all, interpolate_all};
use crate::{Gpu, GpuBackend, GpuColumn};

impl<E: FrameworkEval> ComponentProver<GpuBackend> for FrameworkComponent<E> {
    fn evaluate_constraint_quotients_on_domain(
        &self,
        trace: &Trace<'_, GpuBackend>,
        accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
    ) {
        if self.is_disabled() || self.n_constraints() == 0 {
            return accumulator.skip_coeffs(self.n_constraints());
        }
        let home = trace.polys.iter().flatten().find_map(|poly| poly.evals.gpu());
        Gpu::near(home, |gpu| accumulate(gpu, self, trace, accumulator));
    }
}

fn accumulate<E: FrameworkEval>(
    gpu: &Gpu,
    component: &FrameworkComponent<E>,
    trace: &Trace<'_, GpuBackend>,
    accumulator: &mut DomainEvaluationAccumulator<GpuBackend>,
) -> Result<()> {
    let log_size = domain_log_size(component)?;
    // The constraints are evaluated on the first rows of a canonic domain.
    let log_whole = match accumulator.evaluation_mode() {
        EvaluationMode::SubDomain { log_expansion } => log_size + log_expansion,
        EvaluationMode::ExtendToEvalDomain => log_size,
    };
    let whole = CircleDomain::canonic(log_whole)?;
    let columns = polys(component, trace)?
        .into_iter()
        .map(|tree| values_on(gpu, whole, component.log_size(), &tree));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let column = |ColumnId { tree, index }| {
        let found = columns.get(tree).and_then(|tree| tree.get(index));
        found.ok_or_else(changing_air)?.view(gpu)?.slice(..1 << log_size)
    };

    let (constraints, graph) = tracer::trace(&**component, component.claimed_sum());
    if constraints.len() != component.n_constraints() {
        return Err(changing_air());
    }
    let [sums] = accumulator.columns([(log_size, constraints.len())]);
    let weights: Vec<_> =
        sums.random_coeff_powers.iter().rev().map(|power| power.to_device()).collect();
    let domain = CanonicCoset::new(log_whole).circle_domain().split(log_whole - log_size).0;
    let vanishing =
        |half| coset_vanishing(CanonicCoset::new(component.log_size()).coset, domain.at(half));
    let inverses = [0, 1].map(|half| vanishing(half).inverse().to_device());

    let parts = code::parts(&graph, &constraints);
    Error::check_len("accumulator", 1 << log_size, sums.col.len())?;
    *sums.col = rewrite_coordinates(gpu, mem::replace(sums.col, SecureColumn::zeros(0)), |sums| {
        kernel::add_parts(gpu.device(), sums, &parts, column, &weights, inverses)
    })?;
    Ok(())
}

/// stwo 2.3.0 splits the composition polynomial in two and takes the halves' size for the trace's.
/// With any other bound, it finds that no trace satisfies the constraints.
fn domain_log_size<E: FrameworkEval>(component: &FrameworkComponent<E>) -> Result<u32> {
    let (needed, bound) =
        (component.log_size() + 1, Component::max_constraint_log_degree_bound(component));
    CircleDomain::canonic(component.log_size())?;
    if bound != needed {
        let expected = format_args!(
            "log_size + 1 = {needed}, the only one that stwo 2.3.0 proves (degree 3 at most)"
        );
        return Err(Error::invalid("max_constraint_log_degree_bound", expected, bound));
    }
    Ok(bound)
}

fn changing_air() -> Error {
    Error::invalid("AIR", "the same columns and constraints in every `evaluate`", "others")
}

/// The component's columns in each tree.
fn polys<'a, E: FrameworkEval>(
    component: &FrameworkComponent<E>,
    trace: &Trace<'a, GpuBackend>,
) -> Result<Vec<Vec<&'a Poly<GpuBackend>>>> {
    let poly = |tree: usize, index: usize| {
        let committed = trace.polys.get(tree).map_or(&[][..], Vec::as_slice);
        let missing = || {
            Error::invalid(
                "committed columns",
                format_args!("more than {index} in tree {tree}"),
                committed.len(),
            )
        };
        committed.get(index).copied().ok_or_else(missing)
    };
    let spans = component.trace_locations().iter().map(|span| match span.tree_index {
        PREPROCESSED_TRACE_IDX => component
            .preprocessed_column_indices()
            .iter()
            .map(|&index| poly(PREPROCESSED_TRACE_IDX, index))
            .collect(),
        tree => (span.col_start..span.col_end).map(|index| poly(tree, index)).collect(),
    });
    spans.collect()
}

/// The values on a canonic domain of polynomials with `2^log_size` coefficients. Those are the
/// committed ones, unless a disabled component or a blow-up of 0 makes stwo choose another domain.
fn values_on(
    gpu: &Gpu,
    domain: CircleDomain,
    log_size: u32,
    polys: &[&Poly<GpuBackend>],
) -> Result<Vec<GpuColumn<BaseField>>> {
    if polys.iter().all(|poly| poly.evals.len() == domain.size()) {
        return Ok(polys.iter().map(|poly| poly.evals.values.clone()).collect());
    }
    let coefficients = |poly: &&Poly<GpuBackend>| {
        if let Some(stored) = &poly.coeffs {
            Error::check_len("column of a component", 1 << log_size, stored.coeffs.len())?;
            return Ok(stored.coeffs.clone());
        }
        let prefix = CircleDomain::canonic(poly.evals.domain.log_size())?.prefix(log_size)?;
        Ok(interpolate_all(gpu, prefix, &[&poly.evals.prefix(gpu, prefix.size())?])?.remove(0))
    };
    let coefficients = polys.iter().map(coefficients).collect::<Result<Vec<_>>>()?;
    evaluate_all(gpu, domain, &coefficients.iter().collect::<Vec<_>>())
}
