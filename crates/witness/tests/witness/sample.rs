//! The circuits of `circuits/witness`, as the tests use them.

use std::fs;
use std::path::PathBuf;

use limbwise_fixtures::{layout, witness_program};
use limbwise_witness::{Input, Limits, Options, Output, Program, Result};
use serde_json::Value;

pub(crate) struct Sample(PathBuf);

impl Sample {
    pub(crate) fn new(name: &str) -> Self {
        Self(witness_program(name))
    }

    pub(crate) fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    pub(crate) fn open(&self, options: impl Into<Options>) -> Program {
        Program::open(self.0.join(layout::WASM), options).unwrap()
    }

    pub(crate) fn program(&self) -> Program {
        self.open(Limits::default())
    }

    /// Returns the sample's input with some of its signals replaced.
    pub(crate) fn input_with(&self, changes: Value) -> String {
        let mut input: Value = serde_json::from_slice(&self.file(layout::INPUT)).unwrap();
        input.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        input.to_string()
    }

    /// Asserts that `program` gives snarkjs' witness for the sample's input.
    #[track_caller]
    pub(crate) fn check(&self, program: &Program) {
        self.check_input(program, self.file(layout::INPUT));
    }

    /// Asserts that `program` gives the same witness for another spelling of that input.
    #[track_caller]
    pub(crate) fn check_input(&self, program: &Program, json: impl AsRef<[u8]>) {
        let is_equal = wtns(&run(program, json).unwrap()) == self.file(layout::WITNESS);
        assert!(is_equal, "the witness differs from snarkjs' in {}", self.0.display());
    }
}

pub(crate) fn run(program: &Program, json: impl AsRef<[u8]>) -> Result<Output> {
    program.calculate(&Input::from_json(json.as_ref())?)
}

pub(crate) fn wtns(output: &Output) -> Vec<u8> {
    let mut bytes = Vec::new();
    output.write_wtns(&mut bytes).unwrap();
    bytes
}
