#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod calldata;
mod check;
pub mod container;
mod curve;
mod density;
mod error;
pub mod groth16;
mod json;
mod kind;
mod parallel_file;
pub mod plonk;
pub mod ptau;
mod public;
mod r1cs;
mod test_key;
mod witness;
mod zkey;

pub use calldata::solidity_calldata;
pub use curve::{Curve, CurveId};
pub use density::wide_share;
pub use error::{Error, Result, WitnessError};
pub use json::{Text as JsonText, is_proof_json};
pub use kind::{KeyKind, Protocol};
pub use parallel_file::ParallelFile;
pub use public::{is_public_json, public_from_json, public_to_json};
pub use r1cs::{R1cs, curve_of_r1cs};
pub use test_key::TestKey;
pub use witness::{RawWitness, Witness};
pub use zkey::KeySize;
