#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

#[doc(hidden)]
pub mod circle;
pub mod groth16;
pub mod merkle;
#[doc(hidden)]
pub mod msm;
#[doc(hidden)]
pub mod multilinear;
#[doc(hidden)]
pub mod ntt;
pub mod plonk;
#[doc(hidden)]
pub mod polynomial;
#[doc(hidden)]
pub mod poseidon;
mod rejection;
#[doc(hidden)]
pub mod stark;
#[doc(hidden)]
pub mod tfhe;
#[doc(hidden)]
pub mod vector;

pub use limbwise_circom as circom;
pub use limbwise_fields as fields;
pub use rejection::Rejection;

/// Elements in one parallel task: enough to hide the power or the inversion that starts it.
const CHUNK: usize = 1 << 12;
