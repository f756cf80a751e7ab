//! The store and the prover against `host-ref`.

mod plonk;
mod store;
