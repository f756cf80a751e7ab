//! OpenVM's CUDA prover. Its build scripts run the `nvcc` on the path, and link `cudart` and `cuda`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools::{cached, toolkit};

pub(crate) const PEER: &str = "benches/peers/openvm";

/// The functions that OpenVM calls in the driver. NVIDIA's wheels have no stub of `libcuda`.
const DRIVER: &[&str] = &[
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuMemAddressFree",
    "cuMemAddressReserve",
    "cuMemCreate",
    "cuMemGetAllocationGranularity",
    "cuMemMap",
    "cuMemRelease",
    "cuMemSetAccess",
    "cuMemUnmap",
];

/// Builds the program that times the prover, and returns its path.
pub(crate) fn build(sh: &Shell) -> Result<PathBuf> {
    let cuda = toolkit(sh)?;
    let stub = String::from_iter(DRIVER.iter().map(|name| format!("void {name}(void) {{}}\n")));
    let libraries = cached(sh, "openvm-libraries", &format!("{cuda:?}\n{stub}"), |folder| {
        // The build scripts ask for the runtime by both names, and get the static one each time.
        for name in ["libcudart.a", "libcudart_static.a"] {
            sh.copy_file(cuda.join("lib/libcudart_static.a"), folder.join(name))?;
        }
        let link = cmd!(sh, "cc -shared -xc - -Wl,-soname,libcuda.so.1 -o {folder}/libcuda.so");
        Ok(link.stdin(&stub).run()?)
    })?;

    let inherited = sh.var_os("PATH").unwrap_or_default();
    let path = env::join_paths([cuda.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
    let target = limbwise_layout::target_folder().join("openvm-peer");
    cmd!(
        sh,
        "cargo build --release --locked --manifest-path {PEER}/Cargo.toml --target-dir {target}"
    )
    .env("PATH", path)
    .env("CUDA_ARCH", "90")
    .env("CUDA_LIB_DIR", libraries)
    // The bundle's xz packs device code far better than nvcc does.
    .env("NVCC_APPEND_FLAGS", "-Xfatbin=-compress=false")
    .run()?;
    Ok(target.join("release/limbwise-openvm-peer"))
}
