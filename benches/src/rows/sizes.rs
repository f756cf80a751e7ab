//! The rows of the curves against size in `docs/performance.md`.

use std::ops::RangeInclusive;

use ark_bls12_381::Bls12_381;
use limbwise_msm::Precompute::AllWindows;
use limbwise_plonky3_airs::HashAir;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel as Blake2s;

use super::*;
use crate::workloads::fhe::Set::{Classic, MultiBit};

/// Lists each curve's rows, which are named `CURVE@SIZE`.
pub fn sizes() -> Vec<Row> {
    let (input, precompute, tuning) = (Input::Uniform, Precompute::None, Tuning::DEFAULT);
    let plain = |log_len| msm::Settings { log_len, count: 1, input, precompute, tuning };
    let batch = |log_len: u32| msm::Settings { count: 1 << (20 - log_len), ..plain(log_len) };
    let process = |of: Statements| of.process(Source::Witnesses, "auto", Cache::Warm);
    let resident = Setting::Resident(AllWindows);

    let mut rows = Vec::new();
    let mut curve = |name: &str, logs: RangeInclusive<u32>, step, build: &dyn Fn(u32) -> Build| {
        rows.extend(logs.step_by(step).map(|log| (format!("{name}@2^{log}"), build(log))));
    };
    curve("ntt-bn254", 4..=26, 2, &|log| ntt::<Bn254>(log, None));
    curve("ntt-babybear", 4..=26, 2, &baby_bear_ntt);
    curve("ntt-goldilocks", 4..=26, 2, &goldilocks_ntt);
    curve("cfft", 10..=26, 4, &|log| circle_fft(log, 1 << (26 - log)));
    curve("msm-bn254", 6..=24, 2, &|log| msm::<Bn254>(log, input, precompute, tuning));
    curve("msm-bls12-381", 6..=22, 2, &|log| msm::<Bls12_381>(log, input, precompute, tuning));
    curve("msm-bn254-g2", 6..=22, 4, &|log| msms::<ark_bn254::g2::Config>(plain(log), None));
    curve("msm-bn254-batch", 4..=20, 4, &|log| msms::<ark_bn254::g1::Config>(batch(log), None));
    curve("groth16", 6..=18, 4, &|log| snark::<Groth16<Bn254>>(log, resident));
    curve("plonk", 6..=18, 4, &|log| snark::<Plonk<Bn254>>(log, resident));
    curve("prove-groth16", 8..=20, 2, &|log_size| process(Statements::Groth16 { log_size }));
    curve("groth16-setup", 8..=16, 4, &|log| setup(Step::Groth16Setup, Circuit::Chain, log));
    curve("stark-fib", 6..=20, 2, &|log| stark::<Blake2s>(Settings::fibonacci(log).uploaded()));
    curve("p3-keccak", 6..=16, 2, &|log| plonky3::hash_air(HashAir::Keccak, log));
    curve("p3-lde", 4..=20, 4, &|log| plonky3::extension(log, 128));

    // An H100 has 132 SMs, so 133 bootstraps are the least that need a second wave.
    for (name, set) in [("classic", Classic), ("multibit", MultiBit)] {
        rows.extend(
            [1, 16, 133, 512, 4096].map(|count| {
                (format!("pbs-{name}@{count}"), bootstraps(set, count, Start::OnDevice))
            }),
        );
    }
    rows
}
