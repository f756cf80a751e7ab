//! A keyswitch followed by a PBS, for any word type of the ciphertexts between them.

use std::fmt::Debug;
use std::sync::Arc;

use limbwise_runtime::{Result, View, ViewMut};

use crate::core::jobs::Jobs;
use crate::core::workspace::{Arena, aligned_bytes};
use crate::core::{BootstrapKey, BootstrapParameters, KeyswitchKey, Torus, Word};

/// The steps before a blind rotation: a modulus switch, which may follow a keyswitch.
pub(crate) trait Switch: Debug + Send + Sync {
    /// The number of bytes that `run` takes from its arena for `count` ciphertexts.
    fn bytes(&self, count: usize) -> usize;

    fn run(
        &self,
        powers: ViewMut<u32>,
        inputs: View<u64>,
        parameters: &BootstrapParameters,
        arena: Arena,
    ) -> Result<()>;
}

impl Switch for Torus<u64> {
    fn bytes(&self, _: usize) -> usize {
        0
    }

    fn run(
        &self,
        powers: ViewMut<u32>,
        inputs: View<u64>,
        parameters: &BootstrapParameters,
        _: Arena,
    ) -> Result<()> {
        self.powers_for(powers, inputs, parameters)
    }
}

impl<W: Word> Switch for (KeyswitchKey<W>, Torus<W>) {
    fn bytes(&self, count: usize) -> usize {
        aligned_bytes::<W>(count * (self.0.output_dimension() + 1)) + self.0.bytes(count)
    }

    fn run(
        &self,
        powers: ViewMut<u32>,
        inputs: View<u64>,
        parameters: &BootstrapParameters,
        mut arena: Arena,
    ) -> Result<()> {
        let (key, torus) = self;
        let count = inputs.len() / (key.input_dimension() + 1);
        let mut switched = arena.take(count * (key.output_dimension() + 1))?;
        key.run((&mut switched).into(), inputs, arena)?;
        torus.powers_for(powers, switched.view(), parameters)
    }
}

impl dyn Switch {
    /// Takes the exponents of `count` ciphertexts from the arena, and computes them.
    pub(crate) fn powers<'a>(
        &self,
        inputs: View<u64>,
        count: usize,
        parameters: &BootstrapParameters,
        arena: &mut Arena<'a>,
    ) -> Result<ViewMut<'a, u32>> {
        let mut powers = arena.take(count * parameters.powers())?;
        self.run((&mut powers).into(), inputs, parameters, arena.reborrow()).map(|()| powers)
    }

    /// The number of bytes that `powers` takes, with a blind rotation after it that takes `rotation`.
    pub(crate) fn bytes_with(
        &self,
        count: usize,
        parameters: &BootstrapParameters,
        rotation: usize,
    ) -> usize {
        aligned_bytes::<u32>(count * parameters.powers()) + self.bytes(count).max(rotation)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub(crate) switch: Arc<dyn Switch>,
    pub(crate) bootstrap: Arc<BootstrapKey>,
}

impl Pipeline {
    /// The number of bytes that `run` takes from its arena for `count` ciphertexts.
    pub(crate) fn bytes(&self, count: usize) -> usize {
        self.switch.bytes_with(count, self.bootstrap.parameters(), self.bootstrap.bytes(count))
    }

    pub(crate) fn run(
        &self,
        outputs: ViewMut<u64>,
        inputs: View<u64>,
        jobs: Jobs,
        mut arena: Arena,
    ) -> Result<()> {
        let powers =
            self.switch.powers(inputs, jobs.len(), self.bootstrap.parameters(), &mut arena)?;
        self.bootstrap.rotate(outputs, powers.view(), jobs, arena)
    }
}
