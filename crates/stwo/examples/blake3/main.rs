//! Proves BLAKE3 hashes with a trace that is made on the GPU: `trace.cu` writes the hashes' columns,
//! and `Logup` counts the table's multiplicities and makes the interaction trace.
//!
//! The proof shows that each row is a hash. A real protocol would also tie the messages and the
//! digests to its statement, through a relation of its own. The proof is not zero-knowledge.
#![expect(unreachable_pub, reason = "the tests and the benchmarks share these modules")]

mod air;
mod protocol;
mod prover;

use std::time::Instant;

use anyhow::{Result, ensure};
use limbwise_stwo::Gpu;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;

const LOG_HASHES: u32 = 16;

fn main() -> Result<()> {
    let prover = prover::Prover::new(&Gpu::open(0)?)?;
    prover.compile()?;
    let messages = Vec::from_iter((0..1 << LOG_HASHES).map(|number| [number; 16]));
    // The lifting makes the table's tree as tall as the others, which stwo's verifier needs.
    let fri_config = FriConfig::new(0, 1, 80, 1);
    let config = PcsConfig { pow_bits: 20, fri_config, lifting_log_size: Some(LOG_HASHES + 1) };

    let start = Instant::now();
    let proof = prover.prove(&messages, config)?;
    println!("{} hashes are proved in {:.1?}", messages.len(), start.elapsed());
    ensure!(protocol::verify(LOG_HASHES, config, proof), "the proof is rejected");
    Ok(())
}
