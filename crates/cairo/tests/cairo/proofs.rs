//! Compares whole proofs with those of upstream's `prove_cairo`.

use std::convert::Infallible;
use std::sync::{LazyLock, mpsc};
use std::{env, fs};

use cairo_air::air::PublicMemory;
use cairo_air::verifier::verify_cairo;
use limbwise_cairo::PreProcessedTraceVariant::{Canonical, CanonicalWithoutPedersen};
use limbwise_cairo::{
    Blake2sM31MerkleChannel, Blake2sMerkleChannel, CairoChannel, CairoProof,
    CairoProofForRustVerifier, DEFAULT_PARAMETERS, Error, Gpu, Poseidon252MerkleChannel,
    PreProcessedTraceVariant, Prover, ProverInput, ProverParameters, Result, read_program_id,
    verify,
};
use limbwise_runtime::testing;
use limbwise_stwo::GpuBackend;
use rayon::prelude::*;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_prover::prover::prove_cairo;

use crate::programs::{BUILTINS, EC_OP, PEDERSEN, SMALL, comparable, fibonacci, opcodes};
use crate::{assert_refused, gpu, run};

type Blake2s = Blake2sMerkleChannel;

/// Little grinding, which the CPU is slow at.
const QUICK: ProverParameters =
    ProverParameters { pcs_config: PcsConfig { pow_bits: 10, ..SMALL.pcs_config }, ..SMALL };

static PROVER: LazyLock<Prover<Blake2s>> = LazyLock::new(|| Prover::new(&gpu(), QUICK).unwrap());

fn prove_each<MC: CairoChannel>(
    prover: &Prover<MC>,
    inputs: Vec<Result<ProverInput>>,
) -> Vec<Result<CairoProof<MC::H>>>
where
    GpuBackend: BackendForChannel<MC>,
{
    let mut proofs = Vec::new();
    let Ok(()) = prover.prove_each::<Infallible>(inputs, |proof| {
        proofs.push(proof);
        Ok(())
    });
    proofs
}

fn check<MC: CairoChannel>(parameters: ProverParameters, programs: &[&str])
where
    GpuBackend: BackendForChannel<MC>,
    SimdBackend: BackendForChannel<MC>,
{
    let parameters = ProverParameters { channel_hash: MC::HASH, ..parameters };
    let prover = Prover::<MC>::new(&gpu(), parameters).unwrap();
    let proofs = prove_each(&prover, programs.iter().map(|program| Ok(run(program))).collect());
    assert_eq!(proofs.len(), programs.len());
    for (index, (ours, program)) in proofs.into_iter().zip(programs).enumerate() {
        let (ours, theirs) = (ours.unwrap(), prove_cairo::<MC>(run(program), parameters).unwrap());
        assert!(comparable::<MC>(&ours) == comparable::<MC>(&theirs), "proof {index} differs");
        let statement = verify::<MC>(ours.into(), &parameters).unwrap();
        assert_eq!(statement.program, read_program_id(program.as_bytes()).unwrap());
    }
}

/// Upstream's own test programs, if `LIMBWISE_VECTORS` names a folder that has them.
fn vectors(names: &[&str]) -> Vec<String> {
    let Some(folder) = env::var_os("LIMBWISE_VECTORS") else { return Vec::new() };
    let path = |name| std::path::Path::new(&folder).join(format!("cairo/{name}.json"));
    names.iter().map(|name| fs::read_to_string(path(name)).unwrap()).collect()
}

#[test]
fn a_proof_verifies_and_a_changed_one_does_not() {
    let proof = CairoProofForRustVerifier::from(PROVER.prove(run(&fibonacci(10))).unwrap());
    let statement = verify::<Blake2s>(proof.clone(), &QUICK).unwrap();
    assert_eq!(statement.output, [55u8.into()]);
    assert_eq!(statement.program, read_program_id(fibonacci(10).as_bytes()).unwrap());
    assert_ne!(statement.program, read_program_id(fibonacci(11).as_bytes()).unwrap());
    assert_eq!(PROVER.verify(proof.clone()).unwrap(), statement);
    assert_refused(verify::<Blake2s>(proof.clone(), &SMALL), "pow_bits: 10");

    let changed = |change: fn(&mut PublicMemory)| {
        let mut proof = proof.clone();
        change(&mut proof.claim.public_data.public_memory);
        verify::<Blake2s>(proof, &QUICK)
    };
    assert_refused(changed(|memory| memory.output[0].1[0] += 1), "the proof is rejected");
    assert_refused(changed(|memory| memory.output[0].1[7] |= 1 << 28), "not below the prime");
    assert_refused(changed(|memory| memory.program[7].1[7] |= 1 << 28), "not below the prime");
    assert_refused(changed(|memory| memory.output.clear()), "does not fill its segment");
    let elsewhere = |memory: &mut PublicMemory| {
        let output = &mut memory.public_segments.output;
        (output.start_ptr.value, output.stop_ptr.value) = (7, 8);
    };
    assert_refused(changed(elsewhere), "does not start at the last ap");

    let mut no_memory = proof.clone();
    no_memory.claim.memory_address_to_id = None;
    assert_refused(verify::<Blake2s>(no_memory, &QUICK), "the proof is rejected");
    let mut other_root = proof;
    other_root.stark_proof.0.commitments[0].0[0] ^= 1;
    assert_refused(verify::<Blake2s>(other_root, &QUICK), "is not the root of CanonicalSmall");
}

#[test]
fn each_result_comes_before_the_next_input_is_needed() {
    let (sender, faults) = mpsc::channel();
    sender.send("x".to_owned()).unwrap();
    let inputs = faults.into_iter().take(3).map(|fault| Err(Error::BadFile(fault)));
    let mut answers = Vec::new();
    let Ok(()) = PROVER.prove_each::<Infallible>(inputs, |proof| {
        let answer = proof.err().unwrap().to_string();
        // Nothing receives the answer to the last input.
        _ = sender.send(format!("{answer}x"));
        answers.push(answer);
        Ok(())
    });
    assert_eq!(answers, ["x", "xx", "xxx"]);
}

#[test]
#[ignore = "needs a GPU"]
fn rayons_workers_share_a_prover() {
    let prover = Prover::<Blake2s>::new(&gpu(), QUICK).unwrap();
    [BUILTINS, PEDERSEN, &opcodes(1)].repeat(6).into_par_iter().for_each(|program| {
        prover.verify(prover.prove(run(program)).unwrap().into()).unwrap();
    });
}

#[test]
fn bad_parameters_are_refused() {
    let with = |log_blowup, lifting_log_size| {
        let fri_config = FriConfig { log_blowup_factor: log_blowup, ..SMALL.pcs_config.fri_config };
        let pcs_config = PcsConfig { pow_bits: 0, fri_config, lifting_log_size };
        Prover::<Blake2s>::new(&gpu(), ProverParameters { pcs_config, ..SMALL })
    };
    assert_refused(with(0, None), "`log_blowup_factor` must be from 1 to 10, and is 0");
    assert_refused(with(2, Some(21)), "`lifting_log_size` must be from 22 to 30, and is 21");
    assert_refused(
        Prover::<Poseidon252MerkleChannel>::new(&gpu(), SMALL),
        "`channel_hash` is Blake2s",
    );
}

#[test]
#[ignore = "needs a GPU"]
fn the_small_trace_gives_upstreams_proofs() {
    let own = [opcodes(37), BUILTINS.into(), PEDERSEN.into(), fibonacci(1), fibonacci(70_000)];
    let programs = [&own[..], &vectors(&["all_opcode_components", "ret_opcode"])].concat();
    check::<Blake2s>(SMALL, &Vec::from_iter(programs.iter().map(String::as_str)));
}

#[test]
#[ignore = "needs a GPU"]
fn the_canonical_traces_give_upstreams_proofs() {
    let programs = [vec![PEDERSEN.into()], vectors(&["all_builtins"])].concat();
    check::<Blake2s>(DEFAULT_PARAMETERS, &Vec::from_iter(programs.iter().map(String::as_str)));
    let without = ProverParameters { preprocessed_trace: CanonicalWithoutPedersen, ..QUICK };
    check::<Blake2s>(without, &[EC_OP]);
}

#[test]
#[ignore = "needs a GPU"]
fn the_other_channels_and_settings_give_upstreams_proofs() {
    let fri_config = FriConfig::new(2, 2, 35, 3);
    let unusual = ProverParameters {
        channel_salt: 7,
        pcs_config: PcsConfig { pow_bits: 12, fri_config, lifting_log_size: Some(23) },
        store_polynomials_coefficients: true,
        include_all_preprocessed_columns: true,
        ..SMALL
    };
    check::<Blake2sM31MerkleChannel>(unusual, &[&opcodes(2)]);
    check::<Poseidon252MerkleChannel>(QUICK, &[&fibonacci(100)]);
}

/// Upstream takes minutes for the large traces on Poseidon252, so its verifier alone judges here.
#[test]
#[ignore = "needs a GPU"]
fn every_channel_verifies_with_every_preprocessed_trace() {
    fn on<MC: CairoChannel>(preprocessed_trace: PreProcessedTraceVariant) -> Option<String>
    where
        GpuBackend: BackendForChannel<MC>,
        SimdBackend: BackendForChannel<MC>,
    {
        let parameters = ProverParameters { channel_hash: MC::HASH, preprocessed_trace, ..QUICK };
        let proof = Prover::<MC>::new(&gpu(), parameters).unwrap().prove(run(&opcodes(2))).unwrap();
        verify_cairo::<MC>(proof.clone().into()).unwrap();
        verify::<MC>(proof.into(), &parameters)
            .err()
            .map(|error| format!("{:?}: {error}", MC::HASH))
    }
    let channels = [on::<Blake2s>, on::<Blake2sM31MerkleChannel>, on::<Poseidon252MerkleChannel>];
    let failures =
        PreProcessedTraceVariant::ALL_VARIANTS.map(|variant| channels.map(|on| on(variant)));
    assert_eq!(Vec::from_iter(failures.iter().flatten().flatten()), [""; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_false_run_gets_no_proof_and_the_others_get_theirs() {
    let (mut wrong_sum, mut lost_step) = (run(&fibonacci(400)), run(&fibonacci(400)));
    wrong_sum.memory.f252_values[50][2] ^= 1;
    lost_step.state_transitions.casm_states_by_opcode.add_opcode.pop();
    let inputs =
        [Ok(wrong_sum), Err(Error::BadFile("lost".into())), Ok(lost_step), Ok(run(BUILTINS))];
    let mut proofs = prove_each(&PROVER, inputs.into()).into_iter();
    assert_refused(proofs.next().unwrap(), "breaks its constraints");
    assert_refused(proofs.next().unwrap(), "lost");
    assert_refused(proofs.next().unwrap(), "its steps do not match");
    verify::<Blake2s>(proofs.next().unwrap().unwrap().into(), &QUICK).unwrap();
    assert!(proofs.next().is_none());
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_gpu_is_an_error_at_every_step() {
    let gpu = Gpu::new(&testing::private_device()).unwrap();
    let prover = Prover::<Blake2s>::new(&gpu, QUICK).unwrap();
    let expected = comparable::<Blake2s>(&prover.prove(run(&opcodes(9))).unwrap());
    let counters = gpu.device().counters().unwrap();
    let (resident, peak) = (counters.memory_in_use, counters.peak_memory);
    for tenths in 0..9 {
        gpu.device().set_memory_limit(Some(resident + (peak - resident) * tenths / 10));
        assert_refused(prover.prove(run(&opcodes(9))), "too large for this GPU");
    }
    let canonical = ProverParameters { preprocessed_trace: Canonical, ..QUICK };
    assert_refused(Prover::<Blake2s>::new(&gpu, canonical), "too large for this GPU");
    gpu.device().set_memory_limit(None);
    assert!(comparable::<Blake2s>(&prover.prove(run(&opcodes(9))).unwrap()) == expected);
}
