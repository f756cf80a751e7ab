#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod blake2s;
mod commit;
mod gather;
mod grind;
mod hades;
mod hasher;
mod leaves;
mod open;
mod poseidon2;
mod poseidon252;
mod poseidon2_hasher;
mod poseidon2_work;
mod registry;
mod segments;
mod serializing;
mod shape;
mod stwo;
mod tree;

pub use blake2s::{Blake2s, Blake2sM31};
pub use commit::Merkle;
pub use gather::{Gather, Groups};
pub use grind::{Grinder, ProofOfWork};
pub use hasher::{DeviceType, Hasher, Injection, LaunchShape};
pub use leaves::Leaves;
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use open::Opening;
pub use poseidon2::Poseidon2;
pub use poseidon2_hasher::Poseidon2Hasher;
pub use poseidon2_work::Poseidon2Work;
pub use poseidon252::Poseidon252;
pub use registry::{grind_variant, registry, tree_variant};
pub use segments::{Message, Poseidon};
pub use serializing::{Blake3, Keccak, Keccak256};
pub use stwo::Hash;
pub use tree::Tree;

/// The launch bound of the kernels for trees, openings and grinding.
const THREADS: usize = 256;
