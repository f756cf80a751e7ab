//! A computation on blocks, written down as sums and table look-ups. It knows nothing of devices.

use indexmap::IndexSet;
use limbwise_runtime::{Error, Result};

use crate::{Bounds, Encoding};

/// A ciphertext that exists when the circuit runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Operand { operand: usize, index: usize },
    LookUp(usize),
}

/// A block, as a linear combination that is only formed where it is needed.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) terms: Vec<(Origin, u64)>,
    pub(crate) constant: u64,
    pub(crate) bounds: Bounds,
}

impl Value {
    pub(crate) fn constant(constant: u64) -> Self {
        Self { terms: Vec::new(), constant, bounds: Bounds::new(constant, 0) }
    }

    /// The blocks of an operand.
    pub(crate) fn of_operand(operand: usize, bounds: &[Bounds]) -> Vec<Self> {
        let block = |(index, &bounds)| Self::of(Origin::Operand { operand, index }, bounds);
        bounds.iter().enumerate().map(block).collect()
    }

    fn of(origin: Origin, bounds: Bounds) -> Self {
        Self { terms: vec![(origin, 1)], constant: 0, bounds }
    }

    /// `factor * self + other`.
    pub(crate) fn times_plus(&self, factor: u64, other: &Self) -> Self {
        let sum = |own: u64, other: u64| own.saturating_mul(factor).saturating_add(other);
        let scaled = self.terms.iter().map(|&(origin, own)| (origin, own.wrapping_mul(factor)));
        let (own, others) = (self.bounds, other.bounds);
        Self {
            terms: scaled.chain(other.terms.iter().copied()).collect(),
            constant: sum(self.constant, other.constant),
            bounds: Bounds::new(sum(own.degree, others.degree), sum(own.noise, others.noise)),
        }
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        self.times_plus(1, other)
    }

    fn as_constant(&self) -> Option<u64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

pub(crate) struct LookUp {
    pub(crate) input: Value,
    pub(crate) table: usize,
}

pub(crate) struct Circuit {
    pub(crate) encoding: Encoding,
    pub(crate) max_noise: u64,
    pub(crate) tables: IndexSet<Vec<u64>>,
    /// Each depends only on those before it.
    pub(crate) look_ups: Vec<LookUp>,
}

impl Circuit {
    pub(crate) fn new(encoding: Encoding, max_noise: u64) -> Self {
        Self { encoding, max_noise, tables: IndexSet::new(), look_ups: Vec::new() }
    }

    /// Refuses a block that a bootstrap would get wrong.
    pub(crate) fn check(&self, Bounds { degree, noise }: Bounds) -> Result<()> {
        let at_most = |what, most: u64, got: u64| {
            let refusal = || Error::invalid(what, format_args!("at most {most}"), got);
            (got <= most).then_some(()).ok_or_else(refusal)
        };
        at_most("degree of a block to bootstrap", self.encoding.values() - 1, degree)?;
        at_most("noise level of a block to bootstrap", self.max_noise, noise)
    }

    /// One bootstrap, whatever is known of the input.
    pub(crate) fn bootstrap(&mut self, input: Value, table: &[u64]) -> Result<Value> {
        self.check(input.bounds)?;
        let bounds = Bounds::new(table.iter().copied().max().unwrap_or(0), 1);
        let known = self.tables.get_index_of(table);
        let table = known.unwrap_or_else(|| self.tables.insert_full(table.to_vec()).0);
        self.look_ups.push(LookUp { input, table });
        Ok(Value::of(Origin::LookUp(self.look_ups.len() - 1), bounds))
    }

    /// A function of a block, with a noise level of at most 1. It takes no bootstrap where the
    /// bounds show that the result is a constant, or the block itself.
    pub(crate) fn map(&mut self, input: &Value, function: impl Fn(u64) -> u64) -> Result<Value> {
        self.check(input.bounds)?;
        let (least, most) = (input.constant, input.bounds.degree);
        let values = 0..self.encoding.values();
        let table: Vec<_> = values.map(|value| function(value.clamp(least, most))).collect();
        if table.iter().all(|&result| result == table[0]) {
            return Ok(Value::constant(table[0]));
        }
        if input.bounds.noise <= 1 && (least..=most).all(|value| table[value as usize] == value) {
            return Ok(input.clone());
        }
        self.bootstrap(input.clone(), &table)
    }

    /// The same for two clean blocks.
    pub(crate) fn map_pair(
        &mut self,
        a: &Value,
        b: &Value,
        function: impl Fn(u64, u64) -> u64,
    ) -> Result<Value> {
        let base = self.encoding.message_modulus();
        match (a.as_constant(), b.as_constant()) {
            (Some(a), _) => self.map(b, |b| function(a, b)),
            (_, Some(b)) => self.map(a, |a| function(a, b)),
            _ => self.map(&a.times_plus(base, b), |pair| function(pair / base, pair % base)),
        }
    }
}
