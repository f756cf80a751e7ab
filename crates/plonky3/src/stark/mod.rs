//! The rounds that `prove` and `prove_batch` share. Those two add their transcripts and proof types.

mod lookups;
mod open;
mod quotient;
mod table;

use std::cmp::Reverse;
use std::sync::Arc;

use limbwise_runtime::Error;
use quotient::Quotients;
pub(crate) use table::{Statement, Table};
use tracing::{Span, debug_span};

use crate::air::Captured;
use crate::commit::Committed;
use crate::masks::Secrecy;
use crate::trace::CommittedTraces;
use crate::{Hashes, Privacy, Prover, Result};

/// A proof in progress.
pub(crate) struct Stark<'a, H: Hashes, P> {
    prover: &'a Prover<H, P>,
    pub(crate) tables: Vec<Table<'a, H::Val>>,
    /// It has a matrix for each table with preprocessed columns, in order.
    pub(crate) preprocessed: Option<&'a CommittedTraces<H>>,
    pub(crate) main: CommittedTraces<H>,
    /// It has a matrix for each table with lookups, in order.
    pub(crate) permutation: Option<Committed<H>>,
}

impl<'a, H: Hashes, P: Privacy<H>> Stark<'a, H, P> {
    /// Commits to the main traces. Meanwhile this thread captures the AIR of each statement, by its
    /// position, and compiles the kernels of all of them.
    pub(crate) fn start(
        prover: &'a Prover<H, P>,
        statements: Vec<Statement<'a, H::Val>>,
        preprocessed: Option<&'a CommittedTraces<H>>,
        capture: impl Fn(usize, &Statement<H::Val>) -> Result<Captured<H::Val>>,
    ) -> Result<Self> {
        if preprocessed.is_some_and(|traces| !Arc::ptr_eq(&traces.prover, &prover.identity)) {
            return Err(Error::invalid("preprocessed trace", "this prover's", "another's").into());
        }
        let with_columns = statements.iter().filter(|s| s.air.layout.preprocessed_width > 0);
        let matrices = preprocessed.iter().flat_map(|traces| &traces.committed.matrices);
        for (statement, matrix) in with_columns.zip(matrices) {
            let expected = 1 << prover.log_extended(statement.log_height);
            Error::check_len("extended preprocessed trace", expected, 1 << matrix.log_height)?;
        }

        let traces = Vec::from_iter(statements.iter().map(|s| (s.trace, !s.lookups.is_empty())));
        let prepare = || -> Result<_> {
            let _span = debug_span!("prepare_airs").entered();
            let (mut tables, mut programs) = (Vec::new(), Vec::new());
            // Recording may wait for the pool to finish the upload, so every AIR is captured first.
            let captured = statements.iter().enumerate().map(|(position, s)| capture(position, s));
            let captured = captured.collect::<Result<Vec<_>>>()?;
            for (statement, captured) in statements.into_iter().zip(captured) {
                let table = Table::new::<H, P>(statement, captured)?;
                programs.extend(table.programs(prover)?);
                tables.push(table);
            }
            programs.sort_by_key(|variant| Reverse(variant.program.source_len()));
            prover.device.load_all(&programs)?;
            Ok(tables)
        };
        let (tables, main) =
            side_by_side(prepare, || prover.commit_traces(&traces, Secrecy::Secret));
        Ok(Self { prover, tables: tables?, preprocessed, main: main?, permutation: None })
    }

    /// Returns the position of each table's matrix in a commitment that only some tables are in.
    fn positions(&self, has_matrix: impl Fn(&Table<'a, H::Val>) -> bool) -> Vec<Option<usize>> {
        let mut next = 0..;
        self.tables.iter().map(|table| has_matrix(table).then(|| next.next()).flatten()).collect()
    }
}

/// Runs `here` on this thread, and `beside` in rayon's pool. A thread of our own would wait forever for
/// the helpers of an upload, if every worker of the pool were waiting here for a proof of its own.
fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    let (span, mut other) = (Span::current(), None);
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| other = Some(span.in_scope(beside)));
        here()
    });
    (own, other.expect("a scope waits for its jobs"))
}
