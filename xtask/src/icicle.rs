//! `crates/icicle`, a workspace of its own because it needs a CUDA toolkit and libclang to build.

use std::env;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::{bundle, prepare_tests, tools};

pub(crate) const FOLDER: &str = "crates/icicle";
/// `icicle-cuda-runtime` looks nowhere else.
const TOOLKIT: &str = "/usr/local/cuda";
const CUDART: &str = "libcudart.so.13";
/// ICICLE's own tests, whose reference sums on the CPU are too slow unoptimised.
const WITH_UPSTREAM_TESTS: [&str; 2] = ["--features=arkworks", "--release"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Insist on a GPU, and add the tests that need one, ICICLE's own among them
    #[arg(long)]
    gpu: bool,
    /// Only install a toolkit that /usr/local/cuda may link to, and print its folder
    #[arg(long, conflicts_with = "gpu")]
    toolkit: bool,
}

pub(crate) fn run(sh: &Shell, options: &Options) -> Result<()> {
    if options.toolkit {
        println!("{}", install_toolkit(sh)?.display());
        return Ok(());
    }
    require_toolkit()?;
    cmd!(sh, "cargo fmt --manifest-path {FOLDER}/Cargo.toml --check").run()?;
    cargo(sh, "clippy").args(["--all-features", "--all-targets", "--", "--deny=warnings"]).run()?;
    // As in `lint`, the examples give it the features that clippy had.
    let doc = cargo(sh, "doc").args(["--all-features", "--no-deps", "--lib", "--examples"]);
    doc.env("RUSTDOCFLAGS", "--deny warnings").run()?;

    prepare_tests(sh, options.gpu)?;
    let inherited = sh.var_os("LD_LIBRARY_PATH");
    let libraries = inherited.iter().flat_map(env::split_paths);
    let libraries = env::join_paths(libraries.chain([Path::new(TOOLKIT).join("lib64")]))?;
    let mut test = cargo(sh, "test").env("LD_LIBRARY_PATH", libraries);
    if options.gpu {
        test = test.args(WITH_UPSTREAM_TESTS).args(["--", "--include-ignored"]);
    }
    Ok(test.run()?)
}

/// The program with all of its tests.
pub(crate) fn build_tests(sh: &Shell) -> Result<PathBuf> {
    require_toolkit()?;
    let build = cargo(sh, "test").args(WITH_UPSTREAM_TESTS).args(["--no-run", "--test=icicle"]);
    let (_, program) = bundle::executables(build)?.pop().context("cargo named no program")?;
    Ok(program)
}

fn require_toolkit() -> Result<()> {
    for file in ["include/cuda_runtime_api.h", "lib64/libcudart.so"] {
        ensure!(
            Path::new(TOOLKIT).join(file).exists(),
            "the ICICLE adapter needs libclang, and a CUDA toolkit with {TOOLKIT}/{file}. \
             If {TOOLKIT} is absent, run: ln -sT \"$(cargo xtask icicle --toolkit)\" {TOOLKIT}"
        );
    }
    Ok(())
}

/// It shares the target folder, and so whatever both workspaces build alike.
fn cargo<'a>(sh: &'a Shell, verb: &str) -> Cmd<'a> {
    let target = sh.var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    cmd!(sh, "cargo {verb} --manifest-path {FOLDER}/Cargo.toml --target-dir {target}")
}

/// Links to NVIDIA's wheels, under the names that an installed toolkit has.
fn install_toolkit(sh: &Shell) -> Result<PathBuf> {
    let wheels = tools::toolkit(sh)?;
    tools::cached(sh, "cuda", &wheels.to_string_lossy(), |folder| {
        symlink(wheels.join("include"), folder.join("include"))?;
        let libraries = sh.create_dir(folder.join("lib64"))?;
        for name in ["libcudart.so", CUDART] {
            symlink(wheels.join("lib").join(CUDART), libraries.join(name))?;
        }
        Ok(())
    })
}
