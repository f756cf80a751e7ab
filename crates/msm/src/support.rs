//! Drops an MSM's bases at infinity, which are a third to two thirds of a real Groth16 key's B query.

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::Affine;
use limbwise_runtime::{Buffer, Device, Result};
use rayon::prelude::*;

use crate::AnyCurve;

/// Bases at infinity are dropped if they are at least one in this many. With fewer, an MSM gains more
/// by sharing its sort with the other MSMs of the same scalars.
const MIN_DROPPED: usize = 16;
/// A shorter list is not worth dividing among threads.
const GRAIN: usize = 1 << 12;

/// The original indices of the bases that an MSM keeps, in increasing order.
pub(crate) struct Support {
    on_host: Vec<u32>,
    pub(crate) on_device: Buffer<u32>,
}

/// Returns the indices of the bases that are not at infinity, or `None` if all should be kept.
pub(crate) fn indices<C: AnyCurve>(bases: &[Affine<C>]) -> Option<Vec<u32>> {
    let all = (0..u32::try_from(bases.len()).ok()?).into_par_iter().with_min_len(GRAIN);
    let finite = all.filter(|&index| !bases[index as usize].is_zero());
    let dropped = bases.len() - finite.clone().count();
    (dropped > 0 && dropped * MIN_DROPPED >= bases.len()).then(|| finite.collect())
}

pub(crate) fn select<C: AnyCurve>(bases: &[Affine<C>], indices: &[u32]) -> Vec<Affine<C>> {
    indices.par_iter().with_min_len(GRAIN).map(|&index| bases[index as usize]).collect()
}

impl Support {
    /// The indices go to pinned host memory if the bases do.
    pub(crate) fn upload(device: &Device, indices: Vec<u32>, is_pinned: bool) -> Result<Self> {
        let allocate = if is_pinned { Device::alloc_pinned } else { Device::alloc };
        let mut on_device = allocate(device, indices.len())?;
        on_device.view_mut().write(&indices)?;
        Ok(Self { on_host: indices, on_device })
    }

    /// Returns how many of the first `len` original bases are kept.
    pub(crate) fn kept_of(&self, len: usize) -> usize {
        self.on_host.partition_point(|&index| (index as usize) < len)
    }
}
