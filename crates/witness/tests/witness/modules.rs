//! Files that are not circom's modules, modules that have been changed, and the cache.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use limbwise_fixtures::{assert_refused, layout, rng};
use limbwise_witness::{Arithmetic, Error, KernelCache, Limits, Options, Program};
use memchr::memmem;
use rand::Rng;
use wast::Wat;
use wast::parser::{self, ParseBuffer};

use crate::sample::{Sample, run, wtns};

fn assemble(text: &str) -> Vec<u8> {
    parser::parse::<Wat>(&ParseBuffer::new(text).unwrap()).unwrap().encode().unwrap()
}

#[test]
fn another_file_is_named() {
    let sample = Sample::new("buses-bn128");
    let (wasm, folder) = (sample.file(layout::WASM), tempfile::tempdir().unwrap());
    let foreign = r#"(import "env" "f" (func)) (func (export "setInputSignal"))"#;
    for (file, cause) in [
        (Vec::new(), "an empty file"),
        (sample.file(layout::INPUT), "this is JSON"),
        (sample.file(layout::WITNESS), "a witness (.wtns)"),
        (b"version https://git-lfs".to_vec(), "Git LFS"),
        (wasm[..wasm.len() / 2].to_vec(), "damaged WebAssembly"),
        (assemble(r#"(func (export "getFrLen"))"#), "one of circom 1"),
        (assemble("(memory 1)"), "another WebAssembly module"),
        (assemble(foreign), "env::f"),
        (assemble(r#"(func (export "setInputSignal"))"#), "it exports no memory"),
    ] {
        fs::write(folder.path().join("file"), file).unwrap();
        let error = Program::open(folder.path().join("file"), Limits::default()).unwrap_err();
        assert!(matches!(error, Error::WrongProgram { .. }) && !error.is_input_fault(), "{error}");
        assert_refused(Err::<(), _>(error), cause);
    }
    assert!(matches!(Program::open(folder.path(), Limits::default()), Err(Error::Io(_))));
}

#[test]
fn a_module_with_other_arithmetic_runs_as_it_is() {
    let sample = Sample::new("buses-bn128");
    let mut wasm = sample.file(layout::WASM);
    // The first `i64.load32_s; i64.mul` is where circom multiplies two short values. It now adds them.
    let product = memmem::find(&wasm, &[0x34, 0x02, 0x00, 0x7e]).unwrap();
    wasm[product + 3] = 0x7c;
    let program = Program::from_wasm(&wasm, Limits::default()).unwrap();
    assert_eq!(program.arithmetic(), Arithmetic::Original);
    let output = run(&program, sample.file(layout::INPUT)).unwrap();
    assert_ne!(wtns(&output), sample.file(layout::WITNESS));
}

#[test]
fn a_module_without_names_is_recognised() {
    let sample = Sample::new("buses-bn128");
    let mut wasm = sample.file(layout::WASM);
    let names = memmem::rfind(&wasm, b"\x04name").unwrap();
    wasm[names + 1] = b'g';
    let program = Program::from_wasm(&wasm, Limits::default()).unwrap();
    assert_eq!(program.arithmetic(), Arithmetic::Fast);
    sample.check(&program);
}

/// circom 2.0.3 has slots of 12 bytes, no `getInputSignalSize`, and no messages. This module's
/// witness is its three inputs, of which the first must not be 0.
const OLD_MODULE: &str = r#"
    (import "runtime" "exceptionHandler" (func $fail (param i32)))
    (memory (export "memory") 1)
    (data (i32.const 16) "\a5\f1\01\86\4c\df\63\af\02\00\00\00" "\8c\ec\01\86\4c\dc\63\af\01")
    (func (export "getVersion") (result i32) (i32.const 2))
    (func (export "getFieldNumLen32") (result i32) (i32.const 2))
    (func (export "getSharedRWMemoryStart") (result i32) (i32.const 0))
    (func (export "getInputSize") (export "getWitnessSize") (result i32) (i32.const 3))
    (func (export "getRawPrime") (i64.store (i32.const 0) (i64.const 0xffffffff00000001)))
    (func (export "init") (param i32))
    (func (export "setInputSignal") (param i32) (param $low i32) (param $index i32)
      (if (i32.eq (local.get $low) (i32.const 0x8601ec8c))
        (then (if (i64.eqz (i64.load (i32.const 0))) (then (call $fail (i32.const 4)))))
        (else (local.set $index (i32.add (local.get $index) (i32.const 1)))))
      (i64.store offset=8192 (i32.shl (local.get $index) (i32.const 3)) (i64.load (i32.const 0))))
    (func (export "getWitness") (param $index i32)
      (i64.store (i32.const 0) (i64.load offset=8192 (i32.shl (local.get $index) (i32.const 3)))))"#;

#[test]
fn the_first_versions_of_circom_2_have_no_lengths_in_their_table() {
    let program = Program::from_wasm(&assemble(OLD_MODULE), Limits::default()).unwrap();
    let file = wtns(&run(&program, r#"{"a": 5, "b": [6, -1]}"#).unwrap());
    assert!(file.ends_with([5, 6, 0xffff_ffff_0000_0000].map(u64::to_le_bytes).as_flattened()));
    assert_refused(run(&program, r#"{"a": [5, 6], "b": 7}"#), r#""a": expected 1 value, got 2"#);
    assert_refused(run(&program, r#"{"a": 5}"#), r#""b" (2 values)"#);
    assert_refused(run(&program, r#"{"a": 0, "b": [6, 7]}"#), "does not say which");
}

#[test]
fn a_damaged_module_is_never_a_panic() {
    let (sample, mut rng) = (Sample::new("buses-bn128"), rng(7));
    let limits = Limits { memory: 1 << 24, time: Duration::from_secs(2) };
    let mut refused = 0;
    for _ in 0..12 {
        let mut wasm = sample.file(layout::WASM);
        // The first bytes hold the types, the imports and the exports, which the rewriting reads.
        let index = rng.gen_range(8..800);
        wasm[index] = rng.r#gen();
        let program = Program::from_wasm(&wasm, limits);
        match program.and_then(|program| run(&program, sample.file(layout::INPUT))) {
            Ok(output) => assert_eq!(wtns(&output), sample.file(layout::WITNESS)),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 6, "only {refused} modules are refused");
}

#[test]
fn the_cache_is_used_and_may_be_damaged_or_unwritable() {
    let (sample, parent) = (Sample::new("buses-bn128"), tempfile::tempdir().unwrap());
    let folder = parent.path().join("cache");
    let check_with = |cache: &Path| {
        sample.check(&sample.open(Options::default().cache(KernelCache::in_folder(cache))));
    };
    check_with(&folder);
    let entries = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    let [entry] = &entries[..] else { panic!("the cache holds {entries:?}") };

    // A miss would replace the entry by another file.
    let inode = || entry.metadata().unwrap().ino();
    let (first, intact) = (inode(), fs::read(entry).unwrap());
    check_with(&folder);
    assert_eq!(inode(), first);

    // Machine code with one wrong bit would still load.
    let mut flipped = intact.clone();
    flipped[intact.len() / 4] ^= 1;
    for damaged in [&flipped[..], &intact[..intact.len() / 2]] {
        fs::write(entry, damaged).unwrap();
        check_with(&folder);
        assert!(fs::read(entry).unwrap() == intact);
    }
    // No folder can be made inside a file.
    check_with(entry);
}
