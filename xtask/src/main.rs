//! `cargo xtask`: everything that a developer runs. What it installs goes under `target/`.

mod bundle;
mod circuits;
mod figures;
mod icicle;
mod installs;
mod peers;
mod proofs;
mod ptau;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use limbwise_fixtures::layout;
use xshell::{Shell, cmd};

/// For the tests on a GPU, which repeat large work on the CPU, with whole TFHE keys too.
/// TFHE-rs uses AVX-512 only where the host has it.
const OPTIMISED: &[&str] = &[
    "--config=profile.dev.opt-level=1",
    "--config=profile.dev.package.tfhe.opt-level=3",
    "--features=tfhe/avx512",
];

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Proves and verifies the example circuit, on a GPU if there is one
    Demo,
    /// Runs every test, on a GPU if there is one and otherwise on the emulator
    Test {
        /// Insist on a GPU, and add the tests that need one
        #[arg(long)]
        gpu: bool,
    },
    /// Runs rustfmt, clang-format, clippy and rustdoc
    Lint {
        /// Reformat instead of complaining
        #[arg(long)]
        fix: bool,
    },
    /// Compiles every kernel, checks its declaration, and prints its resources
    #[command(disable_help_flag = true)]
    Kernels {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Lints and tests the ICICLE adapter, which needs a CUDA toolkit and libclang
    Icicle(icicle::Options),
    /// Tries the last commit as users get it, outside the checkout
    Installs {
        /// All by default
        parts: Vec<installs::Part>,
    },
    /// Writes dist/, which runs on a GPU host that has no Rust
    Bundle(bundle::Options),
    /// Has snarkjs verify the proofs that `dist/run test` made
    CheckProofs {
        /// The proofs.tar.gz from the GPU host
        archive: PathBuf,
    },
    /// Redraws the tables and the chart of docs/performance.md and the README
    Figures {
        /// What `dist/run bench --json` wrote
        #[arg(required = true)]
        results: Vec<PathBuf>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = Shell::new()?;
    sh.change_dir(layout::workspace_root());
    match task {
        Task::Demo => demo(&sh),
        Task::Test { gpu } => test(&sh, gpu),
        Task::Lint { fix } => lint(&sh, fix),
        Task::Kernels { arguments } => kernels(&sh, &arguments),
        Task::Icicle(options) => icicle::run(&sh, &options),
        Task::Installs { parts } => installs::run(&sh, &parts),
        Task::Bundle(options) => bundle::write(&sh, &options),
        Task::CheckProofs { archive } => proofs::check_archive(&sh, &std::path::absolute(archive)?),
        Task::Figures { results } => figures::redraw(&sh.current_dir(), &results),
    }
}

fn demo(sh: &Shell) -> Result<()> {
    tools::nvrtc(sh)?;
    let circuit = circuits::build(sh)?.join("plonk-bn254-basket");
    let [zkey, witness, key] =
        [layout::ZKEY, layout::WITNESS, layout::VERIFICATION_KEY].map(|name| circuit.join(name));
    let output = sh.create_dir("target/demo")?;
    let (proof, public) = (output.join(layout::PROOF), output.join(layout::PUBLIC));

    cmd!(sh, "cargo build --package limbwise").run()?;
    let limbwise = || cmd!(sh, "cargo run --quiet --package limbwise --");
    limbwise().arg("prove").args([&zkey, &witness, &proof, &public]).run()?;
    limbwise().arg("verify").args([&key, &public, &proof]).run()?;
    Ok(tools::Node::install(sh)?
        .snarkjs(sh)
        .args(["plonk", "verify"])
        .args([key, public, proof])
        .run()?)
}

/// Gives the tests their compiler and cache, and with `gpu` forbids them the emulator.
fn prepare_tests(sh: &Shell, gpu: bool) -> Result<()> {
    sh.set_var("LIMBWISE_CACHE", sh.current_dir().join("target/kernel-cache"));
    if gpu {
        sh.set_var("LIMBWISE_TEST_DEVICE", "cuda");
    }
    tools::nvrtc(sh)
}

fn test(sh: &Shell, gpu: bool) -> Result<()> {
    prepare_tests(sh, gpu)?;
    circuits::build(sh)?;
    let proofs = sh.create_temp_dir()?;
    sh.set_var(layout::PROOFS_VAR, proofs.path());
    let optimised = if gpu { OPTIMISED } else { &[] };
    let ignored_too = gpu.then_some("--include-ignored");
    cmd!(sh, "cargo test --workspace --no-fail-fast {optimised...} -- {ignored_too...}").run()?;
    proofs::check(sh, proofs.path())
}

fn kernels(sh: &Shell, arguments: &[String]) -> Result<()> {
    tools::nvrtc(sh)?;
    // Examples bring in the features of the tests, so that no dependency is built twice.
    let build = cmd!(sh, "cargo build --quiet --workspace --examples --bin limbwise-kernels");
    let built =
        bundle::executables(build)?.into_iter().find(|(name, _)| name == "limbwise-kernels");
    let (_, program) = built.context("cargo did not name the program")?;
    Ok(sh.cmd(program).args(arguments).run()?)
}

fn lint(sh: &Shell, fix: bool) -> Result<()> {
    let clang_format = tools::clang_format(sh)?;
    let sources =
        cmd!(sh, "git ls-files --cached --others --exclude-standard *.cu *.cuh *.h").read()?;
    let sources = sources.lines().filter(|source| sh.path_exists(source));
    let (rust, cuda) =
        if fix { (None, &["-i"][..]) } else { (Some("--check"), &["--dry-run", "--Werror"][..]) };
    cmd!(sh, "cargo fmt --all {rust...}").run()?;
    for outsider in [peers::tfhe::PEER, icicle::FOLDER, "fuzz"] {
        cmd!(sh, "cargo fmt --manifest-path {outsider}/Cargo.toml {rust...}").run()?;
    }
    cmd!(sh, "{clang_format} {cuda...} {sources...}").quiet().run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets -- --deny warnings").run()?;
    // Alone, each is without the features that the workspace's other packages turn on.
    cmd!(sh, "cargo clippy --package limbwise-fhe-pbs -- --deny warnings").run()?;
    cmd!(sh, "cargo clippy --package limbwise-prover --no-default-features --features stark -- --deny warnings").run()?;
    // With the examples, it has the features that clippy had, and checks no dependency again.
    let doc = cmd!(sh, "cargo doc --workspace --no-deps --lib --bins --examples");
    Ok(doc.env("RUSTDOCFLAGS", "--deny warnings").run()?)
}
