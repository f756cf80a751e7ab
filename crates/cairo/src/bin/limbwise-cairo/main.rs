//! The `limbwise-cairo` command.

mod files;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, panic, thread};

use anyhow::{Context, Result, anyhow, ensure};
use cairo_air::utils::ProofFormat;
use clap::{Args, Parser, ValueEnum};
use limbwise_cairo::{
    Blake2sM31MerkleChannel, Blake2sMerkleChannel, CairoChannel, ChannelHash, DEFAULT_PARAMETERS,
    Error, Gpu, Poseidon252MerkleChannel, PreProcessedTraceVariant, Prover, ProverParameters,
    read_input, read_parameters, read_program_id, verify,
};
use limbwise_stwo::GpuBackend;
use parking_lot::Mutex;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;

// Upstream's VM, adapter and generators spend much of their time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Proves Cairo programs on a GPU. The proofs equal those of stwo-cairo 1.3.0
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs programs or reads saved runs, and writes their proofs after verifying them
    Prove(Prove),
    /// Verifies a proof on the CPU, and prints the program's hash, its builtins and its output as JSON
    Verify {
        /// A proof that was made under the same parameters
        proof: PathBuf,
        /// Require that the proof is of this compiled program
        #[arg(long, value_name = "FILE")]
        program: Option<PathBuf>,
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
    // Upstream reports bad input by panics, which the library makes errors of. So a panic is printed
    // only if nothing has caught it.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|info| *LAST_PANIC.lock() = info.to_string()));
    let outcome = panic::catch_unwind(|| run(&Command::parse()));
    match outcome.unwrap_or_else(|_| Err(anyhow!("{}", LAST_PANIC.lock()))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Reads and parses a file, and names it in an error.
fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T, Error>) -> Result<T> {
    let parsed = || anyhow::Ok(parse(&fs::read(path)?)?);
    parsed().with_context(|| path.display().to_string())
}

fn run(command: &Command) -> Result<()> {
    let (Command::Prove(Prove { settings, .. }) | Command::Verify { settings, .. }) = command;
    let parameters = settings.parameters.as_ref();
    let parameters =
        parameters.map_or(Ok(DEFAULT_PARAMETERS), |path| read(path, read_parameters))?;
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
        Command::Verify { proof, program, settings } => {
            let expected = program.as_ref().map(|path| read(path, read_program_id)).transpose()?;
            let check = || {
                let proof = files::read_proof::<MC>(proof, &settings.format)?;
                let statement = verify::<MC>(proof, &parameters)?;
                let is_expected = expected.is_none_or(|program| program == statement.program);
                ensure!(is_expected, "the proof is of another program");
                Ok(statement)
            };
            let statement = check().with_context(|| proof.display().to_string())?;
            Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&statement)?)?)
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

    let (mut paths, mut failures) = (inputs.iter().zip(outputs), Vec::new());
    prover.prove_each([first].into_iter().chain(inputs[1..].iter().map(read)), |proof| {
        let (input, output) = paths.next().context("there are more proofs than inputs")?;
        // Some faults of a saved run, such as a builtin that is left out, show only to the verifier.
        let verified = proof.and_then(|proof| prover.verify(proof.clone().into()).map(|_| proof));
        let written = verified
            .with_context(|| input.display().to_string())
            .and_then(|proof| files::write_proof::<MC>(&proof, output, &settings.format));
        failures.extend(written.err().map(|error| format!("{error:#}")));
        anyhow::Ok(())
    })?;
    ensure!(failures.is_empty(), failures.join("\nerror: "));
    Ok(())
}
