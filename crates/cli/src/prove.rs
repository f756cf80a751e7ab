//! `limbwise prove`.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, ensure};
use limbwise_circom::{
    KeyKind, is_proof_json, is_public_json, public_to_json, witness_len_of_zkey,
};
use limbwise_prover::Precompute;
use limbwise_runtime::Device;

use crate::card::{Card, Proving};
use crate::output::Outputs;
use crate::progress::Progress;
use crate::replace::Replaceable;
use crate::system::for_kind;
use crate::{device, input, test_key};

const ANY_PROOF: Replaceable = Replaceable {
    accepts: &is_proof_json,
    refusal: "it holds something other than a proof; check the order of the arguments, or remove it",
};
const ANY_SIGNALS: Replaceable = Replaceable {
    accepts: &is_public_json,
    refusal: "it holds something other than public signals; check the order of the arguments, or \
              remove it",
};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Groth16 or PLONK key of snarkjs
    #[arg(value_name = "CIRCUIT.zkey")]
    key: PathBuf,
    /// The witness, or - for standard input
    #[arg(value_name = "WITNESS.wtns")]
    witness: PathBuf,
    /// Where to write the proof, or - for standard output
    #[arg(value_name = "PROOF.json")]
    proof: PathBuf,
    /// Where to write the public signals, or - for standard output
    #[arg(value_name = "PUBLIC.json")]
    public: PathBuf,
    #[command(flatten)]
    devices: device::Options,
    #[command(flatten)]
    test_key: test_key::Options,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let count = arguments.devices.count();
    ensure!(
        matches!(count, 1 | 2 | 4 | 8),
        "a proof is divided among 1, 2, 4 or 8 devices, not {count}"
    );
    for_kind!(input::zkey(&arguments.key, KeyKind::of_zkey)?, prove(arguments))
}

/// The quick checks come first, and the large key last.
fn prove<S: Proving>(arguments: &Arguments) -> Result<()> {
    let Arguments { key, witness, proof, public, devices, test_key } = arguments;
    let outputs = Outputs::check((proof, ANY_PROOF), (public, ANY_SIGNALS))?;
    let progress = Progress::start();
    progress.step("reading the witness");
    let witness = input::witness(witness, input::zkey(key, witness_len_of_zkey)?)?;
    let (key, devices) = key_and_devices::<S>(key, *test_key, devices, &progress)?;
    let public = S::public_signals(&key, &witness)?;

    // One proof does not repay any precomputation.
    let card = Card::load(&devices, &key, Precompute::None)?;
    let proof = S::prove(&card, &key, &witness)?;
    drop(progress);
    outputs.write(&S::to_json(&proof), &public_to_json(public))
}

/// Both take a while, so they go side by side. A device that fails does not wait for the key.
pub(crate) fn key_and_devices<S: Proving>(
    key: &Path,
    test_key: test_key::Options,
    devices: &device::Options,
    progress: &Progress,
) -> Result<(S::Key, Vec<Device>)> {
    progress.step("reading the key");
    let path = key.to_owned();
    let reader = thread::spawn(move || {
        let admitted = S::admit(input::zkey(&path, S::read_key)?, test_key);
        admitted.map_err(test_key::refusal).with_context(|| input::name(&path))
    });
    let devices = devices.open(progress)?;
    Ok((reader.join().unwrap_or_else(|panic| resume_unwind(panic))?, devices))
}
