//! Refuses the runs on which upstream's generators would write out of bounds.
//!
//! Those index their counts of range checks and of memory ids without a check. Each index is in range
//! if the run follows the rules below, as every run of the VM does.

use cairo_vm::Felt252;
use num_bigint::BigUint;
use num_traits::{CheckedSub, ToPrimitive, Zero};
use rayon::prelude::*;
use stwo_cairo_adapter::builtins::{BuiltinSegments, MemorySegmentAddresses};
use stwo_cairo_adapter::decode::Instruction;
use stwo_cairo_adapter::memory::{DEFAULT_ID, Memory};
use stwo_cairo_common::memory::{LARGE_MEMORY_VALUE_ID_BASE, MEMORY_ADDRESS_BOUND};
use stwo_cairo_common::prover_types::cpu::CasmState;

use crate::statement::is_reduced;
use crate::{Error, Result};

/// A number of `mul_mod` has four words of this many bits, which is the range of `range_check96`.
const WORD_BITS: usize = 96;

/// An instance of `mul_mod` is its modulus, a pointer to values, one to three offsets, and a count.
const MUL_MOD_CELLS: usize = 7;

pub(super) fn run(
    memory: &Memory,
    generic: &[CasmState],
    builtins: &BuiltinSegments,
) -> Result<()> {
    let cells = |segment: Option<MemorySegmentAddresses>| {
        segment.map_or(0..0, |own| own.begin_addr..own.stop_ptr).into_par_iter()
    };
    let reader = Reader(memory);
    let fault = if !memory.f252_values.par_iter().all(is_reduced) {
        "a value of its memory is not below the prime"
    } else if !memory.address_to_id.par_iter().all(|id| id.0 == DEFAULT_ID || has_id(memory, id.0))
    {
        "a cell of its memory has an id without a value"
    } else if !generic.par_iter().all(|step| reader.next_ap(step).is_some()) {
        "a step of the generic opcode moves ap out of the memory"
    } else if !cells(builtins.range_check96_builtin).all(|cell| reader.word(cell).is_some()) {
        "a value of the range_check96 builtin is out of range"
    } else if !cells(builtins.mul_mod_builtin)
        .step_by(MUL_MOD_CELLS)
        .all(|first| reader.is_product(first) == Some(true))
    {
        "a product of the mul_mod builtin is wrong"
    } else {
        return Ok(());
    };
    Err(Error::InvalidRun(fault.to_owned()))
}

/// Whether the memory has a value with this id.
pub(super) fn has_id(memory: &Memory, id: u32) -> bool {
    match id.checked_sub(LARGE_MEMORY_VALUE_ID_BASE) {
        Some(big) => (big as usize) < memory.f252_values.len(),
        None => (id as usize) < memory.small_values.len(),
    }
}

fn address(value: Felt252) -> Option<usize> {
    value.to_usize().filter(|&address| address < MEMORY_ADDRESS_BOUND)
}

/// Each method returns `None` if a cell that it needs is empty or out of range.
struct Reader<'a>(&'a Memory);

impl Reader<'_> {
    fn felt(&self, address: usize) -> Option<Felt252> {
        self.0.address_to_id.get(address).filter(|id| has_id(self.0, id.0))?;
        let bytes = self.0.get(address as u32).as_u256().map(u32::to_le_bytes);
        Some(Felt252::from_bytes_le_slice(bytes.as_flattened()))
    }

    fn word(&self, address: usize) -> Option<u128> {
        self.felt(address)?.to_u128().filter(|word| word >> WORD_BITS == 0)
    }

    fn number(&self, first: usize) -> Option<BigUint> {
        (0..4).try_rfold(BigUint::ZERO, |high, k| Some((high << WORD_BITS) + self.word(first + k)?))
    }

    /// The quotient must be a number too.
    fn is_product(&self, first: usize) -> Option<bool> {
        let pointer = |cell| address(self.felt(first + cell)?);
        let (modulus, values, offsets) = (self.number(first)?, pointer(4)?, pointer(5)?);
        let operand = |k| self.number(address(Felt252::from(values) + self.felt(offsets + k)?)?);
        let (product, result) = (operand(0)? * operand(1)?, operand(2)?);
        let multiple = product.checked_sub(&result).filter(|_| !modulus.is_zero())?;
        Some((&multiple % &modulus).is_zero() && multiple < modulus << (4 * WORD_BITS))
    }

    /// Goldberg, Papini and Riabzev, "Cairo" (2021), section 4.5.
    fn next_ap(&self, step: &CasmState) -> Option<usize> {
        let [pc, ap, fp] = [step.pc, step.ap, step.fp].map(|register| register.0 as usize);
        let at = |base: usize, offset: i16| self.felt(base.checked_add_signed(offset.into())?);
        let word = Instruction::decode(self.felt(pc)?.to_i64()?.try_into().ok()?);
        let fixed = Felt252::from(
            ap + usize::from(word.ap_update_add_1) + 2 * usize::from(word.opcode_call),
        );
        if !word.ap_update_add {
            return address(fixed);
        }
        let op0 = || at(if word.op0_base_fp { fp } else { ap }, word.offset1);
        let base = match (word.op_1_imm, word.op_1_base_fp, word.op_1_base_ap) {
            (true, false, false) => pc,
            (false, true, false) => fp,
            (false, false, true) => ap,
            (false, false, false) => address(op0()?)?,
            _ => return None,
        };
        let op1 = at(base, word.offset2)?;
        let result = match (word.res_add, word.res_mul, word.pc_update_jnz) {
            (false, false, false) => op1,
            (true, false, false) => op0()? + op1,
            (false, true, false) => op0()? * op1,
            _ => return None,
        };
        address(fixed + result)
    }
}
