//! The commands of a trusted set-up. `limbwise-setup` tests what their files contain.

use std::fs::{self, File};

use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName, circuits, submit_verdict};
use serde_json::Value;

use crate::folder::{Folder, PROVE, VERIFY};

const SETUP: &str = "groth16 setup circuit.r1cs powersoftau.ptau circuit_0000.zkey";
const VERIFY_KEY: &str = "zkey verify circuit.r1cs powersoftau.ptau circuit.zkey";

/// The inputs have snarkjs' default names.
fn with_inputs(circuit: &Circuit) -> Folder {
    let folder = Folder::new(circuit).with("CUDA_VISIBLE_DEVICES", "");
    folder.write("circuit.r1cs", fs::read(circuit.r1cs()).unwrap());
    folder.write("powersoftau.ptau", fs::read(circuit.ptau()).unwrap());
    folder
}

fn example() -> Folder {
    with_inputs(&Circuit::example(Groth16, CurveName::Bn254))
}

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.path(name)).unwrap()
}

#[test]
fn a_ceremony_ends_in_a_proof_and_in_a_key_that_snarkjs_accepts() {
    let folder = example();
    folder.run(SETUP, 0);
    folder.expect(SETUP, 0, "still needs a contribution");
    let said = folder.run("zkey contribute circuit_0000.zkey next.zkey -e=hunter2 -name=Ann -v", 0);
    assert!(said.contains("applying the secret") && !said.contains("warning"), "{said}");
    assert!(!said.contains("hunter2"));
    let hash = String::from_iter(said.split_inclusive('\n').skip(6).take(4));
    folder.expect("zkey beacon next.zkey circuit.zkey 0x0102 10 -n=Last\nZKey\tOk!", 0, "Hash");

    let said = folder.expect(VERIFY_KEY, 0, &format!("contribution #1 Ann:\n{hash}"));
    assert!(said.contains("#2 Last\\nZKey\\tOk!:") && said.contains("generator: 0102\n"), "{said}");
    let files = ["circuit.r1cs", "powersoftau.ptau", "circuit.zkey"]
        .map(|name| (name, bytes(&folder, name)));
    let files = files.each_ref().map(|(name, contents)| (*name, &contents[..]));
    submit_verdict("ceremony", VERIFY_KEY, &files, &format!("contribution #1 Ann: {hash}"));

    folder.run("zkey export verificationkey circuit.zkey key.json", 0);
    folder.run(&format!("groth16 {PROVE}"), 0);
    folder.expect(&format!("groth16 {VERIFY}"), 0, "valid");
}

#[test]
fn a_small_job_opens_no_gpu_unless_it_is_asked_for() {
    let folder = example();
    let said = folder.expect(&format!("{SETUP} --verbose"), 0, "the job is small");
    assert!(!said.contains("Working on the CPU"), "{said}");
    folder.expect(&format!("{SETUP} --device cuda:0"), 2, "cuda:0");

    // The size of the input decides, before anything is read.
    File::create(folder.path("large.r1cs")).unwrap().set_len(1 << 32).unwrap();
    let output = folder.command("groth16 setup large.r1cs").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("Working on the CPU: "));
}

#[test]
fn every_exported_key_equals_that_of_snarkjs() {
    let json = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    for circuit in [circuits(Groth16), circuits(Plonk)].concat() {
        let folder = Folder::new(&circuit);
        let exported = folder.run("zkey export verificationkey circuit.zkey -", 0);
        assert_eq!(json(exported), json(folder.text("key.json")), "{}", circuit.name);
    }
}

#[test]
fn the_short_commands_and_default_names_of_snarkjs_work() {
    let folder = with_inputs(&Circuit::example(Plonk, CurveName::Bn254));
    let expected = bytes(&folder, "circuit.zkey");
    fs::remove_file(folder.path("circuit.zkey")).unwrap();
    folder.expect("pks", 0, "PLONK gates: ");
    assert!(bytes(&folder, "circuit.zkey") == expected);

    folder.run("zkey new", 0);
    folder.expect("zkb circuit_0000.zkey circuit_final.zkey ff 10", 0, "only beacons");
    folder.expect("zkey verify r1cs", 0, "ZKey Ok!");
    folder.run("zkev", 0);
    folder.run("-v zkey export verificationKey", 0);
    assert!(folder.text("circuit_vk.json").contains("groth16"));
}

#[test]
fn a_key_on_standard_output_is_not_mixed_with_the_report() {
    let folder = example();
    folder.run(SETUP, 0);
    let piped = folder.command("groth16 setup circuit.r1cs powersoftau.ptau -").output().unwrap();
    assert!(piped.stdout == bytes(&folder, "circuit_0000.zkey"));
    assert!(String::from_utf8(piped.stderr).unwrap().contains("Circuit Hash"));
}

#[test]
fn powers_without_a_contribution_get_a_warning() {
    let folder = with_inputs(&Circuit::without_contribution(Groth16));
    for command in [SETUP, "plonk setup", "zkey contribute circuit_0000.zkey next.zkey"] {
        folder.expect(command, 0, "powers of tau have had no contribution");
    }
}

#[test]
fn a_changed_key_is_rejected_with_status_1() {
    let folder = example();
    let mut key = bytes(&folder, "circuit.zkey");
    let middle = key.len() - 2000;
    key[middle] ^= 1;
    folder.write("circuit.zkey", key);
    folder.expect(VERIFY_KEY, 1, "The key is rejected: base ");
    folder.expect("zkey contribute circuit.zkey next.zkey", 2, "circuit.zkey: base ");
}

/// `expect` checks that each failure leaves every file as it was.
#[test]
fn a_mistake_names_its_file_and_changes_nothing() {
    let folder = example();
    folder.write("cut.ptau", &bytes(&folder, "powersoftau.ptau")[..100_000]);
    for (command, says) in [
        ("groth16 setup circuit.r1cs cut.ptau new.zkey", "cut.ptau: the file is truncated"),
        ("powersoftau prepare phase2 cut.ptau powersoftau.ptau", "cut.ptau: the file is truncated"),
        (
            "plonk setup powersoftau.ptau circuit.r1cs new.zkey",
            "powersoftau.ptau: expected a constraint",
        ),
        ("groth16 setup circuit.r1cs powersoftau.ptau circuit.zkey", "a key with contributions"),
        ("plonk setup", "cannot write circuit.zkey: it holds a key with contributions"),
        ("plonk setup missing.r1cs", "missing.r1cs: No such file"),
        ("plonk setup circuit.r1cs - new.zkey", "standard input: this is not a regular file"),
        ("plonk setup circuit.r1cs powersoftau.ptau circuit.r1cs", "something other than a key"),
        ("plonk setup circuit.r1cs powersoftau.ptau /dev/full", "cannot write /dev/full: No space"),
        ("plonk setup --device cuda:0,cuda:1", "one device, not 2"),
        ("powersoftau prepare phase2 powersoftau.ptau circuit.zkey", "other than powers of tau"),
        ("zkey export verificationkey circuit.zkey circuit.zkey", "other than a verification key"),
        ("zkey export verificationkey circuit.zkey proof.json", "other than a verification key"),
        ("zkey beacon circuit.zkey new.zkey 0g 10", "the beacon's hash: Invalid character"),
        ("zkey beacon circuit.zkey new.zkey 00 9", "expected 10 to 63, got 9"),
        (
            "zkey verify circuit.r1cs powersoftau.ptau witness.wtns",
            "witness.wtns: expected a proving key",
        ),
    ] {
        folder.expect(command, 2, says);
    }
}
