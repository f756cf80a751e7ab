//! The benchmark runner behind `dist/run bench`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use limbwise_benches::rows::{self, Row};
use limbwise_benches::workloads::{Workload, median_after_warm_up, peers_folder, time};
use limbwise_fixtures::Record;
use limbwise_runtime::{Device, Timing};

/// Times each row on the first GPU, and checks its result.
#[derive(Parser)]
struct Options {
    /// The rows to run, separated by spaces or commas. A word that is not a row's name selects all
    /// rows whose names contain it
    #[arg(value_delimiter = ',')]
    rows: Vec<String>,
    /// Include the rows whose set-up takes minutes. Otherwise they run only when they are named
    #[arg(long)]
    all: bool,
    /// Also time the peers on the same input. They must be bundled, by `cargo xtask bundle --peers`
    #[arg(long, conflicts_with_all = ["once", "sweep"])]
    peers: bool,
    /// Print the names of the selected rows instead of running them
    #[arg(long)]
    list: bool,
    /// Write one JSON object for each row to this file
    #[arg(long)]
    json: Option<PathBuf>,
    /// Print each kernel's share of one further run, or the steps of a command
    #[arg(long)]
    profile: bool,
    /// Run each row once, with no warm-up
    #[arg(long)]
    once: bool,
    /// Make each result wrong before its check, which must then fail
    #[arg(long)]
    corrupt: bool,
    /// Try other tile and window sizes instead
    #[arg(long)]
    sweep: bool,
    /// Run the rows of the curves against size instead
    #[arg(long, conflicts_with = "sweep")]
    sizes: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let rows = match options {
        Options { sweep: true, .. } => rows::sweeps(),
        Options { sizes: true, .. } => rows::sizes(),
        _ => rows::published(),
    };
    let rows = rows::select(rows, &options.rows, options.all)?;
    if options.list {
        rows.iter().for_each(|(id, _)| println!("{id}"));
        return Ok(());
    }
    ensure!(
        !options.peers || peers_folder().is_some(),
        "no peers: use `cargo xtask bundle --peers`"
    );
    // This device keeps the CUDA context open, and measures the memory that each row's device holds.
    let observer = Device::open(0)?;
    let mut json = options.json.as_ref().map(File::create).transpose()?;

    let mut all_checked = true;
    for row in rows {
        let start = Instant::now();
        // The later rows may take many minutes, so a failure does not stop them.
        let report = |error: &_| eprintln!("{}: {error:#}", row.0);
        let Ok(record) = measure(&observer, &row, &options).inspect_err(report) else {
            all_checked = false;
            continue;
        };
        let Record { id, ours_ms, checked, peak_mib, peer, peer_ms, .. } = &record;
        let peer = peer.as_ref().zip(*peer_ms).map(|(peer, ms)| format!("  {peer}: {ms:.4} ms"));
        let verdict = if *checked { "checked" } else { "WRONG" };
        println!(
            "{id:<36}{ours_ms:>10.4} ms{peak_mib:>7} MiB  {verdict} ({:.1} s in all){}",
            start.elapsed().as_secs_f64(),
            peer.unwrap_or_default()
        );
        if let Some(file) = &mut json {
            writeln!(file, "{}", serde_json::to_string(&record)?)?;
        }
        all_checked &= checked;
    }
    ensure!(all_checked, "a row failed, or its result was wrong");
    Ok(())
}

fn measure(observer: &Device, (id, build): &Row, options: &Options) -> Result<Record> {
    let (free_before, gpu) = (observer.free_memory()?, Device::open(0)?);
    let mut workload = build(&gpu)?;
    let runs = if options.once { 0 } else { workload.runs() };
    let times: Vec<_> = (0..=runs).map(|_| time(&gpu, &mut *workload)).collect::<Result<_>>()?;
    let resident = free_before.saturating_sub(observer.free_memory()?);
    if options.corrupt {
        workload.corrupt()?;
    }
    let (peak, checked) = (gpu.counters()?.peak_memory, workload.check()?);
    if options.profile {
        profile(&gpu, &mut *workload)?;
    }
    let (peer, peer_time) = if options.peers { workload.peer()? } else { None }.unzip();
    Ok(Record {
        id: id.clone(),
        gpu: gpu.info().name.clone(),
        ours_ms: milliseconds(if options.once { times[0] } else { median_after_warm_up(times) }),
        checked,
        peak_mib: peak >> 20,
        resident_mib: resident >> 20,
        peer: peer.map(str::to_owned),
        peer_ms: peer_time.map(milliseconds),
    })
}

/// Prints each kernel's time. Kernels on different streams overlap, so the sum may exceed the run's.
fn profile(gpu: &Device, workload: &mut dyn Workload) -> Result<()> {
    if let Some(steps) = workload.steps()? {
        print!("{steps}");
        return Ok(());
    }
    // The GPU was idle during the check, so one run first raises its clocks again.
    time(gpu, workload)?;
    gpu.reset_counters()?;
    gpu.set_timing(Timing::PerKernel);
    time(gpu, workload)?;
    let counters = gpu.counters()?;
    let mut kernels = Vec::from_iter(counters.device_time);
    kernels.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    let shares = kernels.iter().map(|(name, time)| format!("{name} {:.3}", milliseconds(*time)));
    println!("  {} launches, in ms: {}", counters.launches, shares.collect::<Vec<_>>().join(", "));
    Ok(())
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
