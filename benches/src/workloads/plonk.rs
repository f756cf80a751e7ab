//! One PLONK proof.

use anyhow::Result;
use limbwise_circom::Witness;
use limbwise_circom::plonk::{Proof, ProvingKey};
use limbwise_host_ref::plonk::verify;
use limbwise_prover::plonk::Prover;
use limbwise_prover::{Curve, Precompute};
use limbwise_runtime::Device;

use super::Workload;
use crate::circuit;

/// From a witness in host memory to the finished proof, with the key resident.
pub struct Proving<E: Curve> {
    key: ProvingKey<E>,
    witness: Witness<E>,
    prover: Prover<E>,
    proof: Option<Proof<E>>,
}

impl<E: Curve> Proving<E> {
    /// Of [`circuit::synthetic`] with `2^log_size` gates.
    pub fn new(gpu: &Device, log_size: u32, precompute: Precompute) -> Result<Self> {
        let (key, witness) = circuit::synthetic(log_size)?;
        Ok(Self { prover: Prover::new(gpu, &key, precompute)?, key, witness, proof: None })
    }
}

impl<E: Curve> Workload for Proving<E> {
    fn run(&mut self) -> Result<()> {
        self.proof = Some(self.prover.prove(&self.witness)?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let (key, public) = (self.key.verification_key(), self.key.public_signals(&self.witness)?);
        Ok(self.proof.as_ref().is_some_and(|proof| verify(key, public, proof).is_ok()))
    }
}
