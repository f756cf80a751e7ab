use std::fs;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ff::Field;
use limbwise_circom::Protocol::Plonk;
use limbwise_circom::plonk::{Proof, ProvingKey};
use limbwise_circom::{Witness, WitnessError, public_to_json};
use limbwise_fixtures::{Circuit, CurveName, circuits, rng, submit_proof};
use limbwise_host_ref::plonk as host;
use limbwise_prover::plonk::Prover;
use limbwise_prover::{Curve, Error, Precompute};
use limbwise_runtime::testing;

use crate::placements::{Proving, devices};

fn proves_as_the_host_does<E: Curve>(circuit: &Circuit, precompute: Precompute) {
    let (key, witness) = circuit.plonk::<E>();
    let prover = Prover::new(&testing::device(), &key, precompute).unwrap();
    let proof = prover.prove_with_rng(&witness, &mut rng(1)).unwrap();
    assert_eq!(
        proof,
        host::prove_with_rng(&key, &witness, &mut rng(1)).unwrap(),
        "{}",
        circuit.name
    );

    let exported = fs::read_to_string(circuit.verification_key()).unwrap();
    let public = public_to_json(key.public_signals(&witness).unwrap());
    submit_proof(&format!("gpu-{}", circuit.name), &exported, &public, &proof.to_json());
}

fn circuits_on(curve: CurveName) -> impl Iterator<Item = Circuit> {
    circuits(Plonk).into_iter().filter(move |circuit| circuit.curve == curve)
}

#[test]
fn proofs_equal_the_hosts_on_bn254() {
    for circuit in circuits_on(CurveName::Bn254) {
        proves_as_the_host_does::<Bn254>(&circuit, Precompute::AllWindows);
    }
}

#[test]
fn proofs_equal_the_hosts_on_bls12_381() {
    for circuit in circuits_on(CurveName::Bls12_381) {
        proves_as_the_host_does::<Bls12_381>(&circuit, Precompute::None);
    }
}

fn with_the_example(check: impl FnOnce(Proving<Proof<Bn254>>)) {
    let (key, witness) = Circuit::example(Plonk, CurveName::Bn254).plonk();
    check(Proving {
        prove: &|devices, precompute| {
            Prover::sharded(devices, &key, precompute)?.prove_with_rng(&witness, &mut rng(2))
        },
        expected: host::prove_with_rng(&key, &witness, &mut rng(2)).unwrap(),
    });
}

#[test]
fn the_proof_is_the_same_on_two_and_four_shards() {
    with_the_example(|proving| [2, 4].into_iter().for_each(|count| proving.is_the_same_on(count)));
}

#[test]
fn the_proof_is_the_same_in_a_third_of_the_memory() {
    with_the_example(|proving| proving.is_the_same_in_a_third_of_the_memory());
}

#[test]
fn a_refusal_names_the_memory_that_is_enough() {
    with_the_example(|proving| proving.needs_what_its_refusal_says(2));
}

#[test]
fn a_prover_outlives_bad_witnesses_and_a_full_card() {
    let gpu = testing::private_device();
    let (key, witness) = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>();
    let prover = Prover::new(&gpu, &key, Precompute::None).unwrap();
    let resident = gpu.counters().unwrap().memory_in_use;

    let (expected, mut values) = (witness.values().len(), witness.values().to_vec());
    assert!(matches!(
        prover.prove(&Witness::new(vec![])),
        Err(Error::Witness(WitnessError::Length { expected: wanted, got: 0, .. })) if wanted == expected
    ));
    values[expected / 2] += Fr::ONE;
    let wrong = Witness::new(values);
    let refusal = Err(host::prove(&key, &wrong).unwrap_err().into());
    assert_eq!(prover.prove(&wrong), refusal);
    assert_eq!(
        Prover::sharded(&devices(4), &key, Precompute::None).unwrap().prove(&wrong),
        refusal
    );
    assert_eq!(gpu.counters().unwrap().memory_in_use, resident);

    gpu.set_memory_limit(Some(300_000));
    let full = prover.prove(&witness);
    assert!(
        matches!(full, Err(Error::Device(limbwise_runtime::Error::OutOfMemory { .. }))),
        "{full:?}"
    );

    gpu.set_memory_limit(None);
    let proof = prover.prove(&witness).unwrap();
    host::verify(key.verification_key(), key.public_signals(&witness).unwrap(), &proof).unwrap();
}

#[test]
fn a_damaged_permutation_is_named() {
    let (key, witness) = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>();
    let mut parts = key.parts().clone();
    parts.sigmas.swap(0, 1);
    let prover =
        Prover::new(&testing::device(), &ProvingKey::new(parts).unwrap(), Precompute::None);
    assert_eq!(prover.unwrap().prove(&witness), Err(WitnessError::Copy.into()));
}

#[test]
fn a_key_that_would_reveal_the_witness_must_be_allowed() {
    let (key, witness) = Circuit::without_contribution(Plonk).plonk::<Bn254>();
    let load = |key| Prover::new(&testing::device(), key, Precompute::None);
    assert!(matches!(load(&key), Err(Error::TestKey(_))));
    let key = key.clone().allowing_test_key();
    let proof = load(&key).unwrap().prove_with_rng(&witness, &mut rng(1));
    assert_eq!(proof.unwrap(), host::prove_with_rng(&key, &witness, &mut rng(1)).unwrap());
}

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<Prover<Bn254>>();
};
