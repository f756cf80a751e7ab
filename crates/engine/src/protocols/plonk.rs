//! PLONK behind the engine's traits.

use std::sync::Arc;

use limbwise_circom::plonk;
use limbwise_host_ref::plonk::prove_with_rng;
use limbwise_prover::Curve;
use limbwise_prover::plonk::Prover;

use super::{AnyProvingKey, ProveFn, ReadSeek, common_items};
use crate::{Devices, Precompute, ProvingKey, PublicSignals, Result, TestKeys, Witness};

common_items!(plonk);

fn read_key<E: Curve>(zkey: &mut dyn ReadSeek, test_keys: TestKeys) -> Result<ProvingKey> {
    let key = plonk::ProvingKey::<E>::read(zkey)?;
    let key = if test_keys == TestKeys::Allow { key.allowing_test_key() } else { key };
    key.check_contributions()?;
    Ok(Arc::new(key).into())
}

impl<E: Curve> AnyProvingKey for plonk::ProvingKey<E> {
    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals> {
        Ok(PublicSignals::new(self.public_signals(witness.typed()?)?.to_vec()))
    }

    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Box<ProveFn>> {
        let Devices::Gpus(gpus) = devices else {
            self.check_contributions()?;
            return Ok(Box::new(move |witness, mut rng, device_lock| {
                let _guard = device_lock.lock();
                Ok(erase(prove_with_rng(&self, witness.typed()?, &mut rng)?))
            }));
        };
        let prover = Prover::sharded(gpus, &self, precompute)?;
        Ok(Box::new(move |witness, mut rng, device_lock| {
            let _guard = device_lock.lock();
            Ok(erase(prover.prove_with_rng(witness.typed()?, &mut rng)?))
        }))
    }

    /// The prover checks every gate and copy constraint instead.
    fn verifies_while_proving(&self) -> bool {
        false
    }
}
