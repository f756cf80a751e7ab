//! The GPU backend of TFHE-rs. Its own CMake build would fall back to sm_70 on a host with no GPU,
//! which drops its fast kernels. So this module compiles its CUDA with the same options for sm_90.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::package_folder;
use crate::tools::{cached, toolkit};

pub(crate) const PEER: &str = "benches/peers/tfhe";

const ARCHITECTURE: &str = "-gencode=arch=compute_90,code=sm_90";
/// The bundle's xz packs uncompressed device code into a third of the space that nvcc does.
const OPTIONS: &str = "-w -O3 -std=c++17 -DCUDA_ARCH=900 -DNDEBUG --no-exceptions -rdc=true \
                       --expt-relaxed-constexpr --use_fast_math --no-compress \
                       -Xcompiler -fPIC,-fopenmp,-ffunction-sections";

/// The files of the backend's `cuda/src` that the benchmark rows need.
const UNITS: &[&str] = &[
    "crypto/ciphertext",
    "crypto/keyswitch",
    "fft/fft16x4x16_twiddles",
    "fft/twiddles",
    "fft128/twiddles",
    "integer/bitwise_ops",
    "integer/cast",
    "integer/cmux",
    "integer/comparison",
    "integer/compression/compression",
    "integer/div_rem",
    "integer/integer",
    "integer/multiplication",
    "integer/radix_ciphertext",
    "integer/rerand",
    "integer/scalar_div",
    "integer/scalar_shifts",
    "integer/subtraction",
    "pbs/bootstrapping_key",
    "pbs/programmable_bootstrap",
    "pbs/programmable_bootstrap_classic",
    "pbs/programmable_bootstrap_classic_128",
    "pbs/programmable_bootstrap_multibit",
    "pbs/programmable_bootstrap_multibit_128",
    "utils/helper_multi_gpu",
    "zk/zk",
];

/// Builds the program that times the backend, and returns its path.
pub(crate) fn build(sh: &Shell) -> Result<PathBuf> {
    let cuda = toolkit(sh)?;
    let backend = package_folder(sh, PEER, "tfhe-cuda-backend")?.join("cuda");
    let common = package_folder(sh, PEER, "tfhe-cuda-common")?.join("cuda");
    let units = UNITS.iter().map(|unit| (&backend, unit));
    let mut objects = Vec::new();
    for (root, unit) in units.chain([(&common, &"device"), (&common, &"helper_profile")]) {
        // The path of a package's folder has its version.
        let recipe = format!("{ARCHITECTURE} {OPTIONS} {backend:?} {common:?}");
        let folder = cached(sh, &format!("tfhe-cuda/{unit}"), &recipe, |folder| {
            let options = OPTIONS.split_whitespace();
            Ok(cmd!(
                sh,
                "{cuda}/bin/nvcc -c {ARCHITECTURE} {options...} -I{backend}/include -I{backend}/src
                 -I{common}/include {root}/src/{unit}.cu -o {folder}/unit.o"
            )
            .run()?)
        })?;
        objects.push(folder.join("unit.o"));
    }

    // With `DOCS_RS` set, the backend's build scripts do nothing.
    let target = limbwise_layout::target_folder().join("tfhe-peer");
    cmd!(
        sh,
        "cargo build --release --locked --manifest-path {PEER}/Cargo.toml --target-dir {target}"
    )
    .env("DOCS_RS", "1")
    .run()?;
    cmd!(
        sh,
        "{cuda}/bin/nvcc {ARCHITECTURE} --no-compress -Xlinker --gc-sections -L{cuda}/lib
         {objects...} {target}/release/liblimbwise_tfhe_peer.a -lgomp -o {target}/tfhe"
    )
    .run()?;
    Ok(target.join("tfhe"))
}
