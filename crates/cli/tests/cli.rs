//! The command as a user runs it.

use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use ark_bn254::Fr;
use ark_ff::{BigInteger, Field, PrimeField};
use limbwise_circom::Protocol::Plonk;
use limbwise_fixtures::{Circuit, CurveName, circuits, container, submit_proof};
use serde_json::{Value, json};
use tempfile::TempDir;

const PROVE: &str = "prove circuit.zkey witness.wtns proof.json public.json";
const VERIFY: &str = "verify key.json public.json proof.json";

/// A scratch folder with a circuit's files, and snarkjs' proof where ours will go.
struct Folder {
    scratch: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

impl Folder {
    fn new(circuit: &Circuit) -> Self {
        let folder = Self { scratch: TempDir::new().unwrap(), variables: Vec::new() };
        for (name, source) in [
            ("circuit.zkey", circuit.zkey()),
            ("witness.wtns", circuit.witness()),
            ("key.json", circuit.verification_key()),
            ("proof.json", circuit.proof()),
            ("public.json", circuit.public()),
        ] {
            folder.write(name, fs::read(source).unwrap());
        }
        folder
    }

    fn without_gpu() -> Self {
        Self::new(&Circuit::example(Plonk, CurveName::Bn254)).with("CUDA_VISIBLE_DEVICES", "")
    }

    fn with(mut self, variable: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.text(name)).unwrap();
        change(&mut value);
        self.write(name, value.to_string());
    }

    fn contents(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(&self.scratch).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).ok())).collect();
        files.sort();
        files
    }

    /// Checks the status and a part of the output. A failure must leave every file as it was.
    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, says: &str) -> String {
        let before = self.contents();
        let program = env::var_os("LIMBWISE_CLI").unwrap_or(env!("CARGO_BIN_EXE_limbwise").into());
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.scratch).envs(self.variables.clone());
        let output = command.output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
        assert!(said.contains(says), "{arguments}: {said:?} does not say {says:?}");
        assert!(status == 0 || self.contents() == before, "{arguments} changed a file");
        said
    }
}

fn proves_every_circuit(device: &str) {
    for circuit in circuits(Plonk) {
        let folder = Folder::new(&circuit);
        let theirs = folder.text("proof.json");
        assert_eq!(folder.expect(&format!("{PROVE} --device {device}"), 0, ""), "");
        assert_ne!(folder.text("proof.json"), theirs);
        folder.expect(VERIFY, 0, "valid");
        let [key, public, proof] =
            ["key.json", "public.json", "proof.json"].map(|name| folder.text(name));
        submit_proof(
            &format!("cli-{}-{}", device.replace(':', ""), circuit.name),
            &key,
            &public,
            &proof,
        );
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
fn without_a_gpu_only_auto_moves_to_the_cpu_and_says_why() {
    let folder = Folder::without_gpu();
    let said = folder.expect(PROVE, 0, "Proving on the CPU: ");
    assert!(said.contains("no usable NVIDIA driver") || said.contains("no GPU 0"), "{said}");
    folder.expect(&format!("{PROVE} --device cuda:0"), 2, "error: cuda:0: ");
    folder.expect(&format!("{PROVE} --device gpu"), 2, "expected auto, cpu or cuda:N");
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
    let folder = Folder::without_gpu();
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
    let write_witness = |name, claimed: usize, values: Vec<u8>| {
        let header = [container::modulus::<Fr>(), container::words([claimed as u32])].concat();
        container::write(&folder.path(name), b"wtns", 2, &[(1, header), (2, values)]).unwrap();
    };
    write_witness("short.wtns", 3, container::canonical(good[..3].to_vec()));
    write_witness("boastful.wtns", 1 << 30, container::canonical(good.clone()));
    write_witness(
        "wrong.wtns",
        good.len(),
        container::canonical(good.iter().map(|x| *x + Fr::ONE)),
    );
    write_witness("large.wtns", 1, Fr::MODULUS.to_bytes_le());

    for (inputs, cause) in [
        ("missing.zkey witness.wtns", "missing.zkey: No such file"),
        (". witness.wtns", "not a regular file"),
        ("witness.wtns circuit.zkey", "expected a proving key (.zkey), but this is a witness"),
        ("circuit.zkey key.json", "key.json: expected a witness (.wtns), but this is JSON"),
        ("cut.zkey witness.wtns", "cut.zkey: the file is truncated"),
        ("fflonk.zkey witness.wtns", "it is for fflonk"),
        ("circuit.zkey bls.wtns", "it is for BLS12-381, and the key is for BN254"),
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

#[test]
fn verify_tells_false_claims_from_errors() {
    let check = |file, change: &dyn Fn(&mut Value), status, cause| {
        let folder = Folder::without_gpu();
        folder.edit(file, change);
        folder.expect(VERIFY, status, cause);
    };
    let off_curve = json!(["1", "3", "1"]);
    check("public.json", &|_| (), 0, "The proof is valid.");
    check("public.json", &|public| public[1] = json!("5"), 1, "the pairing check fails");
    check("public.json", &|public| public[0] = json!(Fr::MODULUS.to_string()), 1, "not below");
    check("public.json", &|public| *public = json!([]), 1, "public signals, and there are 0");
    check("proof.json", &|proof| proof["A"] = off_curve.clone(), 1, "A is not on the curve");
    check("proof.json", &|proof| proof["curve"] = json!("bls12381"), 2, "it is for BLS12-381");
    check(
        "proof.json",
        &|proof| proof["eval_a"] = json!(1.5),
        2,
        "eval_a: expected a whole number",
    );
    check("key.json", &|key| key["Qm"] = off_curve.clone(), 2, "key.json: Qm is not on the curve");
    Folder::without_gpu().expect(
        "verify key.json proof.json public.json",
        2,
        "proof.json: expected",
    );

    // (4, y) is on BLS12-381, but not in its subgroup.
    let point = ark_bls12_381::G1Affine::get_point_from_x_unchecked(4.into(), false).unwrap();
    let folder = Folder::new(&Circuit::example(Plonk, CurveName::Bls12_381));
    folder.edit("proof.json", |proof| proof["Z"] = json!(["4", point.y.to_string(), "1"]));
    folder.expect(VERIFY, 1, "Z is not in the subgroup");
}
