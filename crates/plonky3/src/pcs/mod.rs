//! Opens commitments at out-of-domain points, as Plonky3's `TwoAdicFriPcs::open` does.

mod fri;
mod queries;

use limbwise_prover::stark::{OpenedAt, PointValues};
use p3_commit::OpenedValues;
use p3_fri::{PcsProverTranscript, PcsShape};
use tracing::debug_span;

use crate::challenger::Challenger;
use crate::commit::Committed;
use crate::field::{cast, cast_all};
use crate::hashes::{Challenge, NativeChallenge};
use crate::privacy::OpeningProof;
use crate::{Hashes, Privacy, Prover, Result};

/// A commitment, and the points at which each of its matrices is opened.
pub(crate) struct Round<'a, H: Hashes> {
    pub(crate) committed: &'a Committed<H>,
    pub(crate) points: Vec<Vec<Challenge<H>>>,
}

/// The matrices of all rounds, with their values at their points.
pub(crate) struct Claims<'a, H: Hashes> {
    rounds: &'a [Round<'a, H>],
    matrices: Vec<OpenedAt<'a, NativeChallenge<H>>>,
    values: Vec<PointValues<NativeChallenge<H>>>,
}

impl<H: Hashes> Claims<'_, H> {
    /// Returns the values of the AIRs' columns, by round, by matrix and by point.
    pub(crate) fn values(&self) -> OpenedValues<Challenge<H>> {
        self.select(|values, width| &values[..width])
    }

    /// `part` picks from the values at a point, given the number that are not of random codewords.
    fn select(
        &self,
        part: impl Fn(&[NativeChallenge<H>], usize) -> &[NativeChallenge<H>],
    ) -> OpenedValues<Challenge<H>> {
        let mut values = self.values.iter();
        let of_round = |round: &Round<H>| {
            let matrices = round.committed.matrices.iter().zip(&mut values);
            let matrices = matrices.map(|(matrix, points)| {
                points.iter().map(|values| cast_all(part(values, matrix.width))).collect()
            });
            matrices.collect()
        };
        self.rounds.iter().map(of_round).collect()
    }
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Evaluates every matrix at its points.
    pub(crate) fn claims<'a>(&self, rounds: &'a [Round<'a, H>]) -> Result<Claims<'a, H>> {
        let _span = debug_span!("claims").entered();
        let matrices =
            rounds.iter().flat_map(|round| round.committed.matrices.iter().zip(&round.points));
        let matrices = Vec::from_iter(matrices.map(|(matrix, points)| OpenedAt {
            columns: matrix.bands.columns(),
            points: cast_all(points),
        }));
        Ok(Claims { rounds, values: self.cosets.sample(&matrices, self.log_blowup())?, matrices })
    }

    /// Proves the claims, by FRI on the random linear combination of their DEEP quotients.
    pub(crate) fn prove_claims(
        &self,
        claims: &Claims<H>,
        challenger: &mut Challenger<H>,
    ) -> Result<OpeningProof<H, P>> {
        let span = debug_span!("observe_claims").entered();
        let values = claims.select(|values, _| values);
        let shape = PcsShape::from_opened_values(&self.config.fri, &values);
        let mut transcript = PcsProverTranscript::<_, H::Val, Challenge<H>>::new(challenger, shape);
        transcript.claimed_openings(&values);
        let (alpha, witness) = transcript.batch_phase();
        drop(span);
        let fri =
            transcript.delegate(|challenger| self.commit_phase(claims, cast(alpha), challenger));
        transcript.finish();
        let proof = self.answer_queries(claims.rounds, fri?, witness.unwrap_or_default())?;
        Ok(P::opening_proof(claims.select(|values, width| &values[width..]), proof))
    }
}
