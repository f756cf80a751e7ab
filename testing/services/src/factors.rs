//! The circuit `circuits/factors.circom`, whose one public signal tells which input a proof is for.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use limbwise_engine::witness::{Input, Limits, Program};
use limbwise_engine::{TestKeys, VerificationKey};
use limbwise_fixtures::layout::{self, WASM, ZKEY};
use serde_json::{Value, json};

/// A factor of every input, which must show in no log.
pub const SECRET: u64 = 987_654_321_987;

/// Returns the path of one of the circuit's files.
pub fn file(name: &str) -> PathBuf {
    layout::folder(layout::CIRCUITS_VAR, "circuits").join(layout::FACTORS).join(name)
}

/// Makes the folder of a circuit to serve, from a key and perhaps a witness program.
pub fn install(folder: &Path, zkey: &Path, wasm: Option<&Path>) {
    fs::create_dir_all(folder).expect("a folder");
    fs::copy(zkey, folder.join(ZKEY)).expect("a key");
    wasm.map(|wasm| fs::copy(wasm, folder.join(WASM)).expect("a program"));
}

/// Makes the folder of this circuit, with its first key and its program.
pub fn install_in(folder: &Path) {
    install(folder, &file(ZKEY), Some(&file(WASM)));
}

/// Returns a valid input, which differs for each index.
pub fn input(index: usize) -> String {
    json!({ "a": SECRET, "b": index + 2 }).to_string()
}

/// Returns the `.wtns` of [`input`].
pub fn witness(index: usize) -> Vec<u8> {
    static PROGRAM: LazyLock<Program> =
        LazyLock::new(|| Program::open(file(WASM), Limits::default()).expect("a program"));
    let (input, mut wtns) =
        (Input::from_json(input(index).as_bytes()).expect("an input"), Vec::new());
    PROGRAM.calculate(&input).and_then(|output| output.write_wtns(&mut wtns)).expect("a witness");
    wtns
}

/// Checks that each answer has a valid proof under `zkey`, of the input with its index.
#[track_caller]
pub fn assert_proved<'a>(zkey: &str, answers: impl IntoIterator<Item = (usize, &'a Value)>) {
    let key = VerificationKey::from_zkey(File::open(file(zkey)).expect("a file")).expect("a key");
    let read = |(index, answer): (usize, &Value)| {
        let product = (u128::from(SECRET) * (index as u128 + 2)).to_string();
        assert_eq!(answer["publicSignals"], json!([product]), "{answer}");
        let [public, proof] = ["publicSignals", "proof"].map(|name| answer[name].to_string());
        let public = key.read_public_signals(public.as_bytes()).expect("signals");
        (public, key.read_proof(proof.as_bytes()).expect("a proof"))
    };
    let claims = Vec::from_iter(answers.into_iter().map(read));
    let claims = Vec::from_iter(claims.iter().map(|(public, proof)| (public, proof)));
    let verdicts = key.verify_batch(&claims, TestKeys::Refuse).expect("verdicts");
    assert!(!verdicts.is_empty() && verdicts.iter().all(Result::is_ok), "{verdicts:?}");
}
