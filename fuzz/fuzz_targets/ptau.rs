#![no_main]

#[path = "../../crates/circom/tests/circom/readers.rs"]
#[expect(dead_code, reason = "each target takes one kind of file")]
mod readers;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    readers::ptau(file);
});
