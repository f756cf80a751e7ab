#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod batch;
pub mod circle;
mod glv;
pub mod groth16;
mod lanes;
pub mod merkle;
pub mod msm;
pub mod multilinear;
pub mod ntt;
pub mod plonk;
pub mod points;
pub mod polynomial;
pub mod poseidon;
pub mod poseidon2;
mod rejection;
pub mod stark;
pub mod tfhe;
pub mod vector;

pub use lanes::uses_ifma;
pub use limbwise_circom as circom;
pub use limbwise_fields as fields;
pub use rejection::Rejection;

/// A parallel task covers this many elements, which amortises the exponentiation or the inversion
/// that the task starts with.
const CHUNK: usize = 1 << 12;
