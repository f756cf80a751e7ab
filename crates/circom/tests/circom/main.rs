//! The files that snarkjs wrote, whole and damaged.

mod binary;
mod groth16;
mod json;
