//! Indices whose range the host knows.

use limbwise_runtime::{Buffer, Device, Result};

/// Indices on a device, for [`Vectors::gather`](crate::Vectors::gather). The largest is noted on
/// the way there, so a gather can be checked without waiting.
#[derive(Debug)]
pub struct Indices {
    pub(crate) buffer: Buffer<u32>,
    pub(crate) largest: Option<u32>,
}

impl Indices {
    /// Copies indices to a device.
    pub fn upload(device: &Device, indices: &[u32]) -> Result<Self> {
        Ok(Self { buffer: device.upload(indices)?, largest: indices.iter().copied().max() })
    }
}
