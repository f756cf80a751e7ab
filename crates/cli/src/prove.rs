//! `limbwise prove`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use limbwise_circom::plonk::ProvingKey;
use limbwise_circom::{CurveId, Witness, public_to_json};
use limbwise_host_ref::plonk as host;
use limbwise_prover::plonk::Prover;
use limbwise_prover::{Curve, Precompute};

use crate::device::Choice;
use crate::input;
use crate::output::{self, Output};
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The key that `snarkjs plonk setup` made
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
    /// auto takes a GPU if one is usable, and otherwise the CPU
    #[arg(long, value_name = "auto|cpu|cuda:N", default_value = "auto")]
    device: Choice,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    match input::binary(&arguments.key, CurveId::of_zkey)? {
        CurveId::Bn254 => prove::<ark_bn254::Bn254>(arguments),
        CurveId::Bls12_381 => prove::<ark_bls12_381::Bls12_381>(arguments),
        other => bail!("there is no prover for {other}"),
    }
}

/// The quick checks come first, and the large key last.
fn prove<E: Curve>(arguments: &Arguments) -> Result<()> {
    let Arguments { key, witness, proof, public, device } = arguments;
    let progress = Progress::start();
    progress.step("reading the witness");
    let witness_values = input::binary(witness, Witness::<E>::read)?;
    let proof_file = Output::check(proof, &[key, witness, public])?;
    let public_file = Output::check(public, &[key, witness])?;
    progress.step("opening the device");
    let gpu = device.open(&progress)?;
    progress.step("reading the key");
    let (key, witness) = (input::binary(key, ProvingKey::<E>::read)?, witness_values);
    let public = key.public_signals(&witness)?;

    let proof = match gpu {
        // One proof does not repay any precomputation.
        Some(gpu) => Prover::new(&gpu, &key, Precompute::None)?.prove(&witness)?,
        None => host::prove(&key, &witness)?,
    };

    progress.step("verifying the proof");
    host::verify(key.verification_key(), public, &proof)
        .context("the new proof does not verify, so the key is probably damaged")?;
    output::write_both([(&public_file, &public_to_json(public)), (&proof_file, &proof.to_json())])
}
