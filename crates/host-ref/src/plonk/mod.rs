//! A CPU prover and a verifier for PLONK, in the variant of snarkjs 0.7.
//!
//! The protocol is from Gabizon, Williamson and Ciobotaru, "PLONK: Permutations over Lagrange-bases
//! for Oecumenical Noninteractive arguments of Knowledge" (2019,
//! <https://eprint.iacr.org/2019/953>).
//!
//! # Examples
//!
//! ```
//! use limbwise_host_ref::plonk::{prove, verify};
//! # use limbwise_fixtures::{Circuit, CurveName};
//! # let circuit = Circuit::example(limbwise_circom::Protocol::Plonk, CurveName::Bn254);
//! # let (key, witness) = circuit.plonk::<ark_bn254::Bn254>();
//!
//! let proof = prove(&key, &witness)?;
//! verify(key.verification_key(), key.public_signals(&witness)?, &proof)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod permutation;
mod prover;
mod verifier;

pub use permutation::permutation;
pub use prover::{prove, prove_with_rng};
pub use verifier::{
    verify, verify_allowing_test_key, verify_batch, verify_batch_allowing_test_key,
};
