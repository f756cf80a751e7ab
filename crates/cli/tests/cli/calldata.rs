//! `limbwise zkey export soliditycalldata`.

use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName, submit_verdict};

use crate::folder::Folder;

const EXPORT: &str = "zkey export soliditycalldata";

#[test]
fn snarkjs_prints_the_same_calldata() {
    let examples = |protocol| CurveName::ALL.map(|curve| Circuit::example(protocol, curve));
    for circuit in [Groth16, Plonk].into_iter().flat_map(examples) {
        let folder = Folder::new(&circuit);
        let (ours, names) = (folder.run(EXPORT, 0), ["public.json", "proof.json"]);
        assert!(ours.starts_with("[\"0x") && ours.ends_with("4e20\"]\n"), "{ours}");
        let texts = names.map(|name| folder.text(name));
        let files = [0, 1].map(|index| (names[index], texts[index].as_bytes()));
        submit_verdict(&format!("calldata-{}", circuit.name), EXPORT, &files, &ours);
    }
}

#[test]
fn a_proof_needs_no_label_and_each_error_names_its_file() {
    let folder = Folder::groth16();
    let labelled = folder.run("zkesc", 0);
    folder.edit("proof.json", |proof| {
        proof.as_object_mut().unwrap().retain(|name, _| name.starts_with("pi_"))
    });
    assert_eq!(folder.run("generatecall", 0), labelled);
    folder.expect("zkesc public.json public.json", 2, "public.json: expected a proof");
    folder.expect("zkesc key.json proof.json", 2, "key.json: expected an array of public signals");
}
