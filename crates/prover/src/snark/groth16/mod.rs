//! A GPU prover for Groth, "On the Size of Pairing-based Non-interactive Arguments" (2016,
//! <https://eprint.iacr.org/2016/260>). It takes the keys of snarkjs and of ark-groth16.

pub(crate) mod matrices;
mod prover;
mod sums;

pub use prover::Prover;
