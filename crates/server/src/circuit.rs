//! One circuit that is served, and the way from a request's body to its witness.

use std::sync::Arc;

use bytes::Bytes;
use limbwise_engine::Witness;
use limbwise_engine::witness::{Error, Input, Output, Program};
use serde::Deserialize;

use crate::job::{Body, Failure, Fault, Format};
use crate::key_file::KeyFile;
use crate::queue::KeyId;
use crate::threads::Cores;

/// A body may be this much larger than its values need, for sections or names that are not foreseen.
const SLACK_BYTES: usize = 16 << 10;
/// An input value may have 78 digits behind a deep indentation or a long name, in UTF-16.
const BYTES_PER_INPUT_VALUE: usize = 512;

pub(crate) struct Circuit {
    pub(crate) id: KeyId,
    pub(crate) key: KeyFile,
    /// The contents of `verification_key.json`.
    pub(crate) verification_key: Bytes,
    pub(crate) summary: Summary,
    program: Option<Program>,
    /// Each circuit computes witnesses on threads of its own, so the operating system shares the cores
    /// between circuits, and a program that runs for minutes holds up no other.
    pub(crate) cores: Cores,
}

/// What a verification key says about its circuit, in snarkjs' words.
#[derive(Deserialize)]
pub(crate) struct Summary {
    pub(crate) protocol: String,
    pub(crate) curve: String,
    #[serde(rename = "nPublic")]
    pub(crate) public_signals: usize,
}

impl Circuit {
    pub(crate) fn new(name: Arc<str>, key: KeyFile, program: Option<Program>) -> Self {
        let verification_key = Bytes::from(key.verification_key.to_json());
        let summary = serde_json::from_slice(&verification_key).expect("snarkjs' form");
        Self {
            id: KeyId { name, hash: key.hash },
            key,
            verification_key,
            summary,
            program,
            cores: Cores::new(),
        }
    }

    pub(crate) fn takes_inputs(&self) -> bool {
        self.program.is_some()
    }

    /// Returns the size of the largest body of a format, or `None` if the circuit takes no such body.
    pub(crate) fn max_body_bytes(&self, format: Format) -> Option<usize> {
        match format {
            Format::Witness => Some(SLACK_BYTES + self.key.header.wtns_bytes()),
            Format::Input => {
                let values = self.program.as_ref()?.input_len();
                Some((SLACK_BYTES + values * BYTES_PER_INPUT_VALUE).min(Input::MAX_JSON_BYTES))
            }
        }
    }

    /// Finds the faults of a body that show before the circuit runs.
    pub(crate) fn check(&self, body: &Body) -> Result<(), Failure> {
        match body.format {
            Format::Witness => self.witness(body).map(drop),
            Format::Input => Ok(self.program()?.check(&Input::from_json(&body.bytes)?)?),
        }
    }

    pub(crate) fn witness(&self, body: &Body) -> Result<Witness, Failure> {
        let header = &self.key.header;
        Ok(match body.format {
            Format::Witness => header.read_witness(&body.bytes[..])?,
            Format::Input => {
                header.witness_from(&self.calculate(&Input::from_json(&body.bytes)?)?)?
            }
        })
    }

    fn calculate(&self, input: &Input) -> Result<Output, Failure> {
        let program = self.program()?;
        let is_module = program.witness_len().is_some();
        program.calculate(input).map_err(|error| match error {
            // Unlike a native program, a `.wasm` runs alike on every worker, so only the input can trap it.
            Error::Crashed { .. } if is_module => Fault::Unprovable.because(error.to_string()),
            other => other.into(),
        })
    }

    fn program(&self) -> Result<&Program, Failure> {
        let lacking = || Fault::Server.because("the worker has no witness program for this key");
        self.program.as_ref().ok_or_else(lacking)
    }
}
