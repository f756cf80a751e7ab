//! Has snarkjs judge the proofs and the keys that the tests submitted.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use limbwise_layout as layout;
use rayon::prelude::*;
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
    submissions.par_iter().try_for_each(|folder| {
        let label = layout::label_of(folder);
        let is_true = !label.starts_with(layout::FALSE);
        check_one(&node, folder, is_true)
            .with_context(|| format!("snarkjs disagrees on {label}"))?;
        println!("snarkjs {} {label}", if is_true { "accepts" } else { "rejects, as it must," });
        Ok(())
    })
}

fn check_one(node: &Node, folder: &Path, is_true: bool) -> Result<()> {
    use layout::{COMMAND, PROOF, PUBLIC, VERIFICATION_KEY, WITNESS, ZKEY};

    let sh = &Shell::new()?;
    sh.change_dir(folder);
    let run = |arguments: &[&str]| {
        let output = node.snarkjs(sh).args(arguments).ignore_status().output()?;
        let said =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        anyhow::Ok((output.status.success(), said.into_owned()))
    };
    let snarkjs = |arguments: &[&str]| {
        let (succeeded, said) = run(arguments)?;
        ensure!(succeeded, "{arguments:?}: {said}");
        Ok(())
    };
    let json = |name| anyhow::Ok(serde_json::from_str::<Value>(&sh.read_file(name)?)?);
    if sh.path_exists(COMMAND) {
        let (succeeded, said) = run(&Vec::from_iter(sh.read_file(COMMAND)?.split_whitespace()))?;
        ensure!(succeeded == is_true, "{said}");
        return check_command(sh, &said).context(said);
    }
    let key = json(VERIFICATION_KEY)?;
    let protocol = key["protocol"].as_str().context("the key names no protocol")?;
    let verify = [protocol, "verify", VERIFICATION_KEY, PUBLIC, PROOF];

    if !is_true {
        // A crash also has a failing status, so look for snarkjs' verdict in the output.
        let (accepted, said) = run(&verify)?;
        ensure!(!accepted && said.contains("valid"), "{said}");
        return Ok(());
    }
    snarkjs(&verify)?;
    if sh.path_exists(ZKEY) {
        snarkjs(&["zkey", "export", "verificationkey", ZKEY, "its-key.json"])?;
        ensure!(json("its-key.json")? == key, "snarkjs exports another verification key");
        snarkjs(&[protocol, "prove", ZKEY, WITNESS, "its-proof.json", "its-public.json"])?;
        snarkjs(&[protocol, "verify", VERIFICATION_KEY, PUBLIC, "its-proof.json"])?;
    }
    Ok(())
}

/// Checks what a submitted command has written, or else what it has said.
fn check_command(sh: &Shell, said: &str) -> Result<()> {
    if sh.path_exists(layout::OUR_OUTPUT) {
        let (its, ours) =
            (sh.read_binary_file(layout::ITS_OUTPUT)?, sh.read_binary_file(layout::OUR_OUTPUT)?);
        let same = its.iter().zip(&ours).take_while(|(its, ours)| its == ours).count();
        ensure!(its == ours, "its output differs from ours at byte {same}");
    } else {
        let (text, words) =
            (sh.read_file(layout::MUST_PRINT)?, |text: &str| text.replace(char::is_whitespace, ""));
        ensure!(words(said).contains(&words(&text)), "it does not print {text:?}");
    }
    Ok(())
}
