//! Computes a witness, as `snarkjs wtns calculate` does.
//!
//! ```text
//! cargo run --release --example calculate -- circuit.wasm input.json witness.wtns
//! ```

use std::error::Error;
use std::fs::{self, File};
use std::process::ExitCode;

use limbwise_witness::{Input, KernelCache, Options, Program};

fn main() -> ExitCode {
    let result = calculate(&Vec::from_iter(std::env::args().skip(1)));
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn calculate(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [program, input, witness] = arguments else {
        return Err("expected PROGRAM INPUT WITNESS".into());
    };
    let options = Options::default().cache(KernelCache::from_env());
    let input = Input::from_json(&fs::read(input)?)?;
    let output = Program::open(program, options)?.calculate(&input)?;
    print!("{}", output.log());
    Ok(output.write_wtns(File::create(witness)?)?)
}
