//! Proves a statement on `SimdBackend`, and prints the times and the last proof as JSON.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use limbwise_airs::{Coefficients, Prover, Statement, benchmark_config, blake3, simd_interaction};
use serde::Serialize;
use stwo::core::channel::MerkleChannel;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Options {
    /// What to prove
    job: Job,
    /// The statement as JSON, or the log2 of the number of hashes
    input: String,
    /// The number of proofs to time
    #[arg(long)]
    runs: usize,
    /// Do not store the coefficients of committed polynomials
    #[arg(long)]
    dropped: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Job {
    /// A statement with a given trace, on the Blake2s channel
    Blake2s,
    /// The same on the Poseidon252 channel
    Poseidon252,
    /// BLAKE3 hashes, from their messages
    Hashes,
}

fn main() -> Result<()> {
    ensure!(cfg!(target_feature = "avx512f"), "build this with -C target-cpu=x86-64-v4");
    let options = Options::parse();
    match options.job {
        Job::Blake2s => measure::<Blake2sMerkleChannel>(&options),
        Job::Poseidon252 => measure::<Poseidon252MerkleChannel>(&options),
        Job::Hashes => {
            let log_size = options.input.parse()?;
            let (messages, config) = (blake3::messages(log_size), blake3::config(log_size));
            report(
                options.runs,
                || (),
                |()| Ok(blake3::prove(&messages, config, !options.dropped)?),
            )
        }
    }
}

fn measure<MC: MerkleChannel<H: Serialize>>(options: &Options) -> Result<()>
where
    SimdBackend: BackendForChannel<MC>,
{
    let statement = serde_json::from_str::<Statement>(&options.input)?;
    let coefficients = if options.dropped { Coefficients::Dropped } else { Coefficients::Stored };
    let prover = Prover::<SimdBackend, MC>::new(
        &statement,
        benchmark_config(),
        coefficients,
        Box::new(<[_]>::to_vec),
    );
    let trace = statement.trace(0);
    let interaction = |airs: &_| anyhow::Ok(simd_interaction(airs, &trace));
    report(
        options.runs,
        || trace.clone(),
        |copy| Ok(prover.prove_with(copy, 0, interaction)?.stark),
    )
}

/// Times `prove`, and not `input`.
fn report<Input, Proof: Serialize>(
    runs: usize,
    input: impl Fn() -> Input,
    prove: impl Fn(Input) -> Result<Proof>,
) -> Result<()> {
    let (mut times, mut last) = (Vec::new(), None);
    for _ in 0..runs {
        let (input, start) = (input(), Instant::now());
        last = Some(prove(input)?);
        times.push(start.elapsed());
    }
    Ok(serde_json::to_writer(std::io::stdout().lock(), &(times, last))?)
}
