//! The workloads of `limbwise-plonky3`: whole proofs from traces in host memory, and their parts.

mod parts;
mod peers;

use std::time::Duration;

use anyhow::Result;
use limbwise_plonky3::{Config, Hashes, Poseidon2, Privacy, Prover, ProverData, StockConfig};
use limbwise_plonky3::{TraceField, prove, prove_batch};
use limbwise_plonky3_airs::WithLookups;
use limbwise_runtime::Device;
use p3_air::Air;
use p3_air::symbolic::SymbolicAirBuilder;
use p3_batch_stark::{BatchProof, StarkInstance, verify_batch};
use p3_field::PrimeCharacteristicRing;
use p3_fri::FriParameters;
use p3_koala_bear::KoalaBear;
use p3_matrix::dense::RowMajorMatrix;
use p3_uni_stark::{Proof, VerifierConstraintFolder, verify};
pub use parts::{Extension, Poseidon2Tree};
pub use peers::Peer;

use super::Workload;

/// The hashes of Plonky3's examples.
pub type Usual = Poseidon2<KoalaBear>;

/// Returns those hashes with a blow-up of 2, 100 queries and 16 bits of work.
pub fn usual() -> Result<Config<Usual>> {
    Ok(Config::new(Usual::with_default_constants()?, FriParameters::new_benchmark(())))
}

/// One call of `prove`.
pub struct OneAir<H: Hashes, P: Privacy<H>, A> {
    prover: Prover<H, P>,
    air: A,
    trace: RowMajorMatrix<H::Val>,
    peer: Option<Peer>,
    proof: Option<Proof<StockConfig<H, P>>>,
}

impl<H: Hashes, P: Privacy<H>, A> OneAir<H, P, A> {
    /// The AIR has no public values and no preprocessed columns.
    pub fn new(
        gpu: &Device,
        config: &Config<H, P>,
        air: A,
        trace: RowMajorMatrix<H::Val>,
        peer: Option<Peer>,
    ) -> Result<Self> {
        Ok(Self { prover: Prover::new(gpu, config)?, air, trace, peer, proof: None })
    }
}

impl<H: Hashes, P: Privacy<H>, A> Workload for OneAir<H, P, A>
where
    A: Air<SymbolicAirBuilder<H::Val, <H::Val as TraceField>::Challenge>>
        + Air<SymbolicAirBuilder<H::Val>>
        + for<'a> Air<VerifierConstraintFolder<'a, StockConfig<H, P>>>,
{
    fn reset(&mut self) -> Result<()> {
        self.proof = None;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        self.proof = Some(prove(&self.prover, &self.air, &self.trace, &[])?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let stock = self.prover.config().stock();
        Ok(self.proof.as_ref().is_some_and(|proof| verify(&stock, &self.air, proof, &[]).is_ok()))
    }

    fn corrupt(&mut self) -> Result<()> {
        self.proof.iter_mut().for_each(|proof| proof.opened_values.trace_local[0] += H::Val::ONE);
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let Some((peer, proof)) = self.peer.zip(self.proof.as_ref()) else { return Ok(None) };
        peer.time(&proof.commitments)
    }
}

/// One call of `prove_batch`, on twenty AIRs with lookups.
pub struct WideBatch {
    prover: Prover<Usual>,
    shrink: usize,
    airs: Vec<WithLookups>,
    traces: Vec<RowMajorMatrix<KoalaBear>>,
    data: ProverData<Usual>,
    proof: Option<BatchProof<StockConfig<Usual>>>,
}

impl WideBatch {
    /// The traces have `2^(12 - shrink)` to `2^(20 - shrink)` rows.
    pub fn new(gpu: &Device, shrink: usize) -> Result<Self> {
        let (prover, airs) = (Prover::new(gpu, &usual()?)?, WithLookups::wide(shrink));
        let log_heights = Vec::from_iter(airs.iter().map(|air| air.0.shape.log_height));
        let data = ProverData::new(&prover, &airs, &log_heights)?;
        let traces = airs.iter().map(|air| air.0.trace()).collect();
        Ok(Self { prover, shrink, airs, traces, data, proof: None })
    }
}

impl Workload for WideBatch {
    fn reset(&mut self) -> Result<()> {
        self.proof = None;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let instance = |(air, trace)| StarkInstance { air, trace, public_values: Vec::new() };
        let instances: Vec<StarkInstance<StockConfig<Usual>, _>> =
            self.airs.iter().zip(&self.traces).map(instance).collect();
        self.proof = Some(prove_batch(&self.prover, &instances, &self.data)?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let (stock, values) = (self.prover.config().stock(), vec![Vec::new(); self.airs.len()]);
        let verify = |proof| verify_batch(&stock, &self.airs, proof, &values, self.data.common());
        Ok(self.proof.as_ref().is_some_and(|proof| verify(proof).is_ok()))
    }

    fn corrupt(&mut self) -> Result<()> {
        self.proof.iter_mut().for_each(|proof| proof.lookup_terminals.swap(0, 1));
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let Some(proof) = &self.proof else { return Ok(None) };
        Peer::Wide { shrink: self.shrink }.time(&proof.commitments)
    }
}
