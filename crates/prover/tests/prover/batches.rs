//! Batches of Groth16 and PLONK proofs, against the CPU's proofs of one witness after another.

use std::iter;

use ark_bn254::{Bn254, Fr, G1Affine, G1Projective, G2Affine};
use ark_ec::{AffineRepr, CurveGroup, PrimeGroup};
use ark_ff::{AdditiveGroup, Field};
use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_circom::Witness;
use limbwise_circom::groth16::ProvingKey;
use limbwise_fixtures::{ArkworksCircuit, Circuit, CurveName, rng, uniform};
use limbwise_host_ref as host;
use limbwise_prover::{Precompute, Workload, groth16, plonk};
use limbwise_runtime::{Device, testing};

use crate::placements::devices;
use crate::plonk::tiny_circuit;

fn with_value(witness: &Witness<Bn254>, index: usize, change: Fr) -> Witness<Bn254> {
    let mut values = witness.values().to_vec();
    values[index] += change;
    Witness::new(values)
}

/// Returns good witnesses among one that is too short and one that fails a constraint.
fn mixed(good: &Witness<Bn254>) -> [Witness<Bn254>; 4] {
    let wrong = with_value(good, good.values().len() / 2, Fr::ONE);
    [good.clone(), Witness::new(good.values()[1..].to_vec()), wrong, good.clone()]
}

fn launches(gpu: &Device, work: impl FnOnce()) -> u64 {
    gpu.reset_counters().unwrap();
    work();
    gpu.counters().unwrap().launches
}

#[test]
fn under_a_zkey_a_bad_witness_fails_alone() {
    let (key, witness) = Circuit::example(Groth16, CurveName::Bn254).groth16::<Bn254>();
    let (witnesses, mut one_by_one) = (mixed(&witness), rng(1));
    let expected =
        witnesses.each_ref().map(|w| host::groth16::prove_with_rng(&key, w, &mut one_by_one));
    assert_eq!(expected.each_ref().map(Result::is_ok), [true, false, false, true]);
    let prover = groth16::Prover::new(&testing::device(), &key, Precompute::AllWindows).unwrap();
    assert_eq!(prover.prove_batch_with_rng(&witnesses, &mut rng(1)).unwrap(), expected);
    assert_eq!(prover.prove_batch(&witnesses[..0]).unwrap(), []);
}

#[test]
fn smoke_groth16_names_each_witness_own_failing_constraint() {
    let circuit = ArkworksCircuit::<Bn254>::new(6);
    let (key, good) = (circuit.converted(), &circuit.witness);
    let witnesses = [with_value(good, 7, Fr::ONE), good.clone(), with_value(good, 4, Fr::ONE)];
    let mut one_by_one = rng(2);
    let expected =
        witnesses.each_ref().map(|w| host::groth16::prove_with_rng(&key, w, &mut one_by_one));
    assert_ne!(expected[0], expected[2]);
    for (shards, is_batched) in [(1, true), (2, false)] {
        let prover = groth16::Prover::sharded(&devices(shards), &key, Precompute::None).unwrap();
        assert_eq!(prover.batch_len() > 1, is_batched);
        assert_eq!(prover.prove_batch_with_rng(&witnesses, &mut rng(2)).unwrap(), expected);
    }
}

/// The key gets further signals that no constraint names, with bases that tell them apart. Its proofs
/// can be compared, but do not verify.
#[test]
fn smoke_witnesses_of_bits_are_uploaded_packed() {
    const EXTRA: usize = 4200;
    let (circuit, gpu) = (ArkworksCircuit::<Bn254>::new(1), testing::private_device());
    let mut parts = circuit.converted().parts().clone();
    let multiples = iter::successors(Some(G1Projective::generator()), |last| Some(last.double()));
    parts.a.extend(G1Projective::normalize_batch(&Vec::from_iter(multiples.take(EXTRA))));
    parts.b_g2.extend(iter::repeat_n(G2Affine::zero(), EXTRA));
    for query in [&mut parts.b_g1, &mut parts.c] {
        query.extend(iter::repeat_n(G1Affine::zero(), EXTRA));
    }
    let key = ProvingKey::new(parts).unwrap();
    let witnesses = [(1, 37), (2, 4099), (3, 99)].map(|(seed, one_in)| {
        let value =
            |(i, wide): (usize, Fr)| if i % one_in == 9 { wide } else { (wide.0.0[0] & 1).into() };
        let extra = uniform(seed, EXTRA).into_iter().enumerate().map(value);
        Witness::new(circuit.witness.values().iter().copied().chain(extra).collect())
    });
    let prover = groth16::Prover::new(&gpu, &key, Precompute::None).unwrap();
    for batch in [&witnesses[..1], &witnesses] {
        let mut one_by_one = rng(6);
        let expected =
            batch.iter().map(|w| host::groth16::prove_with_rng(&key, w, &mut one_by_one));
        gpu.reset_counters().unwrap();
        assert_eq!(
            prover.prove_batch_with_rng(batch, &mut rng(6)).unwrap(),
            Vec::from_iter(expected)
        );
        assert!(gpu.counters().unwrap().bytes_uploaded < (batch.len() * EXTRA * 4) as u64);
    }
}

#[test]
fn a_bad_plonk_witness_fails_alone() {
    let (key, witness) = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>();
    let prover = plonk::Prover::new(&testing::device(), &key, Precompute::AllWindows).unwrap();
    let witnesses = mixed(&witness);
    let outcomes = prover.prove_batch_with_rng(&witnesses, &mut rng(3)).unwrap();
    assert_eq!(outcomes[0], host::plonk::prove_with_rng(&key, &witness, &mut rng(3)));
    for bad in [1, 2] {
        assert_eq!(outcomes[bad], Err(host::plonk::prove(&key, &witnesses[bad]).unwrap_err()));
    }
    assert_ne!(outcomes[3], outcomes[0]);
    let (public, last) = (key.public_signals(&witness).unwrap(), outcomes[3].as_ref().unwrap());
    host::plonk::verify(key.verification_key(), public, last).unwrap();
}

/// The tiny circuit holds for any two inputs, so its witnesses can differ.
#[test]
fn smoke_different_plonk_witnesses_share_their_launches() {
    let (gpu, (key, witness)) = (testing::private_device(), tiny_circuit());
    let witnesses = [0, 1, 2].map(|change| with_value(&witness, 1, change.into()));
    let mut one_by_one = rng(4);
    let expected =
        witnesses.each_ref().map(|w| host::plonk::prove_with_rng(&key, w, &mut one_by_one));
    let prover = plonk::Prover::new(&gpu, &key, Precompute::None).unwrap();
    let of_one = launches(&gpu, || _ = prover.prove(&witness).unwrap());
    let of_three = launches(&gpu, || {
        assert_eq!(prover.prove_batch_with_rng(&witnesses, &mut rng(4)).unwrap(), expected);
    });
    assert!(of_three < of_one * 3 / 2, "{of_three} launches against {of_one}");
}

#[test]
fn a_small_memory_limit_makes_smaller_batches() {
    let (circuit, gpu) = (ArkworksCircuit::<Bn254>::new(6), testing::private_device());
    let (key, witnesses) = (circuit.converted(), vec![&circuit.witness; 5]);
    let prove_within = |limit| {
        gpu.set_memory_limit(Some(limit));
        let prover = groth16::Prover::new(&gpu, &key, Precompute::None).unwrap();
        (2..5)
            .contains(&prover.batch_len())
            .then(|| prover.prove_batch_with_rng(&witnesses, &mut rng(5)))
    };
    let outcomes = (20..28).find_map(|bits| prove_within(1 << bits)).unwrap().unwrap();
    let mut one_by_one = rng(5);
    let expected =
        witnesses.iter().map(|w| host::groth16::prove_with_rng(&key, w, &mut one_by_one));
    assert_eq!(outcomes, Vec::from_iter(expected));
}

#[test]
fn a_workload_lists_all_the_programs_that_its_proofs_load() {
    let circuit = ArkworksCircuit::<Bn254>::new(40);
    let (groth16_key, (plonk_key, plonk_witness)) = (circuit.converted(), tiny_circuit());
    let loaded = |gpu: &Device| gpu.counters().unwrap().programs_loaded;
    for (proofs, precompute) in [(1, Precompute::None), (2, Precompute::AllWindows)] {
        let (gpu, log_size) = (testing::private_device(), groth16_key.log_size());
        let workload =
            Workload { log_size, witness_len: groth16_key.witness_len(), precompute, proofs };
        gpu.load_all(&groth16::Prover::<Bn254>::programs(&gpu, workload)).unwrap();
        let (ahead, prover) = (loaded(&gpu), groth16::Prover::new(&gpu, &groth16_key, precompute));
        prover.unwrap().prove_batch(&vec![&circuit.witness; proofs]).unwrap();
        assert_eq!((ahead, loaded(&gpu)), (15 + 3 * (proofs as u64 - 1), ahead));

        let (gpu, workload) =
            (testing::private_device(), Workload { log_size: 3, witness_len: 3, ..workload });
        gpu.load_all(&plonk::Prover::<Bn254>::programs(&gpu, workload)).unwrap();
        let (ahead, prover) = (loaded(&gpu), plonk::Prover::new(&gpu, &plonk_key, precompute));
        prover.unwrap().prove_batch(&vec![&plonk_witness; proofs]).unwrap();
        assert_eq!(loaded(&gpu), ahead);
    }
}
