//! The store, the prover and the steps of a STARK against `host-ref`.

mod batches;
mod groth16;
mod placements;
mod plonk;
mod shards;
mod stark;
mod store;
