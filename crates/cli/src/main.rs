//! The `limbwise` command.

mod aliases;
mod device;
mod doctor;
mod input;
mod interrupt;
mod names;
mod output;
mod place;
mod progress;
mod prove;
mod prove_many;
mod replace;
mod setup;
mod test_key;
mod verify;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Sets up, proves and verifies circom circuits with Groth16 or PLONK, on the GPU.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 success, 1 a rejected proof or key, 2 any error.")]
enum Command {
    /// Proves a witness with a snarkjs key
    Prove(prove::Arguments),
    /// Proves many witnesses with one key, which stays on the GPU
    ProveMany(prove_many::Arguments),
    /// Checks a proof, on the CPU
    Verify(verify::Arguments),
    #[command(flatten)]
    Setup(setup::Command),
    /// Reports on the driver, the cards, NVRTC and the kernel cache, and tests each card and link
    Doctor,
}

/// `Ok` accepts a proof or a key, and `Err` gives the reason for a rejection.
type Verdict = anyhow::Result<()>;

const REJECTED: u8 = 1;
const ERROR: u8 = 2;

fn main() -> ExitCode {
    interrupt::watch();
    let result = match Command::parse_from(aliases::expand(env::args_os())) {
        Command::Prove(arguments) => prove::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::ProveMany(arguments) => prove_many::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Verify(arguments) => verify::run(&arguments).map(|verdict| {
            if verdict.is_ok() {
                // The exit status is the verdict, so a failure to print does not matter.
                let _ = writeln!(io::stdout(), "The proof is valid.");
            }
            status_of("proof", verdict)
        }),
        Command::Setup(command) => setup::run(&command).map(|verdict| status_of("key", verdict)),
        Command::Doctor => doctor::run().map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(|error| {
        tell(format_args!("error: {error:#}"));
        ExitCode::from(ERROR)
    })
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
