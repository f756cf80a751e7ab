//! The query phase of FRI, which fetches the openings of all trees in one transfer.

use limbwise_prover::stark::{Lifting, Opened, Openings, Ticket};
use limbwise_runtime::View;
use p3_fri::{BatchMultiOpening, CommitPhaseMultiStep, FriProof};
use tracing::debug_span;

use super::Round;
use super::fri::Folded;
use crate::commit::Committed;
use crate::field::cast_all;
use crate::hashes::{Native, NativeChallenge};
use crate::privacy::FriProofOn;
use crate::{Hashes, Privacy, Prover, Result};

/// The queried rows of some matrices of one tree.
struct Rows<H: Hashes>(Vec<Ticket<Vec<Vec<H::Val>>>>);

impl<H: Hashes> Rows<H> {
    fn request<'a>(
        openings: &mut Openings<'a>,
        matrices: impl Iterator<Item = Vec<View<'a, Native<H>>>>,
    ) -> Result<Self> {
        let tickets = matrices.map(|columns| {
            let columns = columns.into_iter().map(View::cast).collect::<Result<Vec<_>, _>>()?;
            openings.rows_by_query(&columns)
        });
        Ok(Self(tickets.collect::<Result<_, _>>()?))
    }

    /// Returns the rows by query and then by matrix.
    fn take(self, opened: &Opened, queries: usize) -> Result<Vec<Vec<Vec<H::Val>>>> {
        let mut by_query = vec![Vec::new(); queries];
        for ticket in self.0 {
            by_query.iter_mut().zip(opened.take(ticket)?).for_each(|(rows, row)| rows.push(row));
        }
        Ok(by_query)
    }
}

/// What proves the queried leaves of one tree.
struct TreeProof<H: Hashes> {
    salts: Rows<H>,
    paths: Ticket<Vec<H::Digest>>,
}

impl<H: Hashes> TreeProof<H> {
    fn request<'a>(openings: &mut Openings<'a>, committed: &'a Committed<H>) -> Result<Self> {
        let salts = committed.matrices.iter().map(|matrix| matrix.salt_columns());
        Ok(Self {
            salts: Rows::request(openings, salts)?,
            paths: openings.paths(&committed.layers()?)?,
        })
    }
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    pub(super) fn answer_queries(
        &self,
        rounds: &[Round<H>],
        Folded { log_size, layers, final_poly, queries, query_witness }: Folded<H>,
        batch_pow_witness: H::Val,
    ) -> Result<FriProofOn<H, P::Mmcs>> {
        let _span = debug_span!("answer_queries").entered();
        let mut openings = Openings::new(&queries, log_size, Lifting::Rows)?;
        let (mut inputs, mut cosets) = (Vec::new(), Vec::new());
        for Round { committed, .. } in rounds {
            let matrices = committed.matrices.iter().map(|matrix| matrix.bands.columns());
            let rows = Rows::<H>::request(&mut openings, matrices)?;
            inputs.push((rows, TreeProof::request(&mut openings, committed)?));
        }
        for layer in &layers {
            let siblings = openings.cosets::<NativeChallenge<H>>(&layer.values, layer.log_arity)?;
            cosets.push((siblings, TreeProof::request(&mut openings, &layer.committed)?));
        }

        let opened = openings.download(&self.gather)?;
        let take = |TreeProof { salts, paths }: TreeProof<H>| -> Result<_> {
            Ok(P::tree_proof(salts.take(&opened, queries.len())?, H::paths(opened.take(paths)?)))
        };
        let input_openings = inputs.into_iter().map(|(rows, tree)| {
            let opened_values = rows.take(&opened, queries.len())?;
            Ok(BatchMultiOpening { opened_values, opening_proof: take(tree)? })
        });
        let commit_phase_openings = cosets.into_iter().map(|(siblings, tree)| {
            let sibling_values = opened.take(siblings)?.iter().map(|row| cast_all(row)).collect();
            Ok(CommitPhaseMultiStep { sibling_values, opening_proof: take(tree)? })
        });
        Ok(FriProof {
            batch_pow_witness,
            commit_phase_commits: layers.iter().map(|layer| layer.committed.cap.clone()).collect(),
            commit_pow_witnesses: layers.iter().map(|layer| layer.witness).collect(),
            input_openings: input_openings.collect::<Result<_>>()?,
            commit_phase_openings: commit_phase_openings.collect::<Result<_>>()?,
            final_poly,
            query_pow_witness: query_witness,
        })
    }
}
