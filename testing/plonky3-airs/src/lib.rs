//! AIRs that the tests and the benchmarks prove with Plonky3 and on the GPU.

mod hashes;
mod seeded;

pub use hashes::HashAir;
pub use seeded::{Lookups, Seeded, Shape, WithLookups};
