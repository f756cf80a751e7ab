//! The steps around a program on `u64`, from TFHE-rs' values on the host to its values on the host.

use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_fhe_pbs::{Determinism, Encrypted, Export, Fewest, ServerKey};
use limbwise_fixtures::tfhe as sets;
use limbwise_fixtures::uniform;
use limbwise_runtime::Device;
use rayon::prelude::*;
use tfhe::prelude::*;
use tfhe::shortint::ciphertext::ReRandomizationContext;
use tfhe::shortint::oprf::test_utils::expected_prf_output_cleartexts;
use tfhe::shortint::parameters::MetaParameters;
use tfhe::{
    ClientKey, CompactCiphertextList, CompactPublicKey, CompressedCiphertextList,
    CompressedServerKey, CompressedSquashedNoiseCiphertextList, FheUint64, ReRandomizationMode,
    Seed, SquashedNoiseFheUint,
};

use super::programs::{LONG_RUNS, balances, transfer};
use super::{Set, peer};
use crate::workloads::{RUNS, Start, Workload};

/// The number of integers in a compact list: 2,048 bits, which is the most that fhEVM allows.
const LIST_LEN: usize = 32;

/// A job on stored 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Token transfers between compressed lists of one integer each. The three operands of each are
    /// re-randomised.
    Transfers(Fewest, Determinism),
    /// The expansion of packed compact lists, with up to this many integers in a run. All runs are queued
    /// before the first is exported.
    Expand(usize),
    /// Oblivious random integers.
    Random,
    /// Noise squashing.
    Squash,
    /// Noise squashing, and the compression of each result.
    SquashAndCompress,
}

enum Values {
    Plain(Vec<FheUint64>),
    Compressed(Vec<CompressedCiphertextList>),
    Compact(Vec<CompactCiphertextList>),
    Squashed(Vec<SquashedNoiseFheUint>),
    CompressedSquashed(Vec<CompressedSquashedNoiseCiphertextList>),
}

/// A job with its keys and its inputs.
pub struct Stored {
    set: Set,
    step: Step,
    client: &'static ClientKey,
    key: ServerKey,
    clear: Vec<u64>,
    inputs: Values,
    results: Option<Values>,
}

impl Step {
    /// The set with only the keys that the step needs.
    fn parameters(self, set: Set) -> MetaParameters {
        let mut own = match set {
            Set::Classic => sets::CLASSIC,
            Set::MultiBit => sets::MULTI_BIT,
            Set::Toy => sets::toy(sets::CLASSIC),
        };
        if let (Self::Squash, Some(squashing)) = (self, &mut own.noise_squashing_parameters) {
            squashing.compression_parameters = None;
        }
        match self {
            Self::Transfers(..) => sets::without_squashing(own),
            Self::Expand(_) | Self::Random => {
                sets::without_squashing(sets::without_compression(own))
            }
            Self::Squash | Self::SquashAndCompress => sets::without_compression(own),
        }
    }
}

/// Generates the keys of a set once in a process, because that takes longer than a row does.
fn host_keys(set: MetaParameters) -> &'static (ClientKey, CompressedServerKey) {
    type Entry = (MetaParameters, &'static (ClientKey, CompressedServerKey));
    static KEYS: parking_lot::Mutex<Vec<Entry>> = parking_lot::Mutex::new(Vec::new());
    let mut keys = KEYS.lock();
    if let Some((_, known)) = keys.iter().find(|(own, _)| *own == set) {
        return known;
    }
    let client = ClientKey::generate(set);
    let server = CompressedServerKey::new(&client);
    keys.push((set, Box::leak(Box::new((client, server)))));
    keys[keys.len() - 1].1
}

/// What TFHE-rs computes in the clear for the seeds from 0 up.
fn random_values(client: &ClientKey, count: usize) -> Vec<u64> {
    let (blocks, .., secret, _, _) = client.clone().into_raw_parts();
    let (secret, set) =
        (secret.expect("the default has an OPRF key").into_raw_parts(), blocks.parameters());
    let digits = |seed| expected_prf_output_cleartexts(&secret, Seed(seed), set.into(), &[64]);
    (0..count as u128)
        .map(|seed| digits(seed).iter().rfold(0, |high, low| high << 2 | low))
        .collect()
}

impl Stored {
    /// Encrypts the inputs of `count` items.
    pub fn new(gpu: &Device, set: Set, step: Step, count: usize) -> Result<Self> {
        let (client, server) = host_keys(step.parameters(set));
        let (key, len) = match step {
            Step::Transfers(fewest, determinism) => (
                ServerKey::from_tfhe_with(gpu, server, determinism)?.with_fewest(fewest),
                3 * count,
            ),
            _ => (ServerKey::from_tfhe(gpu, server)?, count),
        };
        let clear = if step == Step::Random { random_values(client, len) } else { uniform(1, len) };
        let encrypt = |clear: &[u64]| {
            clear.par_iter().map(|&x| FheUint64::encrypt(x, client)).collect::<Vec<_>>()
        };
        let inputs = match step {
            Step::Transfers(..) => {
                // Small batches keep this from setting the row's peak memory.
                let store = |clear| {
                    key.run([Encrypted::from_tfhe(&key, &encrypt(clear)).compress()])?[0].to_tfhe()
                };
                Values::Compressed(
                    clear.chunks(64).map(store).collect::<Result<Vec<_>, _>>()?.concat(),
                )
            }
            Step::Expand(_) => {
                let public = CompactPublicKey::new(client);
                let list = |clear: &[u64]| {
                    CompactCiphertextList::builder(&public)
                        .extend(clear.iter().copied())
                        .build_packed()
                };
                Values::Compact(clear.chunks(LIST_LEN).map(list).collect())
            }
            Step::Random => Values::Plain(Vec::new()),
            Step::Squash | Step::SquashAndCompress => Values::Plain(encrypt(&clear)),
        };
        Ok(Self { set, step, client, key, clear, inputs, results: None })
    }

    fn decompress(&self, lists: &[CompressedCiphertextList]) -> Result<Encrypted> {
        let values = lists.par_iter().map(|list| Encrypted::decompress(&self.key, list));
        Ok(Encrypted::concat(values.collect::<Result<Vec<_>, _>>()?.into_iter().flatten()))
    }

    fn transfers(&self, lists: &[CompressedCiphertextList]) -> Result<Values> {
        // As in the peer, a seed is the hash of a number, so that no hashing of ciphertexts is timed.
        let seeds = (0..lists.len()).map(|number| {
            let mut context = ReRandomizationContext::new(*b"row seed", *b"row zero");
            context.add_bytes(&number.to_le_bytes());
            context.finalize().next_seed()
        });
        let operands =
            self.decompress(lists)?.re_randomize(&self.key, ReRandomizationMode::default(), seeds);
        let count = lists.len() / 3;
        let columns = [0, 1, 2].map(|column| operands.slice(column * count..(column + 1) * count));
        let [stored] = self.key.run([Encrypted::concat(transfer(columns)).compress()])?;
        Ok(Values::Compressed(stored.to_tfhe()?))
    }

    fn expand(&self, lists: &[CompactCiphertextList], per_run: usize) -> Result<Values> {
        let (key, mut values, mut runs) = (&self.key, Vec::new(), Vec::new());
        for list in lists {
            values.extend(Encrypted::expand(key, list)?);
        }
        for values in values.chunks(per_run) {
            runs.extend(key.run([Encrypted::concat(values)])?);
        }
        let exports = runs.iter().map(|run| run.to_tfhe(Export::Conformant));
        Ok(Values::Plain(exports.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect()))
    }

    fn export(&self, batch: Encrypted) -> Result<Vec<FheUint64>> {
        Ok(self.key.run([batch])?[0].to_tfhe(Export::Conformant)?)
    }

    fn decrypt(&self, values: &Values) -> Result<Vec<u64>> {
        let client = self.client;
        Ok(match values {
            Values::Plain(integers) => integers.par_iter().map(|own| own.decrypt(client)).collect(),
            // TFHE-rs would take a minute to decompress a large batch on the CPU.
            Values::Compressed(lists) => {
                self.decrypt(&Values::Plain(self.export(self.decompress(lists)?)?))?
            }
            Values::Compact(_) => unreachable!("no step gives compact lists"),
            Values::Squashed(integers) => {
                integers.par_iter().map(|own| own.decrypt(client)).collect()
            }
            Values::CompressedSquashed(lists) => {
                let integers = lists.par_iter().map(|list| list.get(0)?.context("an empty list"));
                self.decrypt(&Values::Squashed(integers.collect::<Result<_>>()?))?
            }
        })
    }
}

impl Workload for Stored {
    fn reset(&mut self) -> Result<()> {
        self.results = None;
        Ok(())
    }

    fn runs(&self) -> usize {
        if self.clear.len() > LIST_LEN && !matches!(self.step, Step::Expand(_) | Step::Random) {
            LONG_RUNS
        } else {
            RUNS
        }
    }

    fn run(&mut self) -> Result<()> {
        let key = &self.key;
        self.results = Some(match (self.step, &self.inputs) {
            (Step::Transfers(..), Values::Compressed(lists)) => self.transfers(lists)?,
            (Step::Expand(per_run), Values::Compact(lists)) => self.expand(lists, per_run)?,
            (Step::Random, _) => {
                let draw =
                    |seed| Encrypted::generate_oblivious_pseudo_random::<u64>(key, Seed(seed));
                Values::Plain(
                    self.export(Encrypted::concat((0..self.clear.len() as u128).map(draw)))?,
                )
            }
            (Step::Squash, Values::Plain(integers)) => {
                let [squashed] = key.run([Encrypted::from_tfhe(key, integers).squash_noise()])?;
                Values::Squashed(squashed.to_tfhe()?)
            }
            (Step::SquashAndCompress, Values::Plain(integers)) => {
                let [lists] =
                    key.run([Encrypted::from_tfhe(key, integers).squash_noise().compress()])?;
                Values::CompressedSquashed(lists.to_tfhe()?)
            }
            _ => unreachable!("`new` gives each step its inputs"),
        });
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let Some(results) = &self.results else { return Ok(false) };
        let expected = match self.step {
            Step::Transfers(..) => {
                let columns = Vec::from_iter(self.clear.chunks(self.clear.len() / 3));
                balances([columns[0], columns[1], columns[2]])
            }
            _ => self.clear.clone(),
        };
        Ok(self.decrypt(results)? == expected)
    }

    /// Reverses the results, so there must be two of them.
    fn corrupt(&mut self) -> Result<()> {
        match self.results.as_mut().context("no result yet")? {
            Values::Plain(results) => results.reverse(),
            Values::Compressed(results) => results.reverse(),
            Values::Compact(results) => results.reverse(),
            Values::Squashed(results) => results.reverse(),
            Values::CompressedSquashed(results) => results.reverse(),
        }
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let (work, size) = match self.step {
            Step::Transfers(_, Determinism::PerArchitecture) => {
                ("stored-transfers", self.clear.len() / 3)
            }
            Step::Expand(_) => ("expand", self.clear.len()),
            Step::Squash if matches!(self.set, Set::Classic) => ("squash", self.clear.len()),
            _ => return Ok(None),
        };
        peer(self.set, work, size as u64, Start::OnHost, self.runs())
    }
}
