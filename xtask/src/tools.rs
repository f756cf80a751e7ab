//! Pinned tools from PyPI, npm and conda-forge, each installed once under `target/tools`.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use limbwise_layout::{QUEUE_SERVER_VAR, target_folder};
use xshell::{Cmd, Shell, cmd};

/// Both major versions are installed, because a CUDA 12 driver refuses what NVRTC 13 compiles.
const NVRTC: &[&str] = &["nvidia-cuda-nvrtc==13.0.88", "nvidia-cuda-nvrtc-cu12==12.9.86"];
const CLANG_FORMAT: &[&str] = &["clang-format==23.1.5"];
const NEXTEST: &str = "cargo-nextest=0.9.132";
const VALKEY: &str = "valkey-server=9.1.0";
const SELENE: &str = "selene=0.29.0";
const STYLUA: &str = "stylua=2.5.2";
const NVCC: &[&str] = &[
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
];

/// Returns `target/{folder}`. Unless the folder was last made from the same `recipe`, it is emptied
/// and `make` fills it.
pub(crate) fn cached(
    sh: &Shell,
    folder: &str,
    recipe: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = target_folder().join(folder);
    // Tasks may run side by side, as they do in CI.
    sh.create_dir(folder.with_file_name(""))?;
    let lock = File::create(folder.with_extension("lock"))?;
    lock.lock()?;
    let stamp = folder.join(".recipe");
    if !sh.read_file(&stamp).is_ok_and(|last| last == recipe) {
        sh.remove_path(&folder)?;
        make(&sh.create_dir(&folder)?)?;
        sh.write_file(stamp, recipe)?;
    }
    Ok(folder)
}

fn pip(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    cached(sh, &format!("tools/{name}"), &packages.join(" "), |folder| {
        let install =
            cmd!(sh, "python3 -m pip install --quiet --no-deps --target {folder} {packages...}");
        install.run().with_context(|| format!("installing {name} needs Python 3 with pip"))
    })
}

/// Puts NVIDIA's wheels on `PYTHONPATH`. The runtime looks there last, so an installed toolkit wins.
pub(crate) fn nvrtc(sh: &Shell) -> Result<()> {
    let inherited = sh.var_os("PYTHONPATH");
    let path =
        [pip(sh, "nvrtc", NVRTC)?].into_iter().chain(inherited.iter().flat_map(env::split_paths));
    sh.set_var("PYTHONPATH", env::join_paths(path)?);
    Ok(())
}

pub(crate) fn clang_format(sh: &Shell) -> Result<PathBuf> {
    Ok(pip(sh, "clang-format", CLANG_FORMAT)?.join("clang_format/data/bin/clang-format"))
}

/// Returns the path of the program that a package of conda-forge is named after: the user's own, or
/// else that package's.
fn own_or_conda(sh: &Shell, package: &str) -> Result<PathBuf> {
    let name = package.split_once('=').map_or(package, |(name, _)| name);
    if let Ok(path) = cmd!(sh, "sh -c 'command -v \"$0\"' {name}").read() {
        return Ok(path.into());
    }
    Ok(conda(sh, name, package)?.join(name))
}

/// Installs a package of conda-forge, and returns the folder of its programs.
fn conda(sh: &Shell, name: &str, package: &str) -> Result<PathBuf> {
    let folder = cached(sh, &format!("tools/{name}"), package, |folder| {
        cmd!(sh, "micromamba create --yes --quiet -p {folder}/env -c conda-forge {package}")
            .run()
            .with_context(|| format!("install {package}, or micromamba to have it installed"))
    })?;
    Ok(folder.join("env/bin"))
}

/// Returns the folder of the programs of one version of Rust: rustup's, or else conda-forge's.
pub(crate) fn rust(sh: &Shell, version: &str) -> Result<PathBuf> {
    let own = cmd!(sh, "rustup which --toolchain {version} cargo").env("RUSTUP_AUTO_INSTALL", "0");
    match own.ignore_stderr().read() {
        Ok(cargo) => Ok(Path::new(&cargo).with_file_name("")),
        Err(_) => conda(sh, "rust", &format!("rust={version}")),
    }
}

pub(crate) fn nextest(sh: &Shell) -> Result<PathBuf> {
    own_or_conda(sh, NEXTEST)
}

/// Returns the server for the tests of a fleet. The variable may name Redis instead of Valkey.
pub(crate) fn queue_server(sh: &Shell) -> Result<PathBuf> {
    sh.var_os(QUEUE_SERVER_VAR).map_or_else(|| own_or_conda(sh, VALKEY), |path| Ok(path.into()))
}

/// Returns Lua's formatter and its linter.
pub(crate) fn stylua_and_selene(sh: &Shell) -> Result<[PathBuf; 2]> {
    Ok([own_or_conda(sh, STYLUA)?, own_or_conda(sh, SELENE)?])
}

/// Returns the root folder of a CUDA toolkit.
pub(crate) fn toolkit(sh: &Shell) -> Result<PathBuf> {
    Ok(pip(sh, "nvcc", NVCC)?.join("nvidia/cu13"))
}

/// A folder with the npm packages of `circuits/package.json`.
pub(crate) struct Node {
    pub(crate) folder: PathBuf,
}

impl Node {
    pub(crate) fn install(sh: &Shell) -> Result<Self> {
        let lock = sh.read_file("circuits/package-lock.json")?;
        let folder = cached(sh, "tools/node", &lock, |folder| {
            sh.copy_file("circuits/package.json", folder)?;
            sh.copy_file("circuits/package-lock.json", folder)?;
            let _inside = sh.push_dir(folder);
            let install = cmd!(sh, "npm ci --no-audit --no-fund --ignore-scripts");
            install.run().context("installing snarkjs needs Node.js 20 or later, with npm")
        })?;
        Ok(Self { folder })
    }

    pub(crate) fn snarkjs<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        sh.cmd("node").arg(self.folder.join("node_modules/snarkjs/build/cli.cjs"))
    }
}
