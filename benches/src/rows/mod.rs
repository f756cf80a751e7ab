//! The benchmark rows: each workload that the runner can time, by name. This file builds the workloads,
//! and its modules list them.

pub mod plonky3;
mod published;
mod sizes;
mod sweeps;

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ark_bn254::{Bn254, Fr};
use ark_ff::FftField;
use limbwise_circom::groth16::ProvingKey as Groth16;
use limbwise_circom::plonk::ProvingKey as Plonk;
use limbwise_fhe_pbs::Determinism;
use limbwise_fhe_pbs::Fewest;
use limbwise_field_cuda::{BabyBear, Element, Field, Goldilocks};
use limbwise_msm::Precompute;
use limbwise_msm::Tuning;
use limbwise_ntt::{Ntt, Tiling};
use limbwise_prover::Curve;
use limbwise_runtime::Device;
use limbwise_setup::Backend;
use limbwise_stwo::GpuBackend;
use stwo::prover::backend::BackendForChannel;

pub use self::published::{SLOW, published};
pub use self::sizes::sizes;
pub use self::sweeps::sweeps;
use crate::circuits::{Instances, Key};
use crate::workloads::circle::CircleTransform;
use crate::workloads::circom::{Batch, Cache, Process, Source};
use crate::workloads::fhe::{self, Arithmetic, Bootstraps, Job, Program, Set, Work};
use crate::workloads::hashes::Hashes;
use crate::workloads::merkle::Commitment;
use crate::workloads::msm::{self, Input, Multiplication};
use crate::workloads::ntt::Transform;
use crate::workloads::products::Products;
use crate::workloads::serving::{Load, Requests};
use crate::workloads::setup::{Circuit, SetupCommand, Step};
use crate::workloads::snark::{Proving, Setting};
use crate::workloads::stark::{Channel, FromColdCache, Settings, StarkProving};
use crate::workloads::{Start, Workload, limbwise_program};

/// A function that generates a workload's input and uploads it to a device.
pub type Build = Box<dyn Fn(&Device) -> Result<Box<dyn Workload>>>;

/// A row's name, and the function that builds its workload.
pub type Row = (String, Build);

/// Keeps the rows that `words` select, in their own order, so that rows which share a key stay together.
///
/// A row's name selects that row alone. Any other word selects the rows whose names contain it, and
/// an empty list selects all rows. Unless `with_slow` is set, a row of [`SLOW`] needs its whole name.
///
/// # Errors
///
/// Fails if a word selects no row.
pub fn select(mut rows: Vec<Row>, words: &[String], with_slow: bool) -> Result<Vec<Row>> {
    let ids = Vec::from_iter(rows.iter().map(|(id, _)| id.clone()));
    let is_allowed = |id: &str| with_slow || !SLOW.contains(&id);
    let selects = |word: &String, id: &String| {
        if ids.contains(word) { id == word } else { id.contains(word) && is_allowed(id) }
    };
    for word in words {
        ensure!(ids.iter().any(|id| selects(word, id)), "no row matches {word:?}");
    }
    rows.retain(|(id, _)| {
        (words.is_empty() && is_allowed(id)) || words.iter().any(|word| selects(word, id))
    });
    Ok(rows)
}

/// Chains of dependent multiplications in BN254's scalar field, in the representation `E`.
pub fn products<E: Element + From<Fr>>(count: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(Products::<Fr, E>::new(gpu, count)?)))
}

/// A forward NTT over a curve's scalar field.
pub fn ntt<E: Curve>(log_size: u32, tiling: Option<Tiling>) -> Build {
    transform(E::ID.to_string(), log_size, E::root_of_unity(log_size), tiling)
}

/// A forward NTT over BabyBear.
pub fn baby_bear_ntt(log_size: u32) -> Build {
    let root = BabyBear::get_root_of_unity(1 << log_size);
    transform("babybear".into(), log_size, root, None)
}

/// A forward NTT over Goldilocks.
pub fn goldilocks_ntt(log_size: u32) -> Build {
    let root = Goldilocks::get_root_of_unity(1 << log_size);
    transform("goldilocks".into(), log_size, root, None)
}

fn transform<F: Field>(
    peer: String,
    log_size: u32,
    root: Option<F>,
    tiling: Option<Tiling>,
) -> Build {
    Box::new(move |gpu| {
        let root = root.context("the field has no such domain")?;
        let ntt = Ntt::with_tiling(gpu, log_size, root, tiling)?;
        Ok(Box::new(Transform::new(gpu, ntt, peer.clone())?))
    })
}

/// An MSM in G1.
pub fn msm<E: Curve>(log_len: u32, input: Input, precompute: Precompute, tuning: Tuning) -> Build {
    let settings = msm::Settings { log_len, count: 1, input, precompute, tuning };
    msms::<E::G1Config>(settings, Some(E::ID.to_string()))
}

/// MSMs in any group. `peer` names sppark's library for it.
pub fn msms<C: limbwise_msm::Curve>(settings: msm::Settings, peer: Option<String>) -> Build {
    Box::new(move |gpu| Ok(Box::new(Multiplication::<C>::new(gpu, settings, peer.clone())?)))
}

/// A Groth16 or PLONK proof, with the proving key already loaded.
pub fn snark<K: Key>(log_size: u32, setting: Setting) -> Build {
    Box::new(move |gpu| Ok(Box::new(Proving::<K>::new(gpu, log_size, setting)?)))
}

/// The statements of a row. Making them takes seconds, so the last ones are kept for the next row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Statements {
    Groth16 { log_size: u32 },
    Plonk { log_size: u32, count: usize },
    Semaphore { count: usize },
    Sha256,
}

impl Statements {
    fn get(self, gpu: &Device) -> Result<Rc<Instances>> {
        thread_local! {
            static LAST: RefCell<Option<(Statements, Rc<Instances>)>> = const { RefCell::new(None) };
        }
        let instances = match (LAST.take().filter(|last| last.0 == self), self) {
            (Some((_, kept)), _) => kept,
            (_, Self::Groth16 { log_size }) => {
                Instances::synthetic::<Groth16<Bn254>>(gpu, log_size, 1)?.into()
            }
            (_, Self::Plonk { log_size, count }) => {
                Instances::synthetic::<Plonk<Bn254>>(gpu, log_size, count)?.into()
            }
            (_, Self::Semaphore { count }) => Instances::semaphore(count)?.into(),
            (_, Self::Sha256) => Instances::sha256(gpu)?.into(),
        };
        LAST.set(Some((self, instances.clone())));
        Ok(instances)
    }

    /// One call that proves them all, with the proving key already loaded.
    fn batch(self) -> Build {
        Box::new(move |gpu| Ok(Box::new(Batch::new(gpu, self.get(gpu)?)?)))
    }

    /// The whole process of the command that proves them, from files to files.
    fn process(self, source: Source, device: &'static str, cache: Cache) -> Build {
        Box::new(move |gpu| {
            let instances = self.get(gpu)?;
            // Making a key has used the GPU, which is no part of the row's peak.
            gpu.reset_counters()?;
            Ok(Box::new(Process::new(limbwise_program()?, instances, source, device, cache)?))
        })
    }

    /// The requests that have a server prove them, with the key already loaded.
    fn served(self, load: Load) -> Build {
        Box::new(move |gpu| {
            let instances = self.get(gpu)?;
            gpu.reset_counters()?;
            Ok(Box::new(Requests::new(&limbwise_program()?, "cuda:0", instances, load)?))
        })
    }
}

/// The whole process of one command of a trusted set-up, for `2^log_size` rows.
fn setup(step: Step, circuit: Circuit, log_size: u32) -> Build {
    Box::new(move |gpu| {
        let backend = Backend::Gpu(gpu.clone());
        Ok(Box::new(SetupCommand::new(&backend, limbwise_program()?, step, circuit, log_size)?))
    })
}

/// A forward circle FFT of many columns.
pub fn circle_fft(log_size: u32, columns: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(CircleTransform::new(gpu, log_size, columns)?)))
}

/// A whole Blake2s Merkle tree over many columns.
pub fn blake2s(log_size: u32, columns: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(Commitment::new(gpu, log_size, columns)?)))
}

/// A STARK proof.
pub fn stark<C: Channel>(settings: Settings) -> Build
where
    GpuBackend: BackendForChannel<C>,
{
    Box::new(move |gpu| Ok(Box::new(StarkProving::<C>::new(gpu, settings.clone())?)))
}

/// A STARK proof of `2^log_size` BLAKE3 hashes, from their messages.
pub fn hashes(log_size: u32) -> Build {
    Box::new(move |gpu| Ok(Box::new(Hashes::new(gpu, log_size)?)))
}

/// A keyswitch and a programmable bootstrap (PBS) of each of `count` blocks.
pub fn bootstraps(set: Set, count: usize, start: Start) -> Build {
    Box::new(move |gpu| Ok(Box::new(Bootstraps::new(gpu, set, count, start)?)))
}

/// One operation on a batch of encrypted 64-bit integers.
pub fn arithmetic(set: Set, work: Work, count: usize, start: Start) -> Build {
    Box::new(move |gpu| Ok(Box::new(Arithmetic::new(gpu, set, work, count, start)?)))
}

/// A whole job on encrypted integers.
pub fn program(set: Set, fewest: Fewest, job: Job, count: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(Program::new(gpu, set, fewest, job, count)?)))
}

/// A job on stored ciphertexts.
pub fn stored(set: Set, step: fhe::Step, count: usize) -> Build {
    Box::new(move |gpu| Ok(Box::new(fhe::Stored::new(gpu, set, step, count)?)))
}

fn stored_transfers(fewest: Fewest, determinism: Determinism, count: usize) -> Build {
    stored(Set::Classic, fhe::Step::Transfers(fewest, determinism), count)
}

/// Another row, run by a new process of this program that starts with an empty kernel cache.
fn from_cold_cache(row: &'static str) -> Build {
    Box::new(move |_| Ok(Box::new(FromColdCache::new(std::env::current_exe()?, row))))
}
