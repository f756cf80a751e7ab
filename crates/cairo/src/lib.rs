#![doc = include_str!("../README.md")]

mod components;
mod error;
mod input;
mod parameters;
mod prover;
mod statement;
mod trace;
mod verifier;

pub use cairo_air::{CairoProof, CairoProofForRustVerifier};
pub use error::{Error, Result};
pub use input::{MAX_STEPS, read_input, read_parameters, read_program_id};
pub use limbwise_stwo::{Gpu, runtime};
pub use parameters::{CairoChannel, DEFAULT_PARAMETERS};
pub use prover::Prover;
pub use statement::{ProgramId, Statement};
pub use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
pub use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
pub use stwo_cairo_adapter::ProverInput;
pub use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;
pub use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
pub use trace::{MainTrace, TraceWriter, registry};
pub use verifier::verify;
