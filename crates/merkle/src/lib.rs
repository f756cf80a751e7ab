#![doc = include_str!("../README.md")]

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
pub use open::Opening;
pub use registry::registry;
pub use segments::{Message, Poseidon};
pub use tree::Tree;

const THREADS: usize = 256;
