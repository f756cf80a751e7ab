//! Runs the programs in `peers/plonky3` and `peers/openvm`.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use limbwise_plonky3_airs::HashAir;
use serde::Serialize;
use serde_json::Value;

use crate::workloads::{RUNS, bundled_peer, json_output, median_after_warm_up};

const PLONKY3: &str = "Plonky3 0.8.0";
const OPENVM: &str = "openvm-cuda-backend 2.0.1";
/// A proof on the CPU takes seconds.
const CPU_RUNS: usize = 3;
/// Each DFT has its own process, because Plonky3 is slower in a process that has used other DFTs.
const DFTS: [&str; 2] = ["dit-parallel", "small-batch"];

/// A peer with its job.
#[derive(Clone, Copy, Debug)]
pub enum Peer {
    /// Plonky3 on one of its AIRs, with the log2 of the height.
    Hash(HashAir, u32),
    /// Plonky3 on the batch of twenty AIRs.
    Wide {
        /// The traces have `2^shrink` times fewer rows.
        shrink: usize,
    },
    /// Plonky3's low-degree extension of a matrix, with the log2 of its height and its width.
    Lde(u32, usize),
    /// OpenVM's GPU prover on the Keccak AIR, with the log2 of the height.
    OpenVm(u32),
}

impl Peer {
    /// Returns the peer's name and median time, or `None` if it is not in the bundle.
    ///
    /// Plonky3 must make the same `commitments`. Its queries may differ, as its threads take any nonce.
    pub(super) fn time(
        self,
        commitments: &impl Serialize,
    ) -> Result<Option<(&'static str, Duration)>> {
        let job = match self {
            Self::Hash(air, log_height) => format!("hash {air:?} {log_height}").to_lowercase(),
            Self::Wide { shrink } => format!("wide {shrink}"),
            Self::Lde(log_height, width) => format!("lde {log_height} {width}"),
            Self::OpenVm(log_height) => {
                let Some(program) = bundled_peer("openvm") else { return Ok(None) };
                let arguments = [log_height.to_string(), format!("--runs={}", RUNS + 1)];
                let times = json_output(Command::new(program).args(arguments))?;
                return Ok(Some((OPENVM, median_after_warm_up(times))));
            }
        };
        let Some(program) = bundled_peer("plonky3") else { return Ok(None) };
        let mut best = Duration::MAX;
        for dft in DFTS {
            let mut command = Command::new(&program);
            command.args(job.split(' ')).args(["--dft", dft, &format!("--runs={}", CPU_RUNS + 1)]);
            let (times, theirs): (_, Value) = json_output(&mut command)?;
            ensure!(
                theirs == serde_json::to_value(commitments)?,
                "{PLONKY3} made other commitments"
            );
            best = best.min(median_after_warm_up(times));
        }
        Ok(Some((PLONKY3, best)))
    }
}
