//! The files and formats that the tests, the benchmark runner and `cargo xtask` exchange.
//!
//! A circuit is a folder of the files named here. So is a submission, which is a proof or a command
//! that a test leaves for snarkjs to judge. This crate has no heavy dependency, so that `xtask`
//! builds quickly.

mod record;

use std::env;
use std::path::{Path, PathBuf};

pub use record::Record;

/// The proving key.
pub const ZKEY: &str = "circuit.zkey";
/// A witness that satisfies the circuit.
pub const WITNESS: &str = "witness.wtns";
/// The verification key.
pub const VERIFICATION_KEY: &str = "verification_key.json";
/// A proof for the witness.
pub const PROOF: &str = "proof.json";
/// The public signals of the witness.
pub const PUBLIC: &str = "public.json";

/// The constraint system. Only the example circuits have one.
pub const R1CS: &str = "circuit.r1cs";
/// circom's witness program. Only the circuits of `circuits/` have one.
pub const WASM: &str = "circuit.wasm";
/// The input from which [`WASM`] computes [`WITNESS`].
pub const INPUT: &str = "input.json";
/// The names of a circuit's signals. Only the folders in [`WITNESS_PROGRAMS`] have one.
pub const SYM: &str = "circuit.sym";
/// The prepared powers of tau of an example circuit.
pub const PTAU: &str = "powers.ptau";
/// An example's Groth16 key after a further contribution, which snarkjs has made.
pub const SNARKJS_ZKEY: &str = "snarkjs.zkey";

/// The arguments of a submission that is a snarkjs command, instead of a proof.
pub const COMMAND: &str = "command";
/// A text that the command must print, whitespace aside.
pub const MUST_PRINT: &str = "must-print";
/// The file that the command writes, if any.
pub const ITS_OUTPUT: &str = "its-output";
/// The file that [`ITS_OUTPUT`] must equal.
pub const OUR_OUTPUT: &str = "our-output";

/// The subfolder with the example circuits whose trusted set-up has had no contribution.
pub const WITHOUT_CONTRIBUTION: &str = "without-contribution";

/// The subfolder with the circuits of `circuits/witness`, which have no keys. Each is in a folder
/// that is named after the circuit and its prime, such as `operators-bn128`.
pub const WITNESS_PROGRAMS: &str = "witness-programs";

/// The subfolder of `circuits/factors.circom`, with its witness program and two Groth16 keys.
pub const FACTORS: &str = "factors";
/// The second key in [`FACTORS`], from another contribution.
pub const OTHER_ZKEY: &str = "other.zkey";

/// The subfolder of the SHA-256 circuit, which has no keys. Only benchmarks need it.
pub const SHA256: &str = "sha256";

/// The subfolder with Semaphore's published key and witness program, which only benchmarks need.
pub const SEMAPHORE: &str = "semaphore";

/// The prefix of the label of a submission that snarkjs must reject.
pub const FALSE: &str = "false-";

/// The variable that names the folder of the example circuits, by default `target/circuits`.
pub const CIRCUITS_VAR: &str = "LIMBWISE_CIRCUITS";
/// The variable that names a folder of further circuits. It has no default.
pub const VECTORS_VAR: &str = "LIMBWISE_VECTORS";
/// The variable that names the program of Valkey or Redis that the tests of a fleet start.
pub const QUEUE_SERVER_VAR: &str = "LIMBWISE_QUEUE_SERVER";
/// The variable that names the folder of submissions, by default `target/proofs`.
pub const PROOFS_VAR: &str = "LIMBWISE_PROOFS";

/// Returns the root of the workspace that this crate was built in.
pub fn workspace_root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).expect("the crate is in testing/layout")
}

/// Returns the build folder: `$CARGO_TARGET_DIR`, or else `target`. A relative path starts at the
/// workspace's root.
pub fn target_folder() -> PathBuf {
    workspace_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Returns the folder that `variable` names, or else `default` in the build folder.
pub fn folder(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| target_folder().join(default), Into::into)
}

/// Returns the label of the submission in `folder`.
pub fn label_of(folder: &Path) -> String {
    folder.file_stem().unwrap_or_default().display().to_string()
}
