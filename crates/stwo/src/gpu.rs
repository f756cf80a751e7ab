//! Which device the backend works on.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock, Weak};

use limbwise_field_cuda::{Columns, M31, Vectors};
use limbwise_merkle::{Blake2s, Blake2sM31, Gather, Merkle, Poseidon252};
use limbwise_ntt::CircleFft;
use limbwise_prover::stark::{Fri, Multilinear, Quotients, Sampler};
use limbwise_runtime::{Device, Result};
use parking_lot::Mutex;

use crate::air::Airs;
use crate::failure::{self, or_fail};

/// The last that was made or run.
static LATEST: Mutex<Weak<Kernels>> = Mutex::new(Weak::new());

thread_local! {
    static CURRENT: RefCell<Option<Gpu>> = const { RefCell::new(None) };
}

/// A device with the backend's kernels and twiddles. Clones share all three.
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
    pub(crate) multilinear: Lazy<Multilinear>,
    pub(crate) vectors: Lazy<Vectors<M31>>,
    pub(crate) blake2s: Lazy<Merkle<Blake2s>>,
    pub(crate) blake2s_m31: Lazy<Merkle<Blake2sM31>>,
    pub(crate) poseidon252: Lazy<Merkle<Poseidon252>>,
}

/// Kernels that not every proof needs.
#[derive(Debug)]
pub(crate) struct Lazy<T> {
    device: Device,
    load: fn(&Device) -> Result<T>,
    loaded: OnceLock<T>,
}

impl Gpu {
    /// Opens a card.
    pub fn open(ordinal: usize) -> Result<Self> {
        Self::new(&Device::open(ordinal)?)
    }

    /// Compiles the kernels that every proof needs for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        let fft = CircleFft::new(device)?;
        let kernels = Arc::new(Kernels {
            device: device.clone(),
            airs: Airs::default(),
            columns: Columns::new(device)?,
            fri: Fri::new(device, &fft)?,
            gather: Gather::new(device)?,
            quotients: Quotients::new(device, &fft)?,
            sampler: Sampler::new(device, &fft)?,
            fft,
            multilinear: Lazy::new(device, Multilinear::new),
            vectors: Lazy::new(device, Vectors::new),
            blake2s: Lazy::new(device, Merkle::new),
            blake2s_m31: Lazy::new(device, Merkle::new),
            poseidon252: Lazy::new(device, Merkle::new),
        });
        *LATEST.lock() = Arc::downgrade(&kernels);
        Ok(Self(kernels))
    }

    /// The device, for its counters and its memory limit.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Runs `work` on this thread, with [`GpuBackend`](crate::GpuBackend) on this device.
    ///
    /// stwo's backend methods cannot return errors. So bad input or a full card unwinds out of
    /// `work`, and becomes the error of this call. The device stays usable. With `panic = "abort"`
    /// nothing can unwind, and it is a panic instead.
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

    /// Runs an operation on the device that [`GpuBackend`](crate::GpuBackend) describes.
    pub(crate) fn near<T>(input: Option<&Self>, operation: impl FnOnce(&Self) -> Result<T>) -> T {
        static FIRST_CARD: OnceLock<Gpu> = OnceLock::new();
        let gpu = CURRENT
            .with_borrow(Clone::clone)
            .or_else(|| input.cloned())
            .or_else(|| LATEST.lock().upgrade().map(Self))
            .unwrap_or_else(|| FIRST_CARD.get_or_init(|| or_fail(Self::open(0))).clone());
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
