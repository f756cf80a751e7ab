//! PLONK behind the engine's traits.

use std::sync::Arc;

use limbwise_circom::{KeyKind, Protocol, plonk};
use limbwise_prover::Curve;
use limbwise_runtime::Device;

use super::{AnyProvingKey, Loaded, ReadSeek, common_items};
use crate::{Devices, KeyHeader, Precompute, ProvingKey, PublicSignals, Result, TestKeys, Witness};

common_items!(plonk);

fn read_key<E: Curve>(zkey: &mut dyn ReadSeek, test_keys: TestKeys) -> Result<ProvingKey> {
    let key = plonk::ProvingKey::<E>::read(zkey)?;
    let key = if test_keys == TestKeys::Allow { key.allowing_test_key() } else { key };
    key.check_contributions()?;
    Ok(Arc::new(key).into())
}

impl<E: Curve> AnyProvingKey for plonk::ProvingKey<E> {
    fn header(&self) -> KeyHeader {
        KeyHeader {
            kind: KeyKind::of::<E>(Protocol::Plonk),
            witness_len: self.parts().witness_len,
            log_size: self.verification_key().log_size,
        }
    }

    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals> {
        Ok(PublicSignals::new(self.public_signals(witness.typed()?)?.to_vec()))
    }

    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Loaded> {
        self.check_contributions()?;
        load(self, devices, precompute)
    }

    fn ample_memory(
        &self,
        gpus: &[Device],
        precompute: Precompute,
        proofs: usize,
    ) -> Result<usize> {
        Ok(limbwise_prover::plonk::Prover::ample_memory(gpus, self, precompute, proofs)?)
    }

    /// The prover checks every gate and copy constraint instead.
    fn verifies_while_proving(&self) -> bool {
        false
    }
}
