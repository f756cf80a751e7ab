//! A reference implementation of TFHE in exact integer arithmetic, one polynomial or ciphertext at
//! a time.
//!
//! Keys and ciphertexts have the layouts of `limbwise-fhe-pbs`, which are those of TFHE-rs.
//! Functions panic if the lengths of their arguments do not match.
//!
//! The scheme is from Chillotti, Gama, Georgieva and Izabachène, [TFHE: Fast Fully Homomorphic
//! Encryption over the Torus](https://doi.org/10.1007/s00145-019-09319-x), 2020.

pub mod bootstrap;
pub mod lwe;
pub mod packing;
pub mod polynomial;
pub mod radix;
pub mod torus;
