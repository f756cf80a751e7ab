//! Groth16 behind the engine's traits.

use std::sync::Arc;

use limbwise_circom::{KeyKind, Protocol, groth16};
use limbwise_prover::Curve;
use limbwise_runtime::Device;

use super::{AnyProvingKey, Loaded, ReadSeek, common_items};
use crate::{Devices, KeyHeader, Precompute, ProvingKey, PublicSignals, Result, TestKeys, Witness};

common_items!(groth16);

/// A test key is never refused here, because Groth16's blinding hides the witness under any key.
fn read_key<E: Curve>(zkey: &mut dyn ReadSeek, _: TestKeys) -> Result<ProvingKey> {
    Ok(Arc::new(groth16::ProvingKey::<E>::read(zkey)?).into())
}

impl<E: Curve> AnyProvingKey for groth16::ProvingKey<E> {
    fn header(&self) -> KeyHeader {
        KeyHeader {
            kind: KeyKind::of::<E>(Protocol::Groth16),
            witness_len: self.witness_len(),
            log_size: self.log_size(),
        }
    }

    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals> {
        Ok(PublicSignals::new(self.public_signals(witness.typed()?)?.to_vec()))
    }

    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Loaded> {
        load(self, devices, precompute)
    }

    fn ample_memory(
        &self,
        gpus: &[Device],
        precompute: Precompute,
        proofs: usize,
    ) -> Result<usize> {
        Ok(limbwise_prover::groth16::Prover::ample_memory(gpus, self, precompute, proofs)?)
    }

    fn verifies_while_proving(&self) -> bool {
        self.parts().reduction.c().is_none()
    }
}
