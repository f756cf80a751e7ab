//! An input that does not fit the circuit is refused by name.

use std::fs;

use limbwise_fixtures::{assert_refused, layout};
use limbwise_witness::{Error, Limits, Program};
use serde_json::json;

use crate::sample::{Sample, run};

#[track_caller]
fn assert_input_fault(program: &Program, json: &str, message: &str) {
    let error = run(program, json).unwrap_err();
    assert_eq!((error.to_string().as_str(), error.is_input_fault()), (message, true));
}

#[test]
fn an_unknown_or_wrongly_sized_signal() {
    let sample = Sample::new("probe-bn128");
    let program = sample.program();
    for (changes, message) in [
        (json!({"step": 1}), r#"the circuit has no input "step""#),
        (json!({"work": 1}), r#"the circuit has no input "work""#),
        (json!({"steps": {"x\n": 1}}), r#"the circuit has no input "steps.x\n""#),
        (json!({"steps": [1, 2]}), r#"input "steps": expected 1 value, got 2"#),
        (json!({"values": [[1], [2]]}), r#"input "values": expected 24 values, got 2"#),
        (
            json!({"steps": []}),
            r#"the input lacks 1 of the circuit's 27 values: "steps" (1 value)"#,
        ),
    ] {
        assert_input_fault(&program, &sample.input_with(changes), message);
    }
}

#[test]
fn the_fields_of_a_bus_are_missing_or_repeated() {
    let sample = Sample::new("buses-bn128");
    let program = sample.program();
    assert_input_fault(
        &program,
        "{}",
        r#"the input lacks 14 of the circuit's 14 values: "origin" (2 values), "paths" (12 values)"#,
    );
    assert_input_fault(
        &program,
        r#"{"origin": {"x": 1}, "paths": [{"stops": [{"x": 3, "y": 4}, {"x": 5, "y": 6}]}]}"#,
        "the input lacks 9 of the circuit's 14 values: \"origin.y\" (1 value), \
         \"paths[0].weights\" (2 values), \"paths[1].stops[0].x\" (1 value), \
         \"paths[1].stops[0].y\" (1 value), \"paths[1].stops[1].x\" (1 value), \
         \"paths[1].stops[1].y\" (1 value), \"paths[1].weights\" (2 values)",
    );
    assert_input_fault(
        &program,
        &sample.input_with(json!({"origin.y": 2})),
        r#"input "origin.y" is given twice, as it overlaps "origin""#,
    );
}

#[test]
fn a_long_name_needs_the_sym_and_a_short_one_does_not() {
    let (sample, folder) = (Sample::new("probe-bn128"), tempfile::tempdir().unwrap());
    let wasm = folder.path().join("probe_js/probe.wasm");
    fs::create_dir(wasm.parent().unwrap()).unwrap();
    fs::write(&wasm, sample.file(layout::WASM)).unwrap();
    let missing = || run(&Program::open(&wasm, Limits::default()).unwrap(), r#"{"steps": 0}"#);

    let Err(Error::MissingSignals { signals, missing: 26, expected: 27, .. }) = missing() else {
        panic!("the input is not refused for its missing signals");
    };
    let found = Vec::from_iter(signals.iter().map(|s| (s.name.as_deref(), s.position, s.len)));
    assert_eq!(found, [(Some("values"), 0, 24), (Some("levels"), 25, 1), (None, 26, 1)]);
    assert_refused(missing(), "a signal of 1 value at position 26; to see every name, put the");

    // circom writes the `.sym` one folder above the module.
    fs::write(folder.path().join("probe.sym"), sample.file(layout::SYM)).unwrap();
    assert_refused(missing(), r#""levels" (1 value), "linesToLog" (1 value)"#);
}
