//! Packs what a GPU host needs into `dist/`: an archive, and `xtask/bundle/run.sh` as `dist/run`.

mod kernels;
mod suites;

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, ensure};
use limbwise_layout as layout;
use xshell::{Shell, cmd};

use crate::cargo::{Build, Built};
use crate::{cairo, circuits, icicle, peers, prepare_kernels, semaphore};

const MAX_BYTES: u64 = 62 << 20;
/// The test binaries share much code, which a dictionary as large as the whole archive finds.
const COMPRESS: &str = "--use-compress-program=xz -T1 --lzma2=preset=6,dict=512MiB,nice=128";
const CAIRO: &str = "cairo";
const ICICLE: &str = "icicle";
const KERNELS: &str = "limbwise-kernels";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Leave out the tests and their circuits
    #[arg(long)]
    no_tests: bool,
    /// Bundle only these test suites, such as msm,prover. Cairo's suite, command and rows must be named
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "no_tests")]
    suites: Vec<String>,
    /// Leave out the tests of the ICICLE adapter, which need a CUDA toolkit and libclang to build
    #[arg(long)]
    no_icicle: bool,
    /// Add peers for `dist/run bench --peers`: the named ones, or all. Their first build takes minutes
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 0..)]
    #[arg(default_missing_value = "openvm,plonky3,sppark,stwo,tfhe")]
    peers: Vec<Peer>,
    /// Add the SHA-256 circuit, for the rows that set it up and prove it. Its first build takes minutes
    #[arg(long)]
    sha256: bool,
    /// Add Semaphore's published key and witness program from npm, for the rows that prove with them
    #[arg(long)]
    semaphore: bool,
    /// The architecture to ship compiled kernels for
    #[arg(long, default_value = "90")]
    sm: String,
    /// Ship only the kernels that are cached already, and leave the others to the GPU host's cores
    #[arg(long)]
    no_compile: bool,
    /// First add the kernels that `dist/run export-kernels` wrote to the kernel cache
    #[arg(long, value_name = "FILE")]
    kernels: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Peer {
    Openvm,
    Plonky3,
    Sppark,
    Stwo,
    Tfhe,
}

impl Options {
    fn wants(&self, suite: &str) -> bool {
        self.suites.is_empty() || self.suites.iter().any(|named| named == suite)
    }
}

pub(crate) fn write(sh: &Shell, options: &Options) -> Result<()> {
    let staging = sh.create_temp_dir()?;
    let root = staging.path();

    // These steps can fail for want of a file or a tool, so they come before the long builds.
    for archive in &options.kernels {
        kernels::import(sh, &absolute(archive)?)?;
    }
    copy_stripped(sh, &crate::tools::queue_server(sh)?, &root.join("bin/queue-server"))?;
    let (mut targets, mut tests) = (suites::that_use_a_device(sh)?, Vec::new());
    let names =
        Vec::from_iter(targets.iter().map(|target| target.name.as_str()).chain([CAIRO, ICICLE]));
    let is_known = |suite: &String| names.contains(&suite.as_str());
    ensure!(options.suites.iter().all(is_known), "the suites are {}", names.join(", "));
    targets.retain(|target| options.wants(&target.name));
    if !options.no_tests {
        copy_stripped(sh, &crate::tools::nextest(sh)?, &root.join("bin/cargo-nextest"))?;
        add_circuits(sh, root)?;
        if !options.no_icicle && options.wants(ICICLE) {
            let suite = icicle::build_tests(sh).context("--no-icicle leaves out what failed")?;
            tests.push((ICICLE.to_owned(), suite));
        }
    }
    if options.suites.iter().any(|named| named == CAIRO) {
        tests.push((CAIRO.to_owned(), add_cairo(sh, root)?));
    }
    let sha256 = options.sha256.then(|| circuits::build_sha256(sh)).transpose()?;
    let semaphore = options.semaphore.then(|| semaphore::download(sh)).transpose()?;
    for built in sha256.into_iter().chain(semaphore) {
        let bundled = sh.create_dir(root.join("circuits"))?;
        cmd!(sh, "cp -r {built} {bundled}").run()?;
    }

    let release = cmd!(sh, "cargo build --release --package=limbwise --package=limbwise-benches");
    let release = Built::by(release)?;
    for name in ["limbwise", "limbwise-bench"] {
        copy_stripped(sh, &release.program(name)?, &root.join("bin").join(name))?;
    }
    for peer in &options.peers {
        let folder = sh.create_dir(root.join("peers"))?;
        match peer {
            Peer::Openvm => copy_stripped(sh, &peers::openvm::build(sh)?, &folder.join("openvm"))?,
            Peer::Sppark => {
                let sppark = peers::sppark::build(sh)?;
                cmd!(sh, "cp -r {sppark}/. {folder}").run()?;
            }
            Peer::Plonky3 => {
                let program = peers::for_avx512(sh, "plonky3", "parallel")?;
                copy_stripped(sh, &program, &folder.join("plonky3"))?;
            }
            Peer::Stwo => {
                copy_stripped(sh, &peers::for_avx512(sh, "stwo", "")?, &folder.join("stwo"))?
            }
            Peer::Tfhe => copy_stripped(sh, &peers::tfhe::build(sh)?, &folder.join("tfhe"))?,
        }
    }

    if !options.no_tests {
        tests.extend(suites::build(sh, &targets)?);
        suites::add(sh, &tests, root)?;
    }
    // In the suites' profile, `limbwise-kernels` shares their machine code, which xz stores once.
    let build = if options.no_tests { Build::Linted } else { Build::Optimised };
    let compiler = build.program(sh, "--bin", KERNELS)?;
    copy_stripped(sh, &compiler, &root.join("bin").join(KERNELS))?;
    if !options.no_compile {
        prepare_kernels(sh, false)?;
        sh.cmd(compiler).args(["--precompile", "--sm", &options.sm]).run()?;
    }
    kernels::add(sh, &options.sm, root)?;
    pack(sh, root)
}

fn add_circuits(sh: &Shell, root: &Path) -> Result<()> {
    let circuits = circuits::build(sh)?;
    cmd!(sh, "cp -r {circuits}/. {root}/circuits").run()?;
    if let Some(vectors) = sh.var_os(layout::VECTORS_VAR) {
        let mut folders = sh.read_dir(vectors)?;
        folders.retain(|folder| folder.join(layout::ZKEY).exists());
        let bundled = sh.create_dir(root.join("vectors"))?;
        cmd!(sh, "cp -r --no-preserve=mode {folders...} {bundled}").quiet().run()?;
    }
    Ok(())
}

/// Adds the command, the rows and the vectors, and returns the path of the suite.
fn add_cairo(sh: &Shell, root: &Path) -> Result<PathBuf> {
    let cairo::Programs { suite, command, rows } = cairo::build(sh)?;
    copy_stripped(sh, &command, &root.join("bin/limbwise-cairo"))?;
    copy_stripped(sh, &rows, &root.join("bin/cairo-rows"))?;
    if let Some(vectors) = sh.var_os(layout::VECTORS_VAR) {
        cmd!(sh, "cp -r --no-preserve=mode {vectors}/cairo {root}/vectors").run()?;
    }
    Ok(suite)
}

fn pack(sh: &Shell, root: &Path) -> Result<()> {
    sh.remove_path("dist")?;
    let archive = sh.create_dir("dist")?.join("payload.tar.xz");
    sh.copy_file("xtask/bundle/run.sh", "dist/run")?;
    let commit = cmd!(sh, "git describe --always --dirty --abbrev=40").read()?;
    sh.write_file("dist/COMMIT", commit + "\n")?;
    cmd!(
        sh,
        "tar --create {COMPRESS} --sort=name --mode=u+w --file {archive} --directory {root} ."
    )
    .run()?;
    let bytes = archive.metadata()?.len();
    println!("dist/ holds {:.1} MiB", bytes as f64 / f64::from(1 << 20));
    ensure!(bytes <= MAX_BYTES, "that is over {} MiB: leave a part out", MAX_BYTES >> 20);
    Ok(())
}

fn copy_stripped(sh: &Shell, program: &Path, copy: &Path) -> Result<()> {
    sh.create_dir(copy.parent().context("the copy has no folder")?)?;
    Ok(cmd!(sh, "strip {program} -o {copy}").quiet().run()?)
}
