//! Groth16 behind the engine's traits.

use std::sync::Arc;

use limbwise_circom::groth16;
use limbwise_host_ref::groth16::prove_with_rng;
use limbwise_prover::Curve;
use limbwise_prover::groth16::Prover;

use super::{AnyProvingKey, ProveFn, ReadSeek, common_items};
use crate::{Devices, Precompute, ProvingKey, PublicSignals, Result, TestKeys, Witness};

common_items!(groth16);

/// A test key is never refused here, because Groth16's blinding hides the witness under any key.
fn read_key<E: Curve>(zkey: &mut dyn ReadSeek, _: TestKeys) -> Result<ProvingKey> {
    Ok(Arc::new(groth16::ProvingKey::<E>::read(zkey)?).into())
}

impl<E: Curve> AnyProvingKey for groth16::ProvingKey<E> {
    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals> {
        Ok(PublicSignals::new(self.public_signals(witness.typed()?)?.to_vec()))
    }

    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Box<ProveFn>> {
        let Devices::Gpus(gpus) = devices else {
            return Ok(Box::new(move |witness, mut rng, device_lock| {
                let _guard = device_lock.lock();
                Ok(erase(prove_with_rng(&self, witness.typed()?, &mut rng)?))
            }));
        };
        let prover = Prover::sharded(gpus, &self, precompute)?;
        Ok(Box::new(move |witness, mut rng, device_lock| {
            let guard = device_lock.lock();
            let proof = prover.prove_unverified(witness.typed()?, &mut rng)?;
            // The pairing check runs on the host, so the next proof can start during it.
            drop(guard);
            Ok(erase(proof.verify()?))
        }))
    }

    fn verifies_while_proving(&self) -> bool {
        self.parts().reduction.c().is_none()
    }
}
