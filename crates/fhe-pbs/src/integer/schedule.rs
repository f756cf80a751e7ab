//! Puts the bootstraps of many plans into waves, as the flat arrays that the kernels read.
//!
//! Each PBS goes into the earliest wave in which its input is ready and which is not full. Items are
//! added one after another, so a batch that overfills its waves finishes early items before it
//! starts late ones, and the intermediate results stay bounded.

use std::ops::Range;

use crate::core::jobs::job;
use crate::integer::circuit::{Circuit, Origin};
use crate::integer::combine::{POOL, Sum, Term};
use crate::integer::plan::{Combination, Known, Plan};

/// Where a run of blocks starts: the index of an operand or of a result, and a block in it.
pub(crate) type Place = [usize; 2];

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    /// The last stage has no wave.
    pub(crate) stages: Vec<Stage>,
    pub(crate) jobs: Vec<u64>,
    /// The linear combination that is the input of each job.
    pub(crate) inputs: Vec<Sum>,
    pub(crate) outputs: Vec<Sum>,
    pub(crate) terms: Vec<Term>,
    /// The entries of all LUTs as plaintexts, one LUT after another.
    pub(crate) tables: Vec<u64>,
    /// The size of the pool. A PBS output has a slot in it until its last reader has run.
    pub(crate) slots: usize,
    /// The blocks of each result.
    pub(crate) results: Vec<Vec<Known>>,
}

/// The outputs that earlier waves have made ready, and then a wave of jobs.
#[derive(Debug)]
pub(crate) struct Stage {
    pub(crate) outputs: Range<usize>,
    pub(crate) wave: Range<usize>,
}

impl Schedule {
    pub(crate) fn waves(&self) -> impl Iterator<Item = &Range<usize>> {
        self.stages.iter().map(|stage| &stage.wave).filter(|wave| !wave.is_empty())
    }

    pub(crate) fn widest_wave(&self) -> usize {
        self.waves().map(Range::len).max().unwrap_or(0)
    }

    /// The number of blocks in all results together.
    pub(crate) fn result_blocks(&self) -> usize {
        self.results.iter().map(Vec::len).sum()
    }
}

/// A schedule in the making. Until it is finished, a term names a PBS by its index in `bootstraps`.
#[derive(Default)]
pub(crate) struct Scheduler {
    max_wave: usize,
    /// The number of bootstraps in each wave.
    widths: Vec<usize>,
    /// All waves before this one are full.
    first_open: usize,
    bootstraps: Vec<Bootstrap>,
    /// Each output, with its stage.
    outputs: Vec<(u32, Sum)>,
    terms: Vec<Term>,
    results: Vec<Vec<Option<Known>>>,
}

struct Bootstrap {
    input: Sum,
    table: u32,
    stage: u32,
    /// The first stage whose wave may overwrite the output.
    free_from: u32,
}

impl Scheduler {
    /// Starts a schedule for results of these numbers of blocks.
    pub(crate) fn new(max_wave: usize, results: impl IntoIterator<Item = usize>) -> Self {
        let results = results.into_iter().map(|len| vec![None; len]).collect();
        Self { max_wave, results, ..Self::default() }
    }

    /// Adds one item, with a place for each operand and for each output of its plan.
    pub(crate) fn add(&mut self, plan: &Plan, operands: &[Place], outputs: &[Place]) {
        let first = self.bootstraps.len() as u32;
        for (input, table) in &plan.bootstraps {
            let (input, ready) = self.bind(plan, input, operands, first);
            let stage = self.claim(ready);
            // A wave runs in chunks, so it must not overwrite what a later chunk reads.
            self.keep_until(input, stage + 1);
            self.bootstraps.push(Bootstrap { input, table: *table as u32, stage, free_from: 0 });
        }
        for (blocks, &[result, start]) in plan.outputs.iter().zip(outputs) {
            for (output, index) in blocks.iter().zip(start..) {
                let (mut sum, stage) = self.bind(plan, &output.combination, operands, first);
                sum[3..].copy_from_slice(&[result as u32, index as u32]);
                self.keep_until(sum, stage);
                self.outputs.push((stage, sum));
                self.results[result][index] = Some(output.known);
            }
        }
    }

    /// Orders the work by stage, and assigns the slots. `circuit` has the plans' LUTs.
    pub(crate) fn finish(mut self, circuit: &Circuit) -> Schedule {
        let mut order = Vec::from_iter(0..self.bootstraps.len());
        order.sort_by_key(|&index| self.bootstraps[index].stage);
        self.outputs.sort_by_key(|&(stage, _)| stage);

        let mut schedule = Schedule::default();
        let (mut slot_of, mut free) = (vec![0; order.len()], Vec::new());
        let mut released = vec![Vec::new(); self.widths.len() + 1];
        for (stage, width) in self.widths.iter().chain([&0]).enumerate() {
            free.extend(std::mem::take(&mut released[stage]));
            let wave = schedule.jobs.len()..schedule.jobs.len() + width;
            for position in wave.clone() {
                let Bootstrap { input, table, free_from, .. } = self.bootstraps[order[position]];
                let slot = free.pop().unwrap_or(schedule.slots);
                schedule.slots = schedule.slots.max(slot + 1);
                released[free_from as usize].push(slot);
                slot_of[order[position]] = slot as u32;
                schedule.jobs.push(job(table as usize, slot));
                schedule.inputs.push(input);
            }
            let until = |end| self.outputs.partition_point(|&(own, _)| (own as usize) < end);
            schedule.stages.push(Stage { outputs: until(stage)..until(stage + 1), wave });
        }
        for [_, index, ..] in self.terms.iter_mut().filter(|[source, ..]| *source == POOL) {
            *index = slot_of[*index as usize];
        }

        let entries = circuit.tables.iter().flatten();
        let written = |blocks: Vec<Option<Known>>| {
            blocks.into_iter().map(|block| block.expect("an item writes each block")).collect()
        };
        Schedule {
            outputs: self.outputs.into_iter().map(|(_, sum)| sum).collect(),
            terms: self.terms,
            tables: entries.map(|&entry| circuit.encoding.encode_halves(entry)).collect(),
            results: self.results.into_iter().map(written).collect(),
            ..schedule
        }
    }

    /// Appends a combination's terms for an item whose first bootstrap is `first`. It returns their
    /// sum, and the stage at which they are ready.
    fn bind(
        &mut self,
        plan: &Plan,
        Combination { terms, plaintext }: &Combination,
        operands: &[Place],
        first: u32,
    ) -> (Sum, u32) {
        let (start, mut ready) = (self.terms.len() as u32, 0);
        self.terms.extend(plan.terms[terms.clone()].iter().map(|&(origin, factor)| match origin {
            Origin::Operand { operand, index } => {
                let [source, start] = operands[operand as usize].map(|number| number as u32);
                [POOL + 1 + source, start + u32::from(index), 0, factor as u32]
            }
            Origin::LookUp { index, sample } => {
                ready = ready.max(self.bootstraps[(first + index) as usize].stage + 1);
                [POOL, first + index, sample.into(), factor as u32]
            }
        }));
        ([start, self.terms.len() as u32, (plaintext >> 32) as u32, 0, 0], ready)
    }

    /// Adds one PBS to the first wave from `ready` on that is not full, and returns that wave.
    fn claim(&mut self, ready: u32) -> u32 {
        let is_full = |wave: usize| self.widths.get(wave) == Some(&self.max_wave);
        let open_from = |start| (start..).find(|&wave| !is_full(wave)).unwrap_or(start);
        let first_open = open_from(self.first_open);
        let wave = open_from(first_open.max(ready as usize));
        self.widths.resize(self.widths.len().max(wave + 1), 0);
        self.widths[wave] += 1;
        self.first_open = first_open;
        wave as u32
    }

    fn keep_until(&mut self, [start, end, ..]: Sum, stage: u32) {
        for &[source, index, ..] in &self.terms[start as usize..end as usize] {
            if source == POOL {
                let free_from = &mut self.bootstraps[index as usize].free_from;
                *free_from = stage.max(*free_from);
            }
        }
    }
}
