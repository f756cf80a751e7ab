//! One Groth16 or PLONK proof.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use limbwise_engine::{
    Devices, Precompute, Proof, Prover, ProvingKey, TestKeys, VerificationKey, Witness,
};
use limbwise_fixtures::rng;
use limbwise_runtime::Device;
use serde_json::{Map, Value};

use super::Workload;
use crate::circuits::Key;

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

/// A synthetic key and its witness.
struct Circuit<K: Key> {
    kind: PhantomData<K>,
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
        let (key, witness) = (Arc::new(key).into_engine(), Arc::new(witness).into());
        Ok(Self { kind: PhantomData, key, witness })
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
}

/// Swaps two G1 points, which leaves a proof well formed and makes it false.
pub(super) fn falsify(key: &VerificationKey, proof: &Proof) -> Result<Proof> {
    let mut fields: Map<String, Value> = serde_json::from_str(&proof.to_json())?;
    let mut points = fields.values_mut().filter(|field| field[0].is_string());
    let (first, second) = points.next().zip(points.next()).context("too few points")?;
    mem::swap(first, second);
    Ok(key.read_proof(&serde_json::to_vec(&fields)?)?)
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
        let key = self.circuit.key.verification_key();
        self.proof = self.proof.as_ref().map(|proof| falsify(key, proof)).transpose()?;
        Ok(())
    }
}
