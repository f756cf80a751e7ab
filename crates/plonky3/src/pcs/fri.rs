//! The commit phase of FRI.

use std::collections::BTreeMap;

use ark_ff::Field as _;
use limbwise_field_cuda::Matrix;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::{BasedVectorSpace, PrimeCharacteristicRing};
use p3_fri::{FriShape, ProverTranscript};
use p3_util::reverse_bits_len;
use tracing::debug_span;

use super::Claims;
use crate::challenger::Challenger;
use crate::commit::Committed;
use crate::field::{cast, degree};
use crate::hashes::{Challenge, Native, NativeChallenge};
use crate::masks::Secrecy;
use crate::{Hashes, Privacy, Prover, Result};

type Transcript<'a, 'b, H> =
    ProverTranscript<'a, Challenger<'b, H>, <H as Hashes>::Val, Challenge<H>>;
type LayersAndPoly<H> = (Vec<Layer<H>>, Vec<Challenge<H>>);

pub(super) struct Layer<H: Hashes> {
    /// There is one column for each coordinate.
    pub(super) values: Matrix<Native<H>>,
    pub(super) log_arity: u32,
    /// A leaf holds the rows that fold into one.
    pub(super) committed: Committed<H>,
    pub(super) witness: H::Val,
}

/// FRI up to its queries.
pub(super) struct Folded<H: Hashes> {
    pub(super) log_size: u32,
    pub(super) layers: Vec<Layer<H>>,
    pub(super) final_poly: Vec<Challenge<H>>,
    pub(super) queries: Vec<usize>,
    pub(super) query_witness: H::Val,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    pub(super) fn commit_phase(
        &self,
        claims: &Claims<H>,
        alpha: NativeChallenge<H>,
        challenger: &mut Challenger<H>,
    ) -> Result<Folded<H>> {
        let _span = debug_span!("commit_phase").entered();
        let mut by_height = BTreeMap::<usize, Vec<_>>::new();
        for claim in claims.matrices.iter().zip(&claims.values) {
            by_height.entry(claim.0.columns[0].len().ilog2() as usize).or_default().push(claim);
        }
        // The quotients of each height join the layer of that height, and are never stored apart.
        let add_quotients = |layer: &mut Matrix<Native<H>>, scale| {
            let Some(claims) = by_height.get(&(layer.height().ilog2() as usize)) else {
                return Ok(());
            };
            Ok(self.cosets.add_quotients(layer, claims, alpha, scale)?)
        };

        let log_heights = Vec::from_iter(by_height.keys().rev().copied());
        let shape = FriShape::new(&self.config.fri, &log_heights, log_heights[0]);
        let (log_size, log_arities) = (log_heights[0] as u32, shape.log_arities.clone());
        let (mut transcript, mut rounds) = (Transcript::new(challenger, shape), log_arities.iter());
        let folded = self.fold(log_size, add_quotients, &mut rounds, &mut transcript);

        // Plonky3's transcript panics unless it is played to its end, even after a failure.
        for _ in rounds {
            transcript.commit_round(H::Val::ZERO);
        }
        let zeros = Challenge::<H>::zero_vec(self.config.fri.final_poly_len());
        let (queries, witness) = transcript.query_phase(folded.as_ref().map_or(&zeros, |ok| &ok.1));
        transcript.finish();
        let ((layers, final_poly), query_witness) = (folded?, witness.unwrap_or_default());
        Ok(Folded { log_size, layers, final_poly, queries, query_witness })
    }

    /// Returns the layers and the final polynomial. A round leaves `rounds` when it is played.
    fn fold(
        &self,
        log_size: u32,
        add_quotients: impl Fn(&mut Matrix<Native<H>>, NativeChallenge<H>) -> Result<()>,
        rounds: &mut std::slice::Iter<usize>,
        transcript: &mut Transcript<H>,
    ) -> Result<LayersAndPoly<H>> {
        let (folds, mut layers) = (self.folds(log_size)?, Vec::new());
        let mut values = Matrix::zeros(&self.device, 1 << log_size, degree::<H::Val>())?;
        add_quotients(&mut values, ark_ff::Field::ONE)?;
        while let Some(&log_arity) = rounds.as_slice().first() {
            let (height, width) = (values.height() >> log_arity, values.width());
            // As rows of `2^log_arity`, the coordinates transpose into the order of Plonky3's leaves.
            let leaves = self.transposer.columns(values.values(), 1 << log_arity)?.into_buffer();
            let leaves = Matrix::from_buffer(leaves, height, width << log_arity)?;
            let committed = self.commit(vec![leaves], Secrecy::Public)?;
            let (beta, witness) = transcript.commit_round(committed.cap.clone());
            rounds.next();

            let (beta, log_arity): (NativeChallenge<H>, _) = (cast(beta), log_arity as u32);
            let mut folded = Matrix::alloc(&self.device, height, width)?;
            folds.fold(&mut folded, &values, beta, log_arity)?;
            add_quotients(&mut folded, beta.pow([1 << log_arity]))?;
            let values = std::mem::replace(&mut values, folded);
            layers.push(Layer {
                values,
                log_arity,
                committed,
                witness: witness.unwrap_or_default(),
            });
        }
        Ok((layers, self.final_poly(&values)?))
    }

    /// Interpolates the first rows of the last layer, which are a subgroup in bit-reversed order.
    fn final_poly(&self, layer: &Matrix<Native<H>>) -> Result<Vec<Challenge<H>>> {
        let cells = layer.values().cast::<H::Val>()?.download()?;
        let log_len = self.config.fri.log_final_poly_len;
        let rows = (0..1 << log_len).map(|index| reverse_bits_len(index, log_len));
        let value =
            |row| Challenge::<H>::from_basis_coefficients_fn(|k| cells[k * layer.height() + row]);
        Ok(Radix2Dit::<H::Val>::default().idft_algebra(rows.map(value).collect()))
    }
}
