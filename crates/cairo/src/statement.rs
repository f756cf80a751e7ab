//! What a proof claims: that a program, with certain builtins, wrote a certain output.

use cairo_air::air::{MemorySection, PublicData};
use cairo_air::utils::{construct_f252, encode_and_hash_memory_section};
use cairo_vm::types::builtin_name::BuiltinName;
use serde::Serialize;
use starknet_ff::FieldElement;
use stwo_cairo_adapter::memory::P_MIN_1;

/// What a valid proof shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// The program that ran. Compare it with the result of [`read_program_id`](crate::read_program_id).
    pub program: ProgramId,
    /// What it wrote to its output segment.
    pub output: Vec<FieldElement>,
}

/// Identifies a program. Its hash alone does not, because a prover could run the same code with one
/// builtin in the place of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProgramId {
    /// stwo-cairo's Blake2s hash of the code.
    pub hash: FieldElement,
    /// The builtins whose pointers `main` takes.
    pub builtins: Vec<BuiltinName>,
}

impl ProgramId {
    pub(crate) fn new(code: &MemorySection, builtins: Vec<BuiltinName>) -> Self {
        Self { hash: construct_f252(&encode_and_hash_memory_section(code)), builtins }
    }
}

impl Statement {
    /// Fails, with the reason, unless the proof's lookups bind every bit of the statement.
    pub(crate) fn of(data: &PublicData) -> Result<Self, &'static str> {
        let (memory, segments) = (&data.public_memory, data.public_memory.public_segments);
        // The lookups and the transcript take only the low 252 bits of a value.
        if !memory.program.iter().chain(&memory.output).all(|(_, value)| is_reduced(value)) {
            return Err("a public value is not below the prime");
        }
        // The lookups place the output at the last ap, wherever its segment is.
        let (start, stop) = (segments.output.start_ptr.value, segments.output.stop_ptr.value);
        if (start..stop).len() != memory.output.len() {
            return Err("the output does not fill its segment");
        }
        if !memory.output.is_empty() && start != data.final_state.ap.0 {
            return Err(
                "the output does not start at the last ap, so cells beyond ap were written",
            );
        }
        let builtins = [
            (BuiltinName::output, Some(segments.output)),
            (BuiltinName::pedersen, segments.pedersen),
            (BuiltinName::range_check, segments.range_check_128),
            (BuiltinName::ecdsa, segments.ecdsa),
            (BuiltinName::bitwise, segments.bitwise),
            (BuiltinName::ec_op, segments.ec_op),
            (BuiltinName::keccak, segments.keccak),
            (BuiltinName::poseidon, segments.poseidon),
            (BuiltinName::range_check96, segments.range_check_96),
            (BuiltinName::add_mod, segments.add_mod),
            (BuiltinName::mul_mod, segments.mul_mod),
        ];
        let present = builtins.into_iter().filter_map(|(name, segment)| segment.map(|_| name));
        Ok(Self {
            program: ProgramId::new(&memory.program, present.collect()),
            output: memory.output.iter().map(|(_, value)| construct_f252(value)).collect(),
        })
    }
}

/// Whether little-endian words are a number below the prime.
pub(crate) fn is_reduced(value: &[u32; 8]) -> bool {
    value.iter().rev().le(P_MIN_1.iter().rev())
}
