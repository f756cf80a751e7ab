//! Writes the body of one function, with the library's macros inlined.

use std::collections::HashMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{Encode, Instruction, InstructionSink, ValType};
use wasmparser::{BlockType, FunctionBody, Operator};

use super::constants::{COPY_LEN, Constants};
use super::library::LIBRARY;
use super::link::{Layout, Result};

/// One function is compiled on one core, in more than linear time. Generated circuits, such as those
/// for regular expressions, have loops with many thousands of calls.
const MAX_INLINED_CALLS: usize = 1000;

pub(super) struct Body<'a> {
    layout: &'a Layout,
    code: Vec<u8>,
    /// The declarations of the locals, in groups of one type.
    locals: Vec<(u32, ValType)>,
    /// The number of parameters and locals so far.
    local_count: u32,
    /// The first local of each macro that is in use. No macro is recursive, so its uses share them.
    frames: HashMap<usize, u32>,
}

impl<'a> Body<'a> {
    fn new(layout: &'a Layout, param_count: usize) -> Self {
        let (code, locals, frames) = Default::default();
        Self { layout, code, locals, local_count: param_count as u32, frames }
    }

    /// Writes a function of the library.
    pub(super) fn of_library(layout: &'a Layout, index: usize) -> Result<wasm_encoder::Function> {
        let function = &LIBRARY.functions[index];
        let mut body = Self::new(layout, LIBRARY.params(function).len());
        body.declare(function.locals.iter().map(|&kind| (1, kind)))?;
        body.expand(index, 0)?;
        body.sink().end();
        Ok(body.finish())
    }

    /// Writes a function of the circuit.
    pub(super) fn of_circuit(
        layout: &'a Layout,
        constants: &mut Constants,
        original: &FunctionBody,
        param_count: usize,
    ) -> Result<wasm_encoder::Function> {
        let mut body = Self::new(layout, param_count);
        let locals = original.get_locals_reader()?.into_iter();
        body.declare(locals.collect::<wasmparser::Result<Vec<_>>>()?)?;
        let mut operators = original.get_operators_reader()?;
        // For each open block, this says whether it is in a loop.
        let mut blocks = Vec::new();
        let mut budget = 0..MAX_INLINED_CALLS;
        while !operators.eof() {
            let rest =
                &original.as_bytes()[operators.original_position() - original.range().start..];
            if let Some(run) = constants.run_at(rest, layout.copy) {
                let mut sink = body.sink();
                sink.local_get(run.frame).i32_const(run.offset).i32_add();
                sink.i32_const(0).i32_const(run.bytes() as i32);
                sink.memory_init(0, layout.first_table + run.table);
                (0..run.copies * COPY_LEN).try_for_each(|_| operators.read().map(drop))?;
                continue;
            }
            let (operator, is_in_loop) = (operators.read()?, blocks.last() == Some(&true));
            match operator {
                Operator::Loop { .. } => blocks.push(true),
                Operator::Block { .. } | Operator::If { .. } => blocks.push(is_in_loop),
                Operator::End => _ = blocks.pop(),
                _ => {}
            }
            // Code outside a loop is most of a module, and inlining there would slow its compilation.
            match layout.macro_for(&operator).filter(|_| is_in_loop && budget.next().is_some()) {
                Some(index) => body.inline(index)?,
                None => { layout }.instruction(operator)?.encode(&mut body.code),
            }
        }
        Ok(body.finish())
    }

    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    fn declare(
        &mut self,
        groups: impl IntoIterator<Item = (u32, wasmparser::ValType)>,
    ) -> Result<()> {
        for (count, kind) in groups {
            self.locals.push((count, RoundtripReencoder.val_type(kind)?));
            self.local_count = self.local_count.saturating_add(count);
        }
        Ok(())
    }

    /// Pops a macro's arguments into its locals, and writes its body.
    fn inline(&mut self, index: usize) -> Result<()> {
        let function = &LIBRARY.functions[index];
        let params = LIBRARY.params(function);
        let frame = *self.frames.entry(index).or_insert(self.local_count);
        if frame == self.local_count {
            self.declare(params.iter().chain(&function.locals).map(|&kind| (1, kind)))?;
        }
        for param in (0..params.len() as u32).rev() {
            self.sink().local_set(frame.saturating_add(param));
        }
        self.expand(index, frame)
    }

    /// Writes the operators of a library function whose locals start at `frame`.
    fn expand(&mut self, index: usize, frame: u32) -> Result<()> {
        let local = |index: u32| frame.saturating_add(index);
        for operator in &LIBRARY.functions[index].operators {
            let instruction = match *operator {
                Operator::LocalGet { local_index } => Instruction::LocalGet(local(local_index)),
                Operator::LocalSet { local_index } => Instruction::LocalSet(local(local_index)),
                Operator::LocalTee { local_index } => Instruction::LocalTee(local(local_index)),
                Operator::GlobalGet { global_index } => {
                    let constant = &self.layout.constants[global_index as usize];
                    RoundtripReencoder.instruction(constant.clone())?
                }
                Operator::If { blockty: BlockType::FuncType(type_index) } => {
                    let type_index = self.layout.first_type + type_index;
                    Instruction::If(wasm_encoder::BlockType::FunctionType(type_index))
                }
                Operator::Call { function_index } => {
                    let Some(linked) = self.layout.linked[function_index as usize] else {
                        self.inline(function_index as usize)?;
                        continue;
                    };
                    Instruction::Call(linked)
                }
                _ => RoundtripReencoder.instruction(operator.clone())?,
            };
            instruction.encode(&mut self.code);
        }
        Ok(())
    }

    fn finish(self) -> wasm_encoder::Function {
        let mut function = wasm_encoder::Function::new(self.locals);
        function.raw(self.code);
        function
    }
}
