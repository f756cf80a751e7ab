//! The `limbwise` command.

mod aliases;
mod calculate;
mod calldata;
mod device;
mod doctor;
mod input;
mod interrupt;
mod load;
mod output;
mod place;
mod progress;
mod prove;
mod prove_many;
mod replace;
mod serve;
mod setup;
mod test_key;
mod verify;
mod warm;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use limbwise_circom::Protocol;

/// Sets up, proves and verifies circom circuits with Groth16 or PLONK, on the GPU.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 success, 1 a rejected proof or key, 2 any error.")]
enum Command {
    #[command(flatten)]
    Proof(ProofCommand),
    /// Proves many witnesses or inputs with one key, in batches
    ProveMany(prove_many::Arguments),
    /// Serves proofs over HTTP, with the keys resident
    Serve(serve::Server),
    /// Proves the jobs that `serve --queue` accepts
    Worker(serve::Worker),
    /// Computes a witness
    #[command(subcommand)]
    Wtns(calculate::Command),
    /// Sets up, proves or verifies with Groth16
    #[command(subcommand)]
    Groth16(ProtocolCommand<setup::Groth16>),
    /// Sets up, proves or verifies with PLONK
    #[command(subcommand)]
    Plonk(ProtocolCommand<setup::Plonk>),
    #[command(flatten)]
    Setup(setup::Command),
    /// Compiles the kernels for a key into the cache, so that no proof has to wait for them
    Warm(warm::Arguments),
    /// Reports on the driver, the cards, NVRTC and the kernel cache, and tests each card and link
    Doctor,
}

/// These commands take a key of any protocol, unless they follow the name of one.
#[derive(Subcommand)]
enum ProofCommand {
    /// Computes the witness of an input, and proves it
    Fullprove(prove::FromInput),
    /// Proves a witness with a snarkjs key
    Prove(prove::FromWitness),
    /// Checks a proof, on the CPU
    Verify(verify::Arguments),
}

#[derive(Subcommand)]
enum ProtocolCommand<Setup: Subcommand> {
    #[command(flatten)]
    Setup(Setup),
    #[command(flatten)]
    Proof(ProofCommand),
}

/// `Ok` accepts a proof or a key, and `Err` gives the reason for a rejection.
type Verdict = Result<()>;

const REJECTED: u8 = 1;
const ERROR: u8 = 2;

fn main() -> ExitCode {
    interrupt::watch();
    run(Command::parse_from(aliases::expand(env::args_os()))).unwrap_or_else(|error| {
        tell(format_args!("error: {error:#}"));
        ExitCode::from(ERROR)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    use ProtocolCommand::{Proof, Setup};

    match command {
        Command::Proof(command) => return command.run(None),
        Command::Groth16(Proof(command)) => return command.run(Some(Protocol::Groth16)),
        Command::Plonk(Proof(command)) => return command.run(Some(Protocol::Plonk)),
        Command::Setup(command) => return Ok(status_of("key", setup::run(&command)?)),
        Command::Groth16(Setup(command)) => command.run()?,
        Command::Plonk(Setup(command)) => command.run()?,
        Command::ProveMany(arguments) => prove_many::run(arguments)?,
        Command::Serve(server) => server.run()?,
        Command::Worker(worker) => worker.run()?,
        Command::Wtns(command) => command.run()?,
        Command::Warm(arguments) => warm::run(&arguments)?,
        Command::Doctor => doctor::run()?,
    }
    Ok(ExitCode::SUCCESS)
}

impl ProofCommand {
    fn run(self, protocol: Option<Protocol>) -> Result<ExitCode> {
        match self {
            Self::Fullprove(arguments) => arguments.run(protocol)?,
            Self::Prove(arguments) => arguments.run(protocol)?,
            Self::Verify(arguments) => {
                let verdict = verify::run(&arguments, protocol)?;
                if verdict.is_ok() {
                    // The exit status is the verdict, so a failure to print does not matter.
                    let _ = writeln!(io::stdout(), "The proof is valid.");
                }
                return Ok(status_of("proof", verdict));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn status_of(subject: &str, verdict: Verdict) -> ExitCode {
    let Err(reason) = verdict else { return ExitCode::SUCCESS };
    tell(format_args!("The {subject} is rejected: {reason:#}"));
    ExitCode::from(REJECTED)
}

/// Prints a line on stderr. Unlike `eprintln!`, this does not panic if stderr is a closed pipe.
fn tell(line: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "{line}");
}
