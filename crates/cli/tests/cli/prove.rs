//! `limbwise prove` and `limbwise doctor`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use ark_bn254::Fr;
use ark_ff::{BigInteger, Field, PrimeField};
use limbwise_circom::Protocol::{self, Groth16, Plonk};
use limbwise_circom::container;
use limbwise_fixtures::{Circuit, CurveName};

use crate::folder::{Folder, PROVE, VERIFY};

/// The libraries' own tests prove the other circuits.
fn proves_each_example(device: &str) {
    let examples = |protocol| CurveName::ALL.map(|curve| Circuit::example(protocol, curve));
    for circuit in [Groth16, Plonk].into_iter().flat_map(examples) {
        let folder = Folder::new(&circuit);
        let theirs = folder.text("proof.json");
        assert_eq!(folder.expect(&format!("{PROVE} --device {device}"), 0, ""), "");
        assert_ne!(folder.text("proof.json"), theirs);
        folder.expect(VERIFY, 0, "valid");
        folder.submit(&format!("cli-{}-{}", device.replace(':', ""), circuit.name));
    }
}

#[test]
fn proves_on_the_cpu() {
    proves_each_example("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn proves_on_the_gpu() {
    proves_each_example("cuda:0");
    let folder = Folder::new(&Circuit::example(Plonk, CurveName::Bn254));
    assert_eq!(folder.expect(PROVE, 0, ""), "");
    folder.expect("doctor", 0, "its NTT and MSM equal the CPU's");
    folder.expect(&format!("{PROVE} --device cuda:99"), 2, "there is no GPU 99");

    let folder = folder.with("LIMBWISE_NVRTC", "missing.so");
    assert!(long_job(&folder).contains("Proving on the CPU: no usable NVRTC"));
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
            &format!("{PROVE} --device cuda:0 --max-device-memory 1000"),
            2,
            "bytes on each device, and 1000 are",
        );
    }
}

/// Runs a job for which `auto` wants a GPU. It ends soon, as all but one of its witnesses are missing.
fn long_job(folder: &Folder) -> String {
    let cores = std::thread::available_parallelism().unwrap().get();
    folder.run(&format!("prove-many circuit.zkey out witness.wtns{}", " no".repeat(50 * cores)), 2)
}

#[test]
fn auto_opens_no_gpu_for_a_small_circuit() {
    let said =
        Folder::groth16().expect(&format!("{PROVE} -v"), 0, "taking the CPU, as the job is small");
    assert!(!said.contains("opening the device"), "{said}");
}

#[test]
fn without_a_gpu_only_auto_moves_to_the_cpu_and_says_why() {
    let folder = Folder::without_gpu();
    let said = long_job(&folder);
    assert!(said.contains("Proving on the CPU: ") && said.contains("Proved 1 of"), "{said}");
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
fn doctor_gives_the_remedy_for_each_problem() {
    let folder = Folder::without_gpu().with("LIMBWISE_CACHE", "key.json/below");
    let said = folder.expect("doctor", 2, "no GPU is usable");
    assert!(said.contains("ok       NVRTC: 1") && said.contains("set LIMBWISE_CACHE"), "{said}");
    folder.with("LIMBWISE_NVRTC", "key.json").expect("doctor", 2, "key.json cannot be loaded");
}

#[test]
fn doctor_calls_only_a_private_cache_ok() {
    let folder = Folder::without_gpu().under("umask 0");
    let (home, own) = (folder.path("home"), folder.path("home/limbwise"));
    let open_up = || fs::set_permissions(&own, fs::Permissions::from_mode(0o777)).unwrap();
    let mode = || own.metadata().unwrap().permissions().mode() & 0o777;

    let folder = folder.with("LIMBWISE_CACHE", "").with("XDG_CACHE_HOME", home);
    for _ in 0..2 {
        assert!(folder.run("doctor", 2).contains("ok       kernel cache"));
        assert_eq!(mode(), 0o700);
        open_up();
    }
    // A folder that the user names may hold other files, so its permissions are not changed.
    let folder = folder.with("LIMBWISE_CACHE", &own);
    let said = folder.expect("doctor", 2, "problem  kernel cache");
    assert!(said.contains("other users can write it") && mode() == 0o777, "{said}");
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
    let fflonk = fs::File::create(folder.path("fflonk.zkey")).unwrap();
    container::write(fflonk, b"zkey", 1, &[(1, container::words([10]))]).unwrap();

    let good =
        Circuit::example(Plonk, CurveName::Bn254).plonk::<ark_bn254::Bn254>().1.values().to_vec();
    let write_witness = |name, claimed, values| folder.write_witness(name, claimed, values);
    write_witness("short.wtns", 3, container::canonical(good[..3].to_vec()));
    write_witness("boastful.wtns", good.len(), container::canonical(good[1..].to_vec()));
    let mut wrong = good.clone();
    wrong[1..].iter_mut().for_each(|value| *value += Fr::ONE);
    write_witness("wrong.wtns", wrong.len(), container::canonical(wrong));
    write_witness("large.wtns", good.len(), Fr::MODULUS.to_bytes_le().repeat(good.len()));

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
    for (outputs, cause) in [
        ("proof.json missing/public.json", "cannot write missing/public.json"),
        ("proof.json .", "not a regular file"),
        ("new/ public.json", "not a regular file"),
        ("new/. public.json", "not a regular file"),
        ("/proc/self/comm public.json", "not a regular file"),
        ("loop public.json", "its links form a loop"),
        ("same.json ./same.json", "names the same file"),
        ("proof.json link", "cannot write link: it holds something other than public signals"),
        ("public.json new.json", "it holds something other than a proof"),
        ("new.json proof.json", "it holds something other than public signals"),
    ] {
        let said = folder.expect(&format!("prove circuit.zkey witness.wtns {outputs}"), 2, cause);
        assert!(!said.contains("Proving"), "{said}");
    }
}

#[test]
fn an_output_replaces_only_an_empty_file_or_one_of_its_own_kind() {
    let (folder, prove) = (Folder::groth16(), "prove circuit.zkey witness.wtns");
    folder.write("circuit.circom", "pragma circom 2.0.0;\n");
    folder.write("circuit.wasm", b"\0asm\x01\0\0\0");
    folder.write("input.json", r#"{"a": "3", "b": "11"}"#);
    for name in
        ["key.json", "circuit.circom", "circuit.wasm", "input.json", "circuit.zkey", "witness.wtns"]
    {
        folder.expect(&format!("{prove} {name} new.json"), 2, "something other than a proof");
        folder.expect(&format!("{prove} new.json {name}"), 2, "other than public signals");
    }
    let other = Folder::new(&Circuit::example(Plonk, CurveName::Bls12_381));
    for (proof, public) in [Default::default(), (other.text("proof.json"), "null\0".to_owned())] {
        folder.write("proof.json", proof);
        folder.write("public.json", public);
        folder.expect(PROVE, 0, "");
        folder.expect(VERIFY, 0, "valid");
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
