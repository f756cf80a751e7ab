//! Tests `limbwise-cairo` against stwo-cairo's own generators, prover and verifier.

mod command;
mod inputs;
mod programs;
mod proofs;
mod traces;

use std::fmt::Display;

use limbwise_cairo::{Gpu, ProverInput, read_input};
use limbwise_runtime::testing;

fn gpu() -> Gpu {
    Gpu::new(&testing::device()).unwrap()
}

fn run(program: &str) -> ProverInput {
    read_input(program.as_bytes()).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl Display>, cause: &str) {
    let message = result.err().expect("the call succeeded").to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
