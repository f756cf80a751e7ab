//! A module is held to its limits, and no run affects the next.

use std::time::Duration;

use ark_bn254::Bn254;
use limbwise_fixtures::{assert_refused, layout};
use limbwise_witness::{Arithmetic, Error, Limits, Options, Program};
use serde_json::json;

use crate::sample::{Sample, run};

fn probes(limits: Limits) -> (Sample, [Program; 2]) {
    let sample = Sample::new("probe-bn128");
    let open = |arithmetic| sample.open(Options::from(limits).arithmetic(arithmetic));
    let programs = [Arithmetic::Fast, Arithmetic::Original].map(open);
    (sample, programs)
}

#[test]
fn an_endless_loop_is_stopped() {
    let time = Duration::from_secs(1);
    let (sample, programs) = probes(Limits { time, ..Limits::default() });
    for program in programs {
        let error = run(&program, sample.input_with(json!({"steps": -1}))).unwrap_err();
        assert!(matches!(error, Error::TimeLimit { limit, .. } if limit == time), "{error}");
        assert!(!error.is_input_fault());
        sample.check(&program);
    }
}

#[test]
fn memory_grows_up_to_its_limit() {
    let memory = 16 << 20;
    let (sample, programs) = probes(Limits { memory, ..Limits::default() });
    for program in programs {
        let error = run(&program, sample.input_with(json!({"levels": 50}))).unwrap_err();
        assert!(matches!(error, Error::MemoryLimit { limit, .. } if limit == memory), "{error}");
        assert!(!error.is_input_fault());
        // The depth is in no constraint, so it is not in the witness.
        sample.check_input(&program, sample.input_with(json!({"levels": 30})));
        sample.check(&program);
    }
    let limits = Limits { memory: 1 << 16, ..Limits::default() };
    let wasm = sample.file(layout::WASM);
    assert_refused(Program::from_wasm(&wasm, limits), "more memory than its limit of 65536 bytes");
}

#[test]
fn a_signal_that_is_not_assigned_keeps_nothing_of_the_last_run() {
    let (sample, programs) = probes(Limits { time: Duration::MAX, memory: u64::MAX });
    for program in programs {
        let assigned = run(&program, sample.input_with(json!({"steps": 1}))).unwrap();
        assert_eq!(assigned.to_witness::<Bn254>().unwrap().values()[26], 7.into());
        sample.check(&program);
    }
}

#[test]
fn a_long_log_is_cut() {
    let sample = Sample::new("probe-bn128");
    let program = sample.program();
    let output = run(&program, sample.input_with(json!({"linesToLog": 20_000}))).unwrap();
    let whole = String::from_iter((0..20_000).map(|line| format!("line {line}\n")));
    assert_eq!(output.log(), whole[..1 << 16].to_owned() + "\n[the rest of the log is left out]\n");
    assert_eq!(run(&program, sample.file(layout::INPUT)).unwrap().log(), "line 0\nline 1\n");
}
