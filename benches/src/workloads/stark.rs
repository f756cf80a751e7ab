//! One proof of wide Fibonacci, through stwo's own `prove`.

use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_airs::{Coefficients, Fibonacci, Proof, Prover, Statement, Trace, verify};
use limbwise_runtime::Device;
use limbwise_stwo::{Gpu, GpuBackend};
use serde::Serialize;
use stwo::core::channel::MerkleChannel;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::backend::BackendForChannel;

use super::Workload;
use crate::simd;

/// A channel that the peer has too.
pub trait Channel: MerkleChannel<H: Serialize> + 'static {
    /// What the peer calls it.
    const NAME: &str;
}

impl Channel for Blake2sMerkleChannel {
    const NAME: &str = "blake2s";
}

impl Channel for Poseidon252MerkleChannel {
    const NAME: &str = "poseidon252";
}

/// Where the trace is when the clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Start {
    OnDevice,
    OnHost,
}

/// What to prove, and how.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Settings {
    pub air: Fibonacci,
    pub config: PcsConfig,
    pub start: Start,
    pub coefficients: Coefficients,
}

/// From the first commitment, or the upload before it, to the finished proof.
pub struct StarkProving<C: Channel>
where
    GpuBackend: BackendForChannel<C>,
{
    gpu: Gpu,
    settings: Settings,
    statement: Statement,
    prover: Prover<GpuBackend, C>,
    trace: Trace,
    uploaded: Option<Trace<GpuBackend>>,
    proof: Option<Proof<C::H>>,
}

impl<C: Channel> StarkProving<C>
where
    GpuBackend: BackendForChannel<C>,
{
    /// With the trace that the peer makes too.
    pub fn new(device: &Device, settings: Settings) -> Result<Self> {
        let Settings { air, config, coefficients, .. } = settings;
        let (gpu, statement) = (Gpu::new(device)?, Statement::fibonacci(air.log_size, air.columns));
        // Wide Fibonacci has no preprocessed or interaction columns to upload.
        let prover =
            gpu.run(|| Prover::new(&statement, config, coefficients, Box::new(|_| Vec::new())))?;
        Ok(Self {
            trace: statement.trace(0),
            gpu,
            settings,
            statement,
            prover,
            uploaded: None,
            proof: None,
        })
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
        let uploaded = self.uploaded.take().map_or_else(|| self.gpu.upload(&self.trace), Ok)?;
        self.proof = Some(self.gpu.run(|| self.prover.prove_uploaded(&self.trace, uploaded, 0))??);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        Ok(self.proof.clone().is_some_and(|proof| verify::<C>(&self.statement, proof).is_ok()))
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let ours = serde_json::to_value(&self.proof.as_ref().context("no proof yet")?.stark)?;
        let time = simd::prove(C::NAME, self.settings.air, self.settings.coefficients, &ours)?;
        Ok(time.map(|time| (simd::NAME, time)))
    }
}
