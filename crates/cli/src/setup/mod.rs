//! The commands of a trusted set-up. Their words, arguments and default names are those of snarkjs.

mod job;
mod replaceable;
mod report;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use limbwise_engine::VerificationKey;
use limbwise_setup::groth16::{self, Beacon, Name};
use limbwise_setup::{Error, Input, plonk, powers};
use nix::sys::resource::{Resource, setrlimit};

use self::job::{Job, Options};
use self::replaceable::{ANY_KEY, ANY_POWERS, ANY_VERIFICATION_KEY, REPRODUCIBLE_KEY};
use crate::output::SingleOutput;
use crate::{Verdict, calldata, input};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Contributes to a Groth16 key, verifies one, or exports a verification key or calldata
    #[command(subcommand)]
    Zkey(Zkey),
    /// Prepares powers of tau for a circuit's set-up
    #[command(subcommand)]
    Powersoftau(Powersoftau),
}

#[derive(Subcommand)]
pub(crate) enum Groth16 {
    /// Makes a circuit's first key, which still needs a contribution
    Setup {
        #[command(flatten)]
        circuit: Circuit,
        /// Where to write the key
        #[arg(value_name = "FIRST.zkey", default_value = "circuit_0000.zkey")]
        zkey: PathBuf,
    },
}

#[derive(Subcommand)]
pub(crate) enum Plonk {
    /// Makes a circuit's key
    Setup {
        #[command(flatten)]
        circuit: Circuit,
        /// Where to write the key
        #[arg(value_name = "CIRCUIT.zkey", default_value = "circuit.zkey")]
        zkey: PathBuf,
    },
}

#[derive(Subcommand)]
pub(crate) enum Zkey {
    /// Adds a contribution, whose secret comes from the operating system and is then wiped
    Contribute {
        #[command(flatten)]
        keys: Contribution,
        /// Text to mix into the secret
        #[arg(short, long, alias = "e", value_name = "TEXT")]
        entropy: Option<OsString>,
    },
    /// Adds a last contribution, whose secret anyone can derive from a public random value
    Beacon {
        #[command(flatten)]
        keys: Contribution,
        /// The random value, in hexadecimal
        #[arg(value_name = "HASH")]
        hash: String,
        /// The value goes through 2^EXPONENT rounds of SHA-256. 10 to 63
        #[arg(value_name = "EXPONENT")]
        log_iterations: u8,
    },
    /// Checks that a key follows from its circuit, the powers of tau and its contributions
    Verify {
        #[command(flatten)]
        circuit: Circuit,
        /// The key to check
        #[arg(value_name = "CIRCUIT.zkey", default_value = "circuit_final.zkey")]
        zkey: PathBuf,
    },
    /// Exports a part of a key
    #[command(subcommand)]
    Export(Export),
}

#[derive(Subcommand)]
pub(crate) enum Export {
    /// Writes the verification key of a Groth16 or PLONK key
    Verificationkey {
        /// The proving key
        #[arg(value_name = "CIRCUIT.zkey", default_value = "circuit_final.zkey")]
        zkey: PathBuf,
        /// Where to write the verification key, or - for standard output
        #[arg(value_name = "VERIFICATION_KEY.json", default_value = "circuit_vk.json")]
        json: PathBuf,
        #[arg(short, long, hide = true)]
        verbose: bool,
    },
    /// Prints a proof as the arguments of a Solidity verifier
    Soliditycalldata(calldata::Arguments),
}

#[derive(Subcommand)]
pub(crate) enum Powersoftau {
    /// Prepares powers of tau for a circuit's set-up
    #[command(subcommand)]
    Prepare(Prepare),
}

#[derive(Subcommand)]
pub(crate) enum Prepare {
    /// Adds the Lagrange bases that `groth16 setup` and `plonk setup` need
    Phase2 {
        /// The result of phase 1
        #[arg(value_name = "POWERS.ptau")]
        powers: PathBuf,
        /// Where to write the prepared file
        #[arg(value_name = "PREPARED.ptau")]
        prepared: PathBuf,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
pub(crate) struct Circuit {
    /// The circuit, as circom compiles it
    #[arg(value_name = "CIRCUIT.r1cs", default_value = "circuit.r1cs")]
    r1cs: PathBuf,
    /// Prepared powers of tau, enough for the circuit
    #[arg(value_name = "POWERS.ptau", default_value = "powersoftau.ptau")]
    ptau: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub(crate) struct Contribution {
    /// The Groth16 key so far
    #[arg(value_name = "OLD.zkey")]
    old: PathBuf,
    /// Where to write the new key
    #[arg(value_name = "NEW.zkey")]
    new: PathBuf,
    /// The name to record with the contribution
    #[arg(short, long, alias = "n", value_parser = Name::new)]
    name: Option<Name>,
    #[command(flatten)]
    options: Options,
}

impl Circuit {
    fn job(&self) -> Result<Job<'_, 2>> {
        Job::new([(Input::R1cs, &self.r1cs), (Input::Ptau, &self.ptau)], &self.options)
    }
}

impl Contribution {
    fn job(&self) -> Result<Job<'_, 1>> {
        Job::new([(Input::Zkey, &self.old)], &self.options)
    }

    fn name(&self) -> Name {
        self.name.clone().unwrap_or_default()
    }
}

impl Groth16 {
    pub(crate) fn run(&self) -> Result<()> {
        let Self::Setup { circuit, zkey } = self;
        circuit.job()?.write(zkey, REPRODUCIBLE_KEY, |on, [r1cs, ptau], key| {
            groth16::setup(on, r1cs, ptau, key).map(|key| report::new_groth16_key(&key))
        })
    }
}

impl Plonk {
    pub(crate) fn run(&self) -> Result<()> {
        let Self::Setup { circuit, zkey } = self;
        circuit.job()?.write(zkey, REPRODUCIBLE_KEY, |on, [r1cs, ptau], key| {
            plonk::setup(on, r1cs, ptau, key).map(|key| report::new_plonk_key(&key))
        })
    }
}

/// Only `zkey verify` can have a verdict other than `Ok`.
pub(crate) fn run(command: &Command) -> Result<Verdict> {
    match command {
        Command::Powersoftau(Powersoftau::Prepare(Prepare::Phase2 {
            powers,
            prepared,
            options,
        })) => {
            Job::new([(Input::Ptau, powers)], options)?.write(
                prepared,
                ANY_POWERS,
                |on, [old], new| powers::prepare(on, old, new).map(|()| report::Report::default()),
            )?;
        }
        Command::Zkey(Zkey::Contribute { keys, entropy }) => {
            // A core dump would put the secret on disk.
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
            let entropy = entropy.as_deref().unwrap_or_default().as_encoded_bytes();
            keys.job()?.write(&keys.new, ANY_KEY, |on, [old], new| {
                let key = groth16::contribute(on, old, new, keys.name(), entropy)?;
                Ok(report::new_groth16_key(&key))
            })?;
        }
        Command::Zkey(Zkey::Beacon { keys, hash, log_iterations }) => {
            let hash = hex::decode(hash.strip_prefix("0x").unwrap_or(hash));
            let beacon = Beacon::new(&hash.context("the beacon's hash")?, *log_iterations)?;
            keys.job()?.write(&keys.new, ANY_KEY, |on, [old], new| {
                let key = groth16::beacon(on, old, new, keys.name(), beacon)?;
                Ok(report::new_groth16_key(&key))
            })?;
        }
        Command::Zkey(Zkey::Export(Export::Soliditycalldata(files))) => calldata::run(files)?,
        Command::Zkey(Zkey::Verify { circuit, zkey }) => return verify(circuit, zkey),
        Command::Zkey(Zkey::Export(Export::Verificationkey { zkey, json, verbose: _ })) => {
            let output = SingleOutput::check(json, ANY_VERIFICATION_KEY)?;
            let key = input::zkey(zkey, |file| Ok(VerificationKey::from_zkey(file)?))?;
            output
                .write(|file| file.write_all(key.to_json().as_bytes()).context(output.failure()))?;
        }
    }
    Ok(Ok(()))
}

fn verify(Circuit { r1cs, ptau, options }: &Circuit, zkey: &PathBuf) -> Result<Verdict> {
    let job = Job::new([(Input::R1cs, r1cs), (Input::Ptau, ptau), (Input::Zkey, zkey)], options)?;
    let checked = job.run(|on, [r1cs, ptau, zkey]| groth16::verify(on, r1cs, ptau, zkey));
    match checked {
        Ok(key) => {
            // The exit status is the verdict, so a failure to print does not matter.
            let _ = report::valid_key(&key).print(false);
            Ok(Ok(()))
        }
        Err(error) if matches!(error.downcast_ref(), Some(Error::Rejected(_))) => Ok(Err(error)),
        Err(error) => Err(error),
    }
}
