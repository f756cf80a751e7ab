//! The workloads that time one stwo proof on the GPU.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_airs::{
    Air, Coefficients, Proof, Prover, Statement, Trace, benchmark_config, commit, verify,
};
use limbwise_runtime::Device;
use limbwise_stwo::{Cell, Gpu, GpuBackend, GpuComponent, GpuHasher, Logup, Stage};
use serde::Serialize;
use stwo::core::channel::MerkleChannel;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::CommitmentSchemeProver;
use stwo::prover::backend::BackendForChannel;
use tempfile::TempDir;

use super::{Start, Workload};
use crate::simd;

/// A Merkle channel that the CPU peer supports too.
pub trait Channel:
    MerkleChannel<H: Serialize + GpuHasher + MerkleHasherLifted<Hash: Cell>> + 'static
{
    /// The channel's name on the peer's command line.
    const NAME: &str;
}

impl Channel for Blake2sMerkleChannel {
    const NAME: &str = "blake2s";
}

impl Channel for Poseidon252MerkleChannel {
    const NAME: &str = "poseidon252";
}

/// Which `prove` runs on `GpuBackend`: `limbwise_stwo`'s, or stwo's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Prove {
    Ours,
    Stock,
}

/// What to prove, and how.
#[derive(Clone, Debug)]
#[expect(missing_docs)]
pub struct Settings {
    /// The statement, which must have no preprocessed columns.
    pub statement: Statement,
    pub config: PcsConfig,
    pub start: Start,
    pub coefficients: Coefficients,
    pub prove: Prove,
}

impl Settings {
    /// The default settings of the published benchmark rows.
    pub fn new(statement: Statement) -> Self {
        let (config, coefficients) = (benchmark_config(), Coefficients::Stored);
        Self { statement, config, start: Start::OnDevice, coefficients, prove: Prove::Ours }
    }

    /// Starts from a trace in host memory, so that the upload is timed too.
    pub fn uploaded(self) -> Self {
        Self { start: Start::OnHost, ..self }
    }

    /// The default settings for wide Fibonacci with 100 columns.
    pub fn fibonacci(log_size: u32) -> Self {
        Self::new(Statement::fibonacci(log_size, 100))
    }
}

/// Times one proof, including any interaction trace. The time starts at the first commitment, or at the
/// upload if the trace starts on the host.
pub struct StarkProving<C: Channel>
where
    GpuBackend: BackendForChannel<C>,
{
    gpu: Gpu,
    settings: Settings,
    prover: Prover<GpuBackend, C>,
    trace: Trace,
    uploaded: Option<Trace<GpuBackend>>,
    proof: Option<Proof<C::H>>,
}

impl<C: Channel> StarkProving<C>
where
    GpuBackend: BackendForChannel<C>,
{
    /// Compiles the statement's kernels, and generates the same trace as the peer does.
    ///
    /// # Errors
    ///
    /// Fails if the kernels cannot be compiled or the GPU is full.
    pub fn new(device: &Device, settings: Settings) -> Result<Self> {
        let (gpu, Settings { statement, config, coefficients, .. }) =
            (Gpu::new(device)?, &settings);
        let components = statement.components(&[], statement.airs(&mut C::C::default()), &[]);
        gpu.compile_all(&listed(&components), &[Stage::Constraints, Stage::Interaction])?;
        let prover =
            gpu.run(|| Prover::new(statement, *config, *coefficients, Box::new(|_| Vec::new())))?;
        let prover = match settings.prove {
            Prove::Ours => prover.driven_by(limbwise_stwo::prove),
            Prove::Stock => prover,
        };
        Ok(Self { trace: statement.trace(0), gpu, settings, prover, uploaded: None, proof: None })
    }
}

impl<C: Channel> Workload for StarkProving<C>
where
    GpuBackend: BackendForChannel<C>,
{
    fn reset(&mut self) -> Result<()> {
        if self.settings.start == Start::OnDevice {
            self.uploaded = Some(self.gpu.upload(&self.trace)?);
        }
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let (uploaded, Self { gpu, trace, settings, .. }) = (self.uploaded.take(), &*self);
        let commit_trace = |scheme: &mut CommitmentSchemeProver<_, C>, channel: &mut _| {
            let Some(uploaded) = uploaded else {
                return anyhow::Ok(gpu.commit(trace, scheme, channel)?);
            };
            // Only lookups need a clone of the trace. Without one, it is interpolated in place.
            let kept = if settings.statement.looks_up() { uploaded.clone() } else { Vec::new() };
            commit(uploaded, scheme, channel);
            Ok(kept)
        };
        let interaction = |airs: &[Air], trace: Trace<GpuBackend>| {
            let components = settings.statement.components(&[], airs.to_vec(), &[]);
            let mut logup = Logup::new(gpu, [])?;
            logup.add_all(&listed(&components), &trace)?;
            let (columns, sums): (Vec<_>, _) = logup.finish()?.into_iter().unzip();
            Ok((columns.into_iter().flatten().collect(), sums))
        };
        self.proof = Some(gpu.run(|| self.prover.prove_committing(commit_trace, 0, interaction))??);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        Ok(self
            .proof
            .clone()
            .is_some_and(|proof| verify::<C>(&self.settings.statement, proof).is_ok()))
    }

    fn corrupt(&mut self) -> Result<()> {
        let samples = &mut self.proof.as_mut().context("no proof yet")?.stark.0.sampled_values;
        let last = samples.iter_mut().flatten().flatten().last().context("no samples")?;
        *last = -*last;
        Ok(())
    }

    /// The peer starts from host memory, so only a row that includes the upload is compared with it.
    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        if self.settings.start == Start::OnDevice {
            return Ok(None);
        }
        let ours = serde_json::to_value(&self.proof.as_ref().context("no proof yet")?.stark)?;
        let time =
            simd::prove(C::NAME, &self.settings.statement, self.settings.coefficients, &ours)?;
        Ok(time.map(|time| (simd::NAME, time)))
    }
}

fn listed(components: &[impl GpuComponent]) -> Vec<&dyn GpuComponent> {
    components.iter().map(|component| component as &dyn GpuComponent).collect()
}

/// Times a child process that starts with an empty kernel cache, compiles the kernels of one benchmark
/// row, and runs and checks that row once.
pub struct FromColdCache {
    runner: PathBuf,
    row: &'static str,
    passed: bool,
}

impl FromColdCache {
    /// `runner` is the path of `limbwise-bench`, and `row` is the name of one of its rows.
    pub fn new(runner: PathBuf, row: &'static str) -> Self {
        Self { runner, row, passed: false }
    }

    fn run_with(&mut self, flags: &[&str]) -> Result<()> {
        let (cache, mut command) = (TempDir::new()?, Command::new(&self.runner));
        command.args(["--once", self.row]).args(flags).env("LIMBWISE_CACHE", cache.path());
        self.passed = command.stdout(Stdio::null()).status()?.success();
        Ok(())
    }
}

impl Workload for FromColdCache {
    fn runs(&self) -> usize {
        3
    }

    fn run(&mut self) -> Result<()> {
        self.run_with(&[])
    }

    fn check(&self) -> Result<bool> {
        Ok(self.passed)
    }

    /// The result never leaves the child process, so the child runs again with `--corrupt`.
    fn corrupt(&mut self) -> Result<()> {
        self.run_with(&["--corrupt"])
    }
}
