//! The whole jobs of circom's users: a batch of proofs in this process, or one `limbwise` command.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use limbwise_engine::{Devices, Precompute, Proof, Prover};
use limbwise_fixtures::layout::{WASM, ZKEY};
use limbwise_runtime::Device;
use tempfile::TempDir;

use super::snark::falsify;
use super::{RUNS, Workload};
use crate::circuits::Instances;

/// A run of seconds is repeated only this often.
const LONG_RUNS: usize = 3;

/// Times one call from witnesses in host memory to verified proofs, with the key already loaded.
pub struct Batch {
    instances: Rc<Instances>,
    prover: Prover,
    proofs: Vec<Proof>,
}

impl Batch {
    /// Loads the key, with precomputation.
    pub fn new(gpu: &Device, instances: Rc<Instances>) -> Result<Self> {
        gpu.reset_counters()?;
        let prover =
            Prover::new(&instances.key, &Devices::Gpus(vec![gpu.clone()]), Precompute::AllWindows)?;
        Ok(Self { instances, prover, proofs: Vec::new() })
    }
}

impl Workload for Batch {
    fn run(&mut self) -> Result<()> {
        let outcomes = self.prover.prove_batch(&self.instances.witnesses)?;
        self.proofs = outcomes.into_iter().collect::<Result<_, _>>()?;
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        Ok(self.instances.accepts(&self.proofs))
    }

    fn corrupt(&mut self) -> Result<()> {
        let last = self.proofs.last_mut().context("there is no proof")?;
        *last = falsify(self.instances.key.verification_key(), last)?;
        Ok(())
    }
}

/// What a [`Process`] starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// `.wtns` files.
    Witnesses,
    /// `input.json` files and the witness program.
    Inputs,
}

/// The kernels and the compiled witness programs that a [`Process`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cache {
    /// Those of the earlier runs.
    Warm,
    /// None.
    Empty,
}

/// Times the whole process of `limbwise prove` or `fullprove`, or of `prove-many` if there are several
/// witnesses. Its inputs are in the page cache, and its outputs are new files.
pub struct Process {
    instances: Rc<Instances>,
    program: PathBuf,
    source: Source,
    device: &'static str,
    cache: Cache,
    outputs: TempDir,
    steps: String,
}

impl Process {
    /// `program` is the path of `limbwise`, and `device` the value of its `--device`.
    pub fn new(
        program: PathBuf,
        instances: Rc<Instances>,
        source: Source,
        device: &'static str,
        cache: Cache,
    ) -> Result<Self> {
        let (outputs, steps) = (TempDir::new()?, String::new());
        Ok(Self { instances, program, source, device, cache, outputs, steps })
    }

    fn output(&self, index: usize, kind: &str) -> PathBuf {
        self.outputs.path().join(format!("{index}.{kind}.json"))
    }

    fn command(&self) -> Command {
        let (mut command, count) = (Command::new(&self.program), self.instances.witnesses.len());
        let outputs = ["proof", "public"].map(|kind| self.output(0, kind));
        let files = |extension| (0..count).map(move |index| format!("{index}.{extension}"));
        match (count, self.source) {
            (1, Source::Witnesses) => command.args(["prove", "-v", ZKEY, "0.wtns"]).args(outputs),
            (1, Source::Inputs) => {
                command.args(["fullprove", "-v", "0.json", WASM, ZKEY]).args(outputs)
            }
            (_, source) => {
                command.args(["prove-many", ZKEY]).arg(self.outputs.path());
                match source {
                    Source::Witnesses => command.args(files("wtns")),
                    Source::Inputs => command.args(["--wasm", WASM]).args(files("json")),
                }
            }
        };
        if self.cache == Cache::Empty {
            command.env("LIMBWISE_CACHE", self.outputs.path().join("cache"));
        }
        command.args(["--device", self.device]).current_dir(&self.instances.folder);
        command
    }

    fn read_proof(&self, index: usize) -> Result<Proof> {
        let [public, proof] = ["public", "proof"].map(|kind| fs::read(self.output(index, kind)));
        self.instances.read_proof(index, &public?, &proof?)
    }
}

impl Workload for Process {
    fn reset(&mut self) -> Result<()> {
        self.outputs = TempDir::new()?;
        Ok(())
    }

    fn runs(&self) -> usize {
        if self.cache == Cache::Empty || self.instances.witnesses.len() > 1 {
            LONG_RUNS
        } else {
            RUNS
        }
    }

    fn run(&mut self) -> Result<()> {
        let output = self.command().stdout(Stdio::null()).output()?;
        self.steps = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(output.status.success(), "limbwise ended with {}\n{}", output.status, self.steps);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let proofs = (0..self.instances.witnesses.len()).map(|index| self.read_proof(index));
        Ok(proofs.collect::<Result<Vec<_>>>().is_ok_and(|proofs| self.instances.accepts(&proofs)))
    }

    fn corrupt(&mut self) -> Result<()> {
        let last = self.instances.witnesses.len() - 1;
        let proof = falsify(self.instances.key.verification_key(), &self.read_proof(last)?)?;
        Ok(fs::write(self.output(last, "proof"), proof.to_json())?)
    }

    fn steps(&self) -> Result<Option<String>> {
        Ok(Some(self.steps.clone()))
    }
}
