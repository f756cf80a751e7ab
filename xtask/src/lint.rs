//! `cargo xtask lint`. Every linter runs even if an earlier one fails, so one run shows all faults.

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::cargo::{Build, Built};
use crate::{cairo, icicle, layers, peers, tools};

pub(crate) fn run(sh: &Shell, fix: bool) -> Result<()> {
    let outcomes = [
        ("formatting", format(sh, fix)),
        ("Lua", lua(sh, fix)),
        ("layers", layers::check(sh)),
        ("clippy", clippy(sh)),
        ("features", features(sh)),
        ("rustdoc", rustdoc(sh)),
    ];
    let failures = outcomes.into_iter().filter_map(|(name, outcome)| Some((name, outcome.err()?)));
    let failures = Vec::from_iter(failures.map(|(name, error)| format!("{name}: {error:#}")));
    ensure!(failures.is_empty(), "these linters failed:\n{}", failures.join("\n"));
    Ok(())
}

fn format(sh: &Shell, fix: bool) -> Result<()> {
    let clang_format = tools::clang_format(sh)?;
    let sources = sources(sh, &["*.cu", "*.cuh", "*.h"])?;
    let (rust, cuda) =
        if fix { (None, &["-i"][..]) } else { (Some("--check"), &["--dry-run", "--Werror"][..]) };
    cmd!(sh, "cargo fmt --all {rust...}").run()?;
    for workspace in [peers::openvm::PEER, peers::tfhe::PEER, cairo::FOLDER, icicle::FOLDER, "fuzz"]
    {
        cmd!(sh, "cargo fmt --manifest-path {workspace}/Cargo.toml {rust...}").run()?;
    }
    Ok(cmd!(sh, "{clang_format} {cuda...} {sources...}").quiet().run()?)
}

fn lua(sh: &Shell, fix: bool) -> Result<()> {
    let ([stylua, selene], sources) = (tools::stylua_and_selene(sh)?, &sources(sh, &["*.lua"])?);
    let check = (!fix).then_some("--check");
    cmd!(sh, "{stylua} --indent-type=Spaces {check...} {sources...}").run()?;
    Ok(cmd!(sh, "{selene} {sources...}").run()?)
}

/// Returns the files that match these patterns, and that git does not ignore.
pub(crate) fn sources(sh: &Shell, patterns: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
    let listed =
        cmd!(sh, "git ls-files --cached --others --exclude-standard {patterns...}").read()?;
    Ok(listed.lines().filter(|source| sh.path_exists(source)).map(str::to_owned).collect())
}

/// Builds what `cargo xtask test` builds, and the benchmarks. Warnings are counted, not denied,
/// because another flag would make cargo compile the workspace again for the tests.
fn clippy(sh: &Shell) -> Result<()> {
    let targets = ["--keep-going", "--lib", "--bins", "--tests", "--examples", "--bench=*"];
    let Built { warnings, .. } = Built::by(Build::Linted.cargo(sh, "build").args(targets))?;
    ensure!(warnings == 0, "{warnings} warnings are printed above");
    Ok(())
}

/// Checks the crates whose code differs without the features that other packages turn on.
fn features(sh: &Shell) -> Result<()> {
    let stark = ["limbwise-prover", "--no-default-features", "--features=stark"];
    for package in [&["limbwise-fhe-pbs"][..], &stark] {
        cmd!(sh, "cargo clippy --package {package...} -- --deny warnings").run()?;
    }
    Ok(())
}

fn rustdoc(sh: &Shell) -> Result<()> {
    let doctests = Build::Linted.cargo(sh, "test").args(["--doc", "--no-fail-fast"]);
    Ok(doctests.env("RUSTDOC", rustdoc_script(sh)).run()?)
}

/// `cargo doc` would type-check every dependency again. The script has rustdoc use the tests' build.
pub(crate) fn rustdoc_script(sh: &Shell) -> PathBuf {
    sh.current_dir().join("xtask/rustdoc.sh")
}
