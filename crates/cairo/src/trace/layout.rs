//! The sizes of the components that the GPU writes, which are known before it starts.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cairo_air::claims::CairoClaim;
use cairo_air::components as airs;
use cairo_air::components::memory_address_to_id::MEMORY_ADDRESS_TO_ID_SPLIT;
use rayon::prelude::*;
use stwo::prover::backend::simd::m31::N_LANES;
use stwo_cairo_adapter::memory::Memory;
use stwo_cairo_adapter::opcodes::CasmStatesByOpcode;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::MAX_SEQUENCE_LOG_SIZE;
use stwo_cairo_common::prover_types::cpu::CasmState;

use crate::{Error, Result};

/// The steps of one opcode component, which has a method of its name in `opcodes.cu`.
pub(super) struct Opcode {
    pub(super) name: &'static str,
    pub(super) width: usize,
    pub(super) steps: Vec<CasmState>,
}

/// Upstream pads each component to a power of two, and to a whole SIMD vector.
pub(super) fn log_size(rows: usize) -> u32 {
    rows.max(N_LANES).next_power_of_two().ilog2()
}

macro_rules! opcodes {
    ($($name:ident),*) => {
        /// The opcodes that the GPU writes.
        pub(super) const OPCODES: &[&str] = &[$(stringify!($name)),*];

        /// Moves the steps of those opcodes out of `all`, and enters them in the claim.
        pub(super) fn take_opcodes(all: &mut CasmStatesByOpcode, claim: &mut CairoClaim) -> Vec<Opcode> {
            let mut opcodes = Vec::new();
            $(
                let (steps, width) = (mem::take(&mut all.$name), airs::$name::N_TRACE_COLUMNS);
                if !steps.is_empty() {
                    claim.$name = Some(airs::$name::Claim { log_size: log_size(steps.len()) });
                    opcodes.push(Opcode { name: stringify!($name), width, steps });
                }
            )*
            opcodes
        }
    };
}

opcodes!(
    add_opcode,
    add_opcode_small,
    add_ap_opcode,
    assert_eq_opcode,
    assert_eq_opcode_imm,
    assert_eq_opcode_double_deref,
    call_opcode_abs,
    call_opcode_rel_imm,
    jnz_opcode_non_taken,
    jnz_opcode_taken,
    jump_opcode_abs,
    jump_opcode_double_deref,
    jump_opcode_rel,
    jump_opcode_rel_imm,
    mul_opcode,
    mul_opcode_small,
    ret_opcode
);

/// The big values are split among components of at most this many rows.
pub(super) const MAX_BIG_VALUES: usize = 1 << MAX_SEQUENCE_LOG_SIZE;

/// Address 0 has no id, and the others fill one column after another.
pub(super) fn ids_log_size(memory: &Memory) -> u32 {
    log_size(memory.address_to_id.len().saturating_sub(1).div_ceil(MEMORY_ADDRESS_TO_ID_SPLIT))
}

/// Enters the tables of the memory in the claim, and returns the log size of the longest.
pub(super) fn claim_memory(memory: &Memory, claim: &mut CairoClaim) -> u32 {
    let (ids, small) = (ids_log_size(memory), log_size(memory.small_values.len()));
    let big = memory.f252_values.chunks(MAX_BIG_VALUES).map(|values| log_size(values.len()));
    claim.memory_address_to_id = Some(airs::memory_address_to_id::Claim { log_size: ids });
    claim.memory_id_to_small = Some(airs::memory_id_to_small::Claim { log_size: small });
    claim.memory_id_to_big =
        Some(airs::memory_id_to_big::Claim { big_log_sizes: big.clone().collect() });
    big.fold(ids.max(small), u32::max)
}

/// Returns the distinct pcs of some steps in ascending order, and enters their table in the claim.
pub(super) fn claim_instructions(
    steps: &[&[CasmState]],
    memory: &Memory,
    claim: &mut CairoClaim,
) -> Result<Vec<u32>> {
    const BITS: u32 = u64::BITS;
    let cells = memory.address_to_id.len();
    let seen = Vec::from_iter((0..cells.div_ceil(BITS as usize)).map(|_| AtomicU64::new(0)));
    let mark = |CasmState { pc, .. }: &CasmState| {
        let outside = || Error::InvalidRun(format!("the pc {pc} lies outside the memory"));
        let (word, bit) =
            (seen.get((pc.0 / BITS) as usize).ok_or_else(outside)?, 1 << (pc.0 % BITS));
        // Most pcs repeat, and a read leaves the cache line shared between the cores.
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
        }
        Ok::<_, Error>(())
    };
    let chunks = Vec::from_iter(steps.iter().flat_map(|steps| steps.chunks(1 << 16)));
    chunks.par_iter().try_for_each(|chunk| chunk.iter().try_for_each(mark))?;

    let words =
        (0..).zip(seen.into_iter().map(AtomicU64::into_inner)).filter(|&(_, word)| word != 0);
    let pcs = Vec::from_iter(words.flat_map(|(index, word): (u32, _)| {
        (0..BITS).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * BITS + bit)
    }));
    if pcs.is_empty() {
        return Err(Error::InvalidRun("it has no steps".to_owned()));
    }
    claim.verify_instruction =
        Some(airs::verify_instruction::Claim { log_size: log_size(pcs.len()) });
    Ok(pcs)
}
