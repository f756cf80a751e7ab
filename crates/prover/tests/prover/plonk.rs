//! The GPU PLONK prover, against `host-ref`.

use std::fs;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ec::AffineRepr;
use ark_ff::Field;
use limbwise_circom::Protocol::Plonk;
use limbwise_circom::plonk::{Addition, KeyParts, Proof, ProvingKey, VerificationKey};
use limbwise_circom::{Witness, WitnessError, public_to_json};
use limbwise_fixtures::{Circuit, CurveName, circuits, rng, submit_proof, uniform};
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

#[test]
fn proofs_equal_the_cpu_provers_on_bn254() {
    for circuit in circuits(Plonk).into_iter().filter(|found| found.curve == CurveName::Bn254) {
        proves_as_the_host_does::<Bn254>(&circuit, Precompute::AllWindows);
    }
}

#[test]
fn proofs_equal_the_cpu_provers_on_bls12_381() {
    let example = Circuit::example(Plonk, CurveName::Bls12_381);
    proves_as_the_host_does::<Bls12_381>(&example, Precompute::None);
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

/// Two shards launch every kernel of `constraints.cu`, `signals.cu` and `shards.cu`.
#[test]
fn smoke_the_proof_is_the_same_on_two_shards() {
    let (key, witness) = tiny_circuit();
    let prover = Prover::sharded(&devices(2), &key, Precompute::None).unwrap();
    let expected = host::prove_with_rng(&key, &witness, &mut rng(2)).unwrap();
    assert_eq!(prover.prove_with_rng(&witness, &mut rng(2)).unwrap(), expected);
}

/// Makes a circuit of eight rows, whose one gate checks one addition: `2 * 3 + 5 * 4 = 26`. The
/// permutation is the identity. The powers and commitments are random points, so the proofs can be
/// compared, but do not verify.
pub(crate) fn tiny_circuit() -> (ProvingKey<Bn254>, Witness<Bn254>) {
    let (example, _) = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>();
    let verification_key =
        VerificationKey { log_size: 3, public_len: 0, ..example.verification_key().clone() };
    let [k1, k2] = verification_key.coset_shifts;
    let in_row_0 = |value: i32| vec![Fr::from(value) / Fr::from(8); 8];
    let times_x = |shift| [0, 1, 0, 0, 0, 0, 0, 0].map(|term| Fr::from(term) * shift).to_vec();
    let parts = KeyParts {
        verification_key,
        witness_len: 3,
        additions: vec![Addition { signals: [1, 2], factors: [2, 5].map(Fr::from) }],
        wires: [vec![1], vec![2], vec![3]],
        selectors: [0, 2, 5, -1, 0].map(in_row_0),
        sigmas: [Fr::ONE, k1, k2].map(times_x),
        powers: uniform(1, 8 + 6),
    };
    (ProvingKey::new(parts).unwrap(), Witness::new([1, 3, 4].map(Fr::from).to_vec()))
}

#[test]
fn the_proof_is_the_same_on_four_shards() {
    with_the_example(|proving| proving.is_the_same_on(4));
}

#[test]
fn the_proof_is_the_same_in_a_third_of_the_memory() {
    with_the_example(|proving| proving.is_the_same_in_a_third_of_the_memory());
}

#[test]
fn does_not_fit_reports_the_exact_memory_needed() {
    with_the_example(|proving| proving.needs_what_its_refusal_says(2));
}

#[test]
fn a_prover_survives_bad_witnesses_and_a_full_gpu() {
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
fn a_damaged_permutation_fails_the_copy_constraints() {
    let (key, witness) = tiny_circuit();
    let mut parts = key.parts().clone();
    parts.sigmas.swap(0, 1);
    let prover =
        Prover::new(&testing::device(), &ProvingKey::new(parts).unwrap(), Precompute::None);
    assert_eq!(prover.unwrap().prove(&witness), Err(WitnessError::Copy.into()));
}

#[test]
fn a_key_that_would_reveal_the_witness_must_be_allowed() {
    let (key, witness) = tiny_circuit();
    let mut parts = key.parts().clone();
    parts.verification_key.secret_g2 = AffineRepr::generator();
    let key = ProvingKey::new(parts).unwrap();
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
