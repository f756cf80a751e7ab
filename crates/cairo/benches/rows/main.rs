//! The benchmark rows of Cairo, behind `dist/run cairo`. Their records are those of `limbwise-bench`.

mod peer;
#[path = "../../tests/cairo/programs.rs"]
#[expect(dead_code, reason = "only the tests use the other programs")]
mod programs;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{cmp, env, iter};

use anyhow::{Context, Result, ensure};
use cairo_air::utils::{ProofFormat, deserialize_proof_from_file};
use clap::Parser;
use limbwise_cairo::runtime::Timing;
use limbwise_cairo::{Blake2sMerkleChannel, Gpu, Prover, read_input, verify};
use serde_json::{Value, json};
use tracing_subscriber::fmt::format::FmtSpan;

use self::programs::{BUILTINS, SMALL, comparable, fibonacci, opcodes};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Channel = Blake2sMerkleChannel;

const RUNS: usize = 11;
const FIRST: &str = "-first";

/// Times whole Cairo proofs on the first GPU, and verifies them.
#[derive(Parser)]
struct Options {
    /// Rows, or files of programs. With `-first` appended, the command is timed from an empty kernel cache
    #[arg(default_values = ["cairo-fib-1m", "cairo-fib-4m", "cairo-all-opcodes", "cairo-builtins", "cairo-all-opcodes-first"])]
    rows: Vec<String>,
    /// Also time stwo-cairo, whose proof must be the same
    #[arg(long)]
    peers: bool,
    /// Write one JSON object for each row to this file
    #[arg(long)]
    json: Option<PathBuf>,
    /// Print the steps and the kernels of one further proof
    #[arg(long)]
    profile: bool,
    /// `cargo bench` passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut json = options.json.as_ref().map(File::create).transpose()?;
    for row in &options.rows {
        let gpu = Gpu::open(0)?;
        let mut record = match row.strip_suffix(FIRST) {
            Some(name) => first_run(&program(name)?),
            None => resident(&gpu, &program(row)?, &options),
        }
        .with_context(|| row.clone())?;
        record["id"] = json!(row);
        record["gpu"] = json!(gpu.device().info().name);
        println!("{record}");
        json.iter_mut().try_for_each(|file| writeln!(file, "{record}"))?;
    }
    Ok(())
}

fn program(row: &str) -> Result<String> {
    Ok(match row {
        "cairo-fib-1m" => fibonacci(250_000),
        "cairo-fib-4m" => fibonacci(1_000_000),
        "cairo-all-opcodes" => opcodes(37),
        "cairo-builtins" => BUILTINS.to_owned(),
        path => {
            fs::read_to_string(path).with_context(|| format!("{path} is no row and no file"))?
        }
    })
}

/// Times a prover that holds its preprocessed tree, from a `ProverInput` to a `CairoProof`.
fn resident(gpu: &Gpu, program: &str, options: &Options) -> Result<Value> {
    let (input, free_before) = (read_input(program.as_bytes())?, gpu.device().free_memory()?);
    let prover = Prover::<Channel>::new(gpu, SMALL)?;
    let (time, proof) = median(RUNS, || input.clone(), |input| Ok(prover.prove(input)?))?;
    verify::<Channel>(proof.clone().into(), &SMALL)?;
    let mut record = json!({
        "ours_ms": milliseconds(time),
        "checked": true,
        "peak_mib": gpu.device().counters()?.peak_memory >> 20,
        "resident_mib": free_before.saturating_sub(gpu.device().free_memory()?) >> 20,
    });
    if options.profile {
        let steps =
            tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_ansi(false);
        let steps = steps.with_span_events(FmtSpan::CLOSE).with_target(false).finish();
        tracing::subscriber::with_default(steps, || prover.prove(input.clone()))?;
        gpu.device().reset_counters()?;
        gpu.device().set_timing(Timing::PerKernel);
        prover.prove(input.clone())?;
        let mut kernels = Vec::from_iter(gpu.device().counters()?.device_time);
        kernels.sort_by_key(|&(_, time)| cmp::Reverse(time));
        println!("{kernels:.2?}");
    }
    if options.peers {
        let (time, theirs) = peer::prove(&input)?;
        ensure!(
            comparable::<Channel>(&theirs) == comparable::<Channel>(&proof),
            "the proofs differ"
        );
        record["peer"] = json!(peer::NAME);
        record["peer_ms"] = json!(milliseconds(time));
    }
    Ok(record)
}

/// Times the whole process of `limbwise-cairo prove`, from an empty kernel cache.
fn first_run(program: &str) -> Result<Value> {
    let command =
        env::var_os("LIMBWISE_CAIRO").unwrap_or(env!("CARGO_BIN_EXE_limbwise-cairo").into());
    let (time, folder) = median(3, tempfile::tempdir, |folder| {
        let folder = folder?;
        fs::write(folder.path().join("program"), program)?;
        let mut prove = Command::new(&command);
        prove
            .args(["prove", "program", "--output=proof", "--preprocessed=small"])
            .current_dir(&folder);
        ensure!(prove.env("LIMBWISE_CACHE", folder.path().join("cache")).status()?.success());
        Ok(folder)
    })?;
    verify::<Channel>(
        deserialize_proof_from_file(&folder.path().join("proof"), ProofFormat::Json)?,
        &SMALL,
    )?;
    Ok(json!({ "ours_ms": milliseconds(time), "checked": true, "peak_mib": 0, "resident_mib": 0 }))
}

/// Returns the median time of `work` after a warm-up, and its last result. `input` is not timed.
fn median<Input, Output>(
    runs: usize,
    input: impl Fn() -> Input,
    work: impl Fn(Input) -> Result<Output>,
) -> Result<(Duration, Output)> {
    let (mut times, mut last) = (Vec::new(), work(input())?);
    for input in iter::repeat_with(input).take(runs) {
        let start = Instant::now();
        let output = work(input)?;
        times.push(start.elapsed());
        last = output;
    }
    times.sort_unstable();
    Ok((times[runs / 2], last))
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
