//! A native witness program for [`factors`], with which a test decides when a job ends.

use std::fs;
use std::path::{Path, PathBuf};

use limbwise_fixtures::build_native_program;
use limbwise_fixtures::layout::ZKEY;

use crate::factors;

/// The input of this index kills the process that computes its witness.
pub const KILLER: usize = 1_000_000;
/// The inputs from this index up wait until the gate is open.
pub const HELD: usize = 2_000_000;

/// The hash, the start and the length of the signals `a` and `b`.
const SLOTS: [[u64; 3]; 2] = [[0xaf63_dc4c_8601_ec8c, 2, 1], [0xaf63_df4c_8601_f1a5, 3, 1]];

/// A gate that starts out closed.
pub struct Gate(PathBuf);

impl Gate {
    /// Makes the folder of a circuit whose program has this gate.
    pub fn install_in(folder: &Path) -> Self {
        factors::install(folder, &factors::file(ZKEY), None);
        let program = folder.join("circuit");
        build_native_program(&program, include_str!("gated.cpp"), SLOTS);
        Self(program.with_extension("open"))
    }

    /// Lets the jobs that wait go on.
    pub fn open(&self) {
        fs::write(&self.0, "").expect("a file");
    }
}
