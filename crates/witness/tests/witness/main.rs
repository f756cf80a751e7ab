//! Compares witnesses with those of snarkjs, and tries every way in which a run can fail.

mod arithmetic;
mod inputs;
mod limits;
mod modules;
mod native;
mod sample;
mod signals;
mod snarkjs;
