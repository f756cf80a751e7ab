//! The auxiliary data of `prove_ex`: every tree node and FRI value around the queries.

use limbwise_field_cuda::{M31, from_coordinates};
use limbwise_prover::stark::{Indexed, Opened, Openings, Ticket};
use limbwise_runtime::Result;
use stwo::core::fields::qm31::SecureField;
use stwo::core::fri::{FriLayerProofAux, FriProofAux};
use stwo::core::pcs::TreeVec;
use stwo::core::pcs::quotients::CommitmentSchemeProofAux;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::vcs_lifted::verifier::MerkleDecommitmentLiftedAux;
use stwo::prover::backend::{Col, Column};

use super::openings::from_the_leaves;
use crate::column::{OnDevice, SecureColumn, coordinates};
use crate::{Cell, Gpu, GpuBackend};

/// The index and the value of some elements of each of several arrays.
type Elements<T> = Ticket<Vec<Indexed<T>>>;

/// The requests for all the auxiliary data of a proof, whose digests are of type `D`.
pub(super) struct AuxTickets<D: Cell> {
    trees: Vec<Nodes<D>>,
    fri: Vec<FriLayer<D>>,
}

impl<D: Cell> AuxTickets<D> {
    /// A tree lists its layers from the root down. A FRI layer has its values, its tree, and the number
    /// of steps in its fold.
    pub(super) fn request<'a>(
        gpu: &Gpu,
        openings: &mut Openings<'a>,
        trees: impl Iterator<Item = &'a [Col<GpuBackend, D>]>,
        fri: impl Iterator<Item = (&'a SecureColumn, &'a [Col<GpuBackend, D>], u32)>,
    ) -> Result<Self> {
        let trees =
            trees.map(|layers| Nodes::request(gpu, openings, layers, layers.len() as u32 - 1));
        let trees = trees.collect::<Result<_>>()?;
        let fri =
            fri.map(|(values, tree, steps)| FriLayer::request(gpu, openings, values, tree, steps));
        Ok(Self { trees, fri: fri.collect::<Result<_>>()? })
    }

    pub(super) fn take<H: MerkleHasherLifted<Hash = D>>(
        self,
        opened: &Opened,
        unsorted_query_locations: Vec<usize>,
    ) -> Result<CommitmentSchemeProofAux<H>> {
        let trees = self.trees.into_iter().map(|tree| tree.take(opened));
        let layers = self.fri.into_iter().map(|layer| layer.take(opened));
        let mut inner_layers: Vec<_> = layers.collect::<Result<_>>()?;
        Ok(CommitmentSchemeProofAux {
            unsorted_query_locations,
            trace_decommitment: TreeVec(trees.collect::<Result<_>>()?),
            fri: FriProofAux { first_layer: inner_layers.remove(0), inner_layers },
        })
    }
}

/// The request for the nodes on a tree's queried paths, and their siblings.
struct Nodes<D: Cell>(Vec<Elements<D::Device>>);

impl<D: Cell> Nodes<D> {
    /// `layers` starts with the root. A query opens all leaves below one node of a layer of
    /// `2^log_opened` nodes.
    fn request<'a>(
        gpu: &Gpu,
        openings: &mut Openings<'a>,
        layers: &'a [Col<GpuBackend, D>],
        log_opened: u32,
    ) -> Result<Self> {
        let views = from_the_leaves(gpu, &layers[1..])?;
        let requests = views.into_iter().map(|layer| {
            openings.groups(&[layer], layer.len().ilog2().saturating_sub(log_opened).max(1))
        });
        requests.collect::<Result<_>>().map(Self)
    }

    fn take<H: MerkleHasherLifted<Hash = D>>(
        self,
        opened: &Opened,
    ) -> Result<MerkleDecommitmentLiftedAux<H>> {
        let layers = self.0.into_iter().map(|layer| {
            let nodes = opened.take(layer)?.remove(0).into_iter();
            Ok(nodes.map(|(index, node)| (index, D::from_device(node))).collect())
        });
        Ok(MerkleDecommitmentLiftedAux { all_node_values: layers.collect::<Result<_>>()? })
    }
}

/// The request for the queried cosets of a FRI layer, and for the nodes above them.
struct FriLayer<D: Cell> {
    coordinates: Elements<M31>,
    nodes: Nodes<D>,
}

impl<D: Cell> FriLayer<D> {
    /// A coset has `2^steps` rows.
    fn request<'a>(
        gpu: &Gpu,
        openings: &mut Openings<'a>,
        values: &'a SecureColumn,
        layers: &'a [Col<GpuBackend, D>],
        steps: u32,
    ) -> Result<Self> {
        Ok(Self {
            coordinates: openings.groups(&coordinates(gpu, values)?, steps)?,
            nodes: Nodes::request(gpu, openings, layers, values.columns[0].len().ilog2() - steps)?,
        })
    }

    fn take<H: MerkleHasherLifted<Hash = D>>(self, opened: &Opened) -> Result<FriLayerProofAux<H>> {
        let columns = opened.take(self.coordinates)?;
        let values = columns[0].iter().enumerate().map(|(position, &(row, _))| {
            let value = from_coordinates(std::array::from_fn(|k| columns[k][position].1));
            (row, SecureField::from_device(value))
        });
        Ok(FriLayerProofAux {
            all_values: vec![values.collect()],
            decommitment: self.nodes.take(opened)?,
        })
    }
}
