//! A native witness program for [`factors`], with which a test decides when a job ends.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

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
        let (source, program) = (folder.join("gated.cpp"), folder.join("circuit"));
        fs::write(&source, include_str!("gated.cpp")).expect("a file");
        let mut compile = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
        let compiled = compile.arg("-std=c++17").arg(source).arg("-o").arg(&program).status();
        assert!(compiled.expect("a C++ compiler").success());
        // The table of signals has 256 slots, and the list of the witness's signals follows it.
        let words = [&[[0; 3]; 254][..], &SLOTS, &[[0, 1, 2]]].concat().into_flattened();
        let dat = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
        fs::write(program.with_extension("dat"), dat).expect("a file");
        Self(program.with_extension("open"))
    }

    /// Lets the jobs that wait go on.
    pub fn open(&self) {
        fs::write(&self.0, "").expect("a file");
    }
}
