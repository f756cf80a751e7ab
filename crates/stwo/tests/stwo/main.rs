//! Tests `GpuBackend` against stwo's own `SimdBackend` and `CpuBackend`.

mod airs;
mod commit;
mod driver;
mod examples;
mod gkr;
mod logup;
mod operations;
mod proofs;
mod refusals;

use limbwise_airs::{Coefficients, Driver, Prover, Statement};
use limbwise_runtime::testing;
use limbwise_stwo::{Cell, Gpu, GpuBackend};
use rand::distributions::{Distribution, Standard};
use stwo::core::channel::MerkleChannel;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::prover::backend::BackendForChannel;

fn gpu() -> Gpu {
    Gpu::new(&testing::device()).unwrap()
}

fn random<T>(seed: u64, len: usize) -> Vec<T>
where
    Standard: Distribution<T>,
{
    Standard.sample_iter(limbwise_fixtures::rng(seed)).take(len).collect()
}

fn config(log_blowup: u32, fold_step: u32) -> PcsConfig {
    let fri_config = FriConfig::new(0, log_blowup, 5, fold_step);
    PcsConfig { pow_bits: 4, fri_config, lifting_log_size: None }
}

/// Returns stwo's `prove` and this crate's.
fn drivers<MC>() -> [Driver<GpuBackend, MC>; 2]
where
    MC: MerkleChannel<H: MerkleHasherLifted<Hash: Cell>>,
    GpuBackend: BackendForChannel<MC>,
{
    [stwo::prover::prove, limbwise_stwo::prove]
}

/// Returns a prover of the statement on the GPU. Call this function inside `gpu.run`.
fn prover<MC: MerkleChannel>(
    gpu: &Gpu,
    statement: &Statement,
    config: PcsConfig,
    coefficients: Coefficients,
) -> Prover<GpuBackend, MC>
where
    GpuBackend: BackendForChannel<MC>,
{
    let gpu = gpu.clone();
    Prover::new(statement, config, coefficients, Box::new(move |trace| gpu.upload(trace).unwrap()))
}
