//! The rows of the tables in `docs/performance.md`.

use ark_bls12_381::Bls12_381;
use limbwise_airs::{Coefficients, Statement};
use limbwise_fhe_pbs::Determinism::{Everywhere, PerArchitecture};
use limbwise_field_cuda::Canonical;
use limbwise_msm::Precompute::AllWindows;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel as Blake2s;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel as Poseidon252;

use super::*;
use crate::workloads::Start::{OnDevice, OnHost};
use crate::workloads::circom::Cache::{Empty, Warm};
use crate::workloads::circom::Source::{Inputs, Witnesses};
use crate::workloads::fhe::Set::{Classic, MultiBit};
use crate::workloads::snark::Setting::{Resident, Shards, Third};
use crate::workloads::stark::Prove;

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

/// Lists the rows. Those that share a key are neighbours.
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
        ("ptau-prepare-20", setup(Step::Prepare, Circuit::Chain, 20)),
        ("plonk-setup-20", setup(Step::PlonkSetup, Circuit::Chain, 20)),
        ("groth16-setup-sha256-20", setup(Step::Groth16Setup, Circuit::Sha256, 20)),
        ("zkey-contribute-sha256-20", setup(Step::Contribute, Circuit::Sha256, 20)),
        ("zkey-verify-sha256-20", setup(Step::Verify, Circuit::Sha256, 20)),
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
