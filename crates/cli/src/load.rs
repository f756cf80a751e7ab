//! Reads a key on one thread, while another opens the devices and loads their kernels.

use std::panic::resume_unwind;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use limbwise_circom::ParallelFile;
use limbwise_engine::{Devices, KeyHeader, ProvingKey};

use crate::progress::Progress;
use crate::{device, input, test_key};

/// Work on a thread of its own. If it is dropped, the process does not wait for it, so an error
/// elsewhere is reported at once.
pub(crate) struct Task<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(thread::spawn(work))
    }

    pub(crate) fn wait(self) -> Result<T> {
        self.0.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

pub(crate) fn key(path: &Path, test_key: test_key::Options) -> Task<ProvingKey> {
    let path = path.to_owned();
    let read = move |file| {
        ProvingKey::read(ParallelFile(file), test_key.policy()).map_err(test_key::with_advice)
    };
    Task::start(move || input::zkey(&path, read))
}

/// Opens the devices for this much work on the CPU, with the kernels for `proofs` on each.
pub(crate) fn devices(
    options: &device::Options,
    header: &KeyHeader,
    (work, proofs): (Duration, usize),
    progress: &Progress,
) -> Result<Devices> {
    let devices = options.open_for(work, "Proving", progress)?;
    if matches!(devices, Devices::Gpus(_)) {
        progress.step("loading the kernels");
    }
    header.load_kernels(&devices, proofs)?;
    progress.step("reading the key");
    Ok(devices)
}
