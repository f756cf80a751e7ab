//! Compiles the peers that the benchmark runner loads.

pub(crate) mod openvm;
pub(crate) mod sppark;
pub(crate) mod tfhe;

use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use xshell::{Shell, cmd};

/// Returns the folder in which cargo has unpacked a dependency of the package in `peer`.
fn package_folder(sh: &Shell, peer: &str, name: &str) -> Result<PathBuf> {
    let metadata = MetadataCommand::new().current_dir(sh.current_dir().join(peer)).exec()?;
    let package = metadata.packages.iter().find(|package| package.name == name);
    let manifest = &package.with_context(|| format!("{name} is not pinned"))?.manifest_path;
    Ok(manifest.with_file_name("").into_std_path_buf())
}

/// Builds the program that times a prover on the CPU. Its `RUSTFLAGS` would make cargo rebuild
/// everything else, so it has a build folder of its own.
pub(crate) fn for_avx512(sh: &Shell, peer: &str, features: &str) -> Result<PathBuf> {
    let target = limbwise_layout::target_folder().join("avx512");
    let package = format!("limbwise-{peer}-peer");
    let build = cmd!(
        sh,
        "cargo build --release --package {package} --features={features} --target-dir {target}
         --target x86_64-unknown-linux-gnu"
    );
    build
        .env("RUSTFLAGS", "-C target-cpu=x86-64-v4")
        .env("CARGO_PROFILE_RELEASE_LTO", "true")
        .run()?;
    Ok(target.join("x86_64-unknown-linux-gnu/release").join(package))
}
