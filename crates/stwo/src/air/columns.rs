//! Finds the columns that a component's constraints read, on the domain of its quotient.

use limbwise_field_cuda::CircleDomain;
use limbwise_runtime::{Error, Result};
use stwo::core::fields::m31::BaseField;
use stwo::prover::backend::Column;
use stwo::prover::{EvaluationMode, Poly, Trace};
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval, PREPROCESSED_TRACE_IDX};

use crate::ops::{evaluate_all, interpolate_all};
use crate::{Evaluation, Gpu, GpuBackend, GpuColumn};

/// Returns the low-degree extension (LDE) of columns of `2^log_size` rows on a canonic domain, tree by
/// tree.
///
/// These are the committed evaluations, unless a disabled component or a log blow-up of 0 has made stwo
/// choose another domain. Then the columns are extended again.
pub(super) fn on_domain(
    gpu: &Gpu,
    trees: &[Vec<&Poly<GpuBackend>>],
    log_size: u32,
    domain: CircleDomain,
    mode: EvaluationMode,
) -> Result<Vec<Vec<GpuColumn<BaseField>>>> {
    for poly in trees.iter().flatten() {
        let rows = match (&poly.coeffs, mode) {
            (Some(stored), _) => stored.coeffs.len(),
            (None, EvaluationMode::SubDomain { .. }) => {
                poly.evals.len() >> (domain.log_size() - log_size)
            }
            // The blow-up is unknown here, so only a column that is too short can be detected.
            (None, EvaluationMode::ExtendToEvalDomain) => poly.evals.len().min(1 << log_size),
        };
        Error::check_len("column of a component", 1 << log_size, rows)?;
    }
    let values = |tree: &Vec<&Poly<GpuBackend>>| match tree
        .iter()
        .all(|poly| poly.evals.len() == domain.size())
    {
        true => Ok(tree.iter().map(|poly| poly.evals.values.clone()).collect()),
        false => evaluate_on(gpu, domain, log_size, tree),
    };
    trees.iter().map(values).collect()
}

/// Returns the LDE of columns of `2^log_size` rows that no tree holds.
pub(super) fn extended(
    gpu: &Gpu,
    columns: &[Evaluation],
    log_size: u32,
    domain: CircleDomain,
) -> Result<Vec<GpuColumn<BaseField>>> {
    let check =
        |column: &Evaluation| Error::check_len("uncommitted column", 1 << log_size, column.len());
    columns.iter().try_for_each(check)?;
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let values = Vec::from_iter(columns.iter().map(|column| &column.values));
    let coefficients = interpolate_all(gpu, CircleDomain::canonic(log_size)?, &values)?;
    evaluate_all(gpu, domain, &Vec::from_iter(&coefficients))
}

/// Returns the component's committed polynomials, tree by tree.
pub(super) fn polys<'a, E: FrameworkEval>(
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

/// Evaluates polynomials of `2^log_size` coefficients on a domain other than the committed one.
fn evaluate_on(
    gpu: &Gpu,
    domain: CircleDomain,
    log_size: u32,
    polys: &[&Poly<GpuBackend>],
) -> Result<Vec<GpuColumn<BaseField>>> {
    let coefficients = |poly: &&Poly<GpuBackend>| {
        if let Some(stored) = &poly.coeffs {
            return Ok(stored.coeffs.clone());
        }
        let prefix = CircleDomain::canonic(poly.evals.domain.log_size())?.prefix(log_size)?;
        Ok(interpolate_all(gpu, prefix, &[&poly.evals.prefix(gpu, prefix.size())?])?.remove(0))
    };
    let coefficients = polys.iter().map(coefficients).collect::<Result<Vec<_>>>()?;
    evaluate_all(gpu, domain, &coefficients.iter().collect::<Vec<_>>())
}
