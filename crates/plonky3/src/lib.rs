#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod air;
mod batch;
mod challenger;
mod commit;
mod config;
mod dft;
mod error;
mod field;
mod hashes;
mod masks;
mod pcs;
mod plans;
mod privacy;
mod prover;
mod stark;
mod trace;
mod uni;

pub use batch::{Instance, ProverData, prove_batch};
pub use config::{Config, StockConfig};
pub use dft::Dft;
pub use error::{Error, Result};
pub use field::TraceField;
pub use hashes::{
    Blake3, Cap, Hashes, Keccak, Keccak256, Poseidon2, Poseidon2Field, RoundConstants,
};
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_merkle as merkle;
pub use limbwise_runtime as runtime;
pub use privacy::{Hiding, Privacy, Transparent};
pub use prover::Prover;
pub use trace::Trace;
pub use uni::{Preprocessed, prove, prove_with_preprocessed, setup_preprocessed};
