//! Lists of components of different types, and the compilation of all their kernels at once.

use std::cmp::Reverse;
use std::ops::Range;

use limbwise_air::Graph;
use limbwise_field_cuda::QM31;
use limbwise_runtime::{Result, Variant};
use stwo::core::pcs::TreeSubspan;
use stwo::prover::ComponentProver;
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval};
use tracing::debug_span;

use super::tracer::{self, Traced};
use super::{constraints, lookups, multiplicities};
use crate::{Gpu, GpuBackend};

/// Any `FrameworkComponent`. A slice of `&dyn GpuComponent` lists components of different AIRs, as the
/// slice that [`prove`](crate::prove) takes does.
///
/// A component knows where its columns lie in each tree, so the calls that take such a list take the
/// whole main trace with it. They ignore the claimed sums, so components can be made with zeros before
/// the sums are known.
pub trait GpuComponent: ComponentProver<GpuBackend> + Record {}

impl<E: FrameworkEval> GpuComponent for FrameworkComponent<E> {}

/// The trait is private, so it also seals [`GpuComponent`].
pub trait Record {
    /// Runs the AIR on symbols. A disabled component has no constraints and no lookups.
    fn record(&self) -> Result<Recorded>;

    /// The component's columns in each tree.
    fn spans(&self) -> &[TreeSubspan];

    fn is_disabled(&self) -> bool;
}

/// An AIR's expressions.
pub struct Recorded {
    pub(super) traced: Traced,
    pub(super) graph: Graph<QM31>,
    pub(super) log_size: u32,
}

impl<E: FrameworkEval> Record for FrameworkComponent<E> {
    fn record(&self) -> Result<Recorded> {
        match self.is_disabled() {
            true => Ok(Recorded {
                traced: Traced::default(),
                graph: Graph::record(|| ()).1,
                log_size: 0,
            }),
            false => tracer::trace(&**self, self.claimed_sum()),
        }
    }

    fn spans(&self) -> &[TreeSubspan] {
        self.trace_locations()
    }

    fn is_disabled(&self) -> bool {
        Self::is_disabled(self)
    }
}

/// A step of a proof that runs kernels which are generated from the AIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// [`Logup::count`](crate::Logup::count).
    Multiplicities,
    /// [`Logup::add`](crate::Logup::add) and [`Logup::add_all`](crate::Logup::add_all).
    Interaction,
    /// The constraint quotients, in any `prove`.
    Constraints,
}

impl Gpu {
    /// Compiles the kernels of an AIR's constraints, or finds them in the kernel cache. The AIR's
    /// relations may be dummies.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if the AIR's `log_size` does not fit a
    /// circle domain, if it leaves lookups unfinalized, or if it reads a preprocessed column through a
    /// mask. [`Error::NoNvrtc`](limbwise_runtime::Error::NoNvrtc) if there is no compiler.
    pub fn compile(&self, air: &impl FrameworkEval) -> Result<()> {
        self.load(&[tracer::trace(air, 0.into())?], &[Stage::Constraints])
    }

    /// Compiles the kernels that some stages of a proof need for all `components`, on all cores, or
    /// finds them in the kernel cache. The relations may be dummies.
    ///
    /// A proof compiles what is missing too, but stwo hands it one component after another, which
    /// leaves most cores idle. So call this method before the first proof.
    ///
    /// # Errors
    ///
    /// Those of [`Self::compile`].
    pub fn compile_all(&self, components: &[&dyn GpuComponent], stages: &[Stage]) -> Result<()> {
        self.load(&record_all(components)?, stages)
    }

    pub(super) fn load(&self, airs: &[Recorded], stages: &[Stage]) -> Result<()> {
        let _span = debug_span!("compile").entered();
        let mut programs = Vec::new();
        for &stage in stages {
            for air in airs {
                programs.extend(air.programs(self, stage)?);
            }
        }
        // A long program that started last would keep one core busy after all others.
        programs.sort_by_key(|variant| Reverse(variant.program.source_len()));
        self.device().load_all(&programs)
    }
}

impl Recorded {
    /// Returns the programs of a stage that are not loaded yet.
    pub(super) fn programs(&self, gpu: &Gpu, stage: Stage) -> Result<Vec<Variant>> {
        let Self { traced, graph, .. } = self;
        match stage {
            Stage::Multiplicities => multiplicities(gpu).programs(graph, &traced.entries),
            Stage::Interaction => lookups(gpu).programs(graph, &traced.fractions),
            Stage::Constraints => constraints(gpu).programs(graph, &traced.constraints),
        }
    }
}

pub(super) fn record_all(components: &[&dyn GpuComponent]) -> Result<Vec<Recorded>> {
    let _span = debug_span!("record").entered();
    components.iter().map(|component| component.record()).collect()
}

/// Returns the positions of a component's columns in one tree.
pub(super) fn span(component: &dyn GpuComponent, tree: usize) -> Range<usize> {
    component.spans().get(tree).map_or(0..0, |span| span.col_start..span.col_end)
}
