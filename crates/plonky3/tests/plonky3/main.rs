//! Proofs on the device, compared with Plonky3's own and judged by its verifiers.

mod compare;
mod faults;
mod hiding;
mod parts;
mod proofs;
mod refusals;
mod upstream;
