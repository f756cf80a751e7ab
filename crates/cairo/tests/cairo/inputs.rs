//! The files that `read_input` and `read_parameters` take, and those that they refuse.

use limbwise_cairo::{DEFAULT_PARAMETERS, read_input, read_parameters};
use serde_json::{Value, json};

use crate::programs::fibonacci;
use crate::{assert_refused, run};

fn saved_forms(text: &str) -> [Vec<u8>; 3] {
    let marked = format!("\u{feff}{}\r\n", text.replace(",\"", ",\r\n\""));
    [text.into(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into()]
}

#[test]
fn a_program_and_its_saved_run_give_one_input_however_they_are_saved() {
    let input = run(&fibonacci(90));
    assert!(input.memory.small_values.contains(&2_880_067_194_370_816_120));
    // The public addresses come in the order of a hash map.
    let essence = |input: &limbwise_cairo::ProverInput| {
        serde_json::to_string(&(&input.memory, &input.state_transitions)).unwrap()
    };
    for text in [fibonacci(90), serde_json::to_string(&input).unwrap()] {
        for file in saved_forms(&text) {
            assert_eq!(essence(&read_input(&file).unwrap()), essence(&input));
        }
    }
    for file in saved_forms(&json!(DEFAULT_PARAMETERS).to_string()) {
        assert_eq!(json!(read_parameters(&file).unwrap()), json!(DEFAULT_PARAMETERS));
    }
}

#[test]
fn other_files_are_refused_by_their_kind() {
    let saved = serde_json::to_string(&run(&fibonacci(3))).unwrap();
    for (file, cause) in [
        ("", "neither a compiled Cairo program nor a prover input: EOF"),
        ("%builtins output", "neither a compiled Cairo program"),
        (r#"{"claim": 1}"#, "neither a compiled Cairo program"),
        (r#"{"program": {}, "entrypoints": []}"#, "a Cairo 1 executable"),
        (r#"{"prime": "0x7"}"#, "a damaged Cairo program"),
        (&saved[..saved.len() / 2], "EOF while parsing"),
        (&saved.replace("pc_count", "pcs"), "not of stwo-cairo 1.3.0: missing field `pc_count`"),
        (&fibonacci(3).replace("__start__", "other"), "--proof_mode"),
        (&fibonacci(3).replace(r#"["output"]"#, "[]"), "`output` among its %builtins"),
    ] {
        assert_refused(read_input(file.as_bytes()), cause);
    }
    assert_refused(read_parameters(b"{}"), "missing field `channel_hash`");
}

#[test]
fn a_failed_assertion_is_reported_with_its_pc() {
    let mut program: Value = serde_json::from_str(&fibonacci(3)).unwrap();
    // `[ap - 1] = 5` comes to stand after the first instruction of `main`, which pushes a zero.
    let assertion = ["0x400680017fff7fff", "0x5"].map(Value::from);
    program["data"].as_array_mut().unwrap().splice(8..8, assertion);
    let failure = || read_input(program.to_string().as_bytes());
    assert_refused(failure(), "the program failed: Error at pc=0:8");
    assert_refused(failure(), "An ASSERT_EQ instruction failed");
}
