//! JSON as people and their tools save it.

use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_fixtures::{Circuit, CurveName};
use serde_json::{Value, json};

use crate::folder::{Folder, VERIFY};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// With the keys from Z to A, tabs, and no last newline.
fn rearranged(text: &str) -> Vec<u8> {
    match serde_json::from_str(text).unwrap() {
        Value::Object(fields) => {
            let lines = fields.iter().rev().map(|(name, field)| format!("\t{name:?} : {field}"));
            format!("{{\n{}\n}}", Vec::from_iter(lines).join(",\n")).into()
        }
        signals => signals.to_string().into(),
    }
}

#[test]
fn the_verdict_is_the_same_however_the_files_are_saved() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        // What `>` writes in Windows PowerShell.
        |text| utf16(&(text.replace('\n', "\r\n") + "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        rearranged,
    ];
    for (protocol, save) in [Groth16, Plonk].into_iter().flat_map(|p| ways.map(|save| (p, save))) {
        for (status, says) in [(0, "valid"), (1, "the pairing check fails")] {
            let folder = Folder::new(&Circuit::example(protocol, CurveName::Bn254));
            if status == 1 {
                folder.write("public.json", folder.text("public.json").replacen('"', "\"1", 1));
            }
            for name in ["key.json", "public.json", "proof.json"] {
                folder.write(name, save(&folder.text(name)));
            }
            folder.expect(VERIFY, status, says);
        }
    }
}

#[test]
fn a_number_that_may_have_been_rounded_is_an_error_and_not_a_rejection() {
    for rounded in [json!(12345678901234567000u64), json!(2.1e76)] {
        let folder = Folder::groth16();
        folder.edit("public.json", |public| public[1] = rounded);
        let said = folder.expect(VERIFY, 2, "public signal 1: expected all its digits in quotes");
        assert!(said.contains("too large to be exact without them"), "{said}");
    }
}
