//! A program's table of input signals, and the check of an input against it.

mod names;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use names::Names;

use crate::{Error, Input, MissingSignal, Result};

/// circom's table of inputs has at least this many slots.
pub(crate) const MIN_SLOTS: usize = 256;
const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// Returns the 64-bit FNV-1a hash by which a program knows a signal.
pub(crate) fn hash(name: &str) -> u64 {
    name.bytes().fold(FNV_OFFSET, hash_step)
}

fn hash_step(state: u64, byte: u8) -> u64 {
    (state ^ u64::from(byte)).wrapping_mul(FNV_PRIME)
}

/// A slot of circom's hash table. An empty one is all zeros.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) hash: u64,
    /// The index of the signal's first value among all the circuit's signals.
    pub(crate) start: usize,
    pub(crate) len: usize,
}

impl Slot {
    fn range(&self) -> Range<usize> {
        self.start..self.start.saturating_add(self.len)
    }
}

/// The input signals of a circuit. A bus has a slot of its own, which overlaps those of its fields.
pub(crate) struct Signals {
    slots: HashMap<u64, Slot>,
    /// All the inputs, which circom numbers consecutively.
    range: Range<usize>,
    names: Names,
}

impl Signals {
    /// Returns `None` if the slots leave a gap, which those of circom never do.
    pub(crate) fn new(slots: impl Iterator<Item = Slot>, names: Names) -> Option<Self> {
        let slots = HashMap::from_iter(slots.filter(|s| s.len > 0).map(|slot| (slot.hash, slot)));
        let ordered = in_order(slots.values().copied());
        let start = ordered.first().map_or(0, |slot| slot.start);
        let extend = |end, slot: &Slot| (slot.start <= end).then(|| slot.range().end.max(end));
        let range = start..ordered.iter().try_fold(start, extend)?;
        Some(Self { slots, range, names })
    }

    /// Returns the number of values in a whole input.
    pub(crate) fn value_count(&self) -> usize {
        self.range.len()
    }

    /// Checks that `input` sets each value of each input signal once, and nothing else.
    pub(crate) fn check(&self, input: &Input) -> Result<()> {
        let mut given = Vec::new();
        for (name, values) in input.signals() {
            let unknown = || Error::UnknownSignal { signal: name.to_owned() };
            let slot = self.slots.get(&hash(name)).ok_or_else(unknown)?;
            let (expected, got) = (slot.len, values.len());
            if got != expected {
                return Err(Error::SignalLength { signal: name.to_owned(), expected, got });
            }
            given.push((slot.range(), name));
        }
        given.sort_by_key(|(range, _)| range.start);
        if let Some([(_, other), (_, signal)]) =
            given.array_windows().find(|[(first, _), (second, _)]| second.start < first.end)
        {
            let (signal, other) = (signal.to_string(), other.to_string());
            return Err(Error::RepeatedSignal { signal, other });
        }
        let given = Vec::from_iter(given.into_iter().map(|(range, _)| range));
        let expected = self.value_count();
        match expected - given.iter().map(Range::len).sum::<usize>() {
            0 => Ok(()),
            missing => {
                Err(Error::MissingSignals { signals: self.missing(&given), missing, expected })
            }
        }
    }

    /// Lists the outermost signals that overlap none of the sorted ranges in `given`.
    fn missing(&self, given: &[Range<usize>]) -> Vec<MissingSignal> {
        let names = self.names.find(&self.slots);
        let (mut missing, mut end) = (Vec::new(), 0);
        for slot in in_order(self.slots.values().copied()) {
            let next = given.get(given.partition_point(|range| range.end <= slot.start));
            if slot.start >= end && next.is_none_or(|range| range.start >= slot.range().end) {
                let (name, position) = (names.get(&slot.hash), slot.start - self.range.start);
                missing.push(MissingSignal { name: name.cloned(), position, len: slot.len });
                end = slot.range().end;
            }
        }
        missing
    }
}

/// Sorts slots by their first value, with a bus before its fields.
fn in_order(slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
    let mut slots = Vec::from_iter(slots);
    slots.sort_by_key(|slot| (slot.start, usize::MAX - slot.len, slot.hash));
    slots
}
