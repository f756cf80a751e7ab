//! Proves Keccak permutations with Plonky3's prover or with the GPU's, and has Plonky3 verify the proof.
//!
//! ```sh
//! cargo run --release -p limbwise-plonky3 --example two_provers -- gpu 1000
//! ```

use std::time::Instant;

use anyhow::{Result, anyhow};
use clap::{Parser, ValueEnum};
use limbwise_plonky3::runtime::Device;
use limbwise_plonky3::{Config, Poseidon2, Prover, StockConfig};
use p3_fri::FriParameters;
use p3_keccak_air::KeccakAir;
use p3_koala_bear::KoalaBear;
use p3_uni_stark::Proof;

type Hashes = Poseidon2<KoalaBear>;

#[derive(Parser)]
struct Options {
    /// Where to prove
    #[arg(value_enum)]
    prover: Choice,
    /// The number of permutations
    #[arg(default_value = "1000", value_parser = clap::value_parser!(u32).range(1..))]
    permutations: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    Cpu,
    Gpu,
}

/// Proves on the device if there is one, and else with Plonky3.
fn prove(gpu: Option<&Device>, permutations: usize) -> Result<Proof<StockConfig<Hashes>>> {
    let config = Config::new(Hashes::with_default_constants()?, FriParameters::new_benchmark(()));
    let (air, stock) = (KeccakAir {}, config.stock());
    let trace = air.generate_random_trace_rows(permutations, config.fri.log_blowup);

    let start = Instant::now();
    let proof = match gpu {
        Some(gpu) => limbwise_plonky3::prove(&Prover::new(gpu, &config)?, &air, &trace, &[])?,
        None => p3_uni_stark::prove(&stock, &air, trace, &[])?,
    };
    println!("proved {permutations} permutations in {:.2?}", start.elapsed());

    p3_uni_stark::verify(&stock, &air, &proof, &[]).map_err(|error| anyhow!("{error:?}"))?;
    Ok(proof)
}

fn main() -> Result<()> {
    let Options { prover, permutations } = Options::parse();
    let gpu = matches!(prover, Choice::Gpu).then(|| Device::open(0)).transpose()?;
    prove(gpu.as_ref(), permutations as usize).map(|_| println!("Plonky3 accepts the proof"))
}

#[test]
#[ignore = "needs a GPU"]
fn large_proofs_of_both_provers_are_equal() -> Result<()> {
    let gpu = limbwise_runtime::testing::gpu();
    assert!(serde_json::to_vec(&prove(Some(&gpu), 5)?)? == serde_json::to_vec(&prove(None, 5)?)?);
    Ok(())
}
