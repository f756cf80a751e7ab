use std::fs;

use ark_bn254::{Bn254, Fr};
use ark_ff::Field;
use limbwise_circom::Protocol::{self, Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName, container};

use crate::folder::Folder;

/// Three good witnesses, two of them of one name, among three bad ones.
fn proves_the_good_and_reports_the_bad(protocol: Protocol, device: &str) {
    let folder = Folder::new(&Circuit::example(protocol, CurveName::Bn254));
    for name in ["a", "b"] {
        fs::create_dir(folder.path(name)).unwrap();
        fs::copy(folder.path("witness.wtns"), folder.path(name).join("same.wtns")).unwrap();
    }
    let mut values = Circuit::example(Plonk, CurveName::Bn254).plonk::<Bn254>().1.values().to_vec();
    values[1] += Fr::ONE;
    folder.write_witness("wrong.wtns", values.len(), container::canonical(values));
    folder.write("empty.wtns", "");

    let witnesses = "wrong.wtns a/same.wtns missing.wtns witness.wtns empty.wtns b/same.wtns";
    let said =
        folder.run(&format!("prove-many circuit.zkey new/out {witnesses} --device {device}"), 2);
    for line in [
        "error: wrong.wtns: ",
        "does not satisfy the circuit",
        "error: missing.wtns: No such file",
        "error: empty.wtns: expected a witness",
        "b/same.wtns -> new/out/b-same.proof.json",
        "Proved 3 of 6 in ",
        "no proof for 3 of the witnesses",
    ] {
        assert!(said.contains(line), "{said:?} does not say {line:?}");
    }
    assert_eq!(fs::read_dir(folder.path("new/out")).unwrap().count(), 6);
    for name in ["a-same", "b-same", "witness"] {
        let verify =
            format!("verify key.json new/out/{name}.public.json new/out/{name}.proof.json");
        folder.expect(&verify, 0, "valid");
    }
}

#[test]
fn on_the_cpu() {
    proves_the_good_and_reports_the_bad(Groth16, "cpu");
    proves_the_good_and_reports_the_bad(Plonk, "cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn on_one_device_and_on_three() {
    proves_the_good_and_reports_the_bad(Groth16, "cuda:0,cuda:0,cuda:0");
    proves_the_good_and_reports_the_bad(Plonk, "cuda:0");

    // So many repay the precomputation.
    let (folder, witnesses) =
        (Folder::new(&Circuit::example(Groth16, CurveName::Bn254)), ["witness.wtns"; 70]);
    folder.expect(
        &format!("prove-many circuit.zkey out {} --device cuda:0", witnesses.join(" ")),
        0,
        "Proved 70 of 70",
    );
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 140);
}

#[test]
fn a_later_run_replaces_only_proofs_of_the_same_statement() {
    let (folder, prove) = (Folder::groth16(), "prove-many circuit.zkey . witness.wtns");
    folder.expect(prove, 0, "Proved 1 of 1");
    let first = folder.text("witness.proof.json");
    folder.expect(prove, 0, "witness.wtns -> ./witness.proof.json");
    assert_ne!(folder.text("witness.proof.json"), first);

    // The same signals, under another key.
    fs::copy(Circuit::example(Plonk, CurveName::Bn254).zkey(), folder.path("other.zkey")).unwrap();
    folder.expect(
        "prove-many other.zkey . witness.wtns",
        2,
        "witness.proof.json is of another circuit",
    );
    folder.edit("witness.public.json", |public| public[0] = "5".into());
    folder.expect(prove, 2, "witness.public.json is of another circuit or other public signals");
}

#[test]
fn a_bad_key_or_folder_stops_it_before_any_proof() {
    let folder = Folder::groth16();
    for (arguments, cause) in [
        ("circuit.zkey out", "<WITNESS.wtns>"),
        ("circuit.zkey witness.wtns witness.wtns", "expected a folder for the proofs"),
        ("circuit.zkey missing.wtns witness.wtns", "expected a folder for the proofs"),
        ("circuit.zkey key.json/out witness.wtns", "cannot write in key.json/out"),
        ("witness.wtns out witness.wtns", "expected a proving key"),
        ("circuit.zkey . witness.wtns --device cuda:0,cuda:1", "error: cuda:0: "),
    ] {
        folder.expect(&format!("prove-many {arguments}"), 2, cause);
    }
}
