//! Lints and tests `crates/cairo`, a separate workspace that needs an older Rust.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use limbwise_layout::target_folder;
use xshell::{Cmd, Shell, cmd};

use crate::cargo::Built;
use crate::{layers, lint, prepare_kernels, tools};

pub(crate) const FOLDER: &str = "crates/cairo";
const PACKAGE: &str = "limbwise-cairo";
/// `stwo-cairo-common` 1.3.0 does not compile on later versions.
const RUST: &str = "1.94.0";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the tests whose path contains this text
    #[arg(conflicts_with = "if_changed")]
    filter: Option<String>,
    /// Require a GPU, and add the tests that need one
    #[arg(long, conflicts_with = "if_changed")]
    gpu: bool,
    /// Do nothing if the crate and those under it are as they were when this last passed
    #[arg(long)]
    if_changed: bool,
}

/// The programs of a bundle.
pub(crate) struct Programs {
    pub(crate) suite: PathBuf,
    pub(crate) command: PathBuf,
    pub(crate) rows: PathBuf,
}

pub(crate) fn run(sh: &Shell, options: &Options) -> Result<()> {
    if options.if_changed {
        return tools::cached(sh, "cairo-passed", &sources(sh)?, |_| check(sh, options)).map(drop);
    }
    check(sh, options)
}

fn check(sh: &Shell, options: &Options) -> Result<()> {
    prepare_kernels(sh, options.gpu)?;
    // As in the main workspace, clippy and rustdoc run inside the tests' build.
    let linted = |verb| {
        let cargo = cargo(sh, verb)?.args(options.gpu.then_some("--release"));
        anyhow::Ok(cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver"))
    };
    let Built { warnings, .. } = Built::by(linted("build")?.arg("--all-targets"))?;
    ensure!(warnings == 0, "{warnings} warnings are printed above");
    linted("test")?.arg("--doc").env("RUSTDOC", lint::rustdoc_script(sh)).run()?;
    let test = linted("test")?.args(["--no-fail-fast", "--"]).args(&options.filter);
    Ok(test.args(options.gpu.then_some("--include-ignored")).run()?)
}

/// Builds for a host with AVX-512, which is the best setting of upstream's prover.
pub(crate) fn build(sh: &Shell) -> Result<Programs> {
    // With `--target`, the flag does not reach the build scripts, which run on this host.
    let build = cargo(sh, "build")?
        .args(["--release", "--target=x86_64-unknown-linux-gnu", "--test=cairo", "--bench=rows"])
        .env("RUSTFLAGS", "-C target-cpu=x86-64-v4");
    let built = Built::by(build)?;
    let (suite, rows) = (built.suite("cairo")?, built.suite("rows").or(built.program("rows"))?);
    Ok(Programs { suite, command: built.program(PACKAGE)?, rows })
}

/// Returns the name and the hash of each file that the checks depend on.
fn sources(sh: &Shell) -> Result<String> {
    let under = layers::of(PACKAGE).flat_map(|(_, allowed)| allowed.split(' '));
    let mut paths = Vec::from_iter(under.map(|name| format!("crates/{name}")));
    paths.extend([FOLDER, "Cargo.toml", "xtask/src/cairo.rs"].map(str::to_owned));
    let files = lint::sources(sh, &paths)?;
    Ok(cmd!(sh, "sha256sum {files...}").quiet().read()?)
}

fn cargo<'a>(sh: &'a Shell, verb: &str) -> Result<Cmd<'a>> {
    let (tools, inherited) = (tools::rust(sh, RUST)?, sh.var_os("PATH").unwrap_or_default());
    let path = env::join_paths([tools.clone()].into_iter().chain(env::split_paths(&inherited)))?;
    let cargo = cmd!(sh, "{tools}/cargo {verb} --locked --manifest-path {FOLDER}/Cargo.toml");
    let cargo = cargo.arg(format!("--config={FOLDER}/.cargo/config.toml"));
    // The cargo that runs this task has set the main workspace's value, which would win.
    let cargo = cargo.env_remove("RUSTC_BOOTSTRAP").env("PATH", path);
    Ok(cargo.env("CARGO_TARGET_DIR", target_folder().join("cairo")))
}
