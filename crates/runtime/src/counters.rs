//! What a device has done.

use std::collections::BTreeMap;
use std::time::Duration;

/// Totals over all streams of a device, since it was opened or its counters were reset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernels launched.
    pub launches: u64,
    /// Programs compiled, or taken from the kernel cache.
    pub programs_loaded: u64,
    /// Bytes copied from the host.
    pub bytes_uploaded: u64,
    /// Bytes copied to the host.
    pub bytes_downloaded: u64,
    /// Copies to the host, each of which waits for the device.
    pub downloads: u64,
    /// Bytes copied from other devices.
    pub bytes_from_peers: u64,
    /// Bytes that live buffers hold in pinned host memory.
    pub pinned_memory_in_use: usize,
    /// Bytes that live buffers hold on the device.
    pub memory_in_use: usize,
    /// The most that `memory_in_use` has been.
    pub peak_memory: usize,
    /// Time on the device by kernel name, of the launches made under [`Timing::PerKernel`].
    pub device_time: BTreeMap<&'static str, Duration>,
}

/// Whether a device measures its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// It does not.
    #[default]
    Off,
    /// It puts two events around each launch, which costs a few microseconds.
    PerKernel,
}
