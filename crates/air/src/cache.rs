//! Loaded kernels, by the shape of their graph.
//!
//! Every proof records its AIRs again, because its constants are new. This cache saves it from
//! writing and hashing the CUDA text again.

use std::sync::Arc;

use limbwise_field_cuda::Extension;
use limbwise_runtime::{Result, Variant};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Graph;
use crate::codegen::{self, Statement};
use crate::dag::{Id, Node};
use crate::part::Part;

/// The parts of an AIR, each with its loaded kernel.
pub(crate) type Parts<Kernels> = Arc<[(Part, Kernels)]>;

/// The text depends on the roots and the nodes. Only the roots are hashed: they are far fewer, and few
/// graphs have the same ones.
type ByShape<T> = FxHashMap<Vec<Id>, Vec<(Vec<Node>, T)>>;

#[derive(Debug)]
pub(crate) struct ShapeCache<Kernels> {
    kind: Statement,
    loaded: Mutex<ByShape<Parts<Kernels>>>,
}

impl<Kernels: Send> ShapeCache<Kernels> {
    pub(crate) fn new(kind: Statement) -> Self {
        Self { kind, loaded: Mutex::default() }
    }

    /// Returns the parts that evaluate `roots`. For a new shape, it calls `load` in parallel with the
    /// text of each part.
    pub(crate) fn get_or_load<E: Extension>(
        &self,
        graph: &Graph<E>,
        roots: Vec<Id>,
        load: impl Fn(&str) -> Result<Kernels> + Sync,
    ) -> Result<Parts<Kernels>> {
        if let Some(parts) = self.get(graph, &roots) {
            return Ok(parts);
        }
        // The lock is not held here, so that several AIRs can compile at once.
        let parts = codegen::split::<E>(&graph.dag, self.kind, &roots).into_par_iter();
        let parts: Parts<Kernels> =
            parts.map(|(part, text)| Ok((part, load(&text)?))).collect::<Result<_>>()?;
        let shape = (graph.dag.nodes().to_vec(), parts.clone());
        self.loaded.lock().entry(roots).or_default().push(shape);
        Ok(parts)
    }

    /// Returns the programs that [`Self::get_or_load`] would load. `variant` makes one from its text.
    pub(crate) fn missing<E: Extension>(
        &self,
        graph: &Graph<E>,
        roots: &[Id],
        variant: impl Fn(&str) -> Variant,
    ) -> Vec<Variant> {
        if self.get(graph, roots).is_some() {
            return Vec::new();
        }
        let parts = codegen::split::<E>(&graph.dag, self.kind, roots);
        parts.iter().map(|(_, text)| variant(text)).collect()
    }

    fn get<E>(&self, graph: &Graph<E>, roots: &[Id]) -> Option<Parts<Kernels>> {
        let loaded = self.loaded.lock();
        let (_, parts) = loaded.get(roots)?.iter().find(|(nodes, _)| nodes == graph.dag.nodes())?;
        Some(parts.clone())
    }
}
