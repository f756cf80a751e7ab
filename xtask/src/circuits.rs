//! Builds the example circuit on both curves and for both protocols. `limbwise` makes the keys. snarkjs
//! computes the witness, and makes the files that the tests compare ours with.

use std::path::{Path, PathBuf};

use anyhow::Result;
use limbwise_layout as layout;
use xshell::{Shell, cmd};

use crate::cargo;
use crate::tools::{Node, cached};

const SOURCE: &str = "circuits/basket.circom";
const INPUT: &str = "circuits/basket.input.json";
const SHA256_SOURCE: &str = "circuits/sha256.circom";
/// The parameter of the main component in [`SHA256_SOURCE`].
const SHA256_MESSAGE_BITS: usize = 32 * 512 - 72;

/// A curve's name in the circuits' folders, and circom's name for its prime.
type Curve = (&'static str, &'static str);
const BN254: Curve = ("bn254", "bn128");
const BLS12_381: Curve = ("bls12-381", "bls12381");

/// Returns the folder of the circuits, and builds them first if any of their inputs has changed.
pub(crate) fn build(sh: &Shell) -> Result<PathBuf> {
    let node = Node::install(sh)?;
    let mut recipe = [include_str!("circuits.rs"), include_str!("write_ptau.rs")].concat();
    for input in [SOURCE, INPUT, "circuits/package-lock.json"] {
        recipe += &sh.read_file(input)?;
    }
    cached(sh, "circuits", &recipe, |circuits| {
        let programs = [
            cargo::program(sh, "--example", "write-ptau")?,
            cargo::program(sh, "--bin", "limbwise")?,
        ];
        for curve in [BN254, BLS12_381] {
            build_on(sh, &node, &programs, curve, true, circuits)?;
        }
        build_on(sh, &node, &programs, BN254, false, &circuits.join(layout::WITHOUT_CONTRIBUTION))
    })
}

/// Returns a folder with the `.r1cs` and the witness program of the benchmarks' SHA-256 circuit, and
/// the input and the witness of a message of alternating bits. Building it takes minutes.
pub(crate) fn build_sha256(sh: &Shell) -> Result<PathBuf> {
    let node = Node::install(sh)?;
    let mut recipe = [layout::R1CS, layout::WASM, layout::INPUT, layout::WITNESS].join(" ");
    for input in [SHA256_SOURCE, "circuits/package-lock.json"] {
        recipe += &sh.read_file(input)?;
    }
    cached(sh, layout::SHA256, &recipe, |folder| {
        sh.copy_file(SHA256_SOURCE, &node.folder)?;
        let _inside = sh.push_dir(&node.folder);
        sh.remove_path("sha256_js")?;
        cmd!(sh, "node node_modules/circom2/cli.js sha256.circom --r1cs --wasm -l node_modules")
            .ignore_stdout()
            .run()?;
        sh.copy_file("sha256.r1cs", folder.join(layout::R1CS))?;
        let message = Vec::from_iter((0..SHA256_MESSAGE_BITS).map(|bit| bit % 2));
        let files = [layout::WASM, layout::INPUT, layout::WITNESS].map(|name| folder.join(name));
        sh.copy_file("sha256_js/sha256.wasm", &files[0])?;
        sh.write_file(&files[1], serde_json::json!({ "in": message }).to_string())?;
        Ok(node.snarkjs(sh).args(["wtns", "calculate"]).args(files).run()?)
    })
}

fn build_on(
    sh: &Shell,
    node: &Node,
    [write_ptau, limbwise]: &[PathBuf; 2],
    (curve, prime): Curve,
    has_contribution: bool,
    circuits: &Path,
) -> Result<()> {
    let input = sh.current_dir().join(INPUT);
    // circom runs as WebAssembly, and sees only the folder that it starts in.
    sh.copy_file(SOURCE, &node.folder)?;
    let _inside = sh.push_dir(&node.folder);

    let no_contribution = (!has_contribution).then_some("--no-contribution");
    cmd!(sh, "{write_ptau} {prime} test.ptau {no_contribution...}").run()?;
    cmd!(sh, "{limbwise} powersoftau prepare phase2 test.ptau test.ptau --device cpu").run()?;
    cmd!(sh, "node node_modules/circom2/cli.js basket.circom --r1cs --wasm --prime {prime} -l node_modules").ignore_stdout().run()?;

    let snarkjs = |words: &str, files: &[&PathBuf]| {
        node.snarkjs(sh).args(words.split(' ')).args(files).quiet().run()
    };
    for protocol in ["groth16", "plonk"] {
        let folder = sh.create_dir(circuits.join(format!("{protocol}-{curve}-basket")))?;
        let [zkey, witness, key, proof, public] = [
            layout::ZKEY,
            layout::WITNESS,
            layout::VERIFICATION_KEY,
            layout::PROOF,
            layout::PUBLIC,
        ]
        .map(|name| folder.join(name));
        sh.copy_file("basket.r1cs", folder.join(layout::R1CS))?;
        sh.copy_file("basket_js/basket.wasm", folder.join(layout::WASM))?;
        sh.copy_file(&input, folder.join(layout::INPUT))?;
        sh.copy_file("test.ptau", folder.join(layout::PTAU))?;
        cmd!(sh, "{limbwise} {protocol} setup basket.r1cs test.ptau {zkey} --device cpu")
            .output()?;
        if protocol == "groth16" && has_contribution {
            // Until someone contributes, δ equals γ, so a test would miss code that swaps them.
            cmd!(sh, "{limbwise} zkey contribute {zkey} {zkey} -n=limbwise --device cpu")
                .output()?;
            snarkjs(
                "zkey contribute -e=test -n=snarkjs",
                &[&zkey, &folder.join(layout::SNARKJS_ZKEY)],
            )?;
        }
        snarkjs("zkey export verificationkey", &[&zkey, &key])?;
        snarkjs("wtns calculate basket_js/basket.wasm", &[&input, &witness])?;
        snarkjs(&format!("{protocol} prove"), &[&zkey, &witness, &proof, &public])?;
    }
    Ok(())
}
