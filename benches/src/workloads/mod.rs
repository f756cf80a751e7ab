//! The workloads. Each can be timed, and can check its result.

pub mod circle;
pub mod circom;
pub mod fhe;
pub mod hashes;
pub mod merkle;
pub mod msm;
pub mod ntt;
pub mod plonky3;
pub mod products;
pub mod serving;
pub mod setup;
pub mod snark;
pub mod stark;

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ark_ff::Field;
use limbwise_field_cuda::{M31, Vectors};
use limbwise_runtime::{Buffer, Device, Plain};
use serde::de::DeserializeOwned;

/// The minimum number of timed runs behind a median. A warm-up run comes first.
pub const RUNS: usize = 11;

/// Where the input is when the clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// In GPU memory.
    OnDevice,
    /// In host memory. The result is downloaded too, so the time is that of a whole job.
    OnHost,
}

/// An operation with its input ready.
pub trait Workload {
    /// Restores the input that the last run overwrote. This step is not timed.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns the number of timed runs, for this workload and for its peer.
    fn runs(&self) -> usize {
        RUNS
    }

    /// Returns the number of equal parts of a run, of which the time of one is reported.
    fn parts(&self) -> u32 {
        1
    }

    /// Starts the work. It need not wait for the GPU, because [`time`] synchronises.
    fn run(&mut self) -> Result<()>;

    /// Returns whether the last run's output equals an independent result.
    fn check(&self) -> Result<bool>;

    /// Makes one part of the last run's output wrong, so that a test can see the check fail.
    fn corrupt(&mut self) -> Result<()>;

    /// Returns what a child process tells about its work. `--profile` prints it,
    /// because the runner cannot time the kernels of another process.
    fn steps(&self) -> Result<Option<String>> {
        Ok(None)
    }

    /// Times a peer on the same input, if one is bundled. Returns its name and its median.
    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        Ok(None)
    }
}

/// Times one run, from an idle device to the end of its work.
pub fn time(gpu: &Device, workload: &mut dyn Workload) -> Result<Duration> {
    workload.reset()?;
    gpu.synchronize()?;
    let start = Instant::now();
    workload.run()?;
    gpu.synchronize()?;
    Ok(start.elapsed() / workload.parts())
}

/// Returns the median of all but the first of `times`.
pub fn median_after_warm_up(mut times: Vec<Duration>) -> Duration {
    times.remove(0);
    times.sort_unstable();
    times[times.len() / 2]
}

/// Returns the path of the `limbwise` command, which `$LIMBWISE_CLI` names.
pub(crate) fn limbwise_program() -> Result<PathBuf> {
    env::var_os("LIMBWISE_CLI").map(PathBuf::from).context("LIMBWISE_CLI is not set")
}

/// Returns the folder that `$LIMBWISE_PEERS` names, if it exists.
pub fn peers_folder() -> Option<PathBuf> {
    env::var_os("LIMBWISE_PEERS").map(PathBuf::from).filter(|folder| folder.exists())
}

/// Returns the path of a peer's program or library, if it was bundled.
pub(crate) fn bundled_peer(name: &str) -> Option<PathBuf> {
    Some(peers_folder()?.join(name)).filter(|path| path.exists())
}

/// Runs a peer's program, and parses what it prints as JSON.
pub(crate) fn json_output<T: DeserializeOwned>(peer: &mut Command) -> Result<T> {
    let output = peer.stderr(Stdio::inherit()).output()?;
    ensure!(
        output.status.success(),
        "{} ended with {}",
        peer.get_program().display(),
        output.status
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Returns uniformly random elements, generated on all cores.
pub(crate) fn random<F: Field>(seed: u8, len: usize) -> Vec<F> {
    limbwise_host_ref::vector::random([seed; 32], len)
}

/// Overwrites the last element with the first.
fn corrupt_last<T: Plain>(values: &mut Buffer<T>) -> Result<()> {
    let first = values.slice(..1)?.download()?;
    Ok(values.slice_mut(values.len() - 1..)?.write(&first)?)
}

/// Returns uniformly random columns, one after another, generated on the device.
fn random_columns(gpu: &Device, log_size: u32, columns: usize) -> Result<Buffer<M31>> {
    let mut cells = gpu.alloc(columns << log_size)?;
    Vectors::new(gpu)?.random(&mut cells, &mut limbwise_fixtures::rng(3))?;
    Ok(cells)
}
