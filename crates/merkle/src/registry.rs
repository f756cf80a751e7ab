//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_runtime::Variant;

use crate::{Blake2s, Blake2sM31, Hash, Poseidon252, commit, gather, segments};

/// Every program, for each hash.
pub fn registry() -> Vec<Variant> {
    vec![
        tree::<Blake2s>("blake2s"),
        tree::<Blake2sM31>("blake2s-m31"),
        tree::<Poseidon252>("poseidon252"),
        segments::Kernels::variant("poseidon252", segments::program()),
        gather::Kernels::variant("words", gather::program()),
    ]
}

fn tree<H: Hash>(label: &str) -> Variant {
    commit::Kernels::<H::Digest>::variant(label, commit::program::<H>())
}
