//! Keys whose set-up has had no contribution.

use std::fs;

use ark_bn254::Bn254;
use limbwise_circom::groth16::{Proof, VerificationKey};
use limbwise_circom::{Protocol, public_to_json};
use limbwise_fixtures::Circuit;

use crate::folder::{Folder, PROVE, VERIFY};

fn without_contribution(protocol: Protocol) -> Folder {
    Folder::new(&Circuit::without_contribution(protocol)).with("CUDA_VISIBLE_DEVICES", "")
}

#[test]
fn a_forgery_is_valid_only_with_the_flag() {
    let folder = Folder::groth16();
    folder.edit("key.json", |key| key["vk_delta_2"] = key["vk_gamma_2"].clone());
    let key = VerificationKey::<Bn254>::from_json(folder.text("key.json").as_bytes()).unwrap();
    let forged = Proof::<Bn254> { a: key.alpha_g1, b: key.beta_g2, c: -key.public_bases[0] };
    folder.write("proof.json", forged.to_json());
    folder.write("public.json", public_to_json(&vec![ark_bn254::Fr::from(0); key.public_len()]));

    let said = folder.expect(VERIFY, 2, "key.json: the key has had no phase 2 contribution");
    assert!(
        said.contains("limbwise zkey contribute") && said.contains("--allow-test-key"),
        "{said}"
    );
    folder.expect(&format!("{VERIFY} --allow-test-key"), 0, "valid");
}

#[test]
fn groth16_proves_under_a_test_key_and_does_not_verify() {
    let folder = without_contribution(Protocol::Groth16);
    folder.expect(PROVE, 0, "");
    folder.expect("prove-many circuit.zkey . witness.wtns", 0, "Proved 1 of 1");
    folder.expect(VERIFY, 2, "powers of tau have had no contribution");
    folder.expect(&format!("{VERIFY} --allow-test-key"), 0, "valid");
}

#[test]
fn plonk_neither_proves_nor_verifies_under_a_test_key() {
    let folder = without_contribution(Protocol::Plonk);
    fs::remove_file(folder.path("proof.json")).unwrap();
    let many = "prove-many circuit.zkey . witness.wtns";
    for command in [PROVE, many, VERIFY] {
        let said = folder.expect(command, 2, "powers of tau have had no contribution (X_2 is ±1)");
        assert!(said.contains("snarkjs powersoftau contribute"), "{said}");
        folder.expect(&format!("{command} --allow-test-key"), 0, "");
    }
}
