//! Groth's "On the Size of Pairing-based Non-interactive Arguments" (ePrint 2016/260).

mod prover;
mod verifier;

pub use prover::{product, prove, prove_with_rng};
pub use verifier::{PreparedKey, verify, verify_allowing_test_key};
