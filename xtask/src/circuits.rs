//! Builds the example circuit on both curves and for both protocols, with circom and snarkjs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use limbwise_circom::Protocol;
use limbwise_fixtures::{CurveName, layout};
use xshell::{Shell, cmd};

use crate::ptau::{self, Contributions};
use crate::tools::{Node, cached};

const LOG_ROWS: u32 = 10;
const SOURCE: &str = "circuits/basket.circom";
const INPUT: &str = "circuits/basket.input.json";

/// The folder of the circuits.
pub(crate) fn build(sh: &Shell) -> Result<PathBuf> {
    let node = Node::install(sh)?;
    let mut recipe = [include_str!("circuits.rs"), include_str!("ptau.rs")].concat();
    for input in [SOURCE, INPUT, "circuits/package-lock.json"] {
        recipe += &sh.read_file(input)?;
    }
    cached(sh, "circuits", &recipe, |circuits| {
        for curve in CurveName::ALL {
            build_on(sh, &node, curve, Contributions::One, circuits)?;
        }
        let apart = circuits.join(layout::WITHOUT_CONTRIBUTION);
        build_on(sh, &node, CurveName::Bn254, Contributions::None, &apart)
    })
}

fn build_on(
    sh: &Shell,
    node: &Node,
    curve: CurveName,
    contributions: Contributions,
    circuits: &Path,
) -> Result<()> {
    let input = sh.current_dir().join(INPUT);
    // circom runs as WebAssembly, and sees only the folder that it starts in.
    sh.copy_file(SOURCE, &node.folder)?;
    let _inside = sh.push_dir(&node.folder);

    let setup = node.folder.join("test.ptau");
    let prime = match curve {
        CurveName::Bn254 => {
            ptau::write::<ark_bn254::Bn254>(&setup, LOG_ROWS, contributions).map(|()| "bn128")
        }
        CurveName::Bls12_381 => {
            ptau::write::<ark_bls12_381::Bls12_381>(&setup, LOG_ROWS, contributions)
                .map(|()| "bls12381")
        }
    }?;
    cmd!(sh, "node node_modules/circom2/cli.js basket.circom --r1cs --wasm --prime {prime} -l node_modules").ignore_stdout().run()?;

    let snarkjs = |words: &str, files: &[&PathBuf]| {
        node.snarkjs(sh).args(words.split(' ')).args(files).quiet().run()
    };
    for protocol in [Protocol::Groth16, Protocol::Plonk] {
        let folder = sh.create_dir(circuits.join(curve.prefix(protocol) + "basket"))?;
        let [zkey, witness, key, proof, public] = [
            layout::ZKEY,
            layout::WITNESS,
            layout::VERIFICATION_KEY,
            layout::PROOF,
            layout::PUBLIC,
        ]
        .map(|name| folder.join(name));
        let name = protocol.to_string().to_lowercase();
        snarkjs(&format!("{name} setup basket.r1cs"), &[&setup, &zkey])?;
        if protocol == Protocol::Groth16 && contributions == Contributions::One {
            // Until someone contributes, δ equals γ, and a test could take one for the other.
            sh.copy_file(&zkey, "first.zkey")?;
            snarkjs("zkey contribute -e=test first.zkey", &[&zkey])?;
        }
        snarkjs("zkey export verificationkey", &[&zkey, &key])?;
        snarkjs("wtns calculate basket_js/basket.wasm", &[&input, &witness])?;
        snarkjs(&format!("{name} prove"), &[&zkey, &witness, &proof, &public])?;
    }
    Ok(())
}
