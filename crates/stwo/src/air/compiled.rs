//! The kernels of each AIR so far. Every proof traces its AIRs anew, for their constants, but need
//! not write their text again.

use std::sync::Arc;

use limbwise_runtime::Result;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::{self, Part, Statement};
use super::graph::{Field, Graph, Id, Node};

/// All that the text depends on: the nodes, and the values of the statements.
type Shape = (Vec<(Node, Field)>, Vec<Id>);

pub(super) type Parts<Kernels> = Arc<[(Part, Kernels)]>;

#[derive(Debug)]
pub(super) struct Compiled<Kernels>(Mutex<FxHashMap<Shape, Parts<Kernels>>>);

impl<Kernels> Default for Compiled<Kernels> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Kernels: Send> Compiled<Kernels> {
    /// `load` gets the text of each part, the first time.
    pub(super) fn parts(
        &self,
        graph: &Graph,
        statements: &[impl Statement],
        load: impl Fn(&str) -> Result<Kernels> + Sync,
    ) -> Result<Parts<Kernels>> {
        let values = statements.iter().flat_map(Statement::values).copied();
        let shape = (graph.nodes.clone(), values.collect());
        if let Some(parts) = self.0.lock().get(&shape) {
            return Ok(parts.clone());
        }
        // Not under the lock, so that AIRs compile at once.
        let parts = code::parts(graph, statements).into_par_iter();
        let parts =
            parts.map(|(part, text)| Ok((part, load(&text)?))).collect::<Result<Vec<_>>>()?;
        Ok(self.0.lock().entry(shape).or_insert(parts.into()).clone())
    }
}
