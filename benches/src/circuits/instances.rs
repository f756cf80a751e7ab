//! A key with the witnesses to prove under it, in memory and as files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ark_bn254::Fr;
use limbwise_engine::witness::{Input, Limits, Program};
use limbwise_engine::{Proof, ProvingKey, TestKeys, Witness};
use limbwise_fixtures::layout::{self, INPUT, PTAU, R1CS, WASM, ZKEY};
use limbwise_runtime::Device;
use limbwise_setup::{Backend, groth16};
use rayon::prelude::*;
use serde_json::json;
use tempfile::TempDir;

use super::{Key, write_witness};
use crate::workloads::random;
use crate::workloads::setup::cached_powers;

const SEMAPHORE_DEPTH: usize = 32;

/// Statements under one key. The folder has the key, and `N.wtns` for witness N. If the witnesses
/// come from inputs, it also has the witness program and each `N.json`.
pub struct Instances {
    pub(crate) key: ProvingKey,
    pub(crate) witnesses: Vec<Witness>,
    pub(crate) folder: TempDir,
}

impl Instances {
    /// Takes `count` times the one witness of [`Key::synthetic`].
    pub fn synthetic<K: Key>(gpu: &Device, log_size: u32, count: usize) -> Result<Self> {
        let ((key, witness), folder) = (K::synthetic(gpu, log_size)?, TempDir::new()?);
        key.write(&folder.path().join(ZKEY))?;
        for index in 0..count {
            write_witness(&folder.path().join(format!("{index}.wtns")), &witness)?;
        }
        let witnesses = vec![Arc::new(witness).into(); count];
        Ok(Self { key: Arc::new(key).into_engine(), witnesses, folder })
    }

    /// Takes Semaphore's published key of depth 32, and `count` different members of different groups.
    pub fn semaphore(count: usize) -> Result<Self> {
        let values = random::<Fr>(50, count * (SEMAPHORE_DEPTH + 2));
        let inputs = values.chunks(SEMAPHORE_DEPTH + 2).map(|own| {
            let own = Vec::from_iter(own.iter().map(Fr::to_string));
            // A secret must be below the order of Baby Jubjub's subgroup, which has 76 digits.
            let (secret, index) = (&own[0][..60], &own[1][..9]);
            json!({
                "secret": secret, "message": own[0], "scope": own[1], "merkleProofIndex": index,
                "merkleProofLength": SEMAPHORE_DEPTH, "merkleProofSiblings": own[2..],
            })
        });
        let bundled = bundled(layout::SEMAPHORE).context("bundle with --semaphore")?;
        let inputs = Vec::from_iter(inputs.map(|input| input.to_string()));
        Self::from_inputs(&bundled.join(ZKEY), &bundled.join(WASM), &inputs)
    }

    /// Sets up the SHA-256 circuit of a million constraints, and takes its one input.
    pub fn sha256(gpu: &Device) -> Result<Self> {
        let bundled = bundled(layout::SHA256).context("bundle with --sha256")?;
        let (backend, zkey) = (Backend::Gpu(gpu.clone()), tempfile::NamedTempFile::new()?);
        let ptau = File::open(cached_powers(&backend, 20)?.path().join(PTAU))?;
        groth16::setup(&backend, File::open(bundled.join(R1CS))?, ptau, zkey.as_file())?;
        let input = fs::read_to_string(bundled.join(INPUT))?;
        Self::from_inputs(zkey.path(), &bundled.join(WASM), &[input])
    }

    /// Computes the witness of each input.
    pub fn from_inputs(zkey: &Path, wasm: &Path, inputs: &[String]) -> Result<Self> {
        let folder = TempDir::new()?;
        fs::copy(zkey, folder.path().join(ZKEY))?;
        fs::copy(wasm, folder.path().join(WASM))?;
        let key = ProvingKey::read(File::open(zkey)?, TestKeys::Allow)?;
        let program = Program::open(wasm, Limits::default())?;
        let witness = |(index, input): (usize, &String)| {
            let output = program.calculate(&Input::from_json(input.as_bytes())?)?;
            fs::write(folder.path().join(format!("{index}.json")), input)?;
            output.write_wtns(File::create(folder.path().join(format!("{index}.wtns")))?)?;
            Ok(key.header().witness_from(&output)?)
        };
        let witnesses = inputs.par_iter().enumerate().map(witness).collect::<Result<_>>()?;
        Ok(Self { key, witnesses, folder })
    }

    /// Reads a proof, and checks that its public signals are those of the witness at `index`.
    pub(crate) fn read_proof(&self, index: usize, public: &[u8], proof: &[u8]) -> Result<Proof> {
        let (key, expected) =
            (self.key.verification_key(), self.key.public_signals(&self.witnesses[index])?);
        ensure!(key.read_public_signals(public)? == expected, "other public signals");
        Ok(key.read_proof(proof)?)
    }

    /// Returns whether there is a valid proof for each witness. Each is verified on its own, and so
    /// apart from the prover's check of a whole batch.
    pub(crate) fn accepts(&self, proofs: &[Proof]) -> bool {
        let accepts = |(witness, proof)| {
            let public = self.key.public_signals(witness)?;
            self.key.verification_key().verify(&public, proof, TestKeys::Allow)
        };
        proofs.len() == self.witnesses.len()
            && self.witnesses.par_iter().zip(proofs).try_for_each(accepts).is_ok()
    }
}

fn bundled(name: &str) -> Option<PathBuf> {
    Some(layout::folder(layout::CIRCUITS_VAR, "circuits").join(name)).filter(|path| path.exists())
}
