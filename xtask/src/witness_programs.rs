//! Compiles the circuits of `circuits/witness`, and has snarkjs compute the witnesses that
//! `limbwise-witness` must match.

use std::path::Path;

use anyhow::Result;
use limbwise_layout as layout;
use xshell::Shell;

use crate::circuits::{calculate_witness, compile};
use crate::tools::Node;

const SOURCES: &str = "circuits/witness";

/// Each circuit, and the primes that it is compiled for.
const PROGRAMS: [(&str, &str); 7] = [
    ("buses", "bn128"),
    ("division", "bn128 goldilocks"),
    ("eddsa", "bn128"),
    ("operators", "bn128 bls12381 bls12377 grumpkin pallas vesta secq256r1 goldilocks"),
    ("probe", "bn128"),
    ("sha256_block", "bls12381"),
    ("smt", "bn128"),
];

/// Returns all the text that the programs and their witnesses depend on, apart from the tools.
pub(crate) fn recipe(sh: &Shell) -> Result<String> {
    let mut recipe = include_str!("witness_programs.rs").to_owned();
    for file in sh.read_dir(SOURCES)? {
        recipe += &sh.read_file(file)?;
    }
    Ok(recipe)
}

pub(crate) fn build(sh: &Shell, node: &Node, parent: &Path) -> Result<()> {
    for (name, primes) in PROGRAMS {
        let source = Path::new(SOURCES).join(name).with_extension("circom");
        for prime in primes.split(' ') {
            let folder = sh.create_dir(parent.join(format!("{name}-{prime}")))?;
            // The tests read only the names of the inputs, and these two have few other signals.
            let sym = if matches!(name, "buses" | "probe") { " --sym" } else { "" };
            compile(sh, node, &source, &format!("--prime {prime}{sym}"), &folder)?;
            sh.copy_file(source.with_extension("input.json"), folder.join(layout::INPUT))?;
            calculate_witness(sh, node, &folder)?;
        }
    }
    Ok(())
}
