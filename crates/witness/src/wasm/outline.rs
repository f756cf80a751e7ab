//! The parts of a module that are read before it is compiled.

use wasmparser::{DataKind, Operator, Parser, Payload};

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Outline<'a> {
    exports: Vec<&'a str>,
    /// The address and the bytes of each data segment.
    pub(super) segments: Vec<(usize, &'a [u8])>,
    /// Whether an instance has state besides one memory, or fills that memory in another way.
    has_other_state: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn parse(wasm: &'a [u8]) -> wasmparser::Result<Self> {
        let mut outline = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ExportSection(exports) => {
                    for export in exports {
                        outline.exports.push(export?.name);
                    }
                }
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let segment = segment?;
                        match address_of(&segment.kind) {
                            Some(address) => outline.segments.push((address, segment.data)),
                            None => outline.has_other_state = true,
                        }
                    }
                }
                Payload::MemorySection(memories) => outline.has_other_state |= memories.count() > 1,
                Payload::GlobalSection(_) | Payload::StartSection { .. } => {
                    outline.has_other_state = true;
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    pub(super) fn check_is_circom_2(&self) -> Result<()> {
        if self.exports.contains(&"setInputSignal") {
            Ok(())
        } else if self.exports.contains(&"getFrLen") {
            Err(Error::wrong_program("one of circom 1; compile the circuit with circom 2"))
        } else {
            Err(Error::wrong_program("another WebAssembly module"))
        }
    }

    pub(super) fn image(&self) -> Option<Image> {
        let segments = self.segments.iter().map(|&(address, bytes)| (address, bytes.to_vec()));
        (!self.has_other_state).then(|| Image(segments.collect()))
    }
}

fn address_of(kind: &DataKind) -> Option<usize> {
    let DataKind::Active { memory_index: 0, offset_expr } = kind else { return None };
    let mut operators = offset_expr.get_operators_reader();
    match (operators.read().ok()?, operators.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value as u32 as usize),
        _ => None,
    }
}

/// The contents of a new instance's memory.
pub(super) struct Image(Vec<(usize, Vec<u8>)>);

impl Image {
    /// The segments are within the memory, or else it would not have been instantiated.
    pub(super) fn restore(&self, memory: &mut [u8]) {
        memory.fill(0);
        for (address, bytes) in &self.0 {
            memory[*address..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}
