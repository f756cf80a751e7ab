//! The commands that start from an input: `wtns calculate`, `fullprove` and `prove-many --wasm`.

use std::fs;

use limbwise_circom::Protocol::{self, Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName};
use serde_json::json;

use crate::folder::{Folder, VERIFY};

const FULLPROVE: &str = "fullprove input.json circuit.wasm circuit.zkey proof.json public.json";

fn with_inputs(protocol: Protocol, curve: CurveName) -> Folder {
    let circuit = Circuit::example(protocol, curve);
    let folder = Folder::new(&circuit);
    folder.write("circuit.wasm", fs::read(circuit.wasm()).unwrap());
    folder.write("input.json", fs::read(circuit.input()).unwrap());
    folder
}

#[test]
fn the_witness_is_that_of_snarkjs_under_each_name_of_the_command() {
    for (curve, command) in CurveName::ALL.into_iter().zip(["wtns calculate", "wc"]) {
        let folder = with_inputs(Groth16, curve);
        let theirs = fs::read(folder.path("witness.wtns")).unwrap();
        folder.write("witness.wtns", &theirs[..4]);
        assert_eq!(folder.run(command, 0), "");
        assert_eq!(fs::read(folder.path("witness.wtns")).unwrap(), theirs);

        let mut piped = folder.command("wtns calculate circuit.wasm - -");
        let input = fs::File::open(folder.path("input.json")).unwrap();
        assert_eq!(piped.stdin(input).output().unwrap().stdout, theirs);
    }
}

#[test]
fn fullprove_goes_from_an_input_to_a_proof_that_snarkjs_accepts() {
    for (protocol, curve, name) in
        [(Groth16, CurveName::Bn254, "groth16"), (Plonk, CurveName::Bls12_381, "plonk")]
    {
        let folder = with_inputs(protocol, curve);
        folder.edit("input.json", |input| input["budget"] = "0x7530".into());
        assert_eq!(folder.run(&format!("{name} {}", FULLPROVE.replace("fullp", "fullP")), 0), "");
        assert!(folder.text("public.json").contains("\"30000\""));
        folder.expect(&format!("{name} {VERIFY}"), 0, "valid");
        folder.submit(&format!("cli-fullprove-{name}"));
    }
}

#[test]
fn the_files_have_the_default_names_of_snarkjs_and_the_protocol_must_be_the_named_one() {
    for (protocol, key, [own, other]) in
        [(Groth16, "circuit_final.zkey", ["g16", "pk"]), (Plonk, "circuit.zkey", ["pk", "g16"])]
    {
        let folder = with_inputs(protocol, CurveName::Bn254);
        fs::rename(folder.path("circuit.zkey"), folder.path(key)).unwrap();
        fs::rename(folder.path("key.json"), folder.path("verification_key.json")).unwrap();
        for command in ["p", "f"] {
            fs::remove_file(folder.path("proof.json")).unwrap();
            folder.run(&format!("{own}{command}"), 0);
            folder.expect(&format!("{own}v"), 0, "valid");
        }
        let mismatch = format!("it is for {protocol}");
        folder.expect(&format!("{other}p {key}"), 2, &mismatch);
        folder.expect(&format!("{other}v"), 2, &mismatch);
    }
}

#[test]
fn a_bad_input_or_program_is_named_and_changes_nothing() {
    let folder = with_inputs(Groth16, CurveName::Bn254);
    let other = Circuit::example(Groth16, CurveName::Bls12_381);
    folder.write("bls.wasm", fs::read(other.wasm()).unwrap());
    for (name, signal, value) in [
        ("poor.json", "budget", json!(1)),
        ("short.json", "price", json!([1, 2])),
        ("unknown.json", "pepper", json!(1)),
        ("rounded.json", "salt", json!(1e40)),
    ] {
        folder.write(name, folder.text("input.json"));
        folder.edit(name, |input| input[signal] = value);
    }
    folder.write("missing.json", folder.text("input.json"));
    folder.edit("missing.json", |input| _ = input.as_object_mut().unwrap().remove("salt"));

    for (files, cause) in [
        ("poor.json circuit.wasm", "poor.json: the input fails an assertion"),
        ("poor.json circuit.wasm", "Basket"),
        ("short.json circuit.wasm", "\"price\": expected 5 values, got 2"),
        ("unknown.json circuit.wasm", "no input \"pepper\""),
        ("rounded.json circuit.wasm", "rounded.json: input \"salt\""),
        ("missing.json circuit.wasm", "the input lacks 1 of"),
        ("circuit.wasm input.json", "circuit.wasm: "),
        ("input.json circuit.zkey", "circuit.zkey: expected a witness program"),
        ("input.json bls.wasm", "it is for BLS12-381"),
    ] {
        folder.expect(&format!("fullprove {files} circuit.zkey"), 2, cause);
    }
    folder.expect(
        &format!("{FULLPROVE} --max-witness-memory 1KiB"),
        2,
        "more memory than its limit",
    );
    folder.expect("wc circuit.wasm input.json circuit.zkey", 2, "something other than a witness");
}

fn proves_many_inputs(protocol: Protocol, count: usize, device: &str) {
    let folder = with_inputs(protocol, CurveName::Bn254);
    let names = Vec::from_iter((0..count).map(|index| format!("{index}.json")));
    for (index, name) in names.iter().enumerate() {
        folder.write(name, folder.text("input.json"));
        folder.edit(name, |input| {
            input["budget"] = if index == 1 { 1 } else { 20_000 + index }.into()
        });
    }
    let inputs = names.join(" ");
    let said = folder.run(
        &format!("prove-many circuit.zkey out --wasm circuit.wasm {inputs} --device {device}"),
        2,
    );
    assert!(said.contains("error: 1.json: the input fails an assertion"), "{said}");
    assert!(said.contains(&format!("Proved {} of {count}", count - 1)), "{said}");
    for index in [0, 2, count - 1] {
        for file in ["public.json", "proof.json"] {
            folder.write(file, folder.text(&format!("out/{index}.{file}")));
        }
        assert!(folder.text("public.json").contains(&format!("\"{}\"", 20_000 + index)));
        folder.expect(VERIFY, 0, "valid");
    }
    folder.submit(&format!("cli-many-{protocol}-{}", device.replace(':', "")));
    folder.expect("prove-many circuit.zkey out 0.json", 2, "add --wasm");
}

#[test]
fn prove_many_takes_inputs_and_a_bad_one_fails_alone() {
    proves_many_inputs(Groth16, 5, "cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn prove_many_takes_more_inputs_than_one_batch_holds() {
    proves_many_inputs(Groth16, 600, "cuda:0");
    proves_many_inputs(Plonk, 300, "cuda:0");
}

#[test]
#[ignore = "needs a GPU"]
fn after_warm_no_command_compiles_a_kernel() {
    let folder = with_inputs(Groth16, CurveName::Bn254).with("LIMBWISE_CACHE", "cache");
    let said = folder.expect("warm circuit.zkey --verbose", 0, "The kernels are in cache.");
    assert!(said.contains("compiling kernels for the cache: 1 of "), "{said}");
    let entries = || fs::read_dir(folder.path("cache")).unwrap().count();
    let warmed = entries();
    folder.run("prove circuit.zkey --device cuda:0", 0);
    for count in [3, 300] {
        let witnesses = vec!["witness.wtns"; count].join(" ");
        folder.run(&format!("prove-many circuit.zkey {count} {witnesses} --device cuda:0"), 0);
    }
    assert_eq!(entries(), warmed);
}

#[test]
fn warm_needs_a_key_a_gpu_and_a_cache() {
    let folder = Folder::groth16();
    folder.expect("warm witness.wtns", 2, "expected a proving key");
    folder.expect("warm circuit.zkey", 2, "kernels are compiled for a GPU: ");
    folder.with("LIMBWISE_CACHE", "key.json/below").expect(
        "warm circuit.zkey",
        2,
        "set LIMBWISE_CACHE",
    );
}
