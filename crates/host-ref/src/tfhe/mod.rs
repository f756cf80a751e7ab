//! TFHE in exact integers, one polynomial or ciphertext at a time. Keys and ciphertexts are laid
//! out as in `limbwise-fhe-pbs`, and lengths that do not fit each other are a panic.

pub mod bootstrap;
pub mod lwe;
pub mod polynomial;
pub mod radix;
pub mod torus;
