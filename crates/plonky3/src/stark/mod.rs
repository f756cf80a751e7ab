//! The rounds that `prove` and `prove_batch` share. Those two add their transcripts and proof types.

mod lookups;
mod open;
mod prepare;
mod quotient;
mod table;

use std::sync::Arc;
use std::thread;

use limbwise_runtime::Error;
use prepare::Preparation;
use quotient::Quotients;
pub(crate) use table::{Statement, Table};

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
    /// Commits to the main traces, and then plays the other `rounds`. `capture` evaluates the AIR of a
    /// statement, given its position.
    pub(crate) fn run<T>(
        prover: &'a Prover<H, P>,
        statements: Vec<Statement<'a, H::Val>>,
        preprocessed: Option<&'a CommittedTraces<H>>,
        capture: impl Fn(usize, &Statement<H::Val>) -> Result<Captured<H::Val>> + Send,
        rounds: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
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
        thread::scope(|scope| {
            let preparation = Preparation::start(scope, prover, statements, capture)?;
            let main = prover.commit_traces(&traces, Secrecy::Secret);
            let tables = preparation.finish()?;
            rounds(Self { prover, tables, preprocessed, main: main?, permutation: None })
        })
    }

    /// Returns the position of each table's matrix in a commitment that only some tables are in.
    fn positions(&self, has_matrix: impl Fn(&Table<'a, H::Val>) -> bool) -> Vec<Option<usize>> {
        let mut next = 0..;
        self.tables.iter().map(|table| has_matrix(table).then(|| next.next()).flatten()).collect()
    }
}
