#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod devices;
mod error;
mod header;
mod key;
mod protocols;
mod prover;
mod self_test;
mod values;
mod verifier;

pub use devices::{DeviceChoice, Devices};
pub use error::{Error, Result, Shortage};
pub use header::KeyHeader;
pub use key::{ProvingKey, TestKeys};
pub use limbwise_circom as circom;
pub use limbwise_host_ref::Rejection;
pub use limbwise_prover::Precompute;
pub use limbwise_runtime as runtime;
pub use limbwise_witness as witness;
pub use prover::Prover;
pub use self_test::self_test;
pub use values::{Proof, PublicSignals, Witness};
pub use verifier::VerificationKey;
