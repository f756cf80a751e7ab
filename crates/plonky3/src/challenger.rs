//! Plonky3's challenger, with its grinding moved to the device.

use limbwise_merkle::Grinder;
use limbwise_runtime::Error;
use p3_challenger::{CanObserve, CanSample, CanSampleBits, GrindingChallenger};
use p3_field::PrimeCharacteristicRing;

use crate::{Hashes, Privacy, Prover, Result};

pub(crate) struct Challenger<'a, H: Hashes> {
    inner: H::Challenger,
    grinder: &'a Grinder<H::Work>,
    /// The first failure to grind. Plonky3's trait has no way to return it.
    failure: Option<Error>,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Runs a protocol on a new challenger. Its result is void if a proof of work was not found.
    pub(crate) fn with_challenger<T>(
        &self,
        protocol: impl FnOnce(&mut Challenger<H>) -> Result<T>,
    ) -> Result<T> {
        let inner = self.config.challenger.clone();
        let mut challenger = Challenger { inner, grinder: &self.grinder, failure: None };
        let result = protocol(&mut challenger);
        challenger.failure.map_or(result, |failure| Err(failure.into()))
    }
}

impl<H: Hashes> Challenger<'_, H> {
    /// Finds the least witness, as Plonky3 does on one thread.
    fn try_grind(&mut self, bits: usize) -> Result<H::Val, Error> {
        let witness = H::Val::from_u64(self.grinder.grind(H::seed(&self.inner), bits as u32)?);
        match self.inner.check_witness(bits, witness) {
            true => Ok(witness),
            false => {
                Err(Error::invalid("proof of work", "one that the challenger accepts", witness))
            }
        }
    }
}

impl<H: Hashes> GrindingChallenger for Challenger<'_, H> {
    type Witness = H::Val;

    fn grind(&mut self, bits: usize) -> H::Val {
        if bits == 0 || self.failure.is_some() {
            return H::Val::ZERO;
        }
        self.try_grind(bits).map_err(|error| self.failure = Some(error)).unwrap_or_default()
    }

    fn check_witness(&mut self, bits: usize, witness: H::Val) -> bool {
        self.inner.check_witness(bits, witness)
    }
}

impl<H: Hashes<Challenger: CanObserve<T>>, T> CanObserve<T> for Challenger<'_, H> {
    fn observe(&mut self, value: T) {
        self.inner.observe(value);
    }
}

impl<H: Hashes> CanSample<H::Val> for Challenger<'_, H> {
    fn sample(&mut self) -> H::Val {
        self.inner.sample()
    }
}

impl<H: Hashes> CanSampleBits<usize> for Challenger<'_, H> {
    fn sample_bits(&mut self, bits: usize) -> usize {
        self.inner.sample_bits(bits)
    }
}
