//! `limbwise zkey export soliditycalldata`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use limbwise_circom::solidity_calldata;

use crate::input;
use crate::place::Stream;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Arguments {
    /// The public signals
    #[arg(value_name = "PUBLIC.json", default_value = "public.json")]
    public: PathBuf,
    /// The proof
    #[arg(value_name = "PROOF.json", default_value = "proof.json")]
    proof: PathBuf,
    #[arg(short, long, hide = true)]
    verbose: bool,
}

pub(crate) fn run(Arguments { public, proof, verbose: _ }: &Arguments) -> Result<()> {
    // The proof is first converted without signals, so that each error names its own file.
    let proof =
        input::json(proof, |json| Ok(solidity_calldata(b"[]", json).map(|_| json.to_vec())?))?;
    let calldata = input::json(public, |json| Ok(solidity_calldata(json, &proof)?))?;
    Stream::Stdout.write((calldata + "\n").as_bytes()).context("cannot write to standard output")
}
