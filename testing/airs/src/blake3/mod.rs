//! The hash AIR of `limbwise-stwo`'s example, with a prover on `SimdBackend`.

#[path = "../../../../crates/stwo/examples/blake3/air.rs"]
#[expect(missing_docs, reason = "`relation!` documents nothing")]
pub mod air;
#[path = "../../../../crates/stwo/examples/blake3/protocol.rs"]
pub mod protocol;
mod simd;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
pub use simd::{prove, trace};
use stwo::core::pcs::PcsConfig;

/// Returns seeded messages. The first two are all zeros and all ones.
pub fn messages(log_size: u32) -> Vec<air::Message> {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let random = std::iter::repeat_with(|| rng.r#gen());
    [[0; 16], [u32::MAX; 16]].into_iter().chain(random).take(1 << log_size).collect()
}

/// The benchmarks' configuration, with all trees lifted to one height.
pub fn config(log_size: u32) -> PcsConfig {
    let lifting_log_size = Some(log_size.max(air::TABLE_LOG_SIZE) + 1);
    PcsConfig { lifting_log_size, ..crate::benchmark_config() }
}
