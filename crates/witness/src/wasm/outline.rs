//! The parts of a module that are read before it is compiled.

use std::collections::HashMap;

use wasmparser::{DataKind, FunctionBody, Operator, Parser, Payload};

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Outline<'a> {
    /// The number of parameters of each type.
    pub(super) param_counts: Vec<usize>,
    pub(super) import_count: u32,
    /// The type of each function that has a body.
    pub(super) types: Vec<u32>,
    pub(super) bodies: Vec<FunctionBody<'a>>,
    pub(super) exports: HashMap<&'a str, u32>,
    /// The address and the bytes of each data segment.
    pub(super) segments: Vec<(usize, &'a [u8])>,
    /// Whether an instance has state besides one memory, or fills that memory in another way.
    pub(super) has_other_state: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn parse(wasm: &'a [u8]) -> wasmparser::Result<Self> {
        let mut outline = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(types) => {
                    for function in types.into_iter_err_on_gc_types() {
                        outline.param_counts.push(function?.params().len());
                    }
                }
                Payload::ImportSection(imports) => outline.import_count = imports.count(),
                Payload::FunctionSection(types) => {
                    outline.types = types.into_iter().collect::<wasmparser::Result<_>>()?;
                }
                Payload::CodeSectionEntry(body) => outline.bodies.push(body),
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        outline.exports.insert(export.name, export.index);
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
        if self.exports.contains_key("setInputSignal") {
            Ok(())
        } else if self.exports.contains_key("getFrLen") {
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
