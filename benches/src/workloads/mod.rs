//! Work to time, each with a way to check its result.

pub mod circle;
pub mod fhe;
pub mod merkle;
pub mod msm;
pub mod ntt;
pub mod products;
pub mod snark;
pub mod stark;

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ark_ff::Field;
use limbwise_field_cuda::{M31, Vectors};
use limbwise_runtime::{Buffer, Device, Plain};
use serde::de::DeserializeOwned;

/// The least timed runs behind a median. One more comes first, as a warm-up.
pub const RUNS: usize = 11;

/// Where the input is when the clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// On the card.
    OnDevice,
    /// In the host's memory, where the result ends too: a whole job.
    OnHost,
}

/// An operation with its input ready.
pub trait Workload {
    /// Restores what the last run overwrote. It is not timed.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }

    /// The timed runs behind its median, and its peer's.
    fn runs(&self) -> usize {
        RUNS
    }

    /// Queues the work, or does it.
    fn run(&mut self) -> Result<()>;

    /// Whether the last run's output equals an independent result.
    fn check(&self) -> Result<bool>;

    /// Makes one part of the last run's output wrong, so that a test can see the check fail.
    fn corrupt(&mut self) -> Result<()>;

    /// A peer's name and median on the same input, if one is bundled.
    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        Ok(None)
    }
}

/// One run, from an idle device to the end of its work.
pub fn time(gpu: &Device, workload: &mut dyn Workload) -> Result<Duration> {
    workload.reset()?;
    gpu.synchronize()?;
    let start = Instant::now();
    workload.run()?;
    gpu.synchronize()?;
    Ok(start.elapsed())
}

/// The median of all but the first of `times`.
pub fn median_after_warm_up(mut times: Vec<Duration>) -> Duration {
    times.remove(0);
    times.sort_unstable();
    times[times.len() / 2]
}

/// A file in the folder that `$LIMBWISE_PEERS` names, if it is there.
pub(crate) fn bundled_peer(name: &str) -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("LIMBWISE_PEERS")?).join(name)).filter(|path| path.exists())
}

/// What a peer's program prints.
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

/// Uniform elements, drawn on all cores.
pub(crate) fn random<F: Field>(seed: u8, len: usize) -> Vec<F> {
    limbwise_host_ref::vector::random([seed; 32], len)
}

/// Overwrites the last element with the first.
fn corrupt_last<T: Plain>(values: &mut Buffer<T>) -> Result<()> {
    let first = values.slice(..1)?.download()?;
    Ok(values.slice_mut(values.len() - 1..)?.write(&first)?)
}

/// Uniform columns end to end, drawn on the device.
fn random_columns(gpu: &Device, log_size: u32, columns: usize) -> Result<Buffer<M31>> {
    let mut cells = gpu.alloc(columns << log_size)?;
    Vectors::new(gpu)?.random(&mut cells, &mut limbwise_fixtures::rng(3))?;
    Ok(cells)
}
