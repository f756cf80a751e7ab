//! Turns a run of copies from a circuit's constants into one copy from a table.
//!
//! circom fills an array such as Poseidon's round constants with one call for each element, on every
//! use. Those calls are most of the code of many modules, and most of their time.

use rustc_hash::FxHashMap;
use wasmparser::BinaryReader;

use crate::wasm::outline::Outline;

const CALL: u8 = 0x10;
const LOCAL_GET: u8 = 0x20;
const I32_CONST: u8 = 0x41;
const I32_ADD: u8 = 0x6a;
const I32_MUL: u8 = 0x6c;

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
    tables: FxHashMap<Vec<u8>, u32>,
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
                Self { address, bytes, tables: FxHashMap::default() }
            }
            _ => Self::default(),
        }
    }

    /// Returns the run at the start of `code`, if there is one. `copy` is the index of `Fr_copy`.
    pub(super) fn run_at(&mut self, code: &[u8], copy: u32) -> Option<Run> {
        let mut code = BinaryReader::new(code, 0);
        let (frame, first, constant) = self.read_copy(&mut code, copy)?;
        let mut table = constant.to_vec();
        for expected in i64::from(first) + 1.. {
            match self.read_copy(&mut code, copy) {
                Some((local, index, constant)) if (local, index.into()) == (frame, expected) => {
                    table.extend(constant);
                }
                _ => break,
            }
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

    /// Matches `Fr_copy(index * 40 + frame, constant)`. This is tried at every operator, so it reads
    /// bytes instead of decoding them.
    fn read_copy(&self, code: &mut BinaryReader, copy: u32) -> Option<(u32, i32, &'a [u8])> {
        let index = after(code, &[I32_CONST])?.read_var_i32().ok()?;
        let times_size = [I32_CONST, ELEMENT_BYTES as u8, I32_MUL, LOCAL_GET];
        let frame = after(code, &times_size)?.read_var_u32().ok()?;
        let address = after(code, &[I32_ADD, I32_CONST])?.read_var_i32().ok()?;
        let function = after(code, &[CALL])?.read_var_u32().ok()?;
        let offset = (address as u32 as usize).checked_sub(self.address)?;
        let constant = self.bytes.get(offset..offset + ELEMENT_BYTES)?;
        (function == copy && offset % ELEMENT_BYTES == 0).then_some((frame, index, constant))
    }

    pub(super) fn tables(&self) -> Vec<&[u8]> {
        let mut tables = Vec::from_iter(&self.tables);
        tables.sort_by_key(|(_, position)| **position);
        tables.into_iter().map(|(table, _)| table.as_slice()).collect()
    }
}

/// Returns the reader after it has read `bytes`, or `None` if it reads others.
fn after<'r, 'a>(code: &'r mut BinaryReader<'a>, bytes: &[u8]) -> Option<&'r mut BinaryReader<'a>> {
    (code.read_bytes(bytes.len()).ok()? == bytes).then_some(code)
}
