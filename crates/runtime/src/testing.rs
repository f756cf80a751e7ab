//! Devices for tests, so that one suite runs on a GPU where there is one, and on a CPU emulator
//! elsewhere.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `LIMBWISE_TEST_DEVICE` | `cuda` or `emulator` forces the choice of device |
//! | `LIMBWISE_TEST_SEED` | A number that selects the order in which the emulator runs threads |
//! | `CXX` | The C++17 compiler that the emulator needs. The default is `c++` |
//!
//! The emulator compiles the same CUDA source with that compiler. It reports out-of-bounds writes
//! next to a buffer, barrier deadlocks, wrong parameter sizes and races between streams. It also
//! fills new memory with `0xa5` and runs threads in random order, so a kernel that reads
//! uninitialised memory or lacks a barrier is likely to give a wrong result.
//!
//! # Panics
//!
//! Each function that returns a device panics if that device is unavailable, or if a variable has
//! an invalid value.
//!
//! # Examples
//!
//! ```
//! use limbwise_runtime::testing;
//!
//! let gpu = testing::device();
//! assert_eq!(gpu.upload(&[1u32, 2])?.download()?, [1, 2]);
//! # Ok::<(), limbwise_runtime::Error>(())
//! ```

use std::env;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use crate::cuda::Cuda;
use crate::emulator::{self, Model};
use crate::{Device, DeviceInfo, Error, Result};

/// A new stream on a device that all tests in the process share, so each program is loaded once.
pub fn device() -> Device {
    static SHARED: LazyLock<Device> = LazyLock::new(private_device);
    SHARED.new_stream().expect("a stream")
}

/// A separately opened device, whose counters and memory limit no other test affects.
pub fn private_device() -> Device {
    if uses_a_gpu() { gpu() } else { emulator() }
}

/// Like [`private_device`], except that the emulator reports itself as a Hopper GPU with two SMs.
#[doc(hidden)]
pub fn private_hopper() -> Device {
    if uses_a_gpu() { gpu() } else { emulated(Model::Hopper) }
}

/// Like [`private_device`], but with the minimum that Limbwise supports: compute capability 8.0 and
/// 99 KiB of shared memory in a block.
///
/// The emulator always has those properties. A real GPU reports them in its [`DeviceInfo`] and
/// enforces the shared memory limit, so a test exercises the code paths of older GPUs.
pub fn private_min_spec() -> Device {
    if uses_a_gpu() { min_spec_gpu() } else { emulator() }
}

fn uses_a_gpu() -> bool {
    match env::var("LIMBWISE_TEST_DEVICE").as_deref() {
        Ok("cuda") => true,
        Ok("emulator") => false,
        Ok(other) => panic!("LIMBWISE_TEST_DEVICE must be cuda or emulator, not {other:?}"),
        Err(_) => Device::count().is_ok_and(|count| count > 0),
    }
}

/// GPU 0, separately opened, for a test that the emulator cannot run.
pub fn gpu() -> Device {
    expect_gpu(Device::open(0))
}

/// GPU 0, with the minimum supported compute capability and shared memory in its [`DeviceInfo`], so
/// that it is given the kernels of older GPUs. They are still compiled for its real architecture.
#[doc(hidden)]
pub fn min_spec_gpu() -> Device {
    let DeviceInfo { capability, shared_memory, .. } = Model::MinSpec.info();
    expect_gpu(DeviceInfo::of(0).and_then(|gpu| {
        let gpu = DeviceInfo { shared_memory, ..gpu };
        Device::with_driver(Cuda::open(0, &gpu)?, DeviceInfo { capability, ..gpu })
    }))
}

fn expect_gpu(gpu: Result<Device>) -> Device {
    gpu.unwrap_or_else(|error| panic!("this test needs a GPU: {error}"))
}

/// A new emulator, even on a host that has a GPU.
pub fn emulator() -> Device {
    emulated(Model::MinSpec)
}

fn emulated(model: Model) -> Device {
    let seed = env::var("LIMBWISE_TEST_SEED").map_or(Ok(0), |seed| seed.parse());
    emulator::open(model, seed.expect("LIMBWISE_TEST_SEED is a number")).expect("an emulator")
}

/// The indices of the upcoming allocations that must fail, and the count of allocations so far.
#[derive(Default)]
pub(crate) struct AllocationFailures {
    refused: Range<u64>,
    attempted: u64,
    is_faulted: bool,
}

impl AllocationFailures {
    pub(crate) fn refuses(&mut self) -> Result<bool> {
        self.attempted += 1;
        if self.is_faulted {
            Err(fault())
        } else {
            Ok(self.refused.contains(&(self.attempted - 1)))
        }
    }
}

/// Runs `work` while some of the device's allocations fail, to test out-of-memory handling.
///
/// Allocations of device and pinned memory are numbered together from zero, and those in `refused`
/// fail. Returns the result of `work`, and the number of allocations that it attempted. Use a
/// [`private_device`], because the failures affect every stream of the device.
///
/// # Examples
///
/// ```
/// use limbwise_runtime::{Error, testing};
///
/// let gpu = testing::private_device();
/// let allocate_twice = || gpu.alloc::<u8>(1).and_then(|_first| gpu.alloc::<u8>(1));
/// let (result, attempts) = testing::with_failing_allocations(&gpu, 1..2, allocate_twice);
/// assert!(matches!(result, Err(Error::OutOfMemory { .. })));
/// assert_eq!(attempts, 2);
/// ```
pub fn with_failing_allocations<T>(
    device: &Device,
    refused: Range<u64>,
    work: impl FnOnce() -> T,
) -> (T, u64) {
    let allocation_failures = &device.stream.context.allocation_failures;
    *allocation_failures.lock() = AllocationFailures { refused, ..Default::default() };
    let outcome = work();
    (outcome, std::mem::take(&mut *allocation_failures.lock()).attempted)
}

/// The bytes that a device's GPU and pinned pools hold, whether in use or cached for reuse.
#[doc(hidden)]
pub fn bytes_held(device: &Device) -> Result<usize> {
    device.stream.context.driver.bytes_held()
}

/// Makes every later peer-to-peer copy into `device` report success but omit its last byte.
#[doc(hidden)]
pub fn corrupt_peer_copies_to(device: &Device) {
    device.stream.context.corrupts_peer_copies.store(true, Ordering::Relaxed);
}

/// Makes every later allocation on a [`private_device`] fail with [`fault`], as on a lost GPU.
pub fn lose(device: &Device) {
    device.stream.context.allocation_failures.lock().is_faulted = true;
}

/// The error of a faulted GPU, for testing its handling without faulting one.
pub fn fault() -> Error {
    Error::Faulted { reason: "a simulated fault".to_owned() }
}
