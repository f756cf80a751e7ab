//! The oracle against outside libraries: arkworks, snarkjs, stwo and starknet-crypto.

mod arithmetic;
mod circle;
mod hashes;
mod plonk;
mod stwo_types;
