//! Runs cargo so that all tasks share their builds.
//!
//! Cargo compiles a dependency again for each set of features, and again for `cargo check`, `cargo
//! clippy` and `cargo doc`. TFHE-rs alone takes minutes each time. So the tasks always build with
//! the features of the whole workspace and its tests, and clippy runs inside that same build.

use std::collections::HashSet;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message, MetadataCommand, Package};
use xshell::{Cmd, Shell, cmd};

/// The two ways to build the workspace with its tests.
#[derive(Clone, Copy)]
pub(crate) enum Build {
    /// Unoptimised, for the emulator's small cases. The workspace's own crates are compiled by
    /// `clippy-driver`, which is rustc with more lints.
    Linted,
    /// For the tests on a GPU, which repeat large work on the CPU and use full-size TFHE keys.
    Optimised,
}

impl Build {
    /// Returns `cargo {verb} --workspace`. Select targets, not packages, to keep the same features.
    pub(crate) fn cargo<'a>(self, sh: &'a Shell, verb: &str) -> Cmd<'a> {
        let cargo = cmd!(sh, "cargo {verb} --workspace");
        match self {
            // Without clippy the tests still run. `lint` then fails at its `cargo clippy`.
            Self::Linted if cmd!(sh, "clippy-driver --version").output().is_err() => cargo,
            Self::Linted => cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver"),
            // TFHE-rs detects at run time whether the host has AVX-512.
            Self::Optimised => cargo.args([
                "--config=profile.dev.opt-level=1",
                "--config=profile.dev.package.tfhe.opt-level=3",
                "--features=tfhe/avx512",
            ]),
        }
    }

    /// Builds one program of the workspace and returns its path. `kind` is `--bin` or `--example`.
    pub(crate) fn program(self, sh: &Shell, kind: &str, name: &str) -> Result<PathBuf> {
        // Selecting any example turns on the features of the dev-dependencies, as in the tests' build.
        let targets = ["--example", "write-ptau", kind, name];
        Built::by(self.cargo(sh, "build").args(targets))?.program(name)
    }
}

/// The outcome of a successful build.
pub(crate) struct Built {
    artifacts: Vec<Artifact>,
    /// The number of distinct warnings. Cargo repeats those of crates that were up to date.
    pub(crate) warnings: usize,
}

impl Built {
    /// Runs a cargo command that builds, and prints the compiler's messages as they come.
    pub(crate) fn by(cargo: Cmd) -> Result<Self> {
        let line = cargo.to_string();
        eprintln!("$ {line}");
        let mut command = Command::from(cargo.arg("--message-format=json"));
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let (mut artifacts, mut messages) = (Vec::new(), HashSet::new());
        for message in Message::parse_stream(BufReader::new(child.stdout.take().expect("piped"))) {
            match message? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(message) => {
                    // A library is compiled twice, with and without its unit tests.
                    let text = message.to_string();
                    if messages.insert(text.clone()) {
                        eprint!("{text}");
                    }
                }
                _ => {}
            }
        }
        ensure!(child.wait()?.success(), "`{line}` failed");
        Ok(Self { artifacts, warnings: messages.len() })
    }

    /// Returns the path of a binary or an example.
    pub(crate) fn program(&self, name: &str) -> Result<PathBuf> {
        self.executable(name, false)
    }

    /// Returns the path of an integration test, or of the tests of an example.
    pub(crate) fn suite(&self, name: &str) -> Result<PathBuf> {
        self.executable(name, true)
    }

    fn executable(&self, name: &str, is_test: bool) -> Result<PathBuf> {
        let mut named = self.artifacts.iter().filter(|artifact| artifact.target.name == name);
        let path = named.find_map(|artifact| {
            artifact.executable.clone().filter(|_| artifact.profile.test == is_test)
        });
        Ok(path.with_context(|| format!("cargo built no program called {name}"))?.into())
    }
}

/// Returns the packages of the workspace in `folder`.
pub(crate) fn packages(sh: &Shell, folder: &str) -> Result<Vec<Package>> {
    Ok(MetadataCommand::new().current_dir(sh.current_dir().join(folder)).no_deps().exec()?.packages)
}

/// Returns the published libraries of the workspace in `folder`.
pub(crate) fn libraries(sh: &Shell, folder: &str) -> Result<Vec<Package>> {
    let mut packages = packages(sh, folder)?;
    packages.retain(|package| {
        package.publish.is_none() && package.targets.iter().any(|target| target.is_lib())
    });
    Ok(packages)
}
