//! A symbolic computation on blocks, made of linear combinations and LUT evaluations. It does not
//! use the GPU.
//!
//! With V values in a block, a PBS reads its input modulo 2V, including the padding bit. It is
//! negacyclic: for an input in the upper half, it returns minus the LUT's entry. So one PBS
//! evaluates any function of V consecutive integers. With a constant added afterwards, it also
//! evaluates a function of up to 2V integers, if f(x) + f(x + V) is the same for all x. Every
//! function of a sign has that property.
//!
//! What a method records depends only on its arguments, and never on what else the circuit holds.
//! That is why the bits of a result do not depend on its neighbours.

mod pairs;
mod value;

use indexmap::IndexSet;
use limbwise_runtime::{Error, Result};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub(crate) use self::value::{Origin, Value};
use crate::integer::combine::SAMPLES;
use crate::integer::{Bounds, Encoding};

/// What a key's circuits minimise. See [`ServerKey::with_fewest`](crate::ServerKey::with_fewest).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fewest {
    /// The fewest waves, which gives the lowest latency. Carries take a parallel-prefix network.
    #[default]
    Waves,
    /// The fewest bootstraps, which gives the highest throughput on dozens of independent items or more.
    /// Carries ripple, and one blind rotation evaluates several LUTs where the degree leaves room.
    Bootstraps,
}

/// A function's results, for each integer in the range of its input.
type Results = SmallVec<[i64; 32]>;

/// One PBS: an input, and the index of its LUT.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct LookUp {
    /// The input is offset so that its minimum is zero.
    pub(crate) input: Value,
    pub(crate) table: usize,
}

pub(crate) struct Circuit {
    pub(crate) encoding: Encoding,
    pub(crate) max_noise: u64,
    pub(crate) fewest: Fewest,
    /// The distinct LUTs. Their entries are doubled, as [`Value::halves`] is.
    pub(crate) tables: IndexSet<Vec<i64>, FxBuildHasher>,
    /// The bootstraps in topological order. Identical ones are merged.
    pub(crate) look_ups: IndexSet<LookUp, FxBuildHasher>,
}

impl Circuit {
    pub(crate) fn new(encoding: Encoding, max_noise: u64, fewest: Fewest) -> Self {
        let (tables, look_ups) = Default::default();
        Self { encoding, max_noise, fewest, tables, look_ups }
    }

    /// The message modulus, which is the radix of integers.
    pub(crate) fn base(&self) -> i64 {
        self.encoding.message_modulus() as i64
    }

    pub(crate) fn values(&self) -> i64 {
        self.encoding.values() as i64
    }

    /// Whether the value's range and noise are small enough for a PBS with any LUT.
    pub(crate) fn can_bootstrap(&self, value: &Value) -> bool {
        value.span() <= self.values() && value.noise <= self.max_noise
    }

    /// Adds one PBS that gives `results[i]` for the input `input.min + i`, without trying to
    /// optimise it away. The output has a fresh mask, if the input has a mask at all.
    pub(crate) fn bootstrap(&mut self, input: &Value, results: &[i64]) -> Result<Value> {
        let Some(halves) = self.pair_sum(results) else {
            return Err(Error::invalid("values of a block", self.values(), results.len()));
        };
        // An all-zero LUT would leave the accumulator zero, and so give a trivial ciphertext.
        let halves = halves + i64::from(results.iter().all(|&result| result == 0));
        let entries = Results::from_iter(padded(results, self.values()).map(|x| 2 * x - halves));
        let index = self.rotate(input, &entries)?;
        Ok(Value { halves, ..output(input, Origin::LookUp { index, sample: 0 }, results) })
    }

    /// Bootstraps a value through the identity, for a fresh mask.
    pub(crate) fn remask(&mut self, value: &Value) -> Result<Value> {
        self.bootstrap(value, &tabulate(value, |same| same))
    }

    /// Lowers a value's noise level to at most 1, which is free if it is there already.
    pub(crate) fn refresh(&mut self, value: &Value) -> Result<Value> {
        if value.noise <= 1 { Ok(value.clone()) } else { self.map(value, |same| same) }
    }

    /// Applies a function to a value, and gives a noise level of at most 1. If the value is the
    /// output of a single PBS, the two LUTs are composed, so the function costs no further wave.
    pub(crate) fn map(&mut self, input: &Value, function: impl Fn(i64) -> i64) -> Result<Value> {
        self.map_results(input, &tabulate(input, function))
    }

    /// Applies `function(i, ·)` to a value for each i below `count`, as [`Self::map`] would.
    ///
    /// For the fewest bootstraps, this is a many-LUT PBS, like TFHE-rs' `ManyLookupTable`. An input
    /// that spans half or a quarter of a block leaves room for two or four LUTs side by side, and
    /// one blind rotation gives a sample for each.
    pub(crate) fn map_each(
        &mut self,
        input: &Value,
        count: usize,
        function: impl Fn(usize, i64) -> i64,
    ) -> Result<Vec<Value>> {
        let room = match self.fewest {
            Fewest::Waves => 1,
            Fewest::Bootstraps => (self.values() / input.span()).clamp(1, SAMPLES as i64),
        };
        let (mut outputs, mut pending) = (Vec::with_capacity(count), SmallVec::<[_; 2]>::new());
        for which in 0..count {
            let results = tabulate(input, |value| function(which, value));
            let linear = without_bootstrap(input, &results);
            pending.extend(linear.is_none().then_some((which, results)));
            outputs.push(linear.unwrap_or(Value::constant(0)));
        }
        for group in pending.chunks(1 << room.ilog2()) {
            if let [(which, results)] = group {
                outputs[*which] = self.map_results(input, results)?;
                continue;
            }
            let parts = group.len().next_power_of_two();
            let part =
                |part: usize| padded(&group[part % group.len()].1, self.values() / parts as i64);
            let entries = Results::from_iter((0..parts).flat_map(part).map(|x| 2 * x));
            let index = self.rotate(input, &entries)?;
            for ((which, results), sample) in group.iter().zip((0..).step_by(SAMPLES / parts)) {
                outputs[*which] = output(input, Origin::LookUp { index, sample }, results);
            }
        }
        Ok(outputs)
    }

    fn map_results(&mut self, input: &Value, results: &[i64]) -> Result<Value> {
        if let Some(linear) = without_bootstrap(input, results) {
            return Ok(linear);
        }
        if let Some((inner, mut composed)) = self.as_function(input) {
            composed.iter_mut().for_each(|value| *value = results[(*value - input.min) as usize]);
            if self.pair_sum(&composed).is_some() {
                let linear = without_bootstrap(&inner, &composed);
                return linear.map_or_else(|| self.bootstrap(&inner, &composed), Ok);
            }
        }
        self.bootstrap(input, results)
    }

    /// If `value` is an affine function of one PBS output, returns that PBS's input, and what
    /// `value` is for each integer in its range.
    fn as_function(&self, value: &Value) -> Option<(Value, Results)> {
        let [(Origin::LookUp { index, sample }, factor)] = value.terms[..] else { return None };
        let LookUp { input, table } = &self.look_ups[index as usize];
        let table = self.tables[*table].iter();
        let entries = table.clone().copied().chain(table.map(|entry| -entry));
        let entries = entries.skip(usize::from(sample) * self.values() as usize / SAMPLES);
        let result = |entry| (i64::from(factor) * entry + value.halves) / 2;
        let results = entries.map(result).map(|result| result.clamp(value.min, value.max));
        Some((input.clone(), results.take(input.span() as usize).collect()))
    }

    /// Adds a blind rotation of a LUT with these entries, and returns its index.
    fn rotate(&mut self, input: &Value, entries: &[i64]) -> Result<u32> {
        Error::check_range("noise level of a block to bootstrap", 0..=self.max_noise, input.noise)?;
        let table = self.tables.get_index_of(entries);
        let table = table.unwrap_or_else(|| self.tables.insert_full(entries.to_vec()).0);
        Ok(self.look_ups.insert_full(LookUp { input: input.offset(-input.min), table }).0 as u32)
    }

    /// Returns f(x) + f(x + V) if it is the same for all x, so that one negacyclic LUT can give
    /// `results`.
    fn pair_sum(&self, results: &[i64]) -> Option<i64> {
        let values = self.values() as usize;
        let mut sums =
            results.iter().zip(results.iter().skip(values)).map(|(low, high)| low + high);
        let first = sums.next().unwrap_or(0);
        (results.len() <= 2 * values && sums.all(|sum| sum == first)).then_some(first)
    }
}

fn tabulate(input: &Value, function: impl Fn(i64) -> i64) -> Results {
    (input.min..input.max + 1).map(function).collect()
}

/// The first `len` results, with the last one repeated if there are fewer.
fn padded(results: &[i64], len: i64) -> impl Iterator<Item = i64> {
    (0..len as usize).map(|index| results[index.min(results.len() - 1)])
}

/// The output of a PBS of `input` that gives one of `results`.
fn output(input: &Value, origin: Origin, results: &[i64]) -> Value {
    let ends = |(min, max): (i64, i64), &result: &i64| (min.min(result), max.max(result));
    let (min, max) = results.iter().fold((i64::MAX, i64::MIN), ends);
    let (depth, encrypted) = (input.depth + 1, input.encrypted);
    Value { min, max, depth, encrypted, ..Value::stored(origin, Bounds::new(0, 1)) }
}

/// Expresses `results` without a PBS, if they are a constant, or ±input plus a constant for an
/// input with a noise level of at most 1.
fn without_bootstrap(input: &Value, results: &[i64]) -> Option<Value> {
    let slope = results.get(1).map_or(0, |second| second - results[0]);
    match results.array_windows().all(|[low, high]| high - low == slope).then_some(slope)? {
        0 => Some(Value::constant(results[0])),
        1 | -1 if input.noise <= 1 => {
            Some(input.times(slope).offset(results[0] - slope * input.min))
        }
        _ => None,
    }
}
