//! The store, the prover and the steps of a STARK against `host-ref`.

mod plonk;
mod stark;
mod store;
