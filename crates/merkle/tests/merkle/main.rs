//! Trees, hashes and proofs of work, compared with `host-ref`.

mod compare;
mod custom;
mod plonky3;
mod poseidon2;
mod segments;
mod serializing;
mod trees;
