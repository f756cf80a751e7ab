//! A circuit as waves of bootstraps, in the form that the kernels read.

use std::ops::Range;

use crate::circuit::{Circuit, Origin, Value};
use crate::combine::{POOL, Sum, Term};
use crate::rotation::job;
use crate::{Bounds, Encoding};

/// Each look-up that an output needs runs in the first wave that has its inputs, and keeps a slot
/// of the pool until the last wave that reads it has ended.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    /// Ranges of `jobs`.
    pub(crate) waves: Vec<Range<usize>>,
    pub(crate) jobs: Vec<u64>,
    /// The input of each job, and then each output.
    pub(crate) sums: Vec<Sum>,
    pub(crate) terms: Vec<Term>,
    /// Plaintexts, end to end.
    pub(crate) tables: Vec<u64>,
    pub(crate) slots: usize,
    pub(crate) bounds: Vec<Bounds>,
}

impl Schedule {
    pub(crate) fn new(circuit: Circuit, outputs: &[Value]) -> Self {
        let Circuit { encoding, tables, look_ups, .. } = circuit;
        let mut wave_of: Vec<usize> = Vec::with_capacity(look_ups.len());
        for look_up in &look_ups {
            wave_of.push(read_by(&look_up.input).map(|read| wave_of[read] + 1).max().unwrap_or(0));
        }

        let mut last_read = vec![None; look_ups.len()];
        outputs.iter().flat_map(read_by).for_each(|read| last_read[read] = Some(usize::MAX));
        for (index, look_up) in look_ups.iter().enumerate().rev() {
            if last_read[index].is_some() {
                for read in read_by(&look_up.input) {
                    last_read[read] = last_read[read].max(Some(wave_of[index]));
                }
            }
        }
        let needed = last_read.iter().enumerate().filter_map(|(index, &last)| Some((index, last?)));
        let mut needed: Vec<_> = needed.collect();
        needed.sort_by_key(|&(index, _)| wave_of[index]);

        let mut schedule = Self {
            tables: tables.iter().flatten().map(|&value| encoding.encode(value)).collect(),
            bounds: outputs.iter().map(|output| output.bounds).collect(),
            ..Self::default()
        };
        let (mut slot_of, mut busy_until) = (vec![0; look_ups.len()], Vec::new());
        for (number, wave) in needed.chunk_by(|a, b| wave_of[a.0] == wave_of[b.0]).enumerate() {
            let free: Vec<_> = (0..busy_until.len()).filter(|&s| busy_until[s] < number).collect();
            let first = schedule.jobs.len();
            for (&(index, last), slot) in
                wave.iter().zip(free.into_iter().chain(busy_until.len()..))
            {
                busy_until.resize(busy_until.len().max(slot + 1), 0);
                (slot_of[index], busy_until[slot]) = (slot, last);
                schedule.jobs.push(job(look_ups[index].table, slot));
                schedule.push_sum(&look_ups[index].input, &slot_of, encoding);
            }
            schedule.waves.push(first..schedule.jobs.len());
        }
        outputs.iter().for_each(|output| schedule.push_sum(output, &slot_of, encoding));
        Self { slots: busy_until.len(), ..schedule }
    }

    fn push_sum(&mut self, value: &Value, slot_of: &[usize], encoding: Encoding) {
        let first = self.terms.len() as u64;
        self.terms.extend(value.terms.iter().map(|&(origin, factor)| match origin {
            Origin::Operand { operand, index } => [operand as u64, index as u64, factor],
            Origin::LookUp(index) => [POOL as u64, slot_of[index] as u64, factor],
        }));
        self.sums.push([first, self.terms.len() as u64, encoding.encode(value.constant)]);
    }

    pub(crate) fn widest_wave(&self) -> usize {
        self.waves.iter().map(Range::len).max().unwrap_or(0)
    }
}

/// The look-ups whose results are in a value.
fn read_by(value: &Value) -> impl Iterator<Item = usize> {
    value.terms.iter().filter_map(|&(origin, _)| match origin {
        Origin::LookUp(index) => Some(index),
        Origin::Operand { .. } => None,
    })
}

#[cfg(test)]
mod tests;
