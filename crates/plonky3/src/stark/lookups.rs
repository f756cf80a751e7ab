//! The permutation traces of LogUp.

use ark_ff::Field;
use limbwise_field_cuda::Matrix;
use p3_lookup::{LogUpGadget, LookupProtocol, LookupTerminal};
use tracing::debug_span;

use super::quotient::Columns;
use super::{Stark, Table};
use crate::air::{MAIN, PERIODIC, PREPROCESSED, SELECTORS, record_fractions};
use crate::field::cast;
use crate::hashes::{Challenge, Native};
use crate::masks::Secrecy;
use crate::{Hashes, Privacy, Result};

impl<H: Hashes, P: Privacy<H>> Stark<'_, H, P> {
    /// Generates the permutation traces and commits to them. Returns the terminal of each table.
    pub(crate) fn commit_permutations(
        &mut self,
        challenges: Vec<Vec<Challenge<H>>>,
    ) -> Result<Vec<Option<LookupTerminal<Challenge<H>>>>> {
        let _span = debug_span!("commit_permutations").entered();
        let (prover, positions) = (self.prover, self.positions(Table::has_preprocessed));
        let (mut matrices, mut sums) = (Vec::new(), Vec::new());
        let inputs = std::mem::take(&mut self.main.unextended).into_iter().zip(positions);
        for ((table, challenges), (main, position)) in
            self.tables.iter_mut().zip(challenges).zip(inputs)
        {
            if !table.has_lookups() {
                continue;
            }
            table.lookup_values.challenges = challenges;
            let log_height = table.statement.log_height;
            let periodic = prover.upload_periodic(table)?;
            // The first and the last row keep their places in bit-reversed order.
            let mut selectors = Matrix::zeros(&prover.device, 1 << log_height, 2)?;
            for cell in [0, (2 << log_height) - 1] {
                selectors.values_mut().into_slice(cell..=cell)?.write(&[Native::<H>::ONE])?;
            }

            let mut columns = Columns::default();
            if let Some((preprocessed, position)) = self.preprocessed.zip(position) {
                columns.0[PREPROCESSED] = preprocessed.unextended[position].columns();
            }
            columns.0[MAIN] = main.columns();
            columns.0[PERIODIC] = periodic.columns();
            columns.0[SELECTORS] = selectors.view().to_vec();
            let fractions = record_fractions(table.statement.lookups, table.inputs());
            let (graph, column) = (&fractions.graph, |id| columns.get(id));
            let (trace, sum) =
                prover.lookups.generate(graph, &fractions.symbols, log_height, column)?;
            matrices.push(prover.extend_trace(&trace, Secrecy::Secret)?);
            sums.push(sum);
        }
        if matrices.is_empty() {
            return Ok(vec![None; self.tables.len()]);
        }

        self.permutation = Some(prover.commit(matrices, Secrecy::Secret)?);
        let mut sums = prover.lookups.claimed_sums(&sums)?.into_iter();
        let terminals = Vec::from_iter(self.tables.iter_mut().map(|table| {
            table.lookup_values.terminal = cast(table.has_lookups().then(|| sums.next())??);
            Some(LookupTerminal(table.lookup_values.terminal))
        }));
        LogUpGadget.verify_terminal_sum(&terminals)?;
        Ok(terminals)
    }
}
