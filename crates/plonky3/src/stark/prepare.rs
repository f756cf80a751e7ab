//! Turns the AIRs into graphs and kernels, on a thread that works beside the upload of the traces.
//!
//! Plonky3's symbolic expressions take two allocations for each operation, and freeing them takes longer
//! than making them. The thread that evaluates the AIRs frees their expressions too, while the proof goes
//! on. Freeing them on another thread would contend for malloc's arena, and slow the next evaluation
//! several times.

use std::cmp::Reverse;
use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use tracing::debug_span;

use super::{Statement, Table};
use crate::air::{BaseConstraints, Captured};
use crate::{Error, Hashes, Privacy, Prover, Result, TraceField};

/// Freeing an expression recurses as deep as the expression is. The stack is twice a main thread's.
const STACK_BYTES: usize = 16 << 20;

/// Tables that another thread is still preparing.
pub(super) struct Preparation<'scope, 'a, F: TraceField> {
    thread: ScopedJoinHandle<'scope, ()>,
    tables: Receiver<Result<Vec<Table<'a, F>>>>,
}

impl<'scope, 'a: 'scope, F: TraceField> Preparation<'scope, 'a, F> {
    /// `capture` evaluates the AIR of a statement, given its position.
    pub(super) fn start<H: Hashes<Val = F>, P: Privacy<H>>(
        scope: &'scope Scope<'scope, '_>,
        prover: &'a Prover<H, P>,
        statements: Vec<Statement<'a, F>>,
        capture: impl Fn(usize, &Statement<F>) -> Result<Captured<F>> + Send + 'scope,
    ) -> Result<Self> {
        let ((sender, tables), span) = (mpsc::channel(), debug_span!("prepare_airs"));
        let work = move || {
            let mut spent = Vec::new();
            let span = span.entered();
            let tables = prepare(prover, statements, capture, &mut spent);
            drop(span);
            // The receiver is gone only if the proof has panicked.
            let _ = sender.send(tables);
            drop(spent);
        };
        let thread = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        Ok(Self { thread: thread.map_err(Error::NoThread)?, tables })
    }

    /// Waits for the tables, and passes on the panic of an AIR.
    pub(super) fn finish(self) -> Result<Vec<Table<'a, F>>> {
        self.tables.recv().unwrap_or_else(|_| {
            resume_unwind(self.thread.join().expect_err("the thread sends unless it panics"))
        })
    }
}

/// Records every AIR, and compiles the kernels of all of them from one queue.
fn prepare<'a, H: Hashes, P: Privacy<H>>(
    prover: &Prover<H, P>,
    statements: Vec<Statement<'a, H::Val>>,
    capture: impl Fn(usize, &Statement<H::Val>) -> Result<Captured<H::Val>>,
    spent: &mut Vec<BaseConstraints<H::Val>>,
) -> Result<Vec<Table<'a, H::Val>>> {
    let (mut tables, mut programs) = (Vec::new(), Vec::new());
    for (position, statement) in statements.into_iter().enumerate() {
        let captured = capture(position, &statement)?;
        let (table, expressions) = Table::new::<H, P>(statement, captured)?;
        spent.push(expressions);
        programs.extend(table.programs(prover)?);
        tables.push(table);
    }
    programs.sort_by_key(|variant| Reverse(variant.program.source_len()));
    prover.device.load_all(&programs)?;
    Ok(tables)
}
