//! The `limbwise-cairo` command.

mod files;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, panic, thread};

use anyhow::{Context, Result, ensure};
use cairo_air::utils::ProofFormat;
use clap::{Args, Parser, ValueEnum};
use limbwise_cairo::{
    Blake2sM31MerkleChannel, Blake2sMerkleChannel, CairoChannel, ChannelHash, DEFAULT_PARAMETERS,
    Error, Gpu, Poseidon252MerkleChannel, PreProcessedTraceVariant, Prover, ProverParameters,
    read_input, read_parameters, verify,
};
use limbwise_stwo::GpuBackend;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;

// Upstream's VM, adapter and generators spend much of their time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Proves Cairo programs on a GPU. The proofs equal those of stwo-cairo 1.3.0
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs programs or reads saved runs, and writes their proofs
    Prove(Prove),
    /// Verifies a proof on the CPU, and prints the program's hash and its output as JSON
    Verify {
        /// A proof that was made under the same parameters
        proof: PathBuf,
        #[command(flatten)]
        settings: Settings,
    },
}

#[derive(Args)]
struct Prove {
    /// Programs from `cairo-compile --proof_mode`, or prover inputs that were saved as JSON
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Where to write the proof. Give it once for each input, in the same order
    #[arg(short, long = "output", value_name = "FILE", required = true)]
    outputs: Vec<PathBuf>,
    /// Use this preprocessed trace, whatever the parameters say
    #[arg(long, value_name = "NAME")]
    preprocessed: Option<Preprocessed>,
    /// The CUDA ordinal of the GPU
    #[arg(long, value_name = "ORDINAL", default_value_t = 0)]
    gpu: usize,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
struct Settings {
    /// The format of a proof's file
    #[arg(long, default_value = "json")]
    format: ProofFormat,
    /// stwo-cairo's prover parameters as JSON. The default is upstream's, with 96 bits of security
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preprocessed {
    /// For any run
    Canonical,
    /// For any run without the pedersen builtin
    WithoutPedersen,
    /// The quickest to set up, for runs without ec_op and with up to 2^20 distinct values
    Small,
}

fn main() -> ExitCode {
    // Upstream reports bad input by panics, which become errors. Any other is reported below.
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if info.location().is_none_or(|location| !location.file().contains("cairo-")) {
            report_panic(info);
        }
    }));
    match run(&Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command) -> Result<()> {
    let (Command::Prove(Prove { settings, .. }) | Command::Verify { settings, .. }) = command;
    let parameters = settings.parameters.as_ref().map_or(Ok(DEFAULT_PARAMETERS), |path| {
        let read = || anyhow::Ok(read_parameters(&fs::read(path)?)?);
        read().with_context(|| path.display().to_string())
    })?;
    match parameters.channel_hash {
        ChannelHash::Blake2s => run_on::<Blake2sMerkleChannel>(command, parameters),
        ChannelHash::Blake2sM31 => run_on::<Blake2sM31MerkleChannel>(command, parameters),
        ChannelHash::Poseidon252 => run_on::<Poseidon252MerkleChannel>(command, parameters),
    }
}

fn run_on<MC: CairoChannel>(command: &Command, parameters: ProverParameters) -> Result<()>
where
    GpuBackend: BackendForChannel<MC>,
    SimdBackend: BackendForChannel<MC>,
{
    match command {
        Command::Prove(options) => prove::<MC>(options, parameters),
        Command::Verify { proof, settings } => {
            let check = || {
                anyhow::Ok(verify::<MC>(
                    files::read_proof::<MC>(proof, &settings.format)?,
                    &parameters,
                )?)
            };
            let output = check().with_context(|| proof.display().to_string())?;
            println!("{}", serde_json::to_string_pretty(&output)?);
            Ok(())
        }
    }
}

fn prove<MC: CairoChannel>(options: &Prove, mut parameters: ProverParameters) -> Result<()>
where
    GpuBackend: BackendForChannel<MC>,
{
    let Prove { inputs, outputs, settings, .. } = options;
    ensure!(
        inputs.len() == outputs.len(),
        "give one --output for each of the {} inputs",
        inputs.len()
    );
    files::check_outputs(inputs.iter().chain(&settings.parameters), outputs)?;
    parameters.preprocessed_trace = match options.preprocessed {
        None => parameters.preprocessed_trace,
        Some(Preprocessed::Canonical) => PreProcessedTraceVariant::Canonical,
        Some(Preprocessed::WithoutPedersen) => PreProcessedTraceVariant::CanonicalWithoutPedersen,
        Some(Preprocessed::Small) => PreProcessedTraceVariant::CanonicalSmall,
    };

    // The GPU is set up while the first program runs. A lone input that is bad does not wait for it.
    let ordinal = options.gpu;
    let set_up = thread::spawn(move || Prover::<MC>::new(&Gpu::open(ordinal)?, parameters));
    let read =
        |path| read_input(&fs::read(path).map_err(|error| Error::BadFile(error.to_string()))?);
    let first = match read(&inputs[0]) {
        Err(error) if inputs.len() == 1 => {
            return Err(error).context(inputs[0].display().to_string());
        }
        first => first,
    };
    let prover = set_up.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;

    let proofs = prover.prove_each([first].into_iter().chain(inputs[1..].iter().map(read)));
    let mut failures = Vec::new();
    for ((proof, input), output) in proofs.zip(inputs).zip(outputs) {
        let proof = proof.with_context(|| input.display().to_string());
        let written =
            proof.and_then(|proof| files::write_proof::<MC>(&proof, output, &settings.format));
        failures.extend(written.err().map(|error| format!("{error:#}")));
    }
    ensure!(failures.is_empty(), failures.join("\nerror: "));
    Ok(())
}
