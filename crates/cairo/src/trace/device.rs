//! Writes the main columns of the memory, the instructions and the common opcodes on the GPU.
#![expect(unsafe_code, reason = "kernel launches, and uploads of upstream's types")]

use std::mem::offset_of;

use cairo_air::components::memory_address_to_id::MEMORY_ADDRESS_TO_ID_SPLIT;
use cairo_air::components::{memory_id_to_big, memory_id_to_small, verify_instruction};
use limbwise_runtime::{
    Buffer, Device, Headers, Launch, Program, Result, Source, Variant, View, ViewMut, kernels,
    source,
};
use limbwise_stwo::field_cuda::{Element, M31, Matrix};
use limbwise_stwo::{Evaluation, Gpu, GpuColumn};
use stwo::prover::backend::Column;
use stwo_cairo_adapter::memory::{EncodedMemoryValueId, Memory};
use stwo_cairo_common::memory::LARGE_MEMORY_VALUE_ID_BASE;
use stwo_cairo_common::prover_types::cpu::CasmState;

use super::layout::{MAX_BIG_VALUES, OPCODES, Opcode, ids_log_size, log_size};

const THREADS: usize = 128;

type Felt = [u32; 8];
type SmallValue = [u32; 4];
type Registers = [u32; 3];

kernels! {
    struct Tables {
        fn write_values(
            trace: *mut M31,
            log_size: u32,
            width: u32,
            big_values: *const Felt,
            small_values: *const SmallValue,
            count: u32,
        );
        fn write_instructions(
            trace: *mut M31,
            log_size: u32,
            width: u32,
            pcs: *const u32,
            count: u32,
            ids: *const M31,
            big_values: *const Felt,
            small_values: *const SmallValue,
            id_count: u32,
            big_count: u32,
            small_count: u32,
        );
    }
}

kernels! {
    struct Steps {
        fn write_steps(
            trace: *mut M31,
            log_size: u32,
            width: u32,
            steps: *const Registers,
            count: u32,
            ids: *const M31,
            big_values: *const Felt,
            small_values: *const SmallValue,
            id_count: u32,
            big_count: u32,
            small_count: u32,
        );
    }
}

fn program(main: Source) -> Program {
    let own = Headers::default().include([source!("row.cuh"), source!("arithmetic.cuh")]);
    let program = Program::new(main).with(M31::headers()).with(own).define("THREADS", THREADS);
    program.define("FIRST_BIG_ID", LARGE_MEMORY_VALUE_ID_BASE)
}

fn opcode_program(name: &str) -> Program {
    program(source!("opcodes.cu")).define("OPCODE", name)
}

/// The programs that a run with these opcodes needs.
pub(super) fn programs<'a>(opcodes: impl Iterator<Item = &'a str>) -> Vec<Variant> {
    let steps = opcodes.map(|name| Steps::variant(name, opcode_program(name)));
    steps.chain([Tables::variant("", program(source!("tables.cu")))]).collect()
}

/// The trace kernels of this crate, for tools that check them ahead of time.
pub fn registry() -> Vec<Variant> {
    programs(OPCODES.iter().copied())
}

/// A run's memory on the GPU, from which the components' columns are written.
pub(super) struct DeviceMemory<'a> {
    gpu: &'a Gpu,
    tables: Tables,
    /// The ids from address 1 on, which are also the columns of `memory_address_to_id`.
    ids: Matrix<M31>,
    big_values: Buffer<Felt>,
    small_values: Buffer<SmallValue>,
}

impl<'a> DeviceMemory<'a> {
    /// No table of `memory` may have 2^32 rows.
    pub(super) fn upload(gpu: &'a Gpu, memory: &Memory) -> Result<Self> {
        let (device, raw_ids) =
            (gpu.device(), raw_ids(memory.address_to_id.get(1..).unwrap_or(&[])));
        let mut ids = Matrix::zeros(device, 1 << ids_log_size(memory), MEMORY_ADDRESS_TO_ID_SPLIT)?;
        ids.values_mut().cast()?.into_slice(..raw_ids.len())?.write(raw_ids)?;
        Ok(Self {
            gpu,
            tables: Tables::load(device, &program(source!("tables.cu")))?,
            ids,
            big_values: device.upload(&memory.f252_values)?,
            small_values: device.upload(bytemuck::cast_slice(&memory.small_values))?,
        })
    }

    pub(super) fn opcode(&self, opcode: &Opcode) -> Result<Vec<Evaluation>> {
        let kernels = Steps::load(self.device(), &opcode_program(opcode.name))?;
        let steps = self.device().upload(registers(&opcode.steps))?;
        let [id_count, big_count, small_count] = self.counts();
        // SAFETY: an `Opcode` has a step, and the kernel reads no table beyond its count.
        self.write(steps.len(), opcode.width, |launch, trace, log_size, width| unsafe {
            let (ids, big, small) = (self.ids.values(), &self.big_values, &self.small_values);
            let count = steps.len() as u32;
            kernels.write_steps(
                launch,
                trace,
                log_size,
                width,
                &steps,
                count,
                ids,
                big,
                small,
                id_count,
                big_count,
                small_count,
            )
        })
    }

    /// `pcs` must not be empty.
    pub(super) fn instructions(&self, pcs: &[u32]) -> Result<Vec<Evaluation>> {
        assert!(!pcs.is_empty(), "the padding repeats the first pc");
        let [id_count, big_count, small_count] = self.counts();
        let width = verify_instruction::N_TRACE_COLUMNS;
        // SAFETY: there is a first pc, and the kernel reads no table beyond its count.
        self.write(pcs.len(), width, |launch, trace, log_size, width| unsafe {
            let (ids, big, small) = (self.ids.values(), &self.big_values, &self.small_values);
            let count = pcs.len() as u32;
            self.tables.write_instructions(
                launch,
                trace,
                log_size,
                width,
                pcs,
                count,
                ids,
                big,
                small,
                id_count,
                big_count,
                small_count,
            )
        })
    }

    /// The columns of all components of big values.
    pub(super) fn big_values(&self) -> Result<Vec<Evaluation>> {
        let (mut columns, len) = (Vec::new(), self.big_values.len());
        for start in (0..len).step_by(MAX_BIG_VALUES) {
            let values = self.big_values.slice(start..len.min(start + MAX_BIG_VALUES))?;
            columns.extend(self.values(memory_id_to_big::BIG_N_COLUMNS, Some(values))?);
        }
        Ok(columns)
    }

    pub(super) fn small_values(&self) -> Result<Vec<Evaluation>> {
        self.values(memory_id_to_small::N_TRACE_COLUMNS, None)
    }

    /// Each column of ids is followed by that of its multiplicities.
    pub(super) fn into_ids(self) -> Result<Vec<Evaluation>> {
        let with_zeros = |ids: Evaluation| {
            let zeros = Evaluation::new(ids.domain, GpuColumn::zeros(ids.len()));
            [ids, zeros]
        };
        Ok(self.gpu.adopt(self.ids)?.into_iter().flat_map(with_zeros).collect())
    }

    /// Writes some big values, or else all small ones.
    fn values(&self, width: usize, big: Option<View<Felt>>) -> Result<Vec<Evaluation>> {
        let count = big.map_or(self.small_values.len(), |big| big.len());
        // SAFETY: the kernel reads `count` values of the table that is chosen here in the same way.
        self.write(count, width, |launch, trace, log_size, width| unsafe {
            let small = &self.small_values;
            self.tables.write_values(launch, trace, log_size, width, big, small, count as u32)
        })
    }

    /// Has `kernel` fill a padded matrix, given its log size and its width. `Row` of `row.cuh` writes
    /// nothing outside that shape.
    fn write(
        &self,
        rows: usize,
        width: usize,
        kernel: impl for<'b> FnOnce(Launch<'b>, ViewMut<'b, M31>, u32, u32) -> Result<()>,
    ) -> Result<Vec<Evaluation>> {
        let log_size = log_size(rows);
        let mut matrix = Matrix::alloc(self.device(), 1 << log_size, width)?;
        let launch = Launch::covering(self.device(), 1 << log_size, THREADS);
        kernel(launch, matrix.values_mut(), log_size, width as u32)?;
        self.gpu.adopt(matrix)
    }

    fn counts(&self) -> [u32; 3] {
        [self.ids.values().len(), self.big_values.len(), self.small_values.len()]
            .map(|len| len as u32)
    }

    fn device(&self) -> &'a Device {
        self.gpu.device()
    }
}

fn raw_ids(ids: &[EncodedMemoryValueId]) -> &[u32] {
    const { assert!(size_of::<EncodedMemoryValueId>() == size_of::<u32>()) };
    // SAFETY: the type is one `u32`, and has no room for padding.
    unsafe { std::slice::from_raw_parts(ids.as_ptr().cast(), ids.len()) }
}

fn registers(steps: &[CasmState]) -> &[Registers] {
    const {
        assert!(size_of::<CasmState>() == size_of::<Registers>());
        assert!(offset_of!(CasmState, pc) == 0 && offset_of!(CasmState, ap) == size_of::<u32>());
    };
    // SAFETY: the type is three fields that each wrap a `u32`, and has no room for padding.
    unsafe { std::slice::from_raw_parts(steps.as_ptr().cast(), steps.len()) }
}
