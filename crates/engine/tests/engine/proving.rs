//! Proofs from keys and witnesses of every kind, and the errors that those files cause.

use std::fs::{self, File};
use std::io::Cursor;
use std::sync::Arc;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use limbwise_circom::Protocol::{self, Groth16, Plonk};
use limbwise_circom::{WitnessError, plonk};
use limbwise_engine::witness::{Input, Limits, Program};
use limbwise_engine::{
    DeviceChoice, Devices, Error, KeyHeader, Precompute, Proof, Prover, ProvingKey, PublicSignals,
    Shortage, TestKeys, VerificationKey, Witness,
};
use limbwise_fixtures::{Circuit, CurveName, rng};
use limbwise_runtime::testing;

pub(crate) const CPU: Devices = Devices::Cpu { reason: None };

fn header(circuit: &Circuit) -> KeyHeader {
    KeyHeader::read(File::open(circuit.zkey()).unwrap()).unwrap()
}

fn read(circuit: &Circuit) -> (ProvingKey, Witness) {
    let key = ProvingKey::read(File::open(circuit.zkey()).unwrap(), TestKeys::Refuse).unwrap();
    (key, header(circuit).read_witness(File::open(circuit.witness()).unwrap()).unwrap())
}

fn on_the_cpu(key: &ProvingKey) -> Prover {
    Prover::new(key, &CPU, Precompute::None).unwrap()
}

#[test]
fn every_protocol_and_curve_has_the_public_signals_of_snarkjs() {
    for protocol in [Groth16, Plonk] {
        for circuit in CurveName::ALL.map(|curve| Circuit::example(protocol, curve)) {
            let (key, witness) = read(&circuit);
            let theirs = fs::read(circuit.public()).unwrap();
            let theirs = key.verification_key().read_public_signals(&theirs).unwrap();
            assert_eq!(key.public_signals(&witness).unwrap(), theirs, "{}", circuit.name);
        }
    }
}

#[test]
fn a_seeded_groth16_proof_on_the_cpu_equals_that_of_the_typed_prover() {
    let circuit = Circuit::example(Groth16, CurveName::Bls12_381);
    let ((key, witness), typed) = (read(&circuit), circuit.groth16::<Bls12_381>());
    let proof = on_the_cpu(&key).prove_reproducibly(&witness, &mut rng(1)).unwrap();
    let expected = limbwise_host_ref::groth16::prove_with_rng(&typed.0, &typed.1, &mut rng(1));
    assert_eq!(proof.to_json(), expected.unwrap().to_json());
}

#[test]
fn a_plonk_proof_from_a_gpu_verifies_under_the_exported_key() {
    let circuit = Circuit::example(Plonk, CurveName::Bn254);
    let ((key, witness), gpu) = (read(&circuit), testing::private_device());
    let prover = Prover::new(&key, &Devices::Gpus(vec![gpu.clone()]), Precompute::None).unwrap();
    let launches = gpu.counters().unwrap().launches;
    let (proof, public) = (prover.prove(&witness).unwrap(), key.public_signals(&witness).unwrap());
    assert!(gpu.counters().unwrap().launches > launches);
    let exported = VerificationKey::from_json(&fs::read(circuit.verification_key()).unwrap());
    exported.unwrap().verify(&public, &proof, TestKeys::Refuse).unwrap();
}

#[test]
fn a_bad_witness_is_told_from_bad_input() {
    let example = |curve| Circuit::example(Plonk, curve);
    let mut values = example(CurveName::Bn254).plonk::<Bn254>().1.values().to_vec();
    values[1] += Fr::from(1);
    let wrong = Witness::from(Arc::new(limbwise_circom::Witness::<Bn254>::new(values)));
    let other_curve = read(&example(CurveName::Bls12_381)).1;
    for protocol in [Groth16, Plonk] {
        let prover = on_the_cpu(&read(&Circuit::example(protocol, CurveName::Bn254)).0);
        assert!(matches!(prover.prove(&wrong), Err(Error::BadWitness(_))));
        assert!(matches!(prover.prove(&other_curve), Err(Error::BadInput(_))));
    }

    let (header, mut short) = (header(&example(CurveName::Bn254)), Vec::new());
    limbwise_circom::Witness::<Bn254>::new(vec![Fr::from(1)]).write_to(&mut short).unwrap();
    let refusal = header.read_witness(&short[..]);
    assert!(matches!(refusal, Err(Error::BadWitness(WitnessError::Length { got: 1, .. }))));
    assert!(matches!(header.read_witness(&short[..20]), Err(Error::BadInput(_))));
    assert!(matches!(
        ProvingKey::read(Cursor::new(short), TestKeys::Allow),
        Err(Error::BadInput(_))
    ));
}

#[test]
fn an_input_is_proved_and_a_bad_one_is_told_from_a_bad_program() {
    let circuit = Circuit::example(Groth16, CurveName::Bn254);
    let ((key, witness), json) = (read(&circuit), fs::read_to_string(circuit.input()).unwrap());
    let open = |circuit: &Circuit| Program::open(circuit.wasm(), Limits::default()).unwrap();
    let prove = |json: &str, program| {
        on_the_cpu(&key).full_prove(&Input::from_json(json.as_bytes())?, program)
    };
    let (program, other) = (open(&circuit), open(&Circuit::example(Groth16, CurveName::Bls12_381)));

    assert_eq!(key.header(), header(&circuit));
    let (proof, public) = prove(&json, &program).unwrap();
    assert_eq!(public, key.public_signals(&witness).unwrap());
    key.verification_key().verify(&public, &proof, TestKeys::Refuse).unwrap();
    assert!(matches!(prove(&json.replace("20000", "1"), &program), Err(Error::BadSignals(_))));
    assert!(matches!(prove("[]", &program), Err(Error::BadSignals(_))));
    assert!(matches!(prove(&json, &other), Err(Error::WitnessProgram(_))));

    let mut longer = key.header();
    longer.check_program(&program).unwrap();
    longer.witness_len += 1;
    assert!(matches!(longer.check_program(&program), Err(Error::BadWitness(_))));
}

#[test]
fn in_a_batch_on_the_cpu_a_bad_witness_and_a_false_proof_fail_alone() {
    let circuit = Circuit::example(Plonk, CurveName::Bn254);
    let (key, good) = read(&circuit);
    assert_eq!(key.header(), header(&circuit));
    let short = Witness::from(Arc::new(limbwise_circom::Witness::<Bn254>::new(Vec::new())));
    let foreign = read(&Circuit::example(Plonk, CurveName::Bls12_381)).1;
    let outcomes =
        on_the_cpu(&key).prove_batch(&[good.clone(), short, foreign, good.clone()]).unwrap();
    let [Ok(first), Err(Error::BadWitness(_)), Err(Error::BadInput(_)), Ok(last)] = &outcomes[..]
    else {
        panic!("{outcomes:?}")
    };
    assert_ne!(first, last);

    let (public, key) = (key.public_signals(&good).unwrap(), key.verification_key());
    let other =
        key.read_public_signals(public.to_json().replace("20000", "20001").as_bytes()).unwrap();
    let verdicts =
        key.verify_batch(&[(&public, first), (&other, first), (&public, last)], TestKeys::Refuse);
    assert!(verdicts.unwrap().iter().map(Result::is_ok).eq([true, false, true]));
}

#[test]
fn the_estimate_of_a_proof_grows_with_the_key_and_the_wide_values() {
    let circuit = Circuit::example(Groth16, CurveName::Bn254);
    let (small, share) = (header(&circuit), read(&circuit).1.wide_share());
    assert!(0.3 < share && share < 0.9, "{share}");
    assert!(small.cpu_work(0.0) < small.cpu_work(share));
    let mut large = small;
    large.log_size = 28;
    assert!(DeviceChoice::Auto.prefers_cpu_for(small.cpu_work(1.0)));
    assert!(!DeviceChoice::Auto.prefers_cpu_for(large.cpu_work(0.0)));
}

#[test]
fn a_witness_that_cannot_fit_in_host_memory_is_out_of_memory() {
    let mut header = header(&Circuit::example(Plonk, CurveName::Bn254));
    header.witness_len = 1 << 57;
    let start = [&b"wtns"[..], &limbwise_circom::container::words([2, 2, 2])].concat();
    let refusal = header.read_witness(&[&start[..], &(1u64 << 62).to_le_bytes()].concat()[..]);
    assert!(matches!(refusal, Err(Error::OutOfMemory(Shortage::Reading(_)))), "{refusal:?}");
}

#[test]
fn a_key_that_contradicts_itself_gives_no_proof() {
    let (key, witness) = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>();
    let mut parts = key.parts().clone();
    parts.verification_key.sigmas.swap(0, 1);
    let key = Arc::new(plonk::ProvingKey::new(parts).unwrap()).into();
    let refusal = on_the_cpu(&key).prove(&Arc::new(witness).into());
    assert!(matches!(refusal, Err(Error::InvalidProof(_))), "{refusal:?}");
}

#[test]
fn only_a_plonk_test_key_must_be_allowed_for_proving() {
    let read = |protocol: Protocol, test_keys| {
        let zkey = Circuit::without_contribution(protocol).zkey();
        ProvingKey::read(File::open(zkey).unwrap(), test_keys)
    };
    read(Groth16, TestKeys::Refuse).unwrap();
    on_the_cpu(&read(Plonk, TestKeys::Allow).unwrap());
    assert!(matches!(read(Plonk, TestKeys::Refuse), Err(Error::TestKey(_))));

    let converted = Arc::new(Circuit::without_contribution(Plonk).plonk::<Bn254>().0).into();
    assert!(matches!(Prover::new(&converted, &CPU, Precompute::None), Err(Error::TestKey(_))));
}

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<(ProvingKey, VerificationKey, Prover, Devices, Witness, Proof, PublicSignals, Error)>(
    );
};
