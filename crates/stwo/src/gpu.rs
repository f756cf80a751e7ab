//! The backend's handle to a GPU, and the choice of the GPU that an operation runs on.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock, Weak};

use limbwise_field_cuda::{Columns, M31, Vectors};
use limbwise_merkle::{Blake2s, Blake2sM31, Merkle, Poseidon252, tree_variant};
use limbwise_ntt::CircleFft;
use limbwise_prover::stark::{Fri, Gather, Multilinear, Quotients, Sampler, circle_programs};
use limbwise_runtime::{Device, Result};
use parking_lot::Mutex;

use crate::air::Airs;
use crate::failure::{self, or_fail};

/// The `Gpu` that was most recently created or run.
static LATEST: Mutex<Weak<Kernels>> = Mutex::new(Weak::new());

thread_local! {
    static CURRENT: RefCell<Option<Gpu>> = const { RefCell::new(None) };
}

/// A device with the backend's kernels and twiddles. Clones share all three.
///
/// # Examples
///
/// ```
/// use limbwise_stwo::Gpu;
/// use limbwise_stwo::runtime::Error;
/// use stwo::core::fields::m31::BaseField;
///
/// # let gpu = Gpu::new(&limbwise_runtime::testing::private_device())?;
/// let column = gpu.upload_slices(&[[BaseField::from(7); 16]])?.remove(0);
/// let polynomial = gpu.run(|| column.interpolate())?;
///
/// // stwo's methods return no errors, but `run` does.
/// gpu.device().set_memory_limit(Some(1 << 20));
/// assert!(matches!(gpu.run(|| polynomial.extend(24)), Err(Error::OutOfMemory { .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Gpu(pub(crate) Arc<Kernels>);

#[derive(Debug)]
pub(crate) struct Kernels {
    pub(crate) device: Device,
    pub(crate) airs: Airs,
    pub(crate) columns: Columns,
    pub(crate) fft: CircleFft,
    pub(crate) fri: Fri,
    pub(crate) gather: Gather,
    pub(crate) quotients: Quotients,
    pub(crate) sampler: Sampler,
    /// A second stream, whose uploads overlap the kernels of the first.
    pub(crate) bus: Lazy<Device>,
    pub(crate) multilinear: Lazy<Multilinear>,
    pub(crate) vectors: Lazy<Vectors<M31>>,
    pub(crate) blake2s: Lazy<Merkle<Blake2s>>,
    pub(crate) blake2s_m31: Lazy<Merkle<Blake2sM31>>,
    pub(crate) poseidon252: Lazy<Merkle<Poseidon252>>,
}

/// What is loaded on first use, because not every proof needs it.
#[derive(Debug)]
pub(crate) struct Lazy<T> {
    device: Device,
    load: fn(&Device) -> Result<T>,
    loaded: OnceLock<T>,
}

impl Gpu {
    /// Opens the GPU with this CUDA ordinal.
    ///
    /// # Errors
    ///
    /// Those of [`Device::open`] and of [`Self::new`].
    pub fn open(ordinal: usize) -> Result<Self> {
        Self::new(&Device::open(ordinal)?)
    }

    /// Compiles the kernels that every proof needs for a device, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`](limbwise_runtime::Error::NoNvrtc) if the kernels are not cached and there
    /// is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        let usual_tree = vec![tree_variant("blake2s", &Blake2s)?];
        device.load_all(&[CircleFft::programs(), circle_programs(), usual_tree].concat())?;
        let fft = CircleFft::new(device)?;
        let kernels = Arc::new(Kernels {
            device: device.clone(),
            airs: Airs::default(),
            columns: Columns::new(device)?,
            gather: Gather::new(device)?,
            quotients: Quotients::new(device, &fft)?,
            sampler: Sampler::new(device, &fft)?,
            fri: Fri::new(device, &fft)?,
            fft,
            bus: Lazy::new(device, Device::new_stream),
            multilinear: Lazy::new(device, Multilinear::new),
            vectors: Lazy::new(device, Vectors::new),
            blake2s: Lazy::new(device, Merkle::new),
            blake2s_m31: Lazy::new(device, Merkle::new),
            poseidon252: Lazy::new(device, Merkle::new),
        });
        *LATEST.lock() = Arc::downgrade(&kernels);
        Ok(Self(kernels))
    }

    /// The device, which has the counters and the memory limit.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Runs `work` on this thread, with [`GpuBackend`](crate::GpuBackend) on this device.
    ///
    /// stwo's backend methods cannot return errors. So a failure unwinds out of `work`, and becomes
    /// the error of this call. With `panic = "abort"` nothing can unwind, and a failure is a panic.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`](limbwise_runtime::Error::Invalid) for bad input.
    /// - [`Error::OutOfMemory`](limbwise_runtime::Error::OutOfMemory) if the GPU is full.
    /// - [`Error::Faulted`](limbwise_runtime::Error::Faulted) if the GPU has failed. This is the
    ///   only error after which the device is unusable.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        struct Restore(Option<Gpu>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        *LATEST.lock() = Arc::downgrade(&self.0);
        failure::catch(work)
    }

    /// Runs an operation on the device that the rule of [`GpuBackend`](crate::GpuBackend) selects.
    /// `input` is the device that holds the operands, if any does.
    pub(crate) fn near<T>(input: Option<&Self>, operation: impl FnOnce(&Self) -> Result<T>) -> T {
        static FIRST_GPU: OnceLock<Gpu> = OnceLock::new();
        let gpu = CURRENT
            .with_borrow(Clone::clone)
            .or_else(|| input.cloned())
            .or_else(|| LATEST.lock().upgrade().map(Self))
            .unwrap_or_else(|| FIRST_GPU.get_or_init(|| or_fail(Self::open(0))).clone());
        or_fail(operation(&gpu))
    }
}

impl<T> Lazy<T> {
    fn new(device: &Device, load: fn(&Device) -> Result<T>) -> Self {
        Self { device: device.clone(), load, loaded: OnceLock::new() }
    }

    pub(crate) fn get(&self) -> Result<&T> {
        match self.loaded.get() {
            Some(loaded) => Ok(loaded),
            None => (self.load)(&self.device).map(|loaded| self.loaded.get_or_init(|| loaded)),
        }
    }
}
