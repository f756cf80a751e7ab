//! `limbwise prove` and `limbwise fullprove`.

use std::mem;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use limbwise_circom::{Protocol, is_proof_json, is_public_json};
use limbwise_engine::{KeyHeader, Precompute, Prover, Witness};

use crate::load::{self, Task};
use crate::output::Outputs;
use crate::progress::Progress;
use crate::replace::Replaceable;
use crate::{calculate, device, input, test_key};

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
pub(crate) struct FromWitness {
    #[command(flatten)]
    key: Key,
    /// The witness, or - for standard input
    #[arg(value_name = "WITNESS.wtns", default_value = "witness.wtns")]
    witness: PathBuf,
    #[command(flatten)]
    job: Job,
}

#[derive(clap::Args)]
pub(crate) struct FromInput {
    /// The input, or - for standard input
    #[arg(value_name = "INPUT.json", default_value = "input.json")]
    input: PathBuf,
    /// The circuit's witness program: circom's .wasm, or the executable built from its C++
    #[arg(value_name = "CIRCUIT.wasm", default_value = "circuit.wasm")]
    program: PathBuf,
    #[command(flatten)]
    key: Key,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    limits: calculate::Options,
}

#[derive(clap::Args)]
struct Key {
    /// A key of snarkjs [default: circuit.zkey after plonk, and otherwise circuit_final.zkey]
    #[arg(value_name = "CIRCUIT.zkey")]
    zkey: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Job {
    /// Where to write the proof, or - for standard output
    #[arg(value_name = "PROOF.json", default_value = "proof.json")]
    proof: PathBuf,
    /// Where to write the public signals, or - for standard output
    #[arg(value_name = "PUBLIC.json", default_value = "public.json")]
    public: PathBuf,
    #[command(flatten)]
    devices: device::Options,
    #[command(flatten)]
    test_key: test_key::Options,
    /// Print each step on stderr
    #[arg(short, long)]
    verbose: bool,
}

impl FromWitness {
    pub(crate) fn run(self, protocol: Option<Protocol>) -> Result<()> {
        let Self { key, witness, job } = self;
        job.run(key, protocol, move |header, _, progress| {
            progress.step("reading the witness");
            input::witness(&witness, header)
        })
    }
}

impl FromInput {
    pub(crate) fn run(self, protocol: Option<Protocol>) -> Result<()> {
        let Self { input, program, key, job, limits } = self;
        job.run(key, protocol, move |header, is_stdout_taken, progress| {
            let output =
                limits.calculate_one(&program, &input, Some(header), is_stdout_taken, progress)?;
            header.witness_from(&output).with_context(|| program.display().to_string())
        })
    }
}

impl Job {
    /// Makes the quick checks first, so that a mistake fails at once. The key, the witness and the
    /// devices then get ready side by side.
    fn run(
        self,
        Key { zkey }: Key,
        protocol: Option<Protocol>,
        witness: impl FnOnce(&KeyHeader, bool, &Progress) -> Result<Witness>,
    ) -> Result<()> {
        let Self { proof, public, devices, test_key, verbose } = self;
        let count = devices.device.count();
        ensure!(
            matches!(count, 1 | 2 | 4 | 8),
            "a proof is divided among 1, 2, 4 or 8 devices, not {count}"
        );
        let is_plonk = protocol == Some(Protocol::Plonk);
        let zkey =
            zkey.unwrap_or(if is_plonk { "circuit.zkey" } else { "circuit_final.zkey" }.into());
        let header = input::key_header(&zkey, protocol)?;
        let outputs = Outputs::check((&proof, ANY_PROOF), (&public, ANY_SIGNALS))?;

        let progress = Progress::printing_steps(verbose);
        let open = |wide_share| {
            let (options, progress) = (devices.clone(), progress.share());
            let work = header.cpu_work(wide_share);
            Task::start(move || load::devices(&options, &header, (work, 1), &progress))
        };
        // The choice of device waits for the witness only if it can depend on that.
        let opening = (!devices.device.prefers_cpu_for(header.cpu_work(0.0))).then(|| open(0.0));
        let key = load::key(&zkey, test_key);
        let witness = witness(&header, outputs.uses_stdout(), &progress)?;
        let devices = opening.unwrap_or_else(|| open(witness.wide_share())).wait()?;
        let key = key.wait()?;
        let public = key.public_signals(&witness)?;

        // One proof does not repay any precomputation.
        let prover = Prover::new(&key, &devices, Precompute::None)?;
        let proof = prover.prove(&witness)?;
        progress.step("writing the proof");
        drop(progress);
        // The end of the process frees all this sooner than its destructors would.
        mem::forget((prover, key, witness, devices));
        outputs.write(&proof.to_json(), &public.to_json())
    }
}
