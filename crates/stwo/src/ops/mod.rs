//! Implements stwo's backend traits.

mod accumulation;
mod fri;
mod gkr;
mod grind;
mod merkle;
mod poly;
mod quotients;
mod sampling;

use std::collections::BTreeMap;

pub(crate) use fri::{CircleValues, fold_canonic_circle};
use limbwise_field_cuda::log_len;
use limbwise_ntt::{Batch, bit_reverse};
use limbwise_runtime::Result;
pub use merkle::GpuHasher;
pub(crate) use merkle::{Absorb, Batched};
pub use poly::GpuTwiddles;
pub(crate) use poly::{evaluate_all, interpolate_all};
pub(crate) use sampling::SampleCache;
use serde::{Deserialize, Serialize};
use stwo::core::fields::m31::BaseField;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::backend::{Backend, BackendForChannel, ColumnOps};
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::CircleEvaluation;

use crate::{Cell, Gpu, GpuColumn};

/// The stwo backend that replaces `SimdBackend`. The crate's documentation has a whole example.
///
/// Within [`Gpu::run`], an operation runs on that device. On any other thread, it runs on the
/// device that holds its input, or else on the [`Gpu`] that was most recently created or run, or
/// else on GPU 0. So with several devices, call `run` on the thread that proves.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct GpuBackend;

/// A column of a trace, with its domain.
pub type Evaluation = CircleEvaluation<GpuBackend, BaseField, BitReversedOrder>;

impl Backend for GpuBackend {}
impl BackendForChannel<Blake2sMerkleChannel> for GpuBackend {}
impl BackendForChannel<Blake2sM31MerkleChannel> for GpuBackend {}
impl BackendForChannel<Poseidon252MerkleChannel> for GpuBackend {}

impl<T: Cell> ColumnOps<T> for GpuBackend {
    type Column = GpuColumn<T>;

    fn bit_reverse_column(column: &mut GpuColumn<T>) {
        *column = Gpu::near(column.gpu(), |gpu| {
            let mut copy = column.view(gpu)?.to_buffer()?;
            let log_size = log_len("rows of a column", copy.len())?;
            bit_reverse(&mut copy, log_size, Batch::Rows)?;
            GpuColumn::whole(gpu, copy)
        });
    }
}

/// Groups the items by key, calls `map` once for each group, and returns the results in the items'
/// order.
pub(crate) fn in_batches<'a, T, K: Ord, U>(
    items: &'a [T],
    key: impl Fn(&T) -> K,
    mut map: impl FnMut(K, &[&'a T]) -> Result<Vec<U>>,
) -> Result<Vec<U>> {
    let mut batches = BTreeMap::<K, (Vec<usize>, Vec<&T>)>::new();
    for (index, item) in items.iter().enumerate() {
        batches.entry(key(item)).or_default().extend([(index, item)]);
    }
    let mut results = Vec::with_capacity(items.len());
    for (key, (indices, batch)) in batches {
        results.extend(indices.into_iter().zip(map(key, &batch)?));
    }
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
