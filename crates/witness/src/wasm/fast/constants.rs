//! Turns a run of copies from a circuit's constants into one copy from a table.
//!
//! circom fills an array such as Poseidon's round constants with one call for each element, on every
//! use. Those calls are most of the code of many modules, and most of their time.

use std::collections::HashMap;

use wasmparser::Operator;

use crate::wasm::outline::Outline;

const ELEMENT_BYTES: usize = 40;
/// The operators of one copy.
pub(super) const COPY_LEN: usize = 7;
/// A shorter run is faster as it is.
const MIN_RUN: usize = 4;

/// A circuit's constants. Its code changes the form in which they are stored, but never their values.
#[derive(Default)]
pub(super) struct Constants<'a> {
    address: usize,
    bytes: &'a [u8],
    /// The tables so far, each with its position in the order in which they were made.
    tables: HashMap<Vec<u8>, u32>,
}

/// Copies to consecutive elements of a function's stack frame.
pub(super) struct Run {
    /// The local with the frame's address.
    pub(super) frame: u32,
    /// The offset in bytes of the first element in the frame.
    pub(super) offset: i32,
    pub(super) copies: usize,
    pub(super) table: u32,
}

impl Run {
    pub(super) fn bytes(&self) -> usize {
        self.copies * ELEMENT_BYTES
    }
}

impl<'a> Constants<'a> {
    /// The constants are the last segment, and end at the stack, whose address is in the first word.
    pub(super) fn of(outline: &Outline<'a>) -> Self {
        let first_word = outline.segments.iter().rfind(|segment| segment.0 == 0);
        let stack = first_word.and_then(|(_, bytes)| bytes.first_chunk().copied());
        let stack = stack.map(|word| u32::from_le_bytes(word) as usize);
        match outline.segments.last() {
            Some(&(address, bytes)) if Some(address + bytes.len()) == stack => {
                Self { address, bytes, tables: HashMap::new() }
            }
            _ => Self::default(),
        }
    }

    /// Returns the run at the start of `operators`, if there is one. `copy` is the index of `Fr_copy`.
    pub(super) fn run_at(&mut self, operators: &[Operator], copy: u32) -> Option<Run> {
        let mut copies = operators.as_chunks().0.iter().map_while(|ops| self.parse_copy(ops, copy));
        let (frame, first, constant) = copies.next()?;
        let mut table = constant.to_vec();
        for ((other_frame, index, constant), expected) in copies.zip(i64::from(first) + 1..) {
            if (other_frame, i64::from(index)) != (frame, expected) {
                break;
            }
            table.extend(constant);
        }
        let (copies, new) = (table.len() / ELEMENT_BYTES, self.tables.len() as u32);
        let offset = first.wrapping_mul(ELEMENT_BYTES as i32);
        (copies >= MIN_RUN).then(|| Run {
            frame,
            offset,
            copies,
            table: *self.tables.entry(table).or_insert(new),
        })
    }

    /// Matches `Fr_copy(index * 40 + frame, constant)`.
    fn parse_copy(
        &self,
        operators: &[Operator; COPY_LEN],
        copy: u32,
    ) -> Option<(u32, i32, &'a [u8])> {
        use Operator::{Call, I32Add, I32Const, I32Mul, LocalGet};
        let [
            I32Const { value: index },
            I32Const { value: 40 },
            I32Mul,
            LocalGet { local_index: frame },
            I32Add,
            I32Const { value: address },
            Call { function_index },
        ] = *operators
        else {
            return None;
        };
        let offset = (address as u32 as usize).checked_sub(self.address)?;
        let constant = self.bytes.get(offset..offset + ELEMENT_BYTES)?;
        (function_index == copy && offset % ELEMENT_BYTES == 0).then_some((frame, index, constant))
    }

    pub(super) fn tables(&self) -> Vec<&[u8]> {
        let mut tables = Vec::from_iter(&self.tables);
        tables.sort_by_key(|(_, position)| **position);
        tables.into_iter().map(|(table, _)| table.as_slice()).collect()
    }
}
