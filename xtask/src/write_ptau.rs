//! Writes a `.ptau` file for the example circuits, from secrets that everyone knows. `circuits.rs`
//! runs this program.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Parser;
use limbwise_setup::circom::CurveId;
use limbwise_setup::{Backend, powers};

const LOG_ROWS: u32 = 10;

#[derive(Parser)]
struct Options {
    /// The curve, as circom names its prime
    prime: String,
    /// The file to write
    path: PathBuf,
    /// Leave every secret at 1, as `snarkjs powersoftau new` does
    #[arg(long)]
    no_contribution: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let curve = match options.prime.as_str() {
        "bn128" => CurveId::Bn254,
        "bls12381" => CurveId::Bls12_381,
        other => bail!("expected bn128 or bls12381, got {other}"),
    };
    let secrets: [&[u8]; 3] =
        if options.no_contribution { [&[1]; 3] } else { [&[0x7a; 32], &[0xa1; 32], &[0xbe; 32]] };
    let mut file = File::create(&options.path)?;
    Ok(powers::write_for_tests(&Backend::Cpu, curve, LOG_ROWS, secrets, &mut file)?)
}
