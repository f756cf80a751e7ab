//! The example programs, and upstream's proofs of them. The benchmarks use this file too.

use cairo_air::CairoProof;
use limbwise_cairo::{
    CairoChannel, DEFAULT_PARAMETERS, PreProcessedTraceVariant, ProverParameters,
};
use serde_json::Value;

pub(crate) const BUILTINS: &str = include_str!("../../programs/builtins.json");
pub(crate) const EC_OP: &str = include_str!("../../programs/ec_op.json");
pub(crate) const PEDERSEN: &str = include_str!("../../programs/pedersen.json");

pub(crate) const SMALL: ProverParameters = ProverParameters {
    preprocessed_trace: PreProcessedTraceVariant::CanonicalSmall,
    ..DEFAULT_PARAMETERS
};

pub(crate) fn fibonacci(terms: u32) -> String {
    with_constant(include_str!("../../programs/fibonacci.json"), 1000, terms)
}

pub(crate) fn opcodes(rounds: u32) -> String {
    with_constant(include_str!("../../programs/opcodes.json"), 37, rounds)
}

fn with_constant(program: &str, old: u32, new: u32) -> String {
    let [old, new] = [old, new].map(|word| format!("\"{word:#x}\""));
    assert_eq!(program.matches(&old).count(), 1);
    program.replace(&old, &new)
}

/// The whole proof as a value that can be compared. Its hash maps have no order.
pub(crate) fn comparable<MC: CairoChannel>(proof: &CairoProof<MC::H>) -> Value {
    serde_json::to_value(proof).unwrap()
}
