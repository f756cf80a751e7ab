//! One Groth16 or PLONK proof.

use std::any::Any;
use std::cell::RefCell;
use std::process::Command;
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, mem};

use anyhow::{Context, Result, ensure};
use limbwise_engine::{Devices, Precompute, Proof, Prover, ProvingKey, TestKeys, Witness};
use limbwise_fixtures::layout::{PROOF, PUBLIC, WITNESS, ZKEY};
use limbwise_fixtures::rng;
use limbwise_runtime::Device;
use serde_json::{Map, Value};
use tempfile::TempDir;

use super::{Workload, limbwise_program};
use crate::circuits::{Key, write_witness};

/// Where a prover keeps its key.
#[derive(Clone, Copy, Debug)]
pub enum Setting {
    /// The whole key is resident on the GPU.
    Resident(Precompute),
    /// The key is divided among this many devices, which are all GPU 0, without precomputation.
    Shards(usize),
    /// The GPU is limited to a third of the peak memory of a proof without precomputation.
    Third,
}

/// A synthetic key and its witness. The engine shares the typed values, which can write files.
struct Circuit<K: Key> {
    typed: (Arc<K>, Arc<limbwise_circom::Witness<K::Curve>>),
    key: ProvingKey,
    witness: Witness,
}

impl<K: Key> Circuit<K> {
    /// Making a key takes far longer than its proofs, so the last one is kept for the next row.
    fn cached(gpu: &Device, log_size: u32) -> Result<Rc<Self>> {
        thread_local! {
            static LAST: RefCell<Option<(u32, Rc<dyn Any>)>> = const { RefCell::new(None) };
        }
        let last = LAST.take().filter(|(size, _)| *size == log_size);
        let kept = last.and_then(|(_, circuit)| circuit.downcast().ok());
        let circuit = kept.map_or_else(|| Self::new(gpu, log_size).map(Rc::new), Ok)?;
        LAST.set(Some((log_size, circuit.clone())));
        Ok(circuit)
    }

    fn new(gpu: &Device, log_size: u32) -> Result<Self> {
        let (key, witness) = K::synthetic(gpu, log_size)?;
        let typed = (Arc::new(key), Arc::new(witness));
        Ok(Self { key: typed.0.clone().into_engine(), witness: typed.1.clone().into(), typed })
    }

    fn load(&self, devices: Devices, precompute: Precompute) -> Result<Prover> {
        Ok(Prover::new(&self.key, &devices, precompute)?)
    }

    fn prove(&self, prover: &Prover) -> Result<Proof> {
        Ok(prover.prove_reproducibly(&self.witness, &mut rng(0))?)
    }

    fn accepts(&self, proof: &Proof) -> Result<bool> {
        let public = self.key.public_signals(&self.witness)?;
        Ok(self.key.verification_key().verify(&public, proof, TestKeys::Allow).is_ok())
    }

    /// Swaps two G1 points, which leaves a proof well formed and makes it false.
    fn falsify(&self, proof: &Proof) -> Result<Proof> {
        let mut fields: Map<String, Value> = serde_json::from_str(&proof.to_json())?;
        let mut points = fields.values_mut().filter(|field| field[0].is_string());
        let (first, second) = points.next().zip(points.next()).context("too few points")?;
        mem::swap(first, second);
        Ok(self.key.verification_key().read_proof(&serde_json::to_vec(&fields)?)?)
    }
}

/// Times a proof from a witness in host memory, with the key already loaded.
pub struct Proving<K: Key> {
    circuit: Rc<Circuit<K>>,
    prover: Prover,
    proof: Option<Proof>,
    /// The proof of a resident key, which the other settings must reproduce.
    expected: Option<Proof>,
}

impl<K: Key> Proving<K> {
    /// Loads the key that [`Key::synthetic`] makes for `2^log_size` rows.
    pub fn new(gpu: &Device, log_size: u32, setting: Setting) -> Result<Self> {
        let (circuit, mut gpus) = (Circuit::<K>::cached(gpu, log_size)?, vec![gpu.clone()]);
        if let Setting::Resident(precompute) = setting {
            let prover = circuit.load(Devices::Gpus(gpus), precompute)?;
            return Ok(Self { circuit, prover, proof: None, expected: None });
        }
        let expected =
            circuit.prove(&circuit.load(Devices::Gpus(gpus.clone()), Precompute::None)?)?;
        match setting {
            Setting::Shards(count) => {
                for _ in 1..count {
                    gpus.push(Device::open(0)?);
                }
            }
            _ => gpu.set_memory_limit(Some(gpu.counters()?.peak_memory / 3)),
        }
        gpu.reset_counters()?;
        let prover = circuit.load(Devices::Gpus(gpus), Precompute::None)?;
        Ok(Self { circuit, prover, proof: None, expected: Some(expected) })
    }
}

impl<K: Key> Workload for Proving<K> {
    fn run(&mut self) -> Result<()> {
        self.proof = Some(self.circuit.prove(&self.prover)?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let Some(proof) = &self.proof else { return Ok(false) };
        let is_expected = self.expected.as_ref().is_none_or(|expected| expected == proof);
        Ok(is_expected && self.circuit.accepts(proof)?)
    }

    fn corrupt(&mut self) -> Result<()> {
        self.proof = self.proof.as_ref().map(|proof| self.circuit.falsify(proof)).transpose()?;
        Ok(())
    }
}

/// Times the whole process of `limbwise prove`.
pub struct ColdProving<K: Key> {
    circuit: Rc<Circuit<K>>,
    folder: TempDir,
}

impl<K: Key> ColdProving<K> {
    /// Writes the files that [`Key::synthetic`] makes for `2^log_size` rows. They stay in the page
    /// cache.
    pub fn new(gpu: &Device, log_size: u32) -> Result<Self> {
        let (circuit, folder) = (Circuit::<K>::cached(gpu, log_size)?, TempDir::new()?);
        circuit.typed.0.write(&folder.path().join(ZKEY))?;
        write_witness(&folder.path().join(WITNESS), &circuit.typed.1)?;
        Ok(Self { circuit, folder })
    }
}

impl<K: Key> Workload for ColdProving<K> {
    fn run(&mut self) -> Result<()> {
        let mut command = Command::new(limbwise_program()?);
        command.args(["prove", ZKEY, WITNESS, PROOF, PUBLIC, "--device", "cuda:0"]);
        let status = command.current_dir(&self.folder).status()?;
        ensure!(status.success(), "limbwise ended with {status}");
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let Ok(json) = fs::read(self.folder.path().join(PROOF)) else { return Ok(false) };
        self.circuit.accepts(&self.circuit.key.verification_key().read_proof(&json)?)
    }

    /// The false proof is made on the CPU, so that the test of this check needs no GPU.
    fn corrupt(&mut self) -> Result<()> {
        let prover = self.circuit.load(Devices::Cpu { reason: None }, Precompute::None)?;
        let proof = self.circuit.falsify(&self.circuit.prove(&prover)?)?;
        Ok(fs::write(self.folder.path().join(PROOF), proof.to_json())?)
    }
}
