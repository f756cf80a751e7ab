//! The Groth16 prover and verifier, against snarkjs and ark-groth16.

use std::fs;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ec::AffineRepr;
use ark_ff::Field;
use limbwise_circom::Protocol::Groth16;
use limbwise_circom::groth16::{Proof, ProvingKey};
use limbwise_circom::{Curve, Witness, WitnessError, public_to_json};
use limbwise_fixtures::{
    ArkworksCircuit, Circuit, CurveName, assert_refused, circuits, rng, submit_proof,
};
use limbwise_host_ref::Rejection;
use limbwise_host_ref::groth16::{
    Blinding, PreparedKey, Sums, prove, prove_with_rng, verify, verify_allowing_test_key,
};

fn agrees_with_snarkjs<E: Curve>(circuit: &Circuit) {
    let (key, witness) = circuit.groth16::<E>();
    let (public, verifier) = (key.public_signals(&witness).unwrap(), key.verification_key());
    // The circuits of `$LIMBWISE_VECTORS` may have had no contribution.
    let verify = if circuit.name.ends_with("basket") { verify } else { verify_allowing_test_key };
    let theirs = Proof::from_json(&fs::read(circuit.proof()).unwrap()).unwrap();
    let [ours, other] = [(); 2].map(|()| prove(&key, &witness).unwrap());
    for proof in [&theirs, &ours] {
        verify(verifier, public, proof).unwrap();
    }
    let label = format!("cpu-{}", circuit.name);
    submit_proof(&label, &verifier.to_json(), &public_to_json(public), &ours.to_json());

    // A mixture of two proofs fails only if each point is blinded afresh.
    let fails =
        |public: &[_], proof| matches!(verify(verifier, public, &proof), Err(Rejection::Pairing));
    assert!(fails(public, Proof { a: other.a, ..ours }));
    assert!(fails(public, Proof { b: other.b, ..ours }));
    assert!(fails(public, Proof { c: other.c, ..ours }));
    for index in 0..public.len() {
        let mut claimed = public.to_vec();
        claimed[index] += E::ScalarField::ONE;
        assert!(fails(&claimed, theirs.clone()), "public signal {index}");
    }
    assert!(matches!(verify(verifier, &public[1..], &ours), Err(Rejection::PublicSignals { .. })));
    let mut off_curve = ours;
    off_curve.c.x += E::BaseField::ONE;
    assert!(matches!(verify(verifier, public, &off_curve), Err(Rejection::Malformed(_))));
}

#[test]
fn snarkjs_proofs_and_ours_verify_and_no_mixture_does() {
    for circuit in circuits(Groth16) {
        match circuit.curve {
            CurveName::Bn254 => agrees_with_snarkjs::<Bn254>(&circuit),
            CurveName::Bls12_381 => agrees_with_snarkjs::<Bls12_381>(&circuit),
        }
    }
}

fn proves_as_arkworks_does<E: Curve>(constraints: usize) {
    let circuit = ArkworksCircuit::<E>::new(constraints);
    let (key, witness) = (circuit.converted(), &circuit.witness);
    let proof = prove_with_rng(&key, witness, &mut rng(5)).unwrap();
    verify(key.verification_key(), key.public_signals(witness).unwrap(), &proof).unwrap();
    circuit.assert_proved_as_arkworks_does(proof, 5);
}

/// The instance takes three rows, so 13 constraints fill a domain of 16 exactly.
#[test]
fn proofs_equal_those_of_ark_groth16() {
    for constraints in [0, 1, 13, 14] {
        proves_as_arkworks_does::<Bn254>(constraints);
    }
    proves_as_arkworks_does::<Bls12_381>(40);
}

/// The sums are those of a valid proof for zero signals whose A is at infinity. They can be written
/// down because α is at hand, and δ = γ = β in this key.
#[test]
fn a_proof_whose_a_is_at_infinity_is_blinded_too() {
    let mut parts = ArkworksCircuit::<Bn254>::new(1).converted().into_parts();
    let public = &mut parts.verification_key;
    (public.beta_g2, public.gamma_g2) = (public.delta_g2, public.delta_g2);
    let (alpha, constant) = (public.alpha_g1.into_group(), public.public_bases[0]);
    let (b, c) = (public.delta_g2 * Fr::from(7), -alpha - constant);
    parts.reduction = limbwise_circom::groth16::Reduction::Snarkjs;
    parts.h.push(Default::default());
    let key = PreparedKey::new(&ProvingKey::new(parts).unwrap());

    let [first, second] = [1, 2].map(|seed| {
        let blinding = Blinding::draw(&mut rng(seed));
        let sums = Sums { a: -alpha, b, blinding: &blinding };
        assert_eq!(format!("{blinding:?} {sums:?}"), "Blinding { .. } Sums { .. }");
        key.statements(vec![&[Fr::from(0); 2]]).blind(&[sums]).finish(&[c]).remove(0).unwrap()
    });
    assert!(first.a != second.a && first.b != second.b && first.c != second.c);
}

#[test]
fn a_wrong_witness_is_found_by_the_matrix_c_or_else_by_the_pairing() {
    let altered = |witness: &Witness<Bn254>| {
        let mut values = witness.values().to_vec();
        *values.last_mut().unwrap() += Fr::ONE;
        Witness::new(values)
    };
    let circuit = ArkworksCircuit::new(9);
    let refusal = prove(&circuit.converted(), &altered(&circuit.witness));
    assert_eq!(refusal, Err(WitnessError::constraint(8)));

    let (key, witness) = Circuit::example(Groth16, CurveName::Bn254).groth16::<Bn254>();
    assert_eq!(prove(&key, &altered(&witness)), Err(WitnessError::Unsatisfied));
    assert_refused(prove(&key, &circuit.witness), "the witness has 12 values");
}

#[test]
fn matrices_that_are_not_the_keys_are_refused() {
    let ArkworksCircuit::<Bn254> { key, mut matrices, .. } = ArkworksCircuit::new(9);
    let convert = |matrices: &[_]| ProvingKey::from_arkworks(&key, matrices);
    assert_refused(convert(&matrices[..2]), "expected A, B and C, got 2");
    assert_refused(convert(&ArkworksCircuit::<Bn254>::new(14).matrices), "bases of H: expected 31");
    matrices[2][4].push((Fr::ONE, 1 << 32));
    assert_refused(convert(&matrices), "row 4 of C: expected a signal below 12");
    matrices[1].pop();
    assert_refused(convert(&matrices), "constraints: expected 9, as in A, got 8");
}
