//! The benchmarks must time real work, and their checks must be able to fail.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ec::AffineRepr;
use limbwise_benches::circuits::{Instances, Key, write_witness};
use limbwise_benches::rows;
use limbwise_benches::rows::plonky3;
use limbwise_benches::workloads::Start::{OnDevice, OnHost};
use limbwise_benches::workloads::circom::{Batch, Cache, Process, Source};
use limbwise_benches::workloads::fhe::{self, Job, Set, Work};
use limbwise_benches::workloads::msm::{self, Input};
use limbwise_benches::workloads::serving::{Load, Requests};
use limbwise_benches::workloads::setup::{Circuit, SetupCommand, Step};
use limbwise_benches::workloads::snark::Setting::{Shards, Third};
use limbwise_benches::workloads::stark::FromColdCache;
use limbwise_benches::workloads::{Workload, time};
use limbwise_circom::groth16::ProvingKey as Groth16;
use limbwise_circom::plonk::ProvingKey as Plonk;
use limbwise_circom::{Protocol, Witness, public_to_json};
use limbwise_fhe_pbs::{Determinism, Fewest};
use limbwise_field_cuda::Canonical;
use limbwise_fixtures::{Circuit as Example, CurveName, submit_key_and_proof};
use limbwise_msm::Tuning;
use limbwise_plonky3_airs::HashAir;
use limbwise_prover::{Error, Precompute};
use limbwise_runtime::{Device, testing};
use limbwise_setup::Backend;

use crate::jobs;

#[test]
fn each_check_passes_only_after_a_run_with_a_correct_result() -> Result<()> {
    let gpu = testing::device();
    let msm = |input| rows::msm::<Bn254>(5, input, Precompute::None, Tuning::DEFAULT);
    let mut builds = Vec::from(jobs::MIXED.map(|job| job()));
    builds.extend([rows::baby_bear_ntt(5), rows::goldilocks_ntt(5)]);
    builds.extend([rows::products::<Fr>(5000), rows::products::<Canonical<Fr>>(5000)]);
    builds.extend([Input::Bits, Input::EqualScalars, Input::EqualBases].map(msm));
    let (input, precompute, tuning) = (Input::Uniform, Precompute::AllWindows, Tuning::DEFAULT);
    let batch = msm::Settings { log_len: 2, count: 3, input, precompute, tuning };
    builds.push(rows::msms::<ark_bn254::g1::Config>(batch, None));
    builds.extend([rows::circle_fft(5, 3), rows::arithmetic(Set::Toy, Work::Add, 1, OnHost)]);
    builds.extend([OnDevice, OnHost].map(|start| rows::bootstraps(Set::Toy, 3, start)));
    builds.extend([plonky3::hash_air(HashAir::Poseidon2, 1), plonky3::wide_batch(12)]);
    builds.extend([plonky3::tree(5, 3), plonky3::extension(5, 3)]);
    let works = [Work::ShiftLeft, Work::Add, Work::Greater, Work::Mul];
    builds.extend(works.map(|work| rows::arithmetic(Set::Toy, work, 1, OnDevice)));
    let transfers = [Job::Transfers, Job::TransfersApart, Job::TransfersStreamed];
    let programs = transfers.into_iter().chain([Job::Sum, Job::Max, Job::Import, Job::DivClear]);
    builds.extend(programs.map(|job| rows::program(Set::Toy, Fewest::Bootstraps, job, 2)));
    builds.push(rows::program(Set::Toy, Fewest::Bootstraps, Job::Div, 1));
    for (index, build) in builds.iter().enumerate() {
        passes_only_when_right(&gpu, &mut *build(&gpu)?).context(format!("workload {index}"))?;
    }
    Ok(())
}

#[test]
fn each_check_of_stored_ciphertexts_passes_only_after_a_run_with_a_correct_result() -> Result<()> {
    let gpu = testing::device();
    let transfers = fhe::Step::Transfers(Fewest::Bootstraps, Determinism::PerArchitecture);
    let others =
        [fhe::Step::Expand(1), fhe::Step::Random, fhe::Step::Squash, fhe::Step::SquashAndCompress];
    for (step, count) in others.map(|step| (step, 2)).into_iter().chain([(transfers, 1)]) {
        let mut workload = rows::stored(Set::Toy, step, count)(&gpu)?;
        passes_only_when_right(&gpu, &mut *workload).context(format!("{step:?}"))?;
    }
    Ok(())
}

fn passes_only_when_right(gpu: &Device, workload: &mut dyn Workload) -> Result<()> {
    workload.reset()?;
    ensure!(!workload.check()?, "it passes before its run");
    time(gpu, workload)?;
    ensure!(workload.check()?, "it fails after its run");
    workload.corrupt()?;
    ensure!(!workload.check()?, "it passes with a wrong result");
    Ok(())
}

fn cli() -> PathBuf {
    let built = Path::new(env!("CARGO_BIN_EXE_limbwise-bench")).with_file_name("limbwise");
    env::var_os("LIMBWISE_CLI").map_or(built, Into::into)
}

#[test]
fn each_setup_check_passes_only_after_a_run_with_a_correct_result() -> Result<()> {
    for step in
        [Step::Prepare, Step::PlonkSetup, Step::Groth16Setup, Step::Contribute, Step::Verify]
    {
        let mut workload = SetupCommand::new(&Backend::Cpu, cli(), step, Circuit::Chain, 4)?;
        passes_only_when_right(&testing::device(), &mut workload).context(format!("{step:?}"))?;
    }
    Ok(())
}

#[test]
fn each_check_of_a_whole_job_passes_only_after_a_run_with_correct_proofs() -> Result<()> {
    let (gpu, example) = (testing::device(), Example::example(Protocol::Groth16, CurveName::Bn254));
    let synthetic = Rc::new(Instances::synthetic::<Plonk<Bn254>>(&gpu, 3, 2)?);
    let mut workloads: Vec<Box<dyn Workload>> = vec![Box::new(Batch::new(&gpu, synthetic)?)];
    for count in [1, 2] {
        let inputs = vec![fs::read_to_string(example.input())?; count];
        let instances = Rc::new(Instances::from_inputs(&example.zkey(), &example.wasm(), &inputs)?);
        for source in [Source::Witnesses, Source::Inputs] {
            workloads.push(Box::new(Process::new(
                cli(),
                instances.clone(),
                source,
                "cpu",
                Cache::Warm,
            )?));
            let (is_per_request, is_fleet) = (count == 1, count == 2);
            let load = Load { source, clients: 2, requests: 2, is_per_request, is_fleet };
            workloads.push(Box::new(Requests::new(&cli(), "cpu", instances.clone(), load)?));
        }
    }
    workloads.iter_mut().try_for_each(|workload| passes_only_when_right(&gpu, &mut **workload))
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_row_in_another_process_fails_on_a_wrong_result() -> Result<()> {
    let built = env!("CARGO_BIN_EXE_limbwise-bench");
    let runner = env::var_os("LIMBWISE_BENCH").unwrap_or(built.into());
    let mut workload = FromColdCache::new(runner.into(), "ntt-babybear-24");
    workload.run()?;
    assert!(workload.check()?);
    workload.corrupt()?;
    assert!(!workload.check()?);
    Ok(())
}

macro_rules! submit_synthetic {
    ($label:literal, $key:ty) => {{
        let (key, witness) = <$key>::synthetic(&testing::device(), 6)?;
        let proof = key.load(&[testing::device()], Precompute::None)?.prove(&witness)?;
        let (exported, public) = (key.verification_key().to_json(), public_to_json(key.public_signals(&witness)?));
        submit_key_and_proof($label, &exported, &public, &proof.to_json(), |zkey, wtns| {
            key.write(zkey).and_then(|()| write_witness(wtns, &witness)).unwrap();
            assert_eq!(<$key>::read(File::open(zkey).unwrap()).unwrap(), key);
            assert_eq!(Witness::read(File::open(wtns).unwrap()).unwrap(), witness);
        });
        key
    }};
}

#[test]
fn synthetic_keys_round_trip_and_are_submitted_to_snarkjs() -> Result<()> {
    let plonk = submit_synthetic!("synthetic-plonk-bn254", Plonk<Bn254>);
    assert_eq!((plonk.parts().wires[0].len(), plonk.parts().additions.len()), (64, 16));
    submit_synthetic!("synthetic-plonk-bls12-381", Plonk<Bls12_381>);

    let groth16 = submit_synthetic!("synthetic-groth16-bn254", Groth16<Bn254>);
    assert!(groth16.matrices().all(|matrix| matrix.signals().len() == 3 * 64));
    assert!(!groth16.parts().a.iter().chain(&groth16.parts().b_g1).any(AffineRepr::is_zero));
    submit_synthetic!("synthetic-groth16-bls12-381", Groth16<Bls12_381>);
    Ok(())
}

fn equals_the_cpu_proof_for_any_shards_and_memory_limit<K: Key>() -> Result<()> {
    let (key, witness) = K::synthetic(&testing::gpu(), 15)?;
    let expected = key.prove_on_the_host(&witness)?;
    let devices = [(); 8].map(|()| testing::gpu());
    for count in [1, 2, 4, 8] {
        let prover = key.load(&devices[..count], Precompute::AllWindows)?;
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(K::prove(&prover, &witness).unwrap(), expected));
            }
        });
        drop(prover);

        let within = |limit| {
            devices.iter().for_each(|device| device.set_memory_limit(limit));
            key.load(&devices[..count], Precompute::AllWindows)
        };
        let Err(Error::DoesNotFit { needed, .. }) = within(Some(0)) else { panic!("no refusal") };
        for limit in [Some(needed), Some(3 * needed), None] {
            let prover = within(limit)?;
            for _ in 0..2 {
                assert_eq!(K::prove(&prover, &witness)?, expected, "{count} devices of {limit:?}");
            }
        }
    }
    for setting in [Shards(2), Third] {
        let mut workload = rows::snark::<K>(14, setting)(&testing::gpu())?;
        workload.run()?;
        assert!(workload.check()?, "{setting:?}");
        workload.corrupt()?;
        assert!(!workload.check()?, "{setting:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_groth16_proofs_equal_the_cpu_provers() -> Result<()> {
    equals_the_cpu_proof_for_any_shards_and_memory_limit::<Groth16<Bn254>>()
}

#[test]
#[ignore = "needs a GPU"]
fn large_plonk_proofs_equal_the_cpu_provers() -> Result<()> {
    equals_the_cpu_proof_for_any_shards_and_memory_limit::<Plonk<Bn254>>()
}
