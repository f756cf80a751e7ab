#![doc = include_str!("../README.md")]

pub mod circle;
pub mod merkle;
pub mod msm;
pub mod multilinear;
pub mod ntt;
pub mod plonk;
pub mod polynomial;
pub mod poseidon;
pub mod stark;
pub mod tfhe;
pub mod vector;

/// Elements in one parallel task: enough to hide the power or the inversion that starts it.
const CHUNK: usize = 1 << 12;
