//! Runs the program in `peers/stwo`, which times stwo's `SimdBackend` as the CPU peer.

use std::collections::btree_map::{BTreeMap, Entry};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use limbwise_airs::{Coefficients, Statement};
use parking_lot::Mutex;
use serde_json::Value;

use crate::workloads::{RUNS, bundled_peer, json_output, median_after_warm_up};

pub(crate) const NAME: &str = "stwo 2.3.0 SimdBackend";

/// Returns the peer's median time, or `None` if the peer is not in the bundle. The peer's proof must
/// equal `ours`. Benchmark rows that give the peer the same work share one measurement.
pub(crate) fn prove(
    hash: &str,
    statement: &Statement,
    coefficients: Coefficients,
    ours: &Value,
) -> Result<Option<Duration>> {
    let mut arguments = vec![hash.to_owned(), serde_json::to_string(statement)?];
    arguments.extend((coefficients == Coefficients::Dropped).then(|| "--dropped".to_owned()));
    measure(arguments, RUNS, ours)
}

/// Like [`prove`], for the whole job of `2^log_size` BLAKE3 hashes. The peer's time is the better of
/// storing the coefficients and of dropping them.
pub(crate) fn prove_hashes(log_size: u32, ours: &Value) -> Result<Option<Duration>> {
    const SLOW_RUNS: usize = 3;
    let stored = vec!["hashes".to_owned(), log_size.to_string()];
    let dropped = [&stored[..], &["--dropped".to_owned()]].concat();
    Ok(measure(stored, SLOW_RUNS, ours)?.min(measure(dropped, SLOW_RUNS, ours)?))
}

fn measure(arguments: Vec<String>, runs: usize, ours: &Value) -> Result<Option<Duration>> {
    type TimesAndProof = (Vec<Duration>, Value);
    static MEASURED: Mutex<BTreeMap<Vec<String>, TimesAndProof>> = Mutex::new(BTreeMap::new());
    let Some(program) = bundled_peer("stwo") else { return Ok(None) };
    let mut measured = MEASURED.lock();
    let (times, proof) = match measured.entry(arguments) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let runs = format!("--runs={}", runs + 1);
            let output = json_output(Command::new(program).args(new.key()).arg(runs))?;
            new.insert(output)
        }
    };
    ensure!(proof == ours, "{NAME} made a different proof");
    Ok(Some(median_after_warm_up(times.clone())))
}
