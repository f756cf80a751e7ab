//! `cargo xtask`: every task that a developer runs. Tools are installed in the build folder.

mod bundle;
mod cairo;
mod cargo;
mod circuits;
mod figures;
mod icicle;
mod installs;
mod layers;
mod lint;
mod peers;
mod proofs;
mod semaphore;
mod tools;
mod witness_programs;

use std::path::{PathBuf, absolute};

use anyhow::Result;
use clap::Parser;
use limbwise_layout as layout;
use xshell::{Shell, cmd};

use crate::cargo::Build;

/// Tests with this word in their path are long and CPU-bound, and run only when a filter has it too.
const STUDY: &str = "study";

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Sets up, proves and verifies the example circuit, on a GPU if there is one
    Demo,
    /// Runs the tests, on a GPU if there is one and otherwise on the emulator
    Test {
        /// Run only the tests whose path contains this text
        filter: Option<String>,
        /// Require a GPU, and add the tests that need one
        #[arg(long)]
        gpu: bool,
    },
    /// Runs the formatters, clippy, selene and rustdoc, and checks the crates' layers
    Lint {
        /// Reformat the sources instead of reporting differences
        #[arg(long)]
        fix: bool,
    },
    /// Compiles every kernel, checks its declaration, and prints its resources
    #[command(disable_help_flag = true)]
    Kernels {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Lints and tests the Cairo prover, with the older Rust that it needs
    Cairo(cairo::Options),
    /// Lints and tests the ICICLE adapter, which needs a CUDA toolkit and libclang
    Icicle(icicle::Options),
    /// Installs and tries the last commit as a user would, outside the checkout
    Installs {
        /// All parts by default
        parts: Vec<installs::Part>,
    },
    /// Writes dist/, which runs on a GPU host that has no Rust
    Bundle(bundle::Options),
    /// Has snarkjs judge the proofs and keys that `dist/run test` made
    CheckProofs {
        /// The proofs.tar.gz from the GPU host
        archive: PathBuf,
    },
    /// Redraws the tables and the chart of docs/performance.md and the README
    Figures {
        /// The files that `dist/run bench --json` wrote
        results: Vec<PathBuf>,
    },
}

fn main() -> Result<()> {
    let task = Task::parse();
    let sh = Shell::new()?;
    sh.change_dir(layout::workspace_root());
    // Tests and other workspaces run in other folders, so they need the absolute path.
    sh.set_var("CARGO_TARGET_DIR", layout::target_folder());
    match task {
        Task::Demo => demo(&sh),
        Task::Test { filter, gpu } => test(&sh, filter.as_deref(), gpu),
        Task::Lint { fix } => lint::run(&sh, fix),
        Task::Kernels { arguments } => kernels(&sh, &arguments),
        Task::Cairo(options) => cairo::run(&sh, &options),
        Task::Icicle(options) => icicle::run(&sh, &options),
        Task::Installs { parts } => installs::run(&sh, &parts),
        Task::Bundle(options) => bundle::write(&sh, &options),
        Task::CheckProofs { archive } => proofs::check_archive(&sh, &absolute(archive)?),
        Task::Figures { results } => figures::redraw(&sh.current_dir(), &results),
    }
}

fn demo(sh: &Shell) -> Result<()> {
    tools::nvrtc(sh)?;
    let circuit = circuits::build(sh)?.join("groth16-bn254-basket");
    let [r1cs, ptau, input, wasm] =
        [layout::R1CS, layout::PTAU, layout::INPUT, layout::WASM].map(|name| circuit.join(name));
    let limbwise = Build::Linted.program(sh, "--bin", "limbwise")?;
    let node = tools::Node::install(sh)?;

    let _inside = sh.push_dir(sh.create_dir(layout::target_folder().join("demo"))?);
    cmd!(sh, "{limbwise} groth16 setup {r1cs} {ptau} first.zkey").run()?;
    cmd!(sh, "{limbwise} zkey contribute first.zkey circuit.zkey --name=demo").run()?;
    cmd!(sh, "{limbwise} zkey export verificationkey circuit.zkey key.json").run()?;
    cmd!(sh, "{limbwise} fullprove {input} {wasm} circuit.zkey proof.json public.json").run()?;
    cmd!(sh, "{limbwise} verify key.json public.json proof.json").run()?;
    node.snarkjs(sh).args(["zkey", "verify"]).args([r1cs, ptau]).arg("circuit.zkey").run()?;
    Ok(node
        .snarkjs(sh)
        .args(["groth16", "verify", "key.json", "public.json", "proof.json"])
        .run()?)
}

fn kernel_cache() -> PathBuf {
    layout::folder("LIMBWISE_CACHE", "kernel-cache")
}

/// Gives the commands that follow NVRTC and a kernel cache. With `gpu`, tests refuse the emulator.
fn prepare_kernels(sh: &Shell, gpu: bool) -> Result<()> {
    sh.set_var("LIMBWISE_CACHE", kernel_cache());
    if gpu {
        sh.set_var("LIMBWISE_TEST_DEVICE", "cuda");
    }
    tools::nvrtc(sh)
}

fn test(sh: &Shell, filter: Option<&str>, gpu: bool) -> Result<()> {
    prepare_kernels(sh, gpu)?;
    circuits::build(sh)?;
    sh.set_var(layout::QUEUE_SERVER_VAR, tools::queue_server(sh)?);
    let proofs = sh.create_temp_dir()?;
    sh.set_var(layout::PROOFS_VAR, proofs.path());

    let wants_study = filter.is_some_and(|filter| filter.contains(STUDY));
    let build = if gpu || wants_study { Build::Optimised } else { Build::Linted };
    let mut test = build.cargo(sh, "test").args(["--no-fail-fast", "--"]).args(filter);
    if gpu || wants_study {
        test = test.arg("--include-ignored");
    }
    test.args((!wants_study).then_some(["--skip", STUDY]).into_iter().flatten()).run()?;
    // A filter may select no test that makes a proof.
    if filter.is_some() && sh.read_dir(proofs.path())?.is_empty() {
        return Ok(());
    }
    proofs::check(sh, proofs.path())
}

fn kernels(sh: &Shell, arguments: &[String]) -> Result<()> {
    prepare_kernels(sh, false)?;
    Ok(sh.cmd(Build::Linted.program(sh, "--bin", "limbwise-kernels")?).args(arguments).run()?)
}
