//! The witnesses of circuits over circomlib are those of snarkjs.

use std::fs::{self, File};
use std::thread;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::{Curve, Protocol, Witness};
use limbwise_fixtures::{Circuit, CurveName, assert_refused, layout};
use limbwise_witness::{Arithmetic, Error, Limits, Program};
use serde_json::json;

use crate::sample::{Sample, run, wtns};

fn check_rewritten(name: &str) {
    let sample = Sample::new(name);
    let program = sample.program();
    assert_eq!(program.arithmetic(), Arithmetic::Fast);
    sample.check(&program);
    // The second run is in a used instance.
    sample.check(&program);
}

#[test]
fn an_eddsa_signature() {
    check_rewritten("eddsa-bn128");
}

#[test]
fn a_sparse_merkle_proof() {
    check_rewritten("smt-bn128");
}

#[test]
fn a_sha256_block() {
    check_rewritten("sha256_block-bls12381");
}

fn check_basket<E: Curve, Other: Curve>(curve: CurveName) {
    let circuit = Circuit::example(Protocol::Groth16, curve);
    let program = Program::open(circuit.wasm(), Limits::default()).unwrap();
    let output = run(&program, fs::read(circuit.input()).unwrap()).unwrap();
    assert_eq!(wtns(&output), fs::read(circuit.witness()).unwrap());
    let expected = Witness::<E>::read(File::open(circuit.witness()).unwrap()).unwrap();
    assert_eq!(output.to_witness::<E>().unwrap(), expected);
    assert_eq!(program.witness_len(), Some(expected.values().len()));
    assert_refused(output.to_witness::<Other>(), &format!("it is for {}", E::ID));
}

#[test]
fn the_basket_on_bn254() {
    check_basket::<Bn254, Bls12_381>(CurveName::Bn254);
}

#[test]
fn the_basket_on_bls12_381() {
    check_basket::<Bls12_381, Bn254>(CurveName::Bls12_381);
}

#[test]
fn a_division_with_its_log_and_its_failures() {
    for name in ["division-bn128", "division-goldilocks"] {
        let sample = Sample::new(name);
        let program = sample.program();
        let output = run(&program, sample.file(layout::INPUT)).unwrap();
        assert_eq!(output.log(), "dividing 1000000007 by 97\n");

        let error = run(&program, r#"{"dividend": 98765432109876, "divisor": 3}"#).unwrap_err();
        let Error::Assertion { message, log, .. } = &error else { panic!("{error}") };
        let chain = Vec::from_iter(message.lines());
        assert!(chain[0].starts_with("Error in template Num2Bits_"), "{message}");
        assert!(chain[1].starts_with("Error in template Division_"), "{message}");
        assert!(chain[1].ends_with(" line: 16"), "{message}");
        assert_eq!(log.as_str(), "dividing 98765432109876 by 3\n");
        assert!(error.is_input_fault());
        assert!(!format!("{error} {error:?}").contains("98765"));

        // A dividend of several limbs takes another path.
        for dividend in [5, -5] {
            let json = json!({"dividend": dividend, "divisor": 0}).to_string();
            let error = run(&program, json).unwrap_err();
            assert!(
                matches!(error, Error::DivisionByZero { .. }) && error.is_input_fault(),
                "{error}"
            );
            assert!(error.log().starts_with("dividing "), "{:?}", error.log());
        }
        sample.check(&program);
    }
}

#[test]
fn a_witness_over_goldilocks_is_for_no_curve() {
    let sample = Sample::new("division-goldilocks");
    let output = run(&sample.program(), sample.file(layout::INPUT)).unwrap();
    assert_refused(output.to_witness::<Bn254>(), "of order 18446744069414584321");
}

#[test]
fn threads_share_a_program_and_fail_alone() {
    let sample = Sample::new("division-bn128");
    let program = sample.program();
    thread::scope(|scope| {
        for thread in 0..16u64 {
            let (sample, program) = (&sample, program.clone());
            scope.spawn(move || {
                for round in 0..20 {
                    let (quotient, divisor) = (1000 * thread + round, thread + 1);
                    let json = json!({"dividend": quotient * divisor, "divisor": divisor});
                    let output = run(&program, json.to_string()).unwrap();
                    let witness = output.to_witness::<Bn254>().unwrap();
                    assert_eq!(witness.values()[..4], [1, quotient, 0, 1].map(Into::into));
                    assert_refused(run(&program, r#"{"dividend": -1, "divisor": 1}"#), "assertion");
                    sample.check(&program);
                }
            });
        }
    });
}
