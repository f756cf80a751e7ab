//! FRI's commit phase on stwo's channel, and the assembly of its proof.

use limbwise_field_cuda::QM31;
use limbwise_prover::stark::{Opened, Openings, Ticket};
use limbwise_runtime::{Error, Result};
use num_traits::Zero;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::SecureField;
use stwo::core::fri::{FriConfig, FriLayerProof, FriProof};
use stwo::core::poly::line::LinePoly;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::vcs_lifted::verifier::{LOG_PACKED_LEAF_SIZE, MerkleDecommitmentLifted};
use stwo::prover::backend::{BackendForChannel, Col};
use stwo::prover::fri::FriOps;
use stwo::prover::poly::twiddles::TwiddleTree;
use stwo::prover::vcs_lifted::ops::MerkleOpsLifted;
use stwo::prover::vcs_lifted::prover::MerkleProverLifted;
use tracing::debug_span;

use super::openings::from_the_leaves;
use crate::column::{SecureColumn, coordinates, from_device};
use crate::ops::{CircleValues, fold_canonic_circle};
use crate::{Cell, Gpu, GpuBackend};

/// The committed layers, and the polynomial that ends them.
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
    /// The number of steps in the fold that follows. A query opens all `2^steps` rows of its coset.
    steps: u32,
}

/// The requests for one layer, whose digests are of type `D`.
pub(super) struct LayerTickets<D: Cell> {
    cosets: Ticket<Vec<QM31>>,
    paths: Ticket<Vec<D::Device>>,
}

/// Commits to each layer, and folds it by the challenge that the channel then draws.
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
    let log_degree = circle.domain.log_size() - config.log_blowup_factor;
    let log_last_degree = config.log_last_layer_degree_bound;
    Error::check_range("log_last_layer_degree_bound", 0..=log_degree - 1, log_last_degree)?;
    Error::check_range("fold_step", 1..=log_degree - log_last_degree, config.fold_step)?;
    let (log_last, step) = (log_last_degree + config.log_blowup_factor, config.fold_step);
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
    let excess = coefficients.split_off(1 << log_last_degree);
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
    /// Returns each layer's values, the layers of its tree, and the number of steps in its fold.
    pub(super) fn layers(
        &self,
    ) -> impl Iterator<Item = (&SecureColumn, &[Col<GpuBackend, H::Hash>], u32)> {
        self.layers.iter().map(|layer| (&layer.values, &layer.tree.layers[..], layer.steps))
    }

    /// Requests each layer's cosets and authentication paths.
    pub(super) fn request<'a>(
        &'a self,
        gpu: &Gpu,
        openings: &mut Openings<'a>,
    ) -> Result<Vec<LayerTickets<H::Hash>>> {
        let request = |layer: &'a Layer<H>| {
            // Paths start at the tree layer that has one node for each coset.
            let log_cosets = (layer.values.len().ilog2() - layer.steps) as usize;
            let nodes = from_the_leaves::<H::Hash>(gpu, &layer.tree.layers[1..=log_cosets])?;
            Ok(LayerTickets {
                cosets: openings.pruned_cosets(coordinates(gpu, &layer.values)?, layer.steps)?,
                paths: openings.folded_paths(&nodes)?,
            })
        };
        self.layers.iter().map(request).collect()
    }

    /// Assembles the proof from the answers to [`Self::request`].
    pub(super) fn into_proof(
        self,
        tickets: Vec<LayerTickets<H::Hash>>,
        opened: &Opened,
    ) -> Result<FriProof<H>> {
        let proofs = self.layers.iter().zip(tickets).map(|(layer, tickets)| {
            let hash_witness = from_device(opened.take(tickets.paths)?);
            Ok(FriLayerProof {
                fri_witness: from_device(opened.take(tickets.cosets)?),
                decommitment: MerkleDecommitmentLifted { hash_witness },
                commitment: layer.root,
            })
        });
        let mut inner_layers: Vec<_> = proofs.collect::<Result<_>>()?;
        Ok(FriProof {
            first_layer: inner_layers.remove(0),
            inner_layers,
            last_layer_poly: self.last,
        })
    }
}
