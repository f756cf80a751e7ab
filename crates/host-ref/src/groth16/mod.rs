//! A CPU prover and a verifier for Groth, "On the Size of Pairing-based Non-interactive Arguments"
//! (2016, <https://eprint.iacr.org/2016/260>).
//!
//! # Examples
//!
//! ```
//! use limbwise_host_ref::groth16::{prove, verify};
//! # use limbwise_fixtures::{Circuit, CurveName};
//! # let circuit = Circuit::example(limbwise_circom::Protocol::Groth16, CurveName::Bn254);
//! # let (key, witness) = circuit.groth16::<ark_bn254::Bn254>();
//!
//! let proof = prove(&key, &witness)?;
//! verify(key.verification_key(), key.public_signals(&witness)?, &proof)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blinding;
mod finish;
mod prepared;
mod prover;
mod verifier;

pub use blinding::Blinding;
pub use finish::{Statements, Sums, Unfinished};
pub use prepared::PreparedKey;
pub use prover::{product, prove, prove_with_rng};
pub use verifier::{
    verify, verify_allowing_test_key, verify_batch, verify_batch_allowing_test_key,
};
