//! Has snarkjs check what the tests submitted.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use limbwise_fixtures::layout;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::tools::Node;

pub(crate) fn check_archive(sh: &Shell, archive: &Path) -> Result<()> {
    let unpacked = sh.create_temp_dir()?;
    let folder = unpacked.path();
    cmd!(sh, "tar --extract --file {archive} --directory {folder}").run()?;
    check(sh, folder)
}

pub(crate) fn check(sh: &Shell, proofs: &Path) -> Result<()> {
    let (node, submissions) = (Node::install(sh)?, sh.read_dir(proofs)?);
    ensure!(!submissions.is_empty(), "the tests submitted no proof");
    for folder in &submissions {
        let label = layout::label_of(folder);
        check_one(sh, &node, folder).with_context(|| format!("snarkjs rejects {label}"))?;
        println!("snarkjs accepts {label}");
    }
    Ok(())
}

fn check_one(sh: &Shell, node: &Node, folder: &Path) -> Result<()> {
    use layout::{PROOF, PUBLIC, VERIFICATION_KEY, WITNESS, ZKEY};

    let _inside = sh.push_dir(folder);
    let snarkjs = |arguments: &[&str]| {
        let output = node.snarkjs(sh).args(arguments).ignore_status().output()?;
        let said =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{arguments:?}: {said}");
        Ok(())
    };
    snarkjs(&["plonk", "verify", VERIFICATION_KEY, PUBLIC, PROOF])?;

    if sh.path_exists(ZKEY) {
        let json = |name| anyhow::Ok(serde_json::from_str::<Value>(&sh.read_file(name)?)?);
        snarkjs(&["zkey", "export", "verificationkey", ZKEY, "its-key.json"])?;
        ensure!(json("its-key.json")? == json(VERIFICATION_KEY)?, "it exports another key");
        snarkjs(&["plonk", "prove", ZKEY, WITNESS, "its-proof.json", "its-public.json"])?;
        snarkjs(&["plonk", "verify", VERIFICATION_KEY, PUBLIC, "its-proof.json"])?;
    }
    Ok(())
}
