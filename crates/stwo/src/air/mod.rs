//! Any `FrameworkEval` as a kernel: it is run once on symbols, and their graph becomes CUDA.

mod code;
mod columns;
mod compiled;
mod constraints;
mod fractions;
mod graph;
mod logup;
mod running_sums;
mod symbol;
mod tracer;

use std::mem;

use compiled::Compiled;
use graph::ColumnId;
use limbwise_field_cuda::CircleDomain;
use limbwise_runtime::{Error, Result, Variant};
pub use logup::Logup;
use stwo::core::air::Component;
use stwo::core::constraints::coset_vanishing;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::{ComponentProver, DomainEvaluationAccumulator, EvaluationMode, Trace};
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval};
use tracer::Traced;
use tracing::debug_span;

use crate::column::{OnDevice, SecureColumn, rewrite_coordinates};
use crate::{Gpu, GpuBackend};

const THREADS: usize = 256;

/// What a [`Gpu`] keeps of the AIRs that it has seen.
#[derive(Debug, Default)]
pub(crate) struct Airs {
    constraints: Compiled<constraints::Kernels>,
    fractions: Compiled<fractions::Kernels>,
}

/// The programs of this crate, for tools that compile them ahead of time. Their statements come
/// from an AIR at run time, so here each has one of each field.
pub fn registry() -> Vec<Variant> {
    let (base, extension) = ("r.cell(0) * r.base_constant(0)", "r.cell(1, 1) * r.constant(1)");
    let constraints = format!("r.take(0, {base}); r.take(4, {extension});");
    let fractions = format!("r.take({base}, {extension}, {extension}, {base});");
    vec![
        constraints::Kernels::variant("stwo", constraints::program(&constraints)),
        fractions::Kernels::variant("stwo", fractions::program(&fractions)),
        running_sums::Kernels::variant("stwo", running_sums::program()),
    ]
}

impl Gpu {
    /// Compiles an AIR's kernels, or finds them in the cache. Its relations may be dummies.
    ///
    /// A proof does this too, but stwo hands it one component after another. So with many, call it
    /// for all of them at once, from as many threads.
    pub fn compile(&self, air: &impl FrameworkEval) -> Result<()> {
        let (traced, graph) = tracer::trace(air, 0.into())?;
        let (constraints, fractions) = rayon::join(
            || constraints::parts(self, &graph, &traced.constraints),
            || fractions::parts(self, &graph, &traced.batches),
        );
        constraints.and(fractions).map(drop)
    }
}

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
    let _span = debug_span!("constraints", count = component.n_constraints()).entered();
    let log_size = domain_log_size(component)?;
    // The constraints are evaluated on the first rows of a canonic domain.
    let mode = accumulator.evaluation_mode();
    let log_whole = match mode {
        EvaluationMode::SubDomain { log_expansion } => log_size + log_expansion,
        EvaluationMode::ExtendToEvalDomain => log_size,
    };
    let whole = CircleDomain::canonic(log_whole)?;
    let columns = columns::on_domain(gpu, component, trace, whole, mode)?;
    let column = |ColumnId { tree, index }| {
        let found = columns.get(tree).and_then(|tree| tree.get(index));
        found.ok_or_else(changing_air)?.view(gpu)?.slice(..1 << log_size)
    };

    let (Traced { constraints, .. }, graph) = tracer::trace(&**component, component.claimed_sum())?;
    if constraints.len() != component.n_constraints() {
        return Err(changing_air());
    }
    let [sums] = accumulator.columns([(log_size, constraints.len())]);
    let weights = Vec::from_iter(sums.random_coeff_powers.into_iter().rev());
    let domain = CanonicCoset::new(log_whole).circle_domain().split(log_whole - log_size).0;
    let vanishing =
        |half| coset_vanishing(CanonicCoset::new(component.log_size()).coset, domain.at(half));
    let inverses = [0, 1].map(|half| vanishing(half).inverse().to_device());

    Error::check_len("accumulator", 1 << log_size, sums.col.len())?;
    *sums.col = rewrite_coordinates(gpu, mem::replace(sums.col, SecureColumn::zeros(0)), |sums| {
        constraints::add(gpu, sums, (&graph, &constraints), column, &weights, inverses)
    })?;
    Ok(())
}

/// stwo 2.3.0 splits the composition polynomial in two and takes the halves' size for the trace's.
/// With another bound it rejects a true trace, unless all the quotients happen to be zero.
fn domain_log_size<E: FrameworkEval>(component: &FrameworkComponent<E>) -> Result<u32> {
    let (needed, bound) =
        (component.log_size() + 1, Component::max_constraint_log_degree_bound(component));
    CircleDomain::canonic(component.log_size())?;
    if bound != needed {
        let expected =
            format_args!("log_size + 1 = {needed}, as stwo 2.3.0 proves no degree above 3");
        return Err(Error::invalid("max_constraint_log_degree_bound", expected, bound));
    }
    Ok(bound)
}

fn changing_air() -> Error {
    Error::invalid("AIR", "the same columns and constraints in every `evaluate`", "others")
}
