//! The benchmark rows: each workload that the runner can time, by name.

pub mod plonky3;

use std::cell::RefCell;
use std::iter;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ff::FftField;
use limbwise_airs::{Coefficients, Statement};
use limbwise_circom::groth16::ProvingKey as Groth16;
use limbwise_circom::plonk::ProvingKey as Plonk;
use limbwise_fhe_pbs::Determinism::{self, Everywhere, PerArchitecture};
use limbwise_fhe_pbs::Fewest;
use limbwise_field_cuda::{BabyBear, Canonical, Element, Field, Goldilocks};
use limbwise_msm::Precompute::{self, AllWindows};
use limbwise_msm::Tuning;
use limbwise_ntt::{Ntt, Tiling};
use limbwise_prover::Curve;
use limbwise_runtime::Device;
use limbwise_setup::Backend;
use limbwise_stwo::GpuBackend;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel as Blake2s;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel as Poseidon252;
use stwo::prover::backend::BackendForChannel;

use crate::circuits::{Instances, Key};
use crate::workloads::Start::{self, OnDevice, OnHost};
use crate::workloads::circle::CircleTransform;
use crate::workloads::circom::Cache::{self, Empty, Warm};
use crate::workloads::circom::Source::{self, Inputs, Witnesses};
use crate::workloads::circom::{Batch, Process};
use crate::workloads::fhe::Set::{self, Classic, MultiBit};
use crate::workloads::fhe::{self, Arithmetic, Bootstraps, Job, Program, Work};
use crate::workloads::hashes::Hashes;
use crate::workloads::merkle::Commitment;
use crate::workloads::msm::{Input, Multiplication};
use crate::workloads::ntt::Transform;
use crate::workloads::products::Products;
use crate::workloads::serving::{Load, Requests};
use crate::workloads::setup::{Circuit, SetupCommand, Step};
use crate::workloads::snark::Proving;
use crate::workloads::snark::Setting::{self, Resident, Shards, Third};
use crate::workloads::stark::{Channel, FromColdCache, Prove, Settings, StarkProving};
use crate::workloads::{Workload, limbwise_program};

/// A function that generates a workload's input and uploads it to a device.
pub type Build = Box<dyn Fn(&Device) -> Result<Box<dyn Workload>>>;

/// A row's name, and the function that builds its workload.
pub type Row = (String, Build);

/// The rows that run only on request. Each of them builds a very large key, writes gigabytes, compiles
/// its kernels four times, starts servers, or needs a circuit that a bundle has only on request.
pub const SLOW: [&str; 30] = [
    "serve-groth16-20",
    "fleet-groth16-20",
    "groth16-bn254-24",
    "plonk-bn254-23",
    "groth16-semaphore",
    "prove-semaphore-process",
    "prove-semaphore-first",
    "fullprove-semaphore-process",
    "fullprove-semaphore-first",
    "serve-semaphore-1",
    "serve-semaphore-1-input",
    "fleet-semaphore-1",
    "groth16-semaphore-x4096",
    "prove-semaphore-x4096",
    "fullprove-semaphore-x4096",
    "serve-semaphore-x4096",
    "serve-semaphore-x4096-inputs",
    "fleet-semaphore-x4096",
    "fleet-semaphore-x4096-inputs",
    "groth16-sha256-20",
    "prove-sha256-20-process",
    "fullprove-sha256-20-process",
    "ptau-prepare-20",
    "plonk-setup-20",
    "groth16-setup-sha256-20",
    "zkey-contribute-sha256-20",
    "zkey-verify-sha256-20",
    "stark-wide-cold",
    "p3-keccak-first",
    "p3-sha256-first",
];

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
    Box::new(move |gpu| {
        Ok(Box::new(Multiplication::<E>::new(gpu, log_len, input, precompute, tuning)?))
    })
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

/// The whole process of one command of a trusted set-up, for 2^20 rows.
fn setup(step: Step, circuit: Circuit) -> Build {
    Box::new(move |gpu| {
        let backend = Backend::Gpu(gpu.clone());
        Ok(Box::new(SetupCommand::new(&backend, limbwise_program()?, step, circuit, 20)?))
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

/// The rows of `docs/performance.md`.
pub fn published() -> Vec<Row> {
    let (fib, wide) = (Settings::fibonacci, Settings::new(Statement::wide()));
    let dropped = Settings { coefficients: Coefficients::Dropped, ..fib(20) };
    let stock = |settings| Settings { prove: Prove::Stock, ..settings };
    let (tuning, plain) = (Tuning::DEFAULT, Precompute::None);
    let bn254_msm = |log_len, input, precompute| msm::<Bn254>(log_len, input, precompute, tuning);
    let (uniform, sha256) = (Statements::Groth16 { log_size: 20 }, Statements::Sha256);
    let plonk = |log_size, count| Statements::Plonk { log_size, count };
    let [semaphore, semaphores] = [1, 4096].map(|count| Statements::Semaphore { count });
    let one =
        Load { source: Witnesses, clients: 1, requests: 1, is_per_request: false, is_fleet: false };
    let (many, large) = (
        Load { clients: 256, requests: 4096, ..one },
        Load { clients: 8, requests: 128, is_per_request: true, ..one },
    );
    let (inputs, fleet) =
        (|load| Load { source: Inputs, ..load }, |load| Load { is_fleet: true, ..load });
    let rows = [
        ("mul-bn254", products::<Fr>(1_000_000_000)),
        ("mul-bn254-barrett", products::<Canonical<Fr>>(1_000_000_000)),
        ("ntt-bn254-20", ntt::<Bn254>(20, None)),
        ("ntt-bn254-24", ntt::<Bn254>(24, None)),
        ("ntt-bls12-381-24", ntt::<Bls12_381>(24, None)),
        ("ntt-babybear-24", baby_bear_ntt(24)),
        ("ntt-goldilocks-24", goldilocks_ntt(24)),
        ("msm-bn254-20", bn254_msm(20, Input::Uniform, AllWindows)),
        ("msm-bn254-20-plain", bn254_msm(20, Input::Uniform, plain)),
        ("msm-bn254-24", bn254_msm(24, Input::Uniform, AllWindows)),
        ("msm-bn254-24-plain", bn254_msm(24, Input::Uniform, plain)),
        ("msm-bn254-22", bn254_msm(22, Input::Uniform, AllWindows)),
        ("msm-bn254-22-bits", bn254_msm(22, Input::Bits, AllWindows)),
        ("msm-bn254-22-equal-scalars", bn254_msm(22, Input::EqualScalars, AllWindows)),
        ("msm-bn254-22-equal-bases", bn254_msm(22, Input::EqualBases, AllWindows)),
        ("msm-bls12-381-24", msm::<Bls12_381>(24, Input::Uniform, AllWindows, tuning)),
        ("msm-bls12-381-24-plain", msm::<Bls12_381>(24, Input::Uniform, plain, tuning)),
        ("groth16-bn254-20", snark::<Groth16<Bn254>>(20, Resident(AllWindows))),
        ("groth16-bn254-20-plain", snark::<Groth16<Bn254>>(20, Resident(plain))),
        ("groth16-bn254-20-4-shards", snark::<Groth16<Bn254>>(20, Shards(4))),
        ("groth16-bn254-20-third", snark::<Groth16<Bn254>>(20, Third)),
        ("groth16-bn254-20-cold", uniform.process(Witnesses, "cuda:0", Warm)),
        ("serve-groth16-20", uniform.served(large)),
        ("fleet-groth16-20", uniform.served(fleet(large))),
        ("groth16-bn254-24", snark::<Groth16<Bn254>>(24, Resident(AllWindows))),
        ("groth16-bls12-381-20", snark::<Groth16<Bls12_381>>(20, Resident(AllWindows))),
        ("plonk-bn254-20", snark::<Plonk<Bn254>>(20, Resident(AllWindows))),
        ("plonk-bn254-20-plain", snark::<Plonk<Bn254>>(20, Resident(plain))),
        ("plonk-bn254-20-4-shards", snark::<Plonk<Bn254>>(20, Shards(4))),
        ("plonk-bn254-20-third", snark::<Plonk<Bn254>>(20, Third)),
        ("plonk-bn254-20-cold", plonk(20, 1).process(Witnesses, "cuda:0", Warm)),
        ("plonk-bn254-23", snark::<Plonk<Bn254>>(23, Resident(AllWindows))),
        ("plonk-bls12-381-20", snark::<Plonk<Bls12_381>>(20, Resident(AllWindows))),
        ("plonk-bn254-12-x1024", plonk(12, 1024).batch()),
        ("groth16-semaphore", semaphore.batch()),
        ("prove-semaphore-process", semaphore.process(Witnesses, "auto", Warm)),
        ("prove-semaphore-first", semaphore.process(Witnesses, "cuda:0", Empty)),
        ("fullprove-semaphore-process", semaphore.process(Inputs, "auto", Warm)),
        ("fullprove-semaphore-first", semaphore.process(Inputs, "auto", Empty)),
        ("serve-semaphore-1", semaphore.served(one)),
        ("serve-semaphore-1-input", semaphore.served(inputs(one))),
        ("fleet-semaphore-1", semaphore.served(fleet(one))),
        ("groth16-semaphore-x4096", semaphores.batch()),
        ("prove-semaphore-x4096", semaphores.process(Witnesses, "auto", Warm)),
        ("fullprove-semaphore-x4096", semaphores.process(Inputs, "auto", Warm)),
        ("serve-semaphore-x4096", semaphores.served(many)),
        ("serve-semaphore-x4096-inputs", semaphores.served(inputs(many))),
        ("fleet-semaphore-x4096", semaphores.served(fleet(many))),
        ("fleet-semaphore-x4096-inputs", semaphores.served(fleet(inputs(many)))),
        ("groth16-sha256-20", sha256.batch()),
        ("prove-sha256-20-process", sha256.process(Witnesses, "auto", Warm)),
        ("fullprove-sha256-20-process", sha256.process(Inputs, "auto", Warm)),
        ("ptau-prepare-20", setup(Step::Prepare, Circuit::Chain)),
        ("plonk-setup-20", setup(Step::PlonkSetup, Circuit::Chain)),
        ("groth16-setup-sha256-20", setup(Step::Groth16Setup, Circuit::Sha256)),
        ("zkey-contribute-sha256-20", setup(Step::Contribute, Circuit::Sha256)),
        ("zkey-verify-sha256-20", setup(Step::Verify, Circuit::Sha256)),
        ("cfft-20x128", circle_fft(20, 128)),
        ("cfft-22x128", circle_fft(22, 128)),
        ("cfft-24x16", circle_fft(24, 16)),
        ("blake2s-22x128", blake2s(22, 128)),
        ("stark-fib-20", stark::<Blake2s>(fib(20))),
        ("stark-fib-20-stock", stark::<Blake2s>(stock(fib(20)))),
        ("stark-fib-20-upload", stark::<Blake2s>(fib(20).uploaded())),
        ("stark-fib-20-upload-stock", stark::<Blake2s>(stock(fib(20).uploaded()))),
        ("stark-fib-20-dropped", stark::<Blake2s>(dropped.clone())),
        ("stark-fib-20-dropped-stock", stark::<Blake2s>(stock(dropped))),
        ("stark-fib-22", stark::<Blake2s>(fib(22))),
        ("stark-fib-22-stock", stark::<Blake2s>(stock(fib(22)))),
        ("stark-fib-22-upload", stark::<Blake2s>(fib(22).uploaded())),
        ("stark-fib-16-poseidon", stark::<Poseidon252>(fib(16))),
        ("stark-fib-16-poseidon-stock", stark::<Poseidon252>(stock(fib(16)))),
        ("stark-fib-16-poseidon-upload", stark::<Poseidon252>(fib(16).uploaded())),
        ("stark-wide-upload", stark::<Blake2s>(wide.clone().uploaded())),
        ("stark-wide", stark::<Blake2s>(wide.clone())),
        ("stark-wide-stock", stark::<Blake2s>(stock(wide))),
        ("stark-wide-cold", from_cold_cache("stark-wide")),
        ("stark-hash-18-whole", hashes(18)),
        ("pbs-classic-4224", bootstraps(Classic, 4224, OnDevice)),
        ("pbs-multibit-4224", bootstraps(MultiBit, 4224, OnDevice)),
        ("pbs-multibit-4224-upload", bootstraps(MultiBit, 4224, OnHost)),
        ("pbs-classic-1", bootstraps(Classic, 1, OnDevice)),
        ("pbs-multibit-1", bootstraps(MultiBit, 1, OnDevice)),
        ("shl-u64", arithmetic(MultiBit, Work::ShiftLeft, 1, OnDevice)),
        ("sar-i64", arithmetic(MultiBit, Work::ShiftRight, 1, OnDevice)),
        ("shl-u64-x256", arithmetic(MultiBit, Work::ShiftLeft, 256, OnDevice)),
        ("add-u64", arithmetic(MultiBit, Work::Add, 1, OnDevice)),
        ("gt-u64", arithmetic(MultiBit, Work::Greater, 1, OnDevice)),
        ("mul-u64", arithmetic(MultiBit, Work::Mul, 1, OnDevice)),
        ("add-u64-upload", arithmetic(MultiBit, Work::Add, 1, OnHost)),
        ("mul-u64-upload", arithmetic(MultiBit, Work::Mul, 1, OnHost)),
        ("mul-u64-classic", arithmetic(Classic, Work::Mul, 1, OnDevice)),
        ("transfer-u64", program(Classic, Fewest::Waves, Job::Transfers, 1)),
        ("transfer-u64-x20", program(Classic, Fewest::Waves, Job::Transfers, 20)),
        ("transfer-u64-x500", program(Classic, Fewest::Bootstraps, Job::Transfers, 500)),
        ("transfer-u64-x500-apart", program(Classic, Fewest::Bootstraps, Job::TransfersApart, 500)),
        (
            "transfer-u64-x500-streamed",
            program(Classic, Fewest::Bootstraps, Job::TransfersStreamed, 500),
        ),
        ("sum-u64-x1000", program(Classic, Fewest::Waves, Job::Sum, 1000)),
        ("max-u64-x256", program(Classic, Fewest::Waves, Job::Max, 256)),
        ("import-u64-x1500", program(Classic, Fewest::Waves, Job::Import, 1500)),
        ("div-u64", program(MultiBit, Fewest::Waves, Job::Div, 1)),
        ("div-u64-clear", program(MultiBit, Fewest::Waves, Job::DivClear, 1)),
        ("stored-transfer-u64", stored_transfers(Fewest::Waves, PerArchitecture, 1)),
        ("stored-transfer-u64-x20", stored_transfers(Fewest::Waves, PerArchitecture, 20)),
        ("stored-transfer-u64-x500", stored_transfers(Fewest::Bootstraps, PerArchitecture, 500)),
        ("stored-transfer-u64-everywhere", stored_transfers(Fewest::Waves, Everywhere, 1)),
        (
            "stored-transfer-u64-x500-everywhere",
            stored_transfers(Fewest::Bootstraps, Everywhere, 500),
        ),
        // The first run fills an H100's SMs 28 times, and the rest is long enough to hide its export.
        ("expand-u64-x256", stored(Classic, fhe::Step::Expand(231), 256)),
        ("expand-u64-x256-one-run", stored(Classic, fhe::Step::Expand(256), 256)),
        ("random-u64-x256", stored(Classic, fhe::Step::Random, 256)),
        ("squash-u64", stored(Classic, fhe::Step::Squash, 1)),
        ("squash-u64-x256", stored(Classic, fhe::Step::Squash, 256)),
        ("squash-u64-x256-multibit", stored(MultiBit, fhe::Step::Squash, 256)),
        ("squash-u64-x256-compressed", stored(Classic, fhe::Step::SquashAndCompress, 256)),
    ];
    rows.into_iter().chain(plonky3::published()).map(|(id, build)| (id.to_owned(), build)).collect()
}

/// Transforms, MSMs, whole proofs, STARKs and batches of bootstraps of every size.
pub fn sizes() -> Vec<Row> {
    fn of_curve<E: Curve>(name: &str) -> Vec<Row> {
        let ntts = (12..=26).map(|log| (format!("ntt-{name}-{log}"), ntt::<E>(log, None)));
        let msms = (12..=24).map(|log_len| {
            let build = msm::<E>(log_len, Input::Uniform, Precompute::None, Tuning::DEFAULT);
            (format!("msm-{name}-{log_len}-plain"), build)
        });
        ntts.chain(msms).collect()
    }
    let mut rows = of_curve::<Bn254>("bn254");
    rows.extend(of_curve::<Bls12_381>("bls12-381"));
    rows.extend((12..=26).map(|log| (format!("ntt-babybear-{log}"), baby_bear_ntt(log))));
    rows.extend((12..=26).map(|log| (format!("ntt-goldilocks-{log}"), goldilocks_ntt(log))));
    rows.extend((14..=26).map(|log| (format!("cfft-{log}"), circle_fft(log, 1 << (28 - log)))));
    rows.extend((16..=23).map(|log| {
        (format!("stark-fib-{log}-upload"), stark::<Blake2s>(Settings::fibonacci(log).uploaded()))
    }));
    rows.extend(plonky3::sizes());
    for log_size in 10..=22 {
        let plonk = (log_size <= 18).then_some(("plonk", Statements::Plonk { log_size, count: 1 }));
        for (name, statements) in
            iter::once(("groth16", Statements::Groth16 { log_size })).chain(plonk)
        {
            rows.extend(["auto", "cpu", "cuda:0"].map(|device| {
                let id = format!("prove-{name}-{log_size}-{}", device.trim_end_matches(":0"));
                (id, statements.process(Witnesses, device, Warm))
            }));
        }
    }
    // Powers of two, and the counts just below and above one and two waves on an H100's 132 SMs.
    for count in (0..=13).map(|log| 1 << log).chain([131, 133, 263, 265]) {
        for (name, set) in [("classic", Classic), ("multibit", MultiBit)] {
            rows.push((format!("pbs-{name}-{count}"), bootstraps(set, count, OnDevice)));
        }
    }
    rows
}

/// Tile and window sizes near the defaults, for finding the best ones on a GPU.
pub fn sweeps() -> Vec<Row> {
    let mut rows = Vec::new();
    for (tile_bits, radix_bits, resident_threads) in [(9, 2, 640), (9, 2, 768), (8, 1, 1024)] {
        let tiling = Tiling { tile_bits, radix_bits, resident_threads };
        let id = |log_size| {
            format!("ntt-{log_size}-tile{tile_bits}-radix{radix_bits}-threads{resident_threads}")
        };
        rows.extend([20, 23].map(|log_size| (id(log_size), ntt::<Bn254>(log_size, Some(tiling)))));
    }

    let tuned =
        |log_len, precompute, tuning| msm::<Bn254>(log_len, Input::Uniform, precompute, tuning);
    for (precompute, widths) in [(AllWindows, [17, 19, 20]), (Precompute::None, [15, 16, 17])] {
        for width in widths {
            let tuning = Tuning { width: Some(width), ..Tuning::DEFAULT };
            rows.push((
                format!("msm-20-{precompute:?}-width{width}"),
                tuned(20, precompute, tuning),
            ));
        }
    }
    for share in [64, 128, 256] {
        let tuning = Tuning { share, ..Tuning::DEFAULT };
        rows.push((format!("msm-20-share{share}"), tuned(20, AllWindows, tuning)));
    }
    for (name, paired) in [("singly", false), ("paired", true)] {
        let tuning = Tuning { paired: Some(paired), ..Tuning::DEFAULT };
        rows.extend(
            [22, 23].map(|log_len| {
                (format!("msm-{log_len}-{name}"), tuned(log_len, AllWindows, tuning))
            }),
        );
    }
    rows
}
