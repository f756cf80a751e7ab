//! PLONK as snarkjs 0.7 does it, after Gabizon, Williamson and Ciobotaru (ePrint 2019/953).

mod prover;
mod verifier;

pub use prover::{prove, prove_with_rng};
pub use verifier::{verify, verify_allowing_test_key};
