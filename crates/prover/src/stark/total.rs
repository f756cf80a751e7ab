//! The host's half of `total.cuh`.

use limbwise_field_cuda::{M31, QM31, from_coordinates};
use limbwise_runtime::{Buffer, Result};

/// A sum of QM31 values whose coordinates are not reduced.
pub(super) type Total = [u64; 4];

pub(super) fn download(totals: &Buffer<Total>) -> Result<Vec<QM31>> {
    Ok(totals.download()?.into_iter().map(|total| from_coordinates(total.map(M31::from))).collect())
}
