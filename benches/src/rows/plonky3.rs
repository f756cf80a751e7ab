//! The rows of `limbwise-plonky3`.

use anyhow::Result;
use limbwise_plonky3::{Blake3, Config, Hashes, Keccak, Poseidon2, Privacy};
use limbwise_plonky3_airs::HashAir;
use p3_baby_bear::BabyBear;
use p3_fri::FriParameters;
use p3_goldilocks::Goldilocks;
use p3_keccak_air::{KeccakAir, NUM_ROUNDS};
use p3_koala_bear::KoalaBear;

use super::{Build, from_cold_cache};
use crate::workloads::plonky3::{Extension, OneAir, Peer, Poseidon2Tree, WideBatch, usual};

/// A proof of `2^log_height` rows of one of Plonky3's AIRs.
pub fn hash_air(air: HashAir, log_height: u32) -> Build {
    Box::new(move |gpu| {
        let (trace, peer) = (air.trace(log_height, 0), Some(Peer::Hash(air, log_height)));
        Ok(Box::new(OneAir::new(gpu, &usual()?, air, trace, peer)?))
    })
}

/// A proof of twenty AIRs with lookups, of up to `2^(20 - shrink)` rows.
pub fn wide_batch(shrink: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(WideBatch::new(gpu, shrink)?)))
}

/// A whole Poseidon2 Merkle tree over many columns.
pub fn tree(log_height: u32, width: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(Poseidon2Tree::new(gpu, log_height, width)?)))
}

/// A low-degree extension through Plonky3's DFT trait.
pub fn extension(log_height: u32, width: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(Extension::new(gpu, log_height, width)?)))
}

/// A proof of the Keccak AIR under another configuration.
fn keccak<H: Hashes, P: Privacy<H>>(
    log_height: u32,
    peer: Option<Peer>,
    config: fn() -> Result<Config<H, P>>,
) -> Build {
    Box::new(move |gpu| {
        let trace = KeccakAir {}.generate_random_trace_rows((1 << log_height) / NUM_ROUNDS, 0);
        Ok(Box::new(OneAir::new(gpu, &config()?, KeccakAir {}, trace, peer)?))
    })
}

fn with_hashes<H: Hashes + Default>() -> Result<Config<H>> {
    Ok(Config::new(H::default(), FriParameters::new_benchmark(())))
}

/// OpenVM's field, hash, blow-up, queries and grinding, which give 100 bits in the unique-decoding regime.
fn like_openvm() -> Result<Config<Poseidon2<BabyBear, 16, 8>>> {
    let fri = FriParameters {
        num_queries: 193,
        batch_proof_of_work_bits: 15,
        commit_proof_of_work_bits: 5,
        query_proof_of_work_bits: 20,
        ..FriParameters::new_benchmark(())
    };
    Ok(Config::new(Poseidon2::with_default_constants()?, fri))
}

pub(super) fn published() -> Vec<(&'static str, Build)> {
    let hiding = || Ok(Config { fri: FriParameters::new_benchmark_zk(()), ..usual()? }.hiding());
    vec![
        ("poseidon2-22x128", tree(22, 128)),
        ("p3-keccak-18", hash_air(HashAir::Keccak, 18)),
        ("p3-poseidon2-20", hash_air(HashAir::Poseidon2, 17)),
        ("p3-blake3-14", hash_air(HashAir::Blake3, 14)),
        ("p3-sha256-14", hash_air(HashAir::Sha256, 14)),
        ("p3-batch-wide", wide_batch(0)),
        ("p3-keccak-18-proven", keccak(18, Some(Peer::OpenVm(18)), like_openvm)),
        ("p3-keccak-16-keccak", keccak(16, None, with_hashes::<Keccak<KoalaBear>>)),
        ("p3-keccak-16-blake3", keccak(16, None, with_hashes::<Blake3<KoalaBear>>)),
        ("p3-keccak-16-goldilocks", keccak(16, None, with_hashes::<Keccak<Goldilocks>>)),
        ("p3-keccak-16-hiding", keccak(16, None, hiding)),
        ("p3-keccak-first", from_cold_cache("p3-keccak-18")),
        ("p3-sha256-first", from_cold_cache("p3-sha256-14")),
    ]
}
