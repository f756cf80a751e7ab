//! The `limbwise-cairo` command, as a user runs it.

use std::process::Command;
use std::{env, fs};

use cairo_air::utils::{ProofFormat, serialize_proof_to_file};
use limbwise_cairo::Blake2sMerkleChannel;
use serde_json::{Value, json};
use stwo_cairo_prover::prover::prove_cairo;
use tempfile::TempDir;

use crate::programs::{BUILTINS, SMALL, fibonacci};
use crate::{assert_refused, run};

/// A folder with `program.json`, its saved run `run.json`, and the parameters `small.json`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let saved = serde_json::to_string(&run(&fibonacci(30))).unwrap();
        for (name, text) in [
            ("program.json", fibonacci(30)),
            ("run.json", saved),
            ("small.json", json!(SMALL).to_string()),
        ] {
            fs::write(folder.0.path().join(name), text).unwrap();
        }
        folder
    }

    /// Returns the standard output of a success, or the standard error of a failure.
    fn command(&self, line: &str) -> Result<String, String> {
        let built = env!("CARGO_BIN_EXE_limbwise-cairo");
        let mut command = Command::new(env::var_os("LIMBWISE_CAIRO").unwrap_or(built.into()));
        let output = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let [out, error] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(!error.contains("panicked"), "{error}");
        if output.status.success() { Ok(out) } else { Err(error) }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn bad_arguments_are_refused_before_any_file_is_written() {
    let folder = Folder::new();
    for (line, cause) in [
        ("prove absent.json -o proof", "absent.json: No such file"),
        ("prove small.json -o proof", "small.json: neither a compiled Cairo program"),
        ("prove program.json run.json -o proof", "one --output for each of the 2 inputs"),
        ("prove program.json -o ./program.json", "is also an input or another output"),
        ("prove program.json run.json -o proof -o proof", "is also an input or another output"),
        ("prove program.json -o absent/proof", "absent/proof: No such file"),
        ("prove program.json -o .", "is a folder"),
        ("prove program.json -o proof --parameters run.json", "run.json: not stwo-cairo's"),
        ("verify absent --program run.json", "run.json: a damaged Cairo program"),
        ("verify program.json", "program.json: not a proof in this --format"),
        ("verify program.json --format binary", "not a proof in this --format"),
        ("verify program.json --format cairo-serde", "only the verifier that is written in Cairo"),
    ] {
        assert_refused(folder.command(line), cause);
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
    assert_eq!(folder.read("program.json"), fibonacci(30).as_bytes());
}

#[test]
#[ignore = "needs a GPU"]
fn the_files_equal_upstreams_and_verify() {
    let folder = Folder::new();
    let theirs = prove_cairo::<Blake2sMerkleChannel>(run(&fibonacci(30)), SMALL).unwrap();
    for (name, format) in [("json", ProofFormat::Json), ("binary", ProofFormat::Binary)] {
        serialize_proof_to_file(&theirs, &folder.0.path().join("theirs"), format).unwrap();
        let prove = "prove program.json small.json run.json -o a -o b -o c --preprocessed small";
        assert_refused(folder.command(&format!("{prove} --format {name}")), "small.json: neither");
        assert!(folder.read("a") == folder.read("theirs") && folder.read("c") == folder.read("a"));
        let verified = folder.command(&format!("verify a --format {name}")).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&verified).unwrap()["output"], json!(["832040"]));
    }
    let verify = "verify a --format binary --program";
    folder.command(&format!("{verify} program.json")).unwrap();
    fs::write(folder.0.path().join("other.json"), fibonacci(31)).unwrap();
    assert_refused(folder.command(&format!("{verify} other.json")), "of another program");

    let mut unverifiable = run(BUILTINS);
    unverifiable.builtin_segments.range_check_builtin = None;
    fs::write(folder.0.path().join("other.json"), serde_json::to_vec(&unverifiable).unwrap())
        .unwrap();
    assert_refused(folder.command("prove other.json -o a --preprocessed small"), "range_check");
    assert!(folder.read("a") == folder.read("c"));

    let extended = "--parameters small.json --format extended-binary";
    folder.command(&format!("prove run.json -o a {extended}")).unwrap();
    folder.command(&format!("verify a {extended}")).unwrap();

    let for_cairo = "prove run.json -o d --preprocessed small --format cairo-serde";
    assert_refused(folder.command(for_cairo), "needs a program with all 11 builtins");
}
