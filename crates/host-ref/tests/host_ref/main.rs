//! The CPU reference, compared with outside libraries: arkworks, snarkjs, Plonky3, stwo, starknet-crypto and
//! TFHE-rs.

mod arithmetic;
mod batches;
mod circle;
mod groth16;
mod hashes;
mod logup;
mod msm;
mod plonk;
mod plonky3;
mod poseidon2;
mod serializing;
mod stwo_types;
mod test_keys;
mod tfhe_core;
mod tfhe_keys;
