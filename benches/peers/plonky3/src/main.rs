//! Proves a statement with Plonky3 on all cores, and prints the times and the commitments as JSON.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand, ValueEnum};
use limbwise_plonky3_airs::{HashAir, WithLookups};
use p3_batch_stark::{ProverData, StarkInstance, prove_batch};
use p3_challenger::DuplexChallenger;
use p3_commit::ExtensionMmcs;
use p3_dft::{Radix2DFTSmallBatch, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::extension::BinomialExtensionField;
use p3_field::{Field, PrimeCharacteristicRing};
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_koala_bear::{KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_matrix::dense::RowMajorMatrix;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
use p3_uni_stark::{StarkConfig, prove};
use serde_json::Value;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Packed = <KoalaBear as Field>::Packing;
type Challenge = BinomialExtensionField<KoalaBear, 4>;

#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    job: Job,
    /// The number of proofs to time
    #[arg(long, global = true, default_value_t = 1)]
    runs: usize,
    /// The DFT of the commitments
    #[arg(long, global = true, default_value = "dit-parallel")]
    dft: Dft,
}

/// Plonky3's third parallel DFT, `RecursiveDft`, is slower than these on every row.
#[derive(Clone, Copy, ValueEnum)]
enum Dft {
    DitParallel,
    SmallBatch,
}

#[derive(Clone, Copy, Subcommand)]
enum Job {
    /// One of Plonky3's AIRs, through `prove`
    Hash { air: HashAir, log_height: u32 },
    /// Twenty AIRs with lookups, with `2^shrink` times fewer rows, through `prove_batch`
    Wide { shrink: usize },
    /// One `coset_lde_batch` by a factor of 2, which commits to nothing
    Lde { log_height: u32, width: usize },
}

fn main() -> Result<()> {
    ensure!(cfg!(all(target_feature = "avx512f", feature = "parallel")), "build this with xtask");
    let Options { job, runs, dft } = Options::parse();
    let (times, mut commitments) = match dft {
        Dft::DitParallel => measure(job, runs, Radix2DitParallel::default())?,
        Dft::SmallBatch => measure(job, runs, Radix2DFTSmallBatch::default())?,
    };
    Ok(serde_json::to_writer(std::io::stdout(), &(times, commitments.pop()))?)
}

/// Returns the time and the commitments of each of `runs` proofs.
fn measure(
    job: Job,
    runs: usize,
    dft: impl TwoAdicSubgroupDft<KoalaBear> + Sync,
) -> Result<(Vec<Duration>, Vec<Value>)> {
    let sponge = default_koalabear_poseidon2_24();
    let mmcs = MerkleTreeMmcs::<Packed, Packed, _, _, 2, 8>::new(
        PaddingFreeSponge::<_, 24, 16, 8>::new(sponge.clone()),
        TruncatedPermutation::<_, 2, 8, 16>::new(default_koalabear_poseidon2_16()),
        0,
    );
    let fri = FriParameters::new_benchmark(ExtensionMmcs::<_, Challenge, _>::new(mmcs.clone()));
    let blowup = fri.blowup();
    let challenger = DuplexChallenger::<_, _, 24, 16>::new(sponge);
    let config =
        StarkConfig::<_, Challenge, _>::new(TwoAdicFriPcs::new(dft.clone(), mmcs, fri), challenger);

    match job {
        Job::Hash { air, log_height } => {
            let trace = air.trace(log_height, 0);
            let run = |_| {
                // `prove` consumes its trace, and extends it in place if the allocation has room.
                let mut values = Vec::with_capacity(blowup * trace.values.len());
                values.extend_from_slice(&trace.values);
                let (copy, start) = (RowMajorMatrix::new(values, trace.width), Instant::now());
                let proof = prove(&config, &air, copy, &[])?;
                Ok((start.elapsed(), serde_json::to_value(proof.commitments)?))
            };
            (0..runs).map(run).collect()
        }
        Job::Wide { shrink } => {
            let airs = WithLookups::wide(shrink);
            let traces = Vec::from_iter(airs.iter().map(|air| air.0.trace()));
            let log_heights = Vec::from_iter(airs.iter().map(|air| air.0.shape.log_height));
            let data = ProverData::from_airs_and_degrees(&config, &airs, &log_heights)?;
            let instance = |(air, trace)| StarkInstance { air, trace, public_values: vec![] };
            let instances = Vec::from_iter(airs.iter().zip(&traces).map(instance));
            let run = |_| {
                let start = Instant::now();
                let proof = prove_batch(&config, &instances, &data)?;
                Ok((start.elapsed(), serde_json::to_value(proof.commitments)?))
            };
            (0..runs).map(run).collect()
        }
        Job::Lde { log_height, width } => {
            let run = |_| {
                let mut values = Vec::with_capacity(blowup * (width << log_height));
                values.extend(KoalaBear::GENERATOR.powers().take(width << log_height));
                let (matrix, start) = (RowMajorMatrix::new(values, width), Instant::now());
                let _extended = black_box(dft.coset_lde_batch(matrix, 1, KoalaBear::GENERATOR));
                Ok((start.elapsed(), Value::Null))
            };
            (0..runs).map(run).collect()
        }
    }
}
