//! FRI's layers.

use limbwise_runtime::{Error, Result};
use num_traits::Zero;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::SecureField;
use stwo::core::fri::{FriConfig, FriLayerProof, FriProof};
use stwo::core::poly::line::LinePoly;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::vcs_lifted::verifier::LOG_PACKED_LEAF_SIZE;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::fri::FriOps;
use stwo::prover::poly::twiddles::TwiddleTree;
use stwo::prover::vcs_lifted::ops::MerkleOpsLifted;
use stwo::prover::vcs_lifted::prover::MerkleProverLifted;
use tracing::debug_span;

use super::openings::{Answers, Requests};
use crate::column::SecureColumn;
use crate::ops::{CircleValues, fold_canonic_circle};
use crate::{Cell, GpuBackend};

pub(super) struct Commitment<H: MerkleHasherLifted>
where
    GpuBackend: MerkleOpsLifted<H>,
{
    layers: Vec<Layer<H>>,
    last: LinePoly,
}

struct Layer<H: MerkleHasherLifted>
where
    GpuBackend: MerkleOpsLifted<H>,
{
    values: SecureColumn,
    tree: MerkleProverLifted<GpuBackend, H>,
    root: H::Hash,
    /// Of the fold that follows. A query opens all the rows that those combine.
    steps: u32,
}

/// Commits to each layer, and folds it by the channel's answer.
pub(super) fn commit<MC: MerkleChannel>(
    channel: &mut MC::C,
    config: FriConfig,
    circle: CircleValues,
    twiddles: &TwiddleTree<GpuBackend>,
) -> Result<Commitment<MC::H>>
where
    GpuBackend: BackendForChannel<MC>,
{
    let _span = debug_span!("fri").entered();
    let (log_last, step) =
        (config.log_last_layer_degree_bound + config.log_blowup_factor, config.fold_step);
    let room = circle.domain.log_size().saturating_sub(log_last);
    if room == 0 {
        let expected =
            format_args!("one below {}", circle.domain.log_size() - config.log_blowup_factor);
        return Err(Error::invalid(
            "log_last_layer_degree_bound",
            expected,
            config.log_last_layer_degree_bound,
        ));
    }
    if !(1..=room).contains(&step) {
        let expected = format_args!("1 to the {room} steps that lead to the last layer");
        return Err(Error::invalid("fold_step", expected, step));
    }
    let mut layers = Vec::new();
    let mut commit = |values: &SecureColumn, steps| -> SecureField {
        let log_packed = if steps > 1 { LOG_PACKED_LEAF_SIZE } else { 0 };
        let log_leaves = values.len().ilog2() - log_packed;
        let tree =
            MerkleProverLifted::commit(values.columns.iter().collect(), log_leaves, log_packed);
        let root = tree.root();
        layers.push(Layer { values: values.clone(), tree, root, steps });
        MC::mix_root(channel, root);
        channel.draw_secure_felt()
    };

    let alpha = commit(&circle, step);
    let mut line = fold_canonic_circle(&circle, alpha, twiddles);
    if step > 1 {
        line = GpuBackend::fold_line(&line, alpha * alpha, twiddles, step - 1);
    }
    while let steps @ 1.. = step.min(line.domain().log_size() - log_last) {
        line = GpuBackend::fold_line(&line, commit(&line.values, steps), twiddles, steps);
    }

    let mut coefficients = line.to_cpu().interpolate().into_ordered_coefficients();
    let excess = coefficients.split_off(1 << config.log_last_layer_degree_bound);
    if !excess.iter().all(Zero::is_zero) {
        return Err(Error::invalid(
            "committed columns",
            "the blow-up's low degree",
            "a higher one",
        ));
    }
    let last = LinePoly::from_ordered_coefficients(coefficients);
    channel.mix_felts(&last);
    Ok(Commitment { layers, last })
}

impl<H: MerkleHasherLifted<Hash: Cell>> Commitment<H>
where
    GpuBackend: MerkleOpsLifted<H>,
{
    pub(super) fn request<'a>(&'a self, requests: &mut Requests<'a>) -> Result<()> {
        self.layers.iter().try_for_each(|layer| {
            requests.cosets(&layer.values, layer.steps)?;
            requests.paths::<H::Hash>(&layer.tree.layers[1..=layer.log_cosets() as usize])
        })
    }

    /// From the answers to `request`.
    pub(super) fn into_proof(self, answers: &mut Answers) -> FriProof<H> {
        let proofs = self.layers.iter().map(|layer| FriLayerProof {
            fri_witness: answers.cosets(layer.log_cosets(), layer.steps),
            decommitment: answers.paths(layer.log_cosets()),
            commitment: layer.root,
        });
        let mut inner_layers = Vec::from_iter(proofs);
        FriProof { first_layer: inner_layers.remove(0), inner_layers, last_layer_poly: self.last }
    }
}

impl<H: MerkleHasherLifted> Layer<H>
where
    GpuBackend: MerkleOpsLifted<H>,
{
    /// Of the layer of the tree that has a node for each coset. Paths start there.
    fn log_cosets(&self) -> u32 {
        self.values.len().ilog2() - self.steps
    }
}
