//! stwo's traits for lifted and mixed-degree Merkle trees, on `limbwise-merkle`.

use std::any::TypeId;
use std::mem;

use limbwise_field_cuda::{QM31, log_len};
use limbwise_merkle::{Hash, Merkle};
use limbwise_runtime::{Error, Result};
use starknet_ff::FieldElement;
use stwo::core::vcs::blake2_hash::Blake2sHash;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::{vcs, vcs_lifted};
use stwo::prover::backend::Column;
use stwo::prover::vcs::ops::MerkleOps;
use stwo::prover::vcs_lifted::ops::{MerkleOpsLifted, PackLeavesOps};
use stwo::prover::vcs_lifted::prover::MerkleProverLifted;

use crate::column::{BaseColumn, Layout, Place, Slab, views};
use crate::{Cell, Gpu, GpuBackend, GpuColumn};

/// A Merkle hasher of stwo that the backend has kernels for: that of each of its three channels.
pub trait GpuHasher: Batched {}

/// Hashes the next columns of a tree.
pub(crate) type Absorb<'a> = &'a mut dyn FnMut(Vec<BaseColumn>) -> Result<()>;
/// Gives all columns of a tree to its argument.
type Feed<'a> = &'a mut dyn FnMut(Absorb) -> Result<()>;

/// Other crates cannot name this trait, which seals [`GpuHasher`].
pub trait Batched: MerkleHasherLifted {
    /// Builds a lifted tree of `width` columns, which come in batches, the shortest first.
    fn tree(gpu: &Gpu, width: usize, log_size: u32, feed: Feed) -> Result<LiftedTree<Self>>
    where
        GpuBackend: MerkleOpsLifted<Self>;
}

type LiftedTree<H> = MerkleProverLifted<GpuBackend, H>;

macro_rules! trees {
    ($($module:ident::$hasher:ident: $digest:ty, $kernels:ident, $empty:expr;)*) => {$(
        impl MerkleOpsLifted<vcs_lifted::$module::$hasher> for GpuBackend {
            fn build_leaves(columns: &[&BaseColumn], log_size: u32) -> GpuColumn<$digest> {
                if let ([], Some(root)) = (columns, $empty) {
                    return [root].into_iter().collect();
                }
                Gpu::near(gpu_of(columns), |gpu| leaves(gpu, gpu.0.$kernels.get()?, columns, log_size))
            }

            fn build_next_layer(children: &GpuColumn<$digest>) -> GpuColumn<$digest> {
                Gpu::near(children.gpu(), |gpu| parents(gpu, gpu.0.$kernels.get()?, children))
            }
        }

        impl GpuHasher for vcs_lifted::$module::$hasher {}

        impl Batched for vcs_lifted::$module::$hasher {
            fn tree(gpu: &Gpu, width: usize, log_size: u32, feed: Feed) -> Result<LiftedTree<Self>> {
                let layers = batched_layers(gpu, gpu.0.$kernels.get()?, width, log_size, feed)?;
                Ok(MerkleProverLifted { layers })
            }
        }

        impl MerkleOps<vcs::$module::$hasher> for GpuBackend {
            fn commit_on_layer(
                log_size: u32,
                children: Option<&GpuColumn<$digest>>,
                columns: &[&BaseColumn],
            ) -> GpuColumn<$digest> {
                Gpu::near(children.and_then(GpuColumn::gpu).or(gpu_of(columns)), |gpu| {
                    layer(gpu, gpu.0.$kernels.get()?, 1usize.unbounded_shl(log_size), children, columns)
                })
            }
        }
    )*};
}

// The last item of each line overrides the root of a lifted tree with no columns, which is otherwise
// the hash of an empty row. For Poseidon, `CpuBackend` and `SimdBackend` disagree on that root, and
// our proofs must equal those of `SimdBackend`.
trees! {
    blake2_merkle::Blake2sMerkleHasher: Blake2sHash, blake2s, None;
    blake2_merkle::Blake2sM31MerkleHasher: Blake2sHash, blake2s_m31, None;
    poseidon252_merkle::Poseidon252MerkleHasher: FieldElement, poseidon252, Some(FieldElement::ZERO);
}

impl PackLeavesOps for GpuBackend {
    /// Output column `4 * offset + k` holds every fourth row of input column `k`, from row `offset`.
    fn pack_leaves_input(columns: &[&BaseColumn; 4]) -> [BaseColumn; 16] {
        Gpu::near(gpu_of(columns), |gpu| {
            let mut packed = Vec::new();
            for column in views(gpu, columns)? {
                Error::check_len("coordinate column", columns[0].len(), column.len())?;
                for part in gpu.0.columns.deinterleave(column.cast::<QM31>()?)? {
                    packed.push(BaseColumn::whole(gpu, part)?);
                }
            }
            Ok(std::array::from_fn(|index| packed[index % 4 * 4 + index / 4].clone()))
        })
    }
}

/// Returns the GPU that holds the first of the columns to be on a GPU.
fn gpu_of<'a>(columns: &[&'a BaseColumn]) -> Option<&'a Gpu> {
    columns.iter().find_map(|column| column.gpu())
}

/// Returns the leaves of a lifted tree. It builds the whole tree, because stwo asks for the other
/// layers next.
fn leaves<H: Hash, D: Cell<Device = H::Digest>>(
    gpu: &Gpu,
    merkle: &Merkle<H>,
    columns: &[&BaseColumn],
    log_size: u32,
) -> Result<GpuColumn<D>> {
    let log_size = if columns.is_empty() { 0 } else { log_size };
    let heap = merkle.commit_lifted(&views(gpu, columns)?, log_size)?.into_heap();
    let slab = Slab::new(gpu, heap, Layout::Tree(TypeId::of::<H>()))?;
    Ok(GpuColumn::within(&slab, 1 << log_size, 1 << log_size))
}

/// Returns the layers of a lifted tree, from the root down.
fn batched_layers<H: Hash, D: Cell<Device = H::Digest>>(
    gpu: &Gpu,
    merkle: &Merkle<H>,
    width: usize,
    log_size: u32,
    feed: Feed,
) -> Result<Vec<GpuColumn<D>>> {
    let (mut leaves, mut waiting, mut fed) = (merkle.start_lifted(width, log_size)?, Vec::new(), 0);
    feed(&mut |columns| {
        fed += columns.len();
        waiting.extend(columns);
        // Only the last columns may end within a block of the hash.
        let rest =
            waiting.split_off(waiting.len() - if fed < width { fed % leaves.rate() } else { 0 });
        match &mem::replace(&mut waiting, rest)[..] {
            [] => Ok(()),
            blocks => leaves.absorb(&views(gpu, &Vec::from_iter(blocks))?),
        }
    })?;
    let slab = Slab::new(gpu, leaves.finish()?.into_heap(), Layout::Tree(TypeId::of::<H>()))?;
    Ok((0..=log_size).map(|log| GpuColumn::within(&slab, 1 << log, 1 << log)).collect())
}

/// Returns the layer above `children`. If `leaves` built their tree, that layer already exists.
fn parents<H: Hash, D: Cell<Device = H::Digest>>(
    gpu: &Gpu,
    merkle: &Merkle<H>,
    children: &GpuColumn<D>,
) -> Result<GpuColumn<D>> {
    let (Place { slab, start }, nodes) = (children.place(gpu)?, children.len() / 2);
    if slab.layout == Layout::Tree(TypeId::of::<H>()) && *start == 2 * nodes && nodes > 0 {
        return Ok(GpuColumn::within(slab, nodes, nodes));
    }
    layer(gpu, merkle, nodes, Some(children), &[])
}

/// Hashes one layer of `len` nodes into a new column.
fn layer<H: Hash, D: Cell<Device = H::Digest>>(
    gpu: &Gpu,
    merkle: &Merkle<H>,
    len: usize,
    children: Option<&GpuColumn<D>>,
    columns: &[&BaseColumn],
) -> Result<GpuColumn<D>> {
    log_len("nodes of a layer", len)?;
    let mut nodes = gpu.device().alloc(len)?;
    let children = children.map(|children| children.view(gpu)).transpose()?;
    merkle.hash_layer(&mut nodes, children, &views(gpu, columns)?)?;
    GpuColumn::whole(gpu, nodes)
}
