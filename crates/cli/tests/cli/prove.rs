use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use ark_bn254::Fr;
use ark_ff::{BigInteger, Field, PrimeField};
use limbwise_circom::Protocol::{self, Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName, circuits, container};

use crate::folder::{Folder, PROVE, VERIFY};

fn proves_every_circuit(device: &str) {
    for circuit in [Groth16, Plonk].into_iter().flat_map(circuits) {
        let folder = Folder::new(&circuit);
        let theirs = folder.text("proof.json");
        assert_eq!(folder.expect(&format!("{PROVE} --device {device}"), 0, ""), "");
        assert_ne!(folder.text("proof.json"), theirs);
        folder.expect(VERIFY, 0, "valid");
        // snarkjs gets the libraries' proofs of every circuit.
        if circuit.name.ends_with("basket") {
            folder.submit(&format!("cli-{}-{}", device.replace(':', ""), circuit.name));
        }
    }
}

#[test]
fn proves_on_the_cpu() {
    proves_every_circuit("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn proves_on_the_gpu() {
    proves_every_circuit("cuda:0");
    let folder = Folder::new(&Circuit::example(Plonk, CurveName::Bn254));
    assert_eq!(folder.expect(PROVE, 0, ""), "");
    folder.expect("doctor", 0, "its NTT and MSM equal the CPU's");
    folder.expect(&format!("{PROVE} --device cuda:99"), 2, "there is no GPU 99");

    let folder = folder.with("LIMBWISE_NVRTC", "missing.so");
    folder.expect(PROVE, 0, "Proving on the CPU: no usable NVRTC");
    folder.expect(&format!("{PROVE} --device cuda:0"), 2, "pip install");
}

#[test]
#[ignore = "needs a GPU"]
fn proves_on_several_devices_and_in_little_memory() {
    for protocol in [Groth16, Plonk] {
        let folder = Folder::new(&Circuit::example(protocol, CurveName::Bn254));
        for options in ["--device cuda:0,cuda:0", "--device cuda:0 --max-device-memory 1MiB"] {
            assert_eq!(folder.expect(&format!("{PROVE} {options}"), 0, ""), "");
            folder.expect(VERIFY, 0, "valid");
        }
        folder.expect(
            &format!("{PROVE} --max-device-memory 1000"),
            2,
            "bytes on each device, and 1000 are",
        );
    }
}

#[test]
fn without_a_gpu_only_auto_moves_to_the_cpu_and_says_why() {
    let folder = Folder::without_gpu();
    let said = folder.expect(PROVE, 0, "Proving on the CPU: ");
    assert!(said.contains("no usable NVIDIA driver") || said.contains("no GPU 0"), "{said}");
    folder.expect(&format!("{PROVE} --device cuda:0"), 2, "error: cuda:0: ");
    folder.expect(&format!("{PROVE} --device gpu"), 2, "expected auto, cpu or cuda:N");
    folder.expect(&format!("{PROVE} --device cuda:0,cpu"), 2, "expected auto, cpu or cuda:N");
    folder.expect(
        &format!("{PROVE} --device cuda:0,cuda:1,cuda:2"),
        2,
        "1, 2, 4 or 8 devices, not 3",
    );
    folder.expect(&format!("{PROVE} --max-device-memory plenty"), 2, "--max-device-memory");
}

#[test]
fn doctor_says_how_to_mend_each_part() {
    let folder = Folder::without_gpu().with("LIMBWISE_CACHE", "key.json/below");
    let said = folder.expect("doctor", 2, "no GPU is usable");
    assert!(said.contains("ok       NVRTC: 1") && said.contains("set LIMBWISE_CACHE"), "{said}");
    folder.with("LIMBWISE_NVRTC", "key.json").expect("doctor", 2, "key.json cannot be loaded");
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    names_bad_input(Groth16);
    names_bad_input(Plonk);
}

fn names_bad_input(protocol: Protocol) {
    let folder =
        Folder::new(&Circuit::example(protocol, CurveName::Bn254)).with("CUDA_VISIBLE_DEVICES", "");
    let zkey = fs::read(folder.path("circuit.zkey")).unwrap();
    folder.write("cut.zkey", &zkey[..zkey.len() / 2]);
    folder.write(
        "bls.wtns",
        fs::read(Circuit::example(Plonk, CurveName::Bls12_381).witness()).unwrap(),
    );
    container::write(&folder.path("fflonk.zkey"), b"zkey", 1, &[(1, container::words([10]))])
        .unwrap();

    let good =
        Circuit::example(Plonk, CurveName::Bn254).plonk::<ark_bn254::Bn254>().1.values().to_vec();
    let write_witness = |name, claimed, values| folder.write_witness(name, claimed, values);
    write_witness("short.wtns", 3, container::canonical(good[..3].to_vec()));
    write_witness("boastful.wtns", 1 << 30, container::canonical(good.clone()));
    let mut wrong = good.clone();
    wrong[1..].iter_mut().for_each(|value| *value += Fr::ONE);
    write_witness("wrong.wtns", wrong.len(), container::canonical(wrong));
    write_witness("large.wtns", 1, Fr::MODULUS.to_bytes_le());

    for (inputs, cause) in [
        ("missing.zkey witness.wtns", "missing.zkey: No such file"),
        (". witness.wtns", "not a regular file"),
        ("witness.wtns circuit.zkey", "expected a proving key (.zkey), but this is a witness"),
        ("circuit.zkey key.json", "key.json: expected a witness (.wtns), but this is JSON"),
        ("cut.zkey witness.wtns", "cut.zkey: the file is truncated"),
        ("fflonk.zkey witness.wtns", "it is for fflonk"),
        ("circuit.zkey bls.wtns", "it is for BLS12-381, and BN254 is expected"),
        ("circuit.zkey short.wtns", "the witness has 3 values"),
        ("circuit.zkey boastful.wtns", "as the header claims"),
        ("circuit.zkey wrong.wtns", "does not satisfy the circuit"),
        ("circuit.zkey large.wtns", "entry 0 of the witness is not below the modulus"),
    ] {
        folder.expect(&format!("prove {inputs} proof.json new.json"), 2, cause);
    }
}

#[test]
fn a_key_that_contradicts_itself_writes_no_proof() {
    let folder = Folder::without_gpu();
    let mut zkey = fs::read(folder.path("circuit.zkey")).unwrap();
    // The header comes last, and ends with S2, S3 and X_2.
    let end = zkey.len() - 128;
    zkey[end - 128..end].rotate_left(64);
    folder.write("circuit.zkey", zkey);
    folder.expect(PROVE, 2, "the new proof does not verify");
}

#[test]
fn bad_outputs_are_refused_before_the_work() {
    let folder = Folder::without_gpu();
    symlink("witness.wtns", folder.path("link")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    fs::copy(folder.path("witness.wtns"), folder.path("second.wtns")).unwrap();
    for (outputs, cause) in [
        ("proof.json missing/public.json", "cannot write missing/public.json"),
        ("proof.json .", "not a regular file"),
        ("new/ public.json", "not a regular file"),
        ("new/. public.json", "not a regular file"),
        ("/dev/stdout public.json", "not a regular file"),
        ("second.wtns public.json", "it holds a .wtns file"),
        ("loop public.json", "its links form a loop"),
        ("same.json ./same.json", "names the same file"),
        ("circuit.zkey public.json", "names the same file"),
        ("proof.json link", "names the same file"),
    ] {
        let said = folder.expect(&format!("prove circuit.zkey witness.wtns {outputs}"), 2, cause);
        assert!(!said.contains("Proving"), "{said}");
    }
}

#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    let folder = Folder::without_gpu();
    symlink("proof.json", folder.path("link")).unwrap();
    fs::set_permissions(folder.path("proof.json"), fs::Permissions::from_mode(0o640)).unwrap();
    let theirs = folder.text("proof.json");
    symlink("new.json", folder.path("dangling")).unwrap();
    folder.expect("prove circuit.zkey witness.wtns link dangling", 0, "");
    folder.expect("verify key.json new.json proof.json", 0, "valid");
    assert!(folder.path("link").is_symlink() && folder.text("proof.json") != theirs);
    assert_eq!(
        fs::metadata(folder.path("proof.json")).unwrap().permissions().mode() & 0o777,
        0o640
    );
}
