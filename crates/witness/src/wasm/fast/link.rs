//! Links the library into a module.
//!
//! A replacement takes the index of the function that it replaces, and the rest of circom's
//! arithmetic is emptied. The library's imports, its types and `gather` follow the module's own.

use std::collections::HashMap;

use ruint::aliases::U256;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, DataCountSection, EntityType, ExportKind, Module, RawSection};
use wasmparser::{Operator, Parser, Payload};

use super::body::Body;
use super::circom::{FUNCTION_COUNT, position_of};
use super::constants::Constants;
use super::library::{Function, LIBRARY};
use super::{GATHER, SPARE_BYTES};
use crate::wasm::outline::Outline;

const PAGE_BYTES: usize = 1 << 16;

/// Any error means that the module runs as it is, so none says why.
pub(super) struct Unrecognised;
pub(super) type Result<T> = std::result::Result<T, Unrecognised>;

impl<E: std::error::Error> From<E> for Unrecognised {
    fn from(_: E) -> Self {
        Self
    }
}

/// Where the parts of the library are in the linked module.
pub(super) struct Layout {
    old_import_count: u32,
    added_import_count: u32,
    /// The new index of each library function, or `None` for a macro.
    pub(super) linked: Vec<Option<u32>>,
    /// For each of circom's functions, the library function that replaces it.
    replacements: [Option<usize>; FUNCTION_COUNT],
    /// The macro for a call in a loop, by the old index of the function.
    loop_macros: HashMap<u32, usize>,
    pub(super) constants: Vec<Operator<'static>>,
    pub(super) first_type: u32,
    /// The index of the first data segment that is a table of constants.
    pub(super) first_table: u32,
    /// The old index of `Fr_copy`.
    pub(super) copy: u32,
}

fn host_imports() -> impl Iterator<Item = (&'static str, &'static str, &'static Function)> {
    let imports =
        LIBRARY.functions.iter().filter_map(|f| f.import.map(|(from, name)| (from, name, f)));
    imports.filter(|(from, ..)| *from != "circuit")
}

impl Layout {
    fn new(outline: &Outline, prime: &U256) -> Result<Self> {
        let (old_import_count, added_import_count) =
            (outline.import_count, host_imports().count() as u32);
        let first_body = old_import_count + added_import_count;
        let mut layout = Self {
            old_import_count,
            added_import_count,
            linked: Vec::new(),
            replacements: [None; FUNCTION_COUNT],
            loop_macros: HashMap::new(),
            constants: LIBRARY.constants(prime),
            first_type: outline.param_counts.len() as u32,
            first_table: outline.segments.len() as u32,
            copy: old_import_count + position_of("Fr_copy").ok_or(Unrecognised)?,
        };
        let mut next_import = old_import_count..;
        for (index, function) in LIBRARY.functions.iter().enumerate() {
            let mut linked = match function.import {
                Some(("circuit", name)) => Some(
                    (&layout).function_index(*outline.exports.get(name).ok_or(Unrecognised)?)?,
                ),
                Some(_) => next_import.next(),
                None => None,
            };
            for &name in &function.exports {
                if let Some(position) = name.strip_prefix("loop ").and_then(position_of) {
                    layout.loop_macros.insert(old_import_count + position, index);
                } else if let Some(position) = position_of(name) {
                    layout.replacements[position as usize] = Some(index);
                    linked = Some(first_body + position);
                }
            }
            layout.linked.push(linked);
        }
        Ok(layout)
    }

    pub(super) fn macro_for(&self, operator: &Operator) -> Option<usize> {
        let Operator::Call { function_index } = operator else { return None };
        self.loop_macros.get(function_index).copied()
    }
}

impl Reencode for &Layout {
    type Error = std::fmt::Error;

    /// Fails for a function that has been emptied, which circom's own code never calls.
    fn function_index(
        &mut self,
        old: u32,
    ) -> std::result::Result<u32, reencode::Error<Self::Error>> {
        let Some(position) = old.checked_sub(self.old_import_count) else { return Ok(old) };
        match self.replacements.get(position as usize) {
            Some(None) => Err(reencode::Error::UserError(std::fmt::Error)),
            _ => Ok(old.saturating_add(self.added_import_count)),
        }
    }
}

pub(super) fn link(wasm: &[u8], outline: &Outline, prime: &U256) -> Result<Vec<u8>> {
    let (layout, mut constants) = (Layout::new(outline, prime)?, Constants::of(outline));
    let gather = LIBRARY.functions.iter().position(|function| function.exports == [GATHER]);
    let gather = gather.ok_or(Unrecognised)?;
    let mut code = code(outline, &layout, &mut constants)?;
    code.function(&Body::of_library(&layout, gather)?);
    let tables = constants.tables();

    let (mut module, mut moved) = (Module::new(), &layout);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(old) => {
                let mut types = wasm_encoder::TypeSection::new();
                moved.parse_type_section(&mut types, old)?;
                for added in &LIBRARY.types {
                    types.ty().func_type(&moved.func_type(added.clone())?);
                }
                module.section(&types);
            }
            Payload::ImportSection(old) => {
                let mut imports = wasm_encoder::ImportSection::new();
                moved.parse_import_section(&mut imports, old)?;
                for (from, name, function) in host_imports() {
                    imports.import(
                        from,
                        name,
                        EntityType::Function(layout.first_type + function.type_index),
                    );
                }
                module.section(&imports);
            }
            Payload::FunctionSection(old) => {
                let mut functions = wasm_encoder::FunctionSection::new();
                moved.parse_function_section(&mut functions, old)?;
                module.section(
                    functions.function(layout.first_type + LIBRARY.functions[gather].type_index),
                );
            }
            Payload::MemorySection(old) => {
                let mut memory = moved.memory_type(old.into_iter().next().ok_or(Unrecognised)??)?;
                memory.minimum = memory.minimum.saturating_add((SPARE_BYTES / PAGE_BYTES) as u64);
                module.section(wasm_encoder::MemorySection::new().memory(memory));
            }
            Payload::ExportSection(old) => {
                let mut exports = wasm_encoder::ExportSection::new();
                moved.parse_export_section(&mut exports, old)?;
                let last = layout.old_import_count + layout.added_import_count + code.len() - 1;
                module.section(exports.export(GATHER, ExportKind::Func, last));
            }
            Payload::ElementSection(old) => {
                let mut elements = wasm_encoder::ElementSection::new();
                moved.parse_element_section(&mut elements, old)?;
                module.section(&elements);
            }
            Payload::CodeSectionStart { .. } => {
                let count = layout.first_table + tables.len() as u32;
                module.section(&DataCountSection { count }).section(&code);
            }
            Payload::DataSection(old) => {
                let mut data = wasm_encoder::DataSection::new();
                moved.parse_data_section(&mut data, old)?;
                tables.iter().for_each(|table| _ = data.passive(table.iter().copied()));
                module.section(&data);
            }
            Payload::CustomSection(_) | Payload::DataCountSection { .. } => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    module.section(&RawSection { id, data: &wasm[range] });
                }
            }
        }
    }
    Ok(module.finish())
}

fn code(outline: &Outline, layout: &Layout, constants: &mut Constants) -> Result<CodeSection> {
    let (mut code, mut emptied) = (CodeSection::new(), wasm_encoder::Function::new([]));
    emptied.instructions().unreachable().end();
    for (position, (body, &type_index)) in outline.bodies.iter().zip(&outline.types).enumerate() {
        let param_count = *outline.param_counts.get(type_index as usize).ok_or(Unrecognised)?;
        match layout.replacements.get(position) {
            Some(Some(index)) => code.function(&Body::of_library(layout, *index)?),
            Some(None) => code.function(&emptied),
            None => code.function(&Body::of_circuit(layout, constants, body, param_count)?),
        };
    }
    Ok(code)
}
