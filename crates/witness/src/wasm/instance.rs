//! One instance of a module, driven through circom's exports.

use std::{io, mem};

use limbwise_circom::RawWitness;
use num_bigint::BigUint;
use wasmtime::{InstancePre, Memory, Store, Trap, TypedFunc, UpdateDeadline};
use wasmtime::{WasmParams, WasmResults};

use super::host::{Host, MAX_WIDTH};
use super::outline::Image;
use super::{Shape, fast, foreign};
use crate::input::Value;
use crate::signals::{self, MIN_SLOTS, Names, Signals, Slot};
use crate::{Arithmetic, Error, Input, Limits, Log, Output, Result};

/// The table of inputs starts this many bytes after the end of the mailbox.
const TABLE_GAP: usize = 8;
/// A slot has a 64-bit hash, and 32 bits each for the start and the length.
const SLOT_BYTES: usize = 16;
const OLD_SLOT_BYTES: usize = 12;

pub(super) struct Instance {
    store: Store<Host>,
    exports: wasmtime::Instance,
    memory: Memory,
    has_run: bool,
}

impl Instance {
    pub(super) fn new(linked: &InstancePre<Host>, limits: Limits) -> Result<Self> {
        let mut store = Store::new(linked.module().engine(), Host::new(limits));
        store.limiter(|host| host);
        store.epoch_deadline_callback(|store| {
            store.data().check_time()?;
            Ok(UpdateDeadline::Continue(1))
        });
        let exports = linked.instantiate(&mut store).map_err(failure)?;
        let memory = exports.get_memory(&mut store, "memory");
        let memory = memory.ok_or_else(|| foreign("it exports no memory"))?;
        Ok(Self { store, exports, memory, has_run: false })
    }

    pub(super) fn shape(&mut self, arithmetic: Arithmetic) -> Result<Shape> {
        let version = self.number("getVersion")?;
        if version != 2 {
            return Err(Error::wrong_program(format_args!("one of circom {version}")));
        }
        let width = 4 * self.number("getFieldNumLen32")?;
        let mailbox = self.number("getSharedRWMemoryStart")?;
        self.function::<(), ()>("getRawPrime")?.call(&mut self.store, ()).map_err(failure)?;
        let prime = self.memory.data(&self.store).get(mailbox..mailbox + width);
        let prime = prime.filter(|_| (8..=MAX_WIDTH).contains(&width)).map(BigUint::from_bytes_le);
        let prime = prime.filter(|prime| prime.bits() >= 64);
        let prime = prime.ok_or_else(|| foreign("it has no prime of 64 bits or more"))?;
        let witness_len = self.number("getWitnessSize")?;
        self.store.data().check_memory((witness_len * width) as u64)?;
        Ok(Shape { prime, width, mailbox, witness_len, arithmetic })
    }

    pub(super) fn signals(&mut self, shape: &Shape, names: Names) -> Result<Signals> {
        let table = shape.mailbox + shape.width + TABLE_GAP;
        let value_count = self.number("getInputSize")?;
        let slots = match self.function("getInputSignalSize") {
            Ok(len_of) => self.slots(table, &len_of)?,
            Err(_) => self.old_slots(table, value_count),
        };
        Signals::new(slots.into_iter(), names)
            .filter(|signals| signals.value_count() == value_count)
            .ok_or_else(|| foreign("its table of inputs is not where circom 2 puts it"))
    }

    /// The table's length is not exported, so it ends at the first slot that the module disowns.
    fn slots(&mut self, table: usize, len_of: &TypedFunc<(u32, u32), u32>) -> Result<Vec<Slot>> {
        let (mut slots, mut address) = (Vec::new(), table);
        while let Some(slot) = self.slot_at(address) {
            let is_confirmed = match slot.hash {
                0 => slot.start == 0 && slot.len == 0,
                hash => {
                    len_of.call(&mut self.store, halves(hash)).map_err(failure)? as usize
                        == slot.len
                }
            };
            if !is_confirmed {
                break;
            }
            slots.extend((slot.hash != 0).then_some(slot));
            address += SLOT_BYTES;
        }
        Ok(slots)
    }

    /// Up to circom 2.0.3 a slot has no length, so each signal ends where the next one starts.
    fn old_slots(&self, table: usize, value_count: usize) -> Vec<Slot> {
        let slots = (0..MIN_SLOTS).filter_map(|index| self.slot_at(table + index * OLD_SLOT_BYTES));
        let mut slots = Vec::from_iter(slots.filter(|slot| slot.hash != 0));
        slots.sort_by_key(|slot| slot.start);
        let mut end = slots.first().map_or(0, |first| first.start + value_count);
        for slot in slots.iter_mut().rev() {
            slot.len = mem::replace(&mut end, slot.start).saturating_sub(slot.start);
        }
        slots
    }

    fn slot_at(&self, address: usize) -> Option<Slot> {
        let bytes = self.memory.data(&self.store).get(address..)?.first_chunk()?;
        let slot = u128::from_le_bytes(*bytes);
        let (start, len) = ((slot >> 64) as u32 as usize, (slot >> 96) as usize);
        Some(Slot { hash: slot as u64, start, len })
    }

    /// Makes the memory as new. circom's `init` does not clear the signals, so one that a circuit
    /// leaves unassigned would keep a secret of the last run.
    pub(super) fn reset(&mut self, image: &Image) {
        if self.has_run {
            image.restore(self.memory.data_mut(&mut self.store));
        }
    }

    /// Computes the witness of an input that has been checked against the signals.
    pub(super) fn run(&mut self, shape: &Shape, input: &Input) -> Result<Output> {
        self.has_run = true;
        *self.store.data_mut() = Host::new(self.store.data().limits);
        self.function::<u32, ()>("init")?.call(&mut self.store, 0).map_err(failure)?;
        let set = self.function::<(u32, u32, u32), ()>("setInputSignal")?;
        for (name, values) in input.signals() {
            let (high, low) = halves(signals::hash(name));
            for (index, value) in (0..).zip(values) {
                write_value(self.mailbox(shape), value, &shape.prime);
                // The last value runs the circuit.
                set.call(&mut self.store, (high, low, index)).map_err(failure)?;
            }
        }
        let values = self.read_witness(shape)?;
        let mut modulus = shape.prime.to_bytes_le();
        modulus.resize(shape.width, 0);
        Ok(Output { witness: RawWitness::new(modulus, values)?, log: self.take_log() })
    }

    pub(super) fn take_log(&mut self) -> Log {
        mem::take(&mut self.store.data_mut().log)
    }

    fn read_witness(&mut self, shape: &Shape) -> Result<Vec<u8>> {
        let mut values = Vec::new();
        values.try_reserve_exact(shape.witness_len * shape.width).map_err(io::Error::from)?;
        if shape.arithmetic == Arithmetic::Fast {
            let gather = self.function::<(u32, u32, u32, u32), ()>(fast::GATHER)?;
            let buffer = self.memory.data_size(&self.store) - fast::SPARE_BYTES;
            let batch = fast::SPARE_BYTES / shape.width;
            for start in (0..shape.witness_len).step_by(batch) {
                let end = shape.witness_len.min(start + batch);
                let arguments = [start, end, shape.mailbox, buffer].map(|number| number as u32);
                gather.call(&mut self.store, arguments.into()).map_err(failure)?;
                values.extend(
                    &self.memory.data(&self.store)[buffer..][..(end - start) * shape.width],
                );
            }
        } else {
            let get = self.function::<u32, ()>("getWitness")?;
            for index in 0..shape.witness_len {
                get.call(&mut self.store, index as u32).map_err(failure)?;
                values.extend_from_slice(self.mailbox(shape));
            }
        }
        Ok(values)
    }

    /// `shape` has found the mailbox within a new memory, and a memory never shrinks.
    fn mailbox(&mut self, shape: &Shape) -> &mut [u8] {
        &mut self.memory.data_mut(&mut self.store)[shape.mailbox..][..shape.width]
    }

    fn function<P: WasmParams, R: WasmResults>(&mut self, name: &str) -> Result<TypedFunc<P, R>> {
        self.exports.get_typed_func(&mut self.store, name).map_err(foreign)
    }

    fn number(&mut self, getter: &str) -> Result<usize> {
        let number = self.function::<(), u32>(getter)?.call(&mut self.store, ());
        Ok(number.map_err(failure)? as usize)
    }
}

fn write_value(mailbox: &mut [u8], value: &Value, prime: &BigUint) {
    let mut write = |bytes: &[u8]| {
        mailbox.fill(0);
        mailbox[..bytes.len()].copy_from_slice(bytes);
    };
    match value.below_every_prime() {
        Some(small) => write(&small.to_le_bytes()),
        None => write(&value.reduce(prime).to_bytes_le()),
    }
}

fn halves(hash: u64) -> (u32, u32) {
    ((hash >> 32) as u32, hash as u32)
}

/// Recovers the error that a host function has raised, or else explains a trap.
fn failure(error: wasmtime::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.downcast_ref() {
        Some(Trap::IntegerDivisionByZero) => Error::DivisionByZero { log: Log::default() },
        // The context of a trap has the faulting address, which may be computed from a secret.
        Some(trap) => Error::crashed(trap),
        None => Error::crashed(format_args!("{error:#}")),
    })
}
