//! Compiles the peers that the benchmark runner loads.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use xshell::{Shell, cmd};

use crate::tools::{cached, toolkit};

const SPPARK: &str = "benches/peers/sppark";

/// A folder with a library for each curve, built for sm_90.
pub(crate) fn sppark(sh: &Shell) -> Result<PathBuf> {
    let mut recipe = include_str!("peers.rs").to_owned();
    for input in ["peer.cu", "Cargo.lock"] {
        recipe += &sh.read_file(format!("{SPPARK}/{input}"))?;
    }
    cached(sh, "peers", &recipe, |folder| {
        let metadata = MetadataCommand::new().current_dir(sh.current_dir().join(SPPARK)).exec()?;
        let sources = |name: &str| {
            let package = metadata.packages.iter().find(|package| package.name == name);
            let manifest = &package.with_context(|| format!("{name} is not pinned"))?.manifest_path;
            anyhow::Ok(manifest.with_file_name(name).into_std_path_buf())
        };
        let (sppark, blst, cuda) = (sources("sppark")?, sources("blst")?, toolkit(sh)?);

        let assembly = folder.join("blst.o");
        cmd!(sh, "cc -c -O2 -fPIC -D__ADX__ {blst}/build/assembly.S -o {assembly}").run()?;
        for (curve, feature) in [("bn254", "BN254"), ("bls12-381", "BLS12_381")] {
            cmd!(
                sh,
                "{cuda}/bin/nvcc -O3 -std=c++17 -gencode arch=compute_90,code=sm_90 -shared -w
                 -Xcompiler -fPIC,-fvisibility=hidden -Xlinker -Bsymbolic,-z,noexecstack
                 -D__ADX__ -DFEATURE_{feature} -I{sppark} -I{blst}/src -L{cuda}/lib
                 {SPPARK}/peer.cu {sppark}/util/all_gpus.cpp {assembly} -o {folder}/sppark-{curve}.so"
            )
            .run()?;
        }
        Ok(sh.remove_path(assembly)?)
    })
}

/// The program that times `SimdBackend`. Its flags would rebuild all else, so it has its own folder.
pub(crate) fn stwo(sh: &Shell) -> Result<PathBuf> {
    let build = cmd!(
        sh,
        "cargo build --release --package limbwise-stwo-peer --target-dir target/avx512
         --target x86_64-unknown-linux-gnu"
    );
    build
        .env("RUSTFLAGS", "-C target-cpu=x86-64-v4")
        .env("CARGO_PROFILE_RELEASE_LTO", "true")
        .run()?;
    Ok(sh.current_dir().join("target/avx512/x86_64-unknown-linux-gnu/release/limbwise-stwo-peer"))
}
