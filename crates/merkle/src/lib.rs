#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod commit;
mod gather;
mod grind;
mod hades;
mod hash;
mod open;
mod registry;
mod segments;
mod tree;

pub use commit::Merkle;
#[doc(hidden)]
pub use gather::{Gather, Groups};
pub use hash::{Blake2s, Blake2sM31, Hash, Poseidon252};
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use open::Opening;
#[doc(hidden)]
pub use registry::registry;
pub use segments::{Message, Poseidon};
pub use tree::Tree;

const THREADS: usize = 256;
