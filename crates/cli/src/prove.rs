//! `limbwise prove`.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, ensure};
use limbwise_circom::{is_proof_json, is_public_json};
use limbwise_engine::{Devices, Precompute, Prover, ProvingKey};

use crate::output::Outputs;
use crate::progress::Progress;
use crate::replace::Replaceable;
use crate::{device, input, test_key};

const ANY_PROOF: Replaceable = Replaceable::by_contents(
    &is_proof_json,
    "it holds something other than a proof; check the order of the arguments, or remove it",
);
const ANY_SIGNALS: Replaceable = Replaceable::by_contents(
    &is_public_json,
    "it holds something other than public signals; check the order of the arguments, or \
     remove it",
);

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

/// Makes the quick checks first and reads the large key last, so that a mistake fails at once.
pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { key, witness, proof, public, devices, test_key } = arguments;
    let count = devices.device.count();
    ensure!(
        matches!(count, 1 | 2 | 4 | 8),
        "a proof is divided among 1, 2, 4 or 8 devices, not {count}"
    );
    let header = input::key_header(key)?;
    let outputs = Outputs::check((proof, ANY_PROOF), (public, ANY_SIGNALS))?;
    let progress = Progress::start();
    progress.step("reading the witness");
    let witness = input::witness(witness, &header)?;
    let (key, devices) = key_and_devices(key, *test_key, devices, &progress)?;
    let public = key.public_signals(&witness)?;

    // One proof does not repay any precomputation.
    let prover = Prover::new(&key, &devices, Precompute::None)?;
    let proof = prover.prove(&witness)?;
    drop(progress);
    outputs.write(&proof.to_json(), &public.to_json())
}

/// Reads the key on another thread while this one opens the devices, because both are slow. If a
/// device fails, the error is returned without waiting for the key.
pub(crate) fn key_and_devices(
    key: &Path,
    test_key: test_key::Options,
    devices: &device::Options,
    progress: &Progress,
) -> Result<(ProvingKey, Devices)> {
    progress.step("reading the key");
    let path = key.to_owned();
    let read = move |file| ProvingKey::read(file, test_key.policy()).map_err(test_key::with_advice);
    let reader = thread::spawn(move || input::zkey(&path, read));
    let devices = devices.open("Proving", progress)?;
    Ok((reader.join().unwrap_or_else(|panic| resume_unwind(panic))?, devices))
}
