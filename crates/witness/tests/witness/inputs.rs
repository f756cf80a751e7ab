//! The spellings of an input that are read, and those that are refused.

use limbwise_fixtures::{assert_refused, layout};
use limbwise_witness::{Error, Input};

use crate::sample::{Sample, run};

#[test]
fn every_spelling_of_a_value_and_of_the_file_is_read_as_snarkjs_reads_it() {
    let sample = Sample::new("probe-bn128");
    let (program, text) =
        (sample.program(), String::from_utf8(sample.file(layout::INPUT)).unwrap());
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sample.check(&program);
    sample.check_input(&program, &marked);
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        sample.check_input(&program, Vec::from_iter(marked.encode_utf16().flat_map(encode)));
    }
}

#[test]
fn a_bus_is_a_list_or_an_object_or_its_fields() {
    let sample = Sample::new("buses-bn128");
    let program = sample.program();
    sample.check(&program);
    let objects = r#"{"origin": {"y": 2, "x": 1}, "paths": [
        {"stops": [{"x": 3, "y": 4}, {"x": 5, "y": 6}], "weights": [7, 8]},
        {"weights": [13, 14], "stops": [{"x": 9, "y": 10}, {"x": 11, "y": 12}]}
    ]}"#;
    sample.check_input(&program, objects);
    let fields = r#"{"origin.x": 1, "origin.y": 2,
        "paths": [[3, 4, 5, 6, 7, 8], [9, 10, 11, 12, 13, 14]]}"#;
    sample.check_input(&program, fields);
}

#[test]
fn a_bad_value_is_located_and_not_quoted() {
    let long = format!("\"{}\"", "4242".repeat(1025));
    let strings = ["4242n", "4242.0", "4_242", "-0x4242", "+-4242", "0x", "-", "0b4242", "\\ud800"];
    let strings = strings.map(|text| (format!("\"{text}\""), "a string with other characters"));
    let others = [
        ("9007199254740992", "which JavaScript rounds"),
        ("-42424242424242424242424242", "which JavaScript rounds"),
        ("4.242e21", "which JavaScript rounds"),
        ("4242e999", "which JavaScript rounds"),
        ("4242.5", "a fraction"),
        ("4242.00000000000000000001", "a fraction"),
        ("4242e-999", "a fraction"),
        ("null", "null"),
        (&long, "at most 4096 digits"),
    ];
    for (value, cause) in
        others.map(|(json, cause)| (json.to_owned(), cause)).into_iter().chain(strings)
    {
        let json = format!(r#"{{"bus": [{{"x": [[0, 1], [{value}]]}}]}}"#);
        let error = Input::from_json(json.as_bytes()).unwrap_err();
        assert!(
            matches!(&error, Error::Value { signal, .. } if signal == "bus[0].x[1][0]"),
            "{error}"
        );
        assert!(error.is_input_fault() && !format!("{error} {error:?}").contains("4242"));
        assert_refused(Err::<(), _>(error), cause);
    }
}

#[test]
fn another_file_is_named_and_not_quoted() {
    let deep = |open: &str, close: &str| {
        format!(r#"{{"in": {}4242{}}}"#, open.repeat(20_000), close.repeat(20_000))
    };
    for (file, cause) in [
        (String::new(), "not valid JSON"),
        (r#"{"in": 4242,}"#.into(), "line 1 column 13"),
        ("{'in': 4242}".into(), "not valid JSON"),
        (r#"{"in": 1} 4242"#.into(), "trailing characters"),
        (r#""4242""#.into(), "not an object"),
        ("[4242]".into(), "not an object"),
        (r#"{"\ud800": 4242}"#.into(), "not Unicode"),
        ("wtns\x02\0\0\x004242".into(), "a witness (.wtns)"),
        ("[".repeat(1 << 20), "not valid JSON"),
        (deep("[", "]"), "nested more than 16 deep"),
        (deep(r#"{"a":"#, "}"), "nested more than 16 deep"),
        (format!(r#"{{"{}": 4242}}"#, "a".repeat(257)), "a name of more than 256 bytes"),
        (format!(r#"{{"in": "{}"}}"#, "4242".repeat(1 << 19)), "a string of more than 1 MiB"),
        (" ".repeat((64 << 20) + 1), "more than 64 MiB"),
    ] {
        let error = Input::from_json(file.as_bytes()).unwrap_err();
        assert!(matches!(error, Error::Json { .. }) && error.is_input_fault(), "{error}");
        assert!(!error.to_string().contains("4242"), "{error}");
        assert_refused(Err::<(), _>(error), cause);
    }
}

#[test]
fn debug_shows_no_value() {
    let json = r#"{"dividend": 424242, "divisor": 1}"#;
    let program = Sample::new("division-bn128").program();
    let (input, output) =
        (Input::from_json(json.as_bytes()).unwrap(), run(&program, json).unwrap());
    assert!(output.log().contains("424242"));
    let shown = format!("{input:?} {output:?} {program:?}");
    assert!(shown.len() < 250 && !shown.contains("4242"), "{shown}");
}
