//! The peer of `peers/stwo`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use limbwise_airs::{Coefficients, Statement};
use serde_json::Value;

use crate::workloads::{RUNS, bundled_peer, json_output, median_after_warm_up};

pub(crate) const NAME: &str = "stwo 2.3.0 SimdBackend";

/// Its median for a proof that must equal ours, or `None` if it was not bundled.
pub(crate) fn prove(
    hash: &str,
    statement: &Statement,
    coefficients: Coefficients,
    ours: &Value,
) -> Result<Option<Duration>> {
    let Some(program) = bundled_peer("stwo") else { return Ok(None) };
    let (times, proof): (Vec<Duration>, Value) = json_output(
        Command::new(program)
            .arg(hash)
            .args([serde_json::to_string(statement)?, (RUNS + 1).to_string()])
            .args((coefficients == Coefficients::Dropped).then_some("--dropped")),
    )?;
    ensure!(proof == *ours, "{NAME} made another proof");
    Ok(Some(median_after_warm_up(times)))
}
