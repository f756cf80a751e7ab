//! The workload that proves BLAKE3 hashes from their messages, with the prover of stwo's example.

#[path = "../../../crates/stwo/examples/blake3/prover.rs"]
mod prover;

use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_airs::blake3::{self, air, protocol};
use limbwise_runtime::Device;
use limbwise_stwo::Gpu;

use super::Workload;
use crate::simd;

/// Times a whole job, from messages in host memory to the proof of their hashes.
pub struct Hashes {
    log_size: u32,
    prover: prover::Prover,
    messages: Vec<air::Message>,
    proof: Option<protocol::Proof>,
}

impl Hashes {
    /// Compiles the kernels, and generates the same `2^log_size` messages as the peer does.
    ///
    /// # Errors
    ///
    /// Fails if the kernels cannot be compiled or the GPU is full.
    pub fn new(device: &Device, log_size: u32) -> Result<Self> {
        let prover = prover::Prover::new(&Gpu::new(device)?)?;
        prover.compile()?;
        Ok(Self { log_size, prover, messages: blake3::messages(log_size), proof: None })
    }
}

impl Workload for Hashes {
    fn run(&mut self) -> Result<()> {
        self.proof = Some(self.prover.prove(&self.messages, blake3::config(self.log_size))?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let verify = |proof| protocol::verify(self.log_size, blake3::config(self.log_size), proof);
        Ok(self.proof.clone().is_some_and(verify))
    }

    fn corrupt(&mut self) -> Result<()> {
        let (sum, _) = self.proof.as_mut().context("no proof yet")?;
        *sum = -*sum;
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let ours = serde_json::to_value(self.proof.as_ref().context("no proof yet")?)?;
        Ok(simd::prove_hashes(self.log_size, &ours)?.map(|time| (simd::NAME, time)))
    }
}
