//! The part of a run that the verifier sees, and its lookups into the memory.

use std::ops::Range;

use cairo_air::air::{
    MemorySection, MemorySmallValue, PublicData, PublicMemory, PublicSegmentRanges, SegmentRange,
};
use cairo_air::relations::{
    CommonLookupElements, MEMORY_ADDRESS_TO_ID_RELATION_ID, MEMORY_ID_TO_BIG_RELATION_ID,
};
use stwo::core::fields::m31::M31;
use stwo_cairo_adapter::memory::Memory;
use stwo_cairo_common::prover_types::cpu::FELT252_N_WORDS;
use stwo_cairo_common::prover_types::felt::split_f252;
use stwo_constraint_framework::{EvalAtRow, FrameworkEval, RelationEntry};

use super::checks::has_id;
use crate::{Error, ProverInput, Result, Statement};

/// Collects the registers at both ends of the run, the program, the builtins' pointers and the output.
pub(super) fn data(input: &ProverInput) -> Result<PublicData> {
    let (memory, transitions) = (&input.memory, &input.state_transitions);
    let (initial_state, final_state) = (transitions.initial_state, transitions.final_state);
    let (first_ap, last_ap) = (initial_state.ap.0, final_state.ap.0);

    // `main` gets a pointer into each builtin's segment, and returns each one advanced.
    let count = input.public_segment_context.iter().filter(|&&present| present).count() as u32;
    let mut ranges = (0..count).map(|k| {
        let [start, stop] = [first_ap, last_ap.wrapping_sub(count)].map(|ap| ap.wrapping_add(k));
        Ok(SegmentRange { start_ptr: pointer(memory, start)?, stop_ptr: pointer(memory, stop)? })
    });
    let mut present = input.public_segment_context.iter();
    let mut next = || present.next().filter(|&&is| is).and_then(|_| ranges.next()).transpose();
    let output: Result<_> = next();
    let public_segments = PublicSegmentRanges {
        output: output?.ok_or_else(|| Error::InvalidRun("it has no output builtin".to_owned()))?,
        pedersen: next()?,
        range_check_128: next()?,
        ecdsa: next()?,
        bitwise: next()?,
        ec_op: next()?,
        keccak: next()?,
        poseidon: next()?,
        range_check_96: next()?,
        add_mod: next()?,
        mul_mod: next()?,
    };
    for (name, range) in [("ecdsa", public_segments.ecdsa), ("keccak", public_segments.keccak)] {
        if range.is_some_and(|range| !range.is_empty()) {
            return Err(Error::ProgramFailed(format!(
                "stwo-cairo cannot prove the {name} builtin"
            )));
        }
    }

    // The two cells between the program and its first frame are those of a call.
    let (program_end, output) = (first_ap.wrapping_sub(2), public_segments.output);
    let public_memory = PublicMemory {
        safe_call_ids: [cell(memory, program_end)?.0, cell(memory, first_ap - 1)?.0],
        program: section(memory, initial_state.pc.0..program_end)?,
        output: section(memory, output.start_ptr.value..output.stop_ptr.value)?,
        public_segments,
    };
    let data = PublicData { public_memory, initial_state, final_state };
    Statement::of(&data).map_err(|fault| Error::InvalidRun(fault.to_owned()))?;
    Ok(data)
}

/// Returns the id and the value of a cell.
fn cell(memory: &Memory, address: u32) -> Result<(u32, [u32; 8])> {
    match memory.address_to_id.get(address as usize) {
        Some(id) if has_id(memory, id.0) => Ok((id.0, memory.get(address).as_u256())),
        _ => Err(Error::InvalidRun(format!("the public cell at address {address} is empty"))),
    }
}

fn pointer(memory: &Memory, address: u32) -> Result<MemorySmallValue> {
    match cell(memory, address)? {
        (id, [value, 0, 0, 0, 0, 0, 0, 0]) => Ok(MemorySmallValue { id, value }),
        _ => Err(Error::InvalidRun(format!("the builtin pointer at {address} is not an address"))),
    }
}

fn section(memory: &Memory, addresses: Range<u32>) -> Result<MemorySection> {
    addresses.map(|address| cell(memory, address)).collect()
}

/// The verifier's own lookups into the memory, as an AIR that is counted and never proved.
pub(super) struct PublicReads {
    pub(super) log_size: u32,
    pub(super) relations: CommonLookupElements,
}

impl PublicReads {
    /// Each row is a flag that is zero in padding rows, an address, an id, and the limbs of a value.
    pub(super) fn columns(data: &PublicData) -> Vec<Vec<M31>> {
        let PublicData { public_memory, initial_state: first, final_state: last } = data;
        let mut columns = vec![Vec::new(); 3 + FELT252_N_WORDS];
        for (address, id, value) in public_memory.get_entries(first.pc.0, first.ap.0, last.ap.0) {
            let row = [1, address, id].map(M31::from).into_iter().chain(split_f252(value));
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        }
        let rows = columns[0].len().next_power_of_two();
        columns.iter_mut().for_each(|column| column.resize(rows, M31(0)));
        columns
    }
}

impl FrameworkEval for PublicReads {
    fn log_size(&self) -> u32 {
        self.log_size
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_size + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let [is_read, address, id] = std::array::from_fn(|_| eval.next_trace_mask());
        let to_id = vec![MEMORY_ADDRESS_TO_ID_RELATION_ID.into(), address, id.clone()];
        let mut to_value = vec![MEMORY_ID_TO_BIG_RELATION_ID.into(), id];
        to_value.extend((0..FELT252_N_WORDS).map(|_| eval.next_trace_mask()));
        for tuple in [to_id, to_value] {
            eval.add_to_relation(RelationEntry::new(
                &self.relations,
                is_read.clone().into(),
                &tuple,
            ));
        }
        eval.finalize_logup();
        eval
    }
}
