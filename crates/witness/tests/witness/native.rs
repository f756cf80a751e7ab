//! Native programs. circom's needs nasm and GMP, so `stand_in.cpp` takes its place.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use limbwise_fixtures::{assert_refused, build_native_program};
use limbwise_witness::{Error, Limits, Output, Program, Result};
use tempfile::TempDir;

use crate::sample::{run, wtns};

/// The hash, the start and the length of the signals `mode` and `in`.
const SLOTS: [[u64; 3]; 2] = [[0x0d3d_eba2_c41d_adb2, 2, 1], [0x08b7_3807_b55c_4bbe, 3, 3]];

/// These are in the order of the stand-in's own list.
enum Mode {
    Succeed,
    FailAssertion,
    Hang,
    Allocate,
    QuoteInput,
    WriteNothing,
    Chatter,
}

fn build() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("circuit.v2");
    build_native_program(&path, include_str!("stand_in.cpp"), SLOTS);
    (folder, path)
}

fn run_in(program: &Program, mode: Mode) -> Result<Output> {
    run(program, format!(r#"{{"in": [["0x4242", true], [-2]], "mode": {}}}"#, mode as u8))
}

#[test]
fn the_program_gets_a_flat_reduced_input_and_its_witness_is_read() {
    let (_folder, path) = build();
    let program = Program::open(path, Limits::default()).unwrap();
    let output = run_in(&program, Mode::Succeed).unwrap();
    let json = r#"{"in":["16962","1","18446744069414584319"],"mode":["0"]}"#;
    assert_eq!(output.log(), format!("{json}\n"));
    let file = wtns(&output);
    assert!(
        file.starts_with(b"wtns") && file.ends_with([1, 0].map(u64::to_le_bytes).as_flattened())
    );
    assert_eq!((file.len(), program.witness_len()), (68, None));

    assert_refused(
        run(&program, r#"{"mode": 0}"#),
        r#"3 of the circuit's 4 values: "in" (3 values)"#,
    );
    assert_refused(run(&program, r#"{"mood": 0}"#), r#"no input "mood""#);
    assert_refused(run(&program, r#"{"in": 0}"#), r#""in": expected 3 values, got 1"#);
}

#[test]
fn each_failure_is_told_apart_and_quotes_no_value() {
    let (_folder, path) = build();
    let limits = Limits { memory: 1 << 28, time: Duration::from_secs(2) };
    let program = Program::open(path, limits).unwrap();
    let assertion = "Check line 7. Followed trace of components: main.c";
    for (mode, cause, is_input_fault) in [
        (Mode::FailAssertion, assertion, true),
        (Mode::Chatter, assertion, true),
        (Mode::Hang, "time limit of 2s", false),
        (Mode::Allocate, "more memory than its limit of 268435456 bytes", false),
        (Mode::QuoteInput, "exit status: 1", false),
        (Mode::WriteNothing, "an empty file", false),
    ] {
        let error = run_in(&program, mode).unwrap_err();
        assert_eq!(error.is_input_fault(), is_input_fault, "{error}");
        assert!(!format!("{error} {error:?}").contains("16962"), "{error}");
        assert_refused(Err::<(), _>(error), cause);
    }
    run_in(&program, Mode::Succeed).unwrap();
}

#[test]
fn the_program_needs_permission_and_its_dat() {
    let (_folder, path) = build();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
    assert_refused(Program::open(&path, Limits::default()), "chmod +x");
    let (dat, script) = (path.with_added_extension("dat"), path.with_extension("sh"));
    fs::write(&script, "#!/bin/sh\n").unwrap();
    assert_refused(Program::open(script, Limits::default()), "expected a witness program");
    fs::write(&dat, [0; 100]).unwrap();
    assert_refused(Program::open(&path, Limits::default()), "circom's table of inputs");
    fs::remove_file(&dat).unwrap();
    let error = Program::open(&path, Limits::default()).unwrap_err();
    assert!(matches!(error, Error::DataFile { path, .. } if path == dat));
}
