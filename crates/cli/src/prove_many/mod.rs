//! `limbwise prove-many`, as a pipeline of three stages. Every core reads or computes witnesses, a few
//! threads feed each device with batches of them, and more threads write the proofs.

mod batches;
mod names;
mod proofs;
mod witnesses;

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Instant;
use std::{fs, mem, thread};

use anyhow::{Context, Result, anyhow, ensure};
use limbwise_engine::{Proof, Prover, PublicSignals};

use self::batches::Batches;
use self::proofs::{Writer, check_one_line};
use self::witnesses::Source;
use crate::progress::Progress;
use crate::{calculate, device, input, load, replace, tell, test_key};

/// The choice of device comes before any witness, so it assumes that half of their values are bits.
const ASSUMED_WIDE_SHARE: f64 = 0.5;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A Groth16 or PLONK key of snarkjs
    #[arg(value_name = "CIRCUIT.zkey")]
    key: PathBuf,
    /// The folder for NAME.proof.json and NAME.public.json of each NAME.wtns or NAME.json
    #[arg(value_name = "OUT_DIR")]
    folder: PathBuf,
    /// The witnesses, or with --wasm the inputs. One may be - for standard input
    #[arg(value_name = "WITNESS.wtns", required = true)]
    files: Vec<PathBuf>,
    /// Compute the witnesses from inputs, with circom's .wasm or the executable built from its C++
    #[arg(long, value_name = "CIRCUIT.wasm")]
    wasm: Option<PathBuf>,
    #[command(flatten)]
    devices: device::Options,
    #[command(flatten)]
    limits: calculate::Options,
    #[command(flatten)]
    test_key: test_key::Options,
}

/// What a stage has made of the file at an index of the list. An error already names the file.
type Item<T> = (usize, Result<T>);
type Proved = Item<(Proof, PublicSignals)>;

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let Arguments { key, folder, files, wasm, devices, limits, test_key } = arguments;
    let from_stdin = files.iter().filter(|path| input::is_dash(path)).count();
    ensure!(from_stdin <= 1, "only one witness can come from standard input");
    let header = input::key_header(&key, None)?;
    let is_misplaced = folder.is_file() || folder.extension().is_some_and(|end| end == "wtns");
    ensure!(
        !is_misplaced,
        "{}: expected a folder for the proofs, before the witnesses",
        folder.display()
    );
    check_one_line(&folder)?;
    let usable = fs::create_dir_all(&folder).and_then(|()| replace::writable_folder(&folder));
    usable.with_context(|| format!("cannot write in {}", folder.display()))?;

    let (progress, total, start) = (Progress::start(), files.len(), Instant::now());
    let each = total.div_ceil(devices.device.count());
    let work = header.cpu_work(ASSUMED_WIDE_SHARE).saturating_mul(total.try_into()?);
    let shared = progress.share();
    let opening =
        load::Task::start(move || load::devices(&devices, &header, (work, each), &shared));
    let key = load::key(&key, test_key);
    let program = wasm.map(|path| limits.open(&path, Some(&header))).transpose()?;
    let witnesses = Source { header, program, files: files.clone() }.start();
    let (devices, key) = (opening.wait()?.split(), key.wait()?);
    let load = |device| Prover::new(&key, device, header.precompute_for(each));
    let provers: Vec<_> = devices.iter().take(total).map(load).collect::<Result<_, _>>()?;

    progress.count_to(total);
    let writer = Writer::new(&folder, &files, key.verification_key(), &progress);
    let (proved, unwritten) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| writer.write_all(unwritten));
        let left = Batches::new(witnesses, &files, &key, each).prove_on(&provers, &proved);
        for index in left {
            let error = anyhow!("every device has failed").context(input::name(&files[index]));
            _ = proved.send((index, Err(error)));
        }
        drop(proved);
    });

    let ((proved, listed), seconds) = (writer.finish(), start.elapsed().as_secs_f64());
    drop(progress);
    // The end of the process frees all this sooner than its destructors would.
    mem::forget((provers, devices, key));
    let rate = proved as f64 / seconds;
    tell(format_args!("Proved {proved} of {total} in {seconds:.1} s: {rate:.2} a second."));
    listed.context("cannot write the list of proofs to standard output")?;
    ensure!(proved == total, "no proof for {} of the witnesses", total - proved);
    Ok(())
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}
