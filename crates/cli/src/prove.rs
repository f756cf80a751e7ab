//! `limbwise prove`.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Result, ensure};
use limbwise_circom::{KeyKind, Witness, public_to_json};
use limbwise_prover::Precompute;
use limbwise_runtime::Device;

use crate::output::{self, Output};
use crate::progress::Progress;
use crate::system::{System, for_kind};
use crate::{device, input};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Groth16 or PLONK key of snarkjs
    #[arg(value_name = "CIRCUIT.zkey")]
    key: PathBuf,
    /// The witness
    #[arg(value_name = "WITNESS.wtns")]
    witness: PathBuf,
    /// Where to write the proof
    #[arg(value_name = "PROOF.json")]
    proof: PathBuf,
    /// Where to write the public signals
    #[arg(value_name = "PUBLIC.json")]
    public: PathBuf,
    #[command(flatten)]
    devices: device::Options,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let count = arguments.devices.count();
    ensure!(
        matches!(count, 1 | 2 | 4 | 8),
        "a proof is divided among 1, 2, 4 or 8 devices, not {count}"
    );
    for_kind!(input::binary(&arguments.key, KeyKind::of_zkey)?, prove(arguments))
}

/// The quick checks come first, and the large key last.
fn prove<S: System>(arguments: &Arguments) -> Result<()> {
    let Arguments { key, witness, proof, public, devices } = arguments;
    let progress = Progress::start();
    progress.step("reading the witness");
    let witness_values = input::binary(witness, Witness::read)?;
    let proof_file = Output::check(proof, &[key, witness, public])?;
    let public_file = Output::check(public, &[key, witness])?;
    let ((key, devices), witness) =
        (key_and_devices::<S>(key, devices, &progress)?, witness_values);
    let public = S::public_signals(&key, &witness)?;

    // One proof does not repay any precomputation.
    let gpu = S::load(&devices, &key, Precompute::None)?;
    let proof = S::prove(gpu.as_ref(), &key, &witness)?;
    progress.step("verifying the proof");
    let proof = S::verified_json(&key, public, &proof)?;
    output::write_both([(&public_file, &public_to_json(public)), (&proof_file, &proof)])
}

/// Both take a while, so they go side by side. A device that fails does not wait for the key.
pub(crate) fn key_and_devices<S: System>(
    key: &Path,
    devices: &device::Options,
    progress: &Progress,
) -> Result<(S::Key, Vec<Device>)> {
    progress.step("reading the key");
    let path = key.to_owned();
    let reader = thread::spawn(move || input::binary(&path, S::read_key));
    let devices = devices.open(progress)?;
    Ok((reader.join().unwrap_or_else(|panic| resume_unwind(panic))?, devices))
}
