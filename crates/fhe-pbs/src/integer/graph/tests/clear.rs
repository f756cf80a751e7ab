//! An interpreter that runs a schedule on plaintexts, as the GPU runs it on ciphertexts.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use limbwise_runtime::{Device, testing};
use rustc_hash::FxBuildHasher;

use super::operations::Kind;
use crate::integer::blocks::{AtomicPattern, Format, Limits};
use crate::integer::circuit::Circuit;
use crate::integer::combine::{POOL, SAMPLES, Sum};
use crate::integer::graph::Form;
use crate::integer::graph::run::Program;
use crate::integer::inputs::Input;
use crate::integer::integers::IntegerType;
use crate::integer::schedule::Stage;
use crate::integer::{Blocks, Bounds, Encoding, Encrypted, Fewest, Integers};

impl Kind {
    pub(super) fn constant(self, value: i128) -> Encrypted {
        self.cast(&Encrypted::encrypt_trivial(value))
    }
}

/// What stands for a key: the two moduli, the highest noise level, and the choice of circuits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Set(pub(super) [u64; 3], pub(super) Fewest);

impl Set {
    pub(super) fn base(self) -> u64 {
        self.0[0]
    }

    fn encoding(self) -> Encoding {
        Encoding::new(self.0[0], self.0[1]).unwrap()
    }

    pub(super) fn width(self, kind: Kind) -> usize {
        kind.bits.div_ceil(self.base().ilog2() as usize)
    }

    pub(super) fn digits(self, kind: Kind, value: i128) -> impl Iterator<Item = u64> {
        let bits = self.base().ilog2() as usize;
        let value = if kind.bits == 1 { value & 1 } else { value };
        (0..self.width(kind)).map(move |index| (value >> (index * bits)) as u64 % self.base())
    }

    fn limits(self) -> Limits {
        static DEVICE: LazyLock<Device> = LazyLock::new(testing::emulator);
        let (encoding, pattern) = (self.encoding(), AtomicPattern::Standard);
        let format = Format { words: 0, encoding, pattern, tag: [].into() };
        Limits { format, device: DEVICE.clone(), max_noise: self.0[2] }
    }

    /// Stored integers with no ciphertexts behind them.
    pub(super) fn input(self, Kind { bits, signedness }: Kind, bounds: Vec<Bounds>) -> Integers {
        let Limits { format, device, .. } = self.limits();
        let blocks = Blocks {
            format,
            words: Arc::new(device.alloc(0).unwrap()),
            constants: vec![None; bounds.len()].into(),
            bounds: bounds.into(),
            stream: device.clone(),
            transfers: device,
        };
        Integers::new(blocks, IntegerType { bits, signedness }).unwrap()
    }

    pub(super) fn fresh(self, kind: Kind, len: usize) -> Integers {
        self.input(kind, vec![Bounds::new(self.base() - 1, 1); len * self.width(kind)])
    }
}

pub(super) struct Machine {
    set: Set,
    program: Program,
    /// For each of the program's operands, its index among the inputs.
    inputs: Vec<usize>,
}

impl Machine {
    pub(super) fn new(set: Set, inputs: &[Integers], results: &[Encrypted]) -> Self {
        Self::with_max_wave(set, inputs, results, usize::MAX)
    }

    /// Plans the results, and checks the noise of each PBS and the bounds of each result.
    pub(super) fn with_max_wave(
        set: Set,
        inputs: &[Integers],
        results: &[Encrypted],
        max_wave: usize,
    ) -> Self {
        let circuit = Circuit::new(set.encoding(), set.0[2], set.1);
        let results = Vec::from_iter(results.chunks(1));
        let program =
            Program::new(circuit, max_wave, &results, Form::Digits, &set.limits()).unwrap();
        let operands = Vec::from_iter(program.inputs.iter().map(|input| match input {
            Input::Stored(blocks) => blocks,
            Input::Derived(_) => unreachable!("no key is here to derive blocks"),
        }));
        let index = |blocks: &Blocks| {
            inputs.iter().position(|own| Arc::ptr_eq(&own.blocks.words, &blocks.words))
        };
        let inputs = operands.iter().map(|blocks| index(blocks).unwrap()).collect();

        let Program { schedule, results, .. } = &program;
        let noise = |&[first, end, ..]: &Sum| -> u64 {
            let terms = schedule.terms[first as usize..end as usize].iter();
            let level = |&[source, index, _, factor]: &[u32; 4]| {
                let own =
                    source.checked_sub(1).map(|own| operands[own as usize].bounds[index as usize]);
                own.map_or(1, |bounds| bounds.noise) * u64::from((factor as i32).unsigned_abs())
            };
            terms.map(level).sum()
        };
        assert!(schedule.inputs.iter().all(|input| noise(input) <= set.0[2]));
        for output @ &[.., result, index] in &schedule.outputs {
            let bounds = schedule.results[result as usize][index as usize].bounds;
            let degree =
                results[result as usize].as_ref().unwrap()[0].0.fresh_degree(set.encoding());
            assert!(bounds.degree == degree && noise(output) <= bounds.noise && bounds.noise <= 1);
        }
        Self { set, program, inputs }
    }

    /// The number of bootstraps, and the number of waves.
    pub(super) fn cost(&self) -> (usize, usize) {
        (self.program.schedule.jobs.len(), self.program.schedule.waves().count())
    }

    pub(super) fn slots(&self) -> usize {
        self.program.schedule.slots
    }

    /// Runs the program on the blocks of each input, and returns the integers of each result. Their
    /// spare bits must hold zeros or the sign.
    pub(super) fn values(&self, inputs: &[Vec<u64>]) -> Vec<Vec<i128>> {
        let (encoding, base) = (self.set.encoding(), i128::from(self.set.base()));
        let (step, values) = (encoding.encode_halves(2), encoding.values() as usize);
        let decode = |plaintext: u64| {
            assert_eq!(plaintext % step, 0, "a value lies on the edge of a table's box");
            (plaintext / step) as usize
        };
        let results = self.run(inputs, [step, 1], |input, table, sample| {
            let index = (decode(input) + sample * values / SAMPLES) % (2 * values);
            if index < values { table[index] } else { table[index - values].wrapping_neg() }
        });
        let integers = |(result, blocks): (usize, &Vec<u64>)| {
            let kind = self.kind(result);
            let integer = |blocks: &[u64]| {
                let digits = blocks.iter().map(|&block| decode(block) as i128);
                let whole = digits.rfold(0, |high, low| {
                    assert!(low < base);
                    high * base + low
                });
                assert_eq!(whole, kind.wrap(whole).rem_euclid(base.pow(blocks.len() as u32)));
                kind.wrap(whole)
            };
            blocks.chunks(self.set.width(kind)).map(integer).collect()
        };
        results.iter().enumerate().map(integers).collect()
    }

    /// Follows one word of each mask. A PBS hashes it with its LUT, and keeps it zero if it is zero or
    /// the LUT is. So equal words stand for equal masks.
    pub(super) fn masks(&self, inputs: &[Vec<u64>]) -> Vec<Vec<u64>> {
        self.run(inputs, [1, 0], |input, table, sample| {
            let is_masked = input != 0 && table.iter().any(|&entry| entry != 0);
            let hash = |word: u64| FxBuildHasher.hash_one(word ^ word >> 32);
            table.iter().fold(hash(input) ^ sample as u64, |all, &entry| hash(hash(all) ^ entry))
                * u64::from(is_masked)
        })
    }

    pub(super) fn kind(&self, result: usize) -> Kind {
        let (IntegerType { bits, signedness }, _) =
            self.program.results[result].as_ref().unwrap()[0];
        Kind { bits, signedness }
    }

    /// Runs each wave backwards, one PBS at a time, which exposes a slot that is reused too early. The
    /// two scales apply to the inputs and to the constants.
    fn run(
        &self,
        inputs: &[Vec<u64>],
        [input_scale, constant_scale]: [u64; 2],
        bootstrap: impl Fn(u64, &[u64], usize) -> u64,
    ) -> Vec<Vec<u64>> {
        let (schedule, values) = (&self.program.schedule, self.set.encoding().values() as usize);
        let sum = |pool: &[(u64, usize)], [first, end, constant, ..]: Sum| {
            let mut total = (u64::from(constant) << 32) * constant_scale;
            for &[source, index, sample, factor] in &schedule.terms[first as usize..end as usize] {
                let term = if source == POOL {
                    let (input, table) = pool[index as usize];
                    bootstrap(input, &schedule.tables[table * values..][..values], sample as usize)
                } else {
                    inputs[self.inputs[source as usize - 1]][index as usize] * input_scale
                };
                total = total.wrapping_add(term.wrapping_mul(factor as i32 as u64));
            }
            total
        };

        let mut pool = vec![(0, usize::MAX); schedule.slots];
        let mut results = Vec::from_iter(schedule.results.iter().map(|known| vec![0; known.len()]));
        for Stage { outputs, wave } in &schedule.stages {
            for &output @ [.., result, index] in &schedule.outputs[outputs.clone()] {
                results[result as usize][index as usize] = sum(&pool, output);
            }
            for index in wave.clone().rev() {
                let job = schedule.jobs[index];
                pool[(job >> 32) as usize] =
                    (sum(&pool, schedule.inputs[index]), job as u32 as usize);
            }
        }
        results
    }
}
