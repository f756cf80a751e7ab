//! Builds the example circuit on both curves and for both protocols. `limbwise` makes the keys. snarkjs
//! computes the witness, and makes the files that the tests compare ours with.

use std::path::{Path, PathBuf};

use anyhow::Result;
use limbwise_layout as layout;
use xshell::{Shell, cmd};

use crate::cargo::Build;
use crate::tools::{Node, cached};
use crate::witness_programs;

const SOURCE: &str = "circuits/basket.circom";
const INPUT: &str = "circuits/basket.input.json";
const FACTORS_SOURCE: &str = "circuits/factors.circom";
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
    for input in [SOURCE, INPUT, FACTORS_SOURCE, "circuits/package-lock.json"] {
        recipe += &sh.read_file(input)?;
    }
    recipe += &witness_programs::recipe(sh)?;
    cached(sh, "circuits", &recipe, |circuits| {
        witness_programs::build(sh, &node, &circuits.join(layout::WITNESS_PROGRAMS))?;
        let programs = [
            Build::Linted.program(sh, "--example", "write-ptau")?,
            Build::Linted.program(sh, "--bin", "limbwise")?,
        ];
        for curve in [BN254, BLS12_381] {
            build_on(sh, &node, &programs, curve, true, circuits)?;
        }
        build_factors(sh, &node, &programs[1], circuits)?;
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
        compile(sh, &node, SHA256_SOURCE.as_ref(), "--r1cs", folder)?;
        let message = Vec::from_iter((0..SHA256_MESSAGE_BITS).map(|bit| bit % 2));
        sh.write_file(
            folder.join(layout::INPUT),
            serde_json::json!({ "in": message }).to_string(),
        )?;
        calculate_witness(sh, &node, folder)
    })
}

/// Compiles a circuit to its witness program in `folder`, with the `.r1cs` or the `.sym` if the
/// options ask for them.
pub(crate) fn compile(
    sh: &Shell,
    node: &Node,
    source: &Path,
    options: &str,
    folder: &Path,
) -> Result<()> {
    // circom runs as WebAssembly, and sees only the folder that it starts in.
    let scratch = tempfile::tempdir_in(&node.folder)?;
    sh.copy_file(source, scratch.path().join("circuit.circom"))?;
    let (here, options) = (scratch.path().strip_prefix(&node.folder)?, options.split(' '));
    let _inside = sh.push_dir(&node.folder);
    cmd!(sh, "node node_modules/circom2/cli.js {here}/circuit.circom --wasm {options...} -l node_modules -o {here}").ignore_stdout().run()?;
    sh.copy_file(here.join("circuit_js").join(layout::WASM), folder)?;
    let others = [layout::R1CS, layout::SYM].map(|name| here.join(name));
    let mut others = others.iter().filter(|file| sh.path_exists(file));
    Ok(others.try_for_each(|file| sh.copy_file(file, folder))?)
}

/// Has snarkjs compute the witness from the program and the input in `folder`.
pub(crate) fn calculate_witness(sh: &Shell, node: &Node, folder: &Path) -> Result<()> {
    let files = [layout::WASM, layout::INPUT, layout::WITNESS].map(|name| folder.join(name));
    Ok(node.snarkjs(sh).args(["wtns", "calculate"]).args(files).quiet().ignore_stdout().run()?)
}

/// Sets up the smallest circuit twice, with the example's powers of tau.
fn build_factors(sh: &Shell, node: &Node, limbwise: &Path, circuits: &Path) -> Result<()> {
    let folder = sh.create_dir(circuits.join(layout::FACTORS))?;
    compile(sh, node, FACTORS_SOURCE.as_ref(), "--r1cs", &folder)?;
    let _inside = sh.push_dir(&folder);
    let (r1cs, ptau) = (layout::R1CS, circuits.join("groth16-bn254-basket").join(layout::PTAU));
    for zkey in [layout::ZKEY, layout::OTHER_ZKEY] {
        cmd!(sh, "{limbwise} groth16 setup {r1cs} {ptau} {zkey} --device cpu").output()?;
        cmd!(sh, "{limbwise} zkey contribute {zkey} {zkey} -n=limbwise --device cpu").output()?;
    }
    Ok(())
}

fn build_on(
    sh: &Shell,
    node: &Node,
    [write_ptau, limbwise]: &[PathBuf; 2],
    (curve, prime): Curve,
    has_contribution: bool,
    circuits: &Path,
) -> Result<()> {
    // The folders of both protocols start with these files.
    let common = sh.create_temp_dir()?;
    compile(sh, node, SOURCE.as_ref(), &format!("--r1cs --prime {prime}"), common.path())?;
    sh.copy_file(INPUT, common.path().join(layout::INPUT))?;
    calculate_witness(sh, node, common.path())?;
    let _inside = sh.push_dir(common.path());
    let (r1cs, ptau) = (layout::R1CS, layout::PTAU);

    let no_contribution = (!has_contribution).then_some("--no-contribution");
    cmd!(sh, "{write_ptau} {prime} {ptau} {no_contribution...}").run()?;
    cmd!(sh, "{limbwise} powersoftau prepare phase2 {ptau} {ptau} --device cpu").run()?;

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
        for name in [r1cs, ptau, layout::WASM, layout::INPUT, layout::WITNESS] {
            sh.copy_file(name, &folder)?;
        }
        cmd!(sh, "{limbwise} {protocol} setup {r1cs} {ptau} {zkey} --device cpu").output()?;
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
        snarkjs(&format!("{protocol} prove"), &[&zkey, &witness, &proof, &public])?;
    }
    Ok(())
}
