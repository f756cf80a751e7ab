//! Pinned tools from PyPI and npm, each installed once under `target/tools`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

/// Both majors, because a CUDA 12 driver refuses what NVRTC 13 compiles.
const NVRTC: &[&str] = &["nvidia-cuda-nvrtc==13.0.88", "nvidia-cuda-nvrtc-cu12==12.9.86"];
const CLANG_FORMAT: &[&str] = &["clang-format==23.1.5"];
const NVCC: &[&str] = &[
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
];

/// Fills `target/{folder}` with `make`, unless it was last made from the same `recipe`.
pub(crate) fn cached(
    sh: &Shell,
    folder: &str,
    recipe: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = sh.current_dir().join("target").join(folder);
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

/// Puts NVIDIA's wheels where the runtime looks last, so that a toolkit of the user's comes first.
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

/// The root of a CUDA toolkit.
pub(crate) fn toolkit(sh: &Shell) -> Result<PathBuf> {
    Ok(pip(sh, "nvcc", NVCC)?.join("nvidia/cu13"))
}

/// A folder with the packages of `circuits/package.json`.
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
