//! Bundles the test suites so that cargo-nextest can run them without cargo.
//!
//! `cargo nextest archive` covers one workspace and does not strip its binaries. So the bundle
//! describes itself to nextest as a small workspace of its own. That workspace has one package for
//! each way to run the suites, which lets all three sanitizers share one pool of jobs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::{DependencyKind, Package, Target};
use serde_json::{Map, json};
use xshell::{Shell, cmd};

use super::copy_stripped;
use crate::cargo::{self, Build, Built};

/// `xtask/bundle/nextest.toml` selects these packages, and gives each sanitizer its options.
const PACKAGES: [&str; 5] = ["suite", "each", "memcheck", "racecheck", "initcheck"];

/// Returns the integration tests and the tested examples of the packages that use the runtime. The
/// other packages need no GPU.
pub(super) fn that_use_a_device(sh: &Shell) -> Result<Vec<Target>> {
    let uses_the_runtime = |package: &Package| {
        let mut dependencies = package.dependencies.iter();
        dependencies.any(|on| on.name == "limbwise-runtime" && on.kind != DependencyKind::Build)
    };
    let packages = cargo::packages(sh, ".")?.into_iter().filter(uses_the_runtime);
    let targets = packages.flat_map(|package| package.targets);
    Ok(targets.filter(|target| target.is_test() || target.is_example() && target.test).collect())
}

/// Builds these suites, and returns the name and the path of each.
pub(super) fn build(sh: &Shell, suites: &[Target]) -> Result<Vec<(String, PathBuf)>> {
    // With no target selected, cargo would build every test.
    if suites.is_empty() {
        return Ok(Vec::new());
    }
    let selection = suites.iter().map(|suite| format!("--{}={}", suite.kind[0], suite.name));
    let built = Built::by(Build::Optimised.cargo(sh, "test").arg("--no-run").args(selection))?;
    suites.iter().map(|suite| Ok((suite.name.clone(), built.suite(&suite.name)?))).collect()
}

/// Copies each named suite to `root/tests`, and writes nextest's configuration and metadata.
pub(super) fn add(sh: &Shell, suites: &[(String, PathBuf)], root: &Path) -> Result<()> {
    sh.write_file(root.join(".config/nextest.toml"), sh.read_file("xtask/bundle/nextest.toml")?)?;
    sh.copy_file("xtask/bundle/suite.sh", root)?;
    sh.write_file(root.join("Cargo.toml"), format!("[workspace]\nmembers = {PACKAGES:?}\n"))?;
    let mut targets = String::new();
    for (name, path) in suites {
        copy_stripped(sh, path, &root.join("tests").join(name))?;
        targets += &format!("[[test]]\nname = '{name}'\npath = '../tests/{name}'\n");
    }
    for name in PACKAGES {
        let manifest = format!("[package]\nname = '{name}'\n{targets}");
        sh.write_file(root.join(name).join("Cargo.toml"), manifest)?;
    }
    let metadata =
        cmd!(sh, "cargo metadata -q --format-version=1 --manifest-path {root}/Cargo.toml");
    let metadata = metadata.read()?;
    sh.write_file(root.join("cargo.json"), &metadata)?;

    // This is the format of `cargo nextest list --list-type binaries-only --message-format json`.
    let mut binaries = Map::new();
    for package in serde_json::from_str::<cargo_metadata::Metadata>(&metadata)?.packages {
        for (name, _) in suites {
            let id = format!("{}::{name}", package.name);
            let binary = json!({
                "binary-id": id,
                "binary-name": name,
                "binary-path": root.join("tests").join(name),
                "package-id": package.id,
                "kind": "test",
                "build-platform": "target",
            });
            binaries.insert(id, binary);
        }
    }
    let build = json!({
        "target-directory": root,
        "base-output-directories": [],
        "non-test-binaries": {},
        "linked-paths": [],
    });
    let list = json!({ "rust-build-meta": build, "rust-binaries": binaries });
    Ok(sh.write_file(root.join("binaries.json"), list.to_string())?)
}
