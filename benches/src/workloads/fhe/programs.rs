//! Whole jobs on `FheUint64`, from TFHE-rs' values on the host to its values on the host.

use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_fhe_pbs::{Encrypted, Export, Fewest, Integers};
use limbwise_fixtures::uniform;
use limbwise_runtime::Device;
use rayon::prelude::*;
use tfhe::integer::IntegerCiphertext;
use tfhe::{FheIntegerType, FheUint64};

use super::{Keys, Set, messages, peer};
use crate::workloads::{RUNS, Start, Workload};

/// A divisor with no structure: its reciprocal has as many digits as any.
const DIVISOR: u64 = 1_000_003;
/// The number of batches in a stream of transfers.
const STREAMED: u32 = 4;
/// The number of timed runs of a job that takes seconds.
pub(super) const LONG_RUNS: usize = 3;

/// A job on a batch of 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Token transfers: compare, select the amount or zero, subtract it and add it.
    Transfers,
    /// The same, with each transfer imported, built and exported by itself, and all run together.
    TransfersApart,
    /// Several batches of transfers, each queued before the previous one is exported. The time is that
    /// of one batch.
    TransfersStreamed,
    /// The sum of the batch.
    Sum,
    /// The largest integer of the batch.
    Max,
    /// The import alone.
    Import,
    /// Division by encrypted integers.
    Div,
    /// Division by a clear value.
    DivClear,
}

/// A job with its encrypted inputs.
pub struct Program {
    keys: Keys,
    job: Job,
    clear: Vec<Vec<u64>>,
    encrypted: Vec<Vec<FheUint64>>,
    imported: Option<Integers>,
    results: Vec<FheUint64>,
}

impl Program {
    /// Encrypts the inputs of `count` items.
    pub fn new(gpu: &Device, set: Set, fewest: Fewest, job: Job, count: usize) -> Result<Self> {
        let mut keys = Keys::new(gpu, set)?;
        keys.server = keys.server.with_fewest(fewest);
        let mut clear = vec![uniform::<u64>(1, count)];
        match job {
            Job::Transfers | Job::TransfersApart | Job::TransfersStreamed => {
                clear.extend([2, 3].map(|seed| uniform::<u64>(seed, count)));
            }
            Job::Div => {
                clear.push(uniform::<u64>(2, count).iter().map(|x| x >> (x % 64) | 1).collect())
            }
            Job::Sum | Job::Max | Job::Import | Job::DivClear => {}
        }
        let encrypt = |&value: &u64| {
            let blocks = Vec::from_iter(messages(value).map(|digit| keys.client.encrypt(digit)));
            FheUint64::from_cpu(blocks.into(), Default::default(), Default::default())
        };
        let encrypted =
            clear.iter().map(|column| column.par_iter().map(encrypt).collect()).collect();
        Ok(Self { keys, job, clear, encrypted, imported: None, results: Vec::new() })
    }

    fn input(&self, column: usize) -> Encrypted {
        Encrypted::from_tfhe(&self.keys.server, &self.encrypted[column])
    }

    fn start_transfers(&self) -> Result<[Integers; 2]> {
        Ok(self.keys.server.run(transfer([0, 1, 2].map(|column| self.input(column))))?)
    }

    fn export(&mut self, results: impl IntoIterator<Item = Integers>) -> Result<()> {
        for result in results {
            self.results.extend(result.to_tfhe::<FheUint64>(Export::Conformant)?);
        }
        Ok(())
    }

    fn expected(&self) -> Vec<u64> {
        let (first, last) = (&self.clear[0], &self.clear[self.clear.len() - 1]);
        let pairs = first.iter().zip(last);
        let balances = || balances([first, &self.clear[1], last]);
        match self.job {
            Job::Transfers | Job::TransfersApart => balances(),
            Job::TransfersStreamed => balances().repeat(STREAMED as usize),
            Job::Sum => vec![first.iter().fold(0, |sum, value| value.wrapping_add(sum))],
            Job::Max => Vec::from_iter(first.iter().copied().max()),
            Job::Import => first.clone(),
            Job::Div => pairs.map(|(a, b)| a / b).collect(),
            Job::DivClear => first.iter().map(|a| a / DIVISOR).collect(),
        }
    }
}

pub(super) fn transfer([from, to, amount]: [Encrypted; 3]) -> [Encrypted; 2] {
    let moved = from.ge(&amount).select(&amount, 0);
    [from - &moved, to + &moved]
}

/// The balances of the senders after their transfers, and then those of the receivers.
pub(super) fn balances([from, to, amounts]: [&[u64]; 3]) -> Vec<u64> {
    let moved =
        from.iter().zip(amounts).map(|(from, &amount)| if *from >= amount { amount } else { 0 });
    let from = from.iter().zip(moved.clone()).map(|(from, moved)| from - moved);
    from.chain(to.iter().zip(moved).map(|(to, moved)| to.wrapping_add(moved))).collect()
}

impl Workload for Program {
    fn reset(&mut self) -> Result<()> {
        (self.imported, self.results) = (None, Vec::new());
        Ok(())
    }

    fn runs(&self) -> usize {
        if self.job == Job::TransfersStreamed { LONG_RUNS } else { RUNS }
    }

    fn parts(&self) -> u32 {
        if self.job == Job::TransfersStreamed { STREAMED } else { 1 }
    }

    fn run(&mut self) -> Result<()> {
        let key = &self.keys.server;
        match self.job {
            Job::Transfers => self.export(self.start_transfers()?),
            Job::TransfersApart => {
                let single = |column: usize, item| {
                    Encrypted::from_tfhe(key, &self.encrypted[column][item..=item])
                };
                let each = (0..self.clear[0].len())
                    .map(|item| transfer([0, 1, 2].map(|column| single(column, item))));
                let (from, to): (Vec<_>, Vec<_>) = each.map(|[from, to]| (from, to)).unzip();
                let results = key.plan(from.iter().chain(&to))?.run()?;
                self.export(results.into_iter().collect::<Result<Vec<_>, _>>()?)
            }
            Job::TransfersStreamed => {
                let mut running = self.start_transfers()?;
                for _ in 1..STREAMED {
                    let next = self.start_transfers()?;
                    self.export(std::mem::replace(&mut running, next))?;
                }
                self.export(running)
            }
            Job::Sum => self.export(key.run([self.input(0).sum()])?),
            Job::Max => self.export(key.run([self.input(0).reduce_max()])?),
            Job::Div => self.export(key.run([self.input(0) / self.input(1)])?),
            Job::DivClear => self.export(key.run([self.input(0) / DIVISOR])?),
            Job::Import => {
                let imported = self.imported.insert(Integers::from_tfhe(key, &self.encrypted[0])?);
                // The copy has a stream of its own, which reading from it waits for.
                Ok(imported.blocks().words().slice(..1)?.download().map(drop)?)
            }
        }
    }

    fn check(&self) -> Result<bool> {
        let imported = self.imported.as_ref().map(|own| own.to_tfhe(Export::Exact)).transpose()?;
        let decrypts_to = |(result, expected): (&FheUint64, &u64)| {
            let radix = result.on_cpu();
            let digits = radix
                .blocks()
                .iter()
                .map(|block| self.keys.client.decrypt_message_and_carry(block));
            digits.eq(messages(*expected))
        };
        let (results, expected) = (imported.as_ref().unwrap_or(&self.results), self.expected());
        Ok(results.len() == expected.len() && results.par_iter().zip(&expected).all(decrypts_to))
    }

    fn corrupt(&mut self) -> Result<()> {
        let imported = self.imported.take();
        self.export(imported)?;
        let mut blocks = self.results.pop().context("no result yet")?.into_cpu().blocks().to_vec();
        super::add_one(blocks.last_mut().context("no blocks")?);
        self.results.push(FheUint64::from_cpu(
            blocks.into(),
            Default::default(),
            Default::default(),
        ));
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let count = self.clear[0].len() as u64;
        let (work, size) = match self.job {
            Job::Transfers => ("transfers", count),
            Job::Sum => ("sum", count),
            Job::Max => ("max", count),
            Job::Div if count == 1 => ("div", count),
            Job::DivClear if count == 1 => ("div-clear", DIVISOR),
            _ => return Ok(None),
        };
        let is_slow = count > 1 || self.job == Job::Div;
        peer(self.keys.set, work, size, Start::OnHost, if is_slow { LONG_RUNS } else { RUNS })
    }
}
