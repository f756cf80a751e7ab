//! One forward transform.

use std::time::Duration;

use anyhow::{Context, Result};
use limbwise_host_ref::ntt as host;
use limbwise_ntt::{Ntt, Order, Tiling};
use limbwise_prover::Curve;
use limbwise_runtime::{Buffer, Device};

use super::{Workload, random};
use crate::sppark::{self, Sppark};

/// Natural order in, bit-reversed order out, over a curve's scalar field.
pub struct Transform<E: Curve> {
    ntt: Ntt<E::ScalarField>,
    input: Buffer<E::ScalarField>,
    values: Buffer<E::ScalarField>,
}

impl<E: Curve> Transform<E> {
    /// Of `2^log_size` uniform coefficients.
    pub fn new(gpu: &Device, log_size: u32, tiling: Tiling) -> Result<Self> {
        let root = E::root_of_unity(log_size).context("the field has no such domain")?;
        let ntt = Ntt::with_tiling(gpu, log_size, root, tiling)?;
        Ok(Self { input: gpu.upload(&random(2, ntt.size()))?, values: gpu.alloc(ntt.size())?, ntt })
    }
}

impl<E: Curve> Workload for Transform<E> {
    fn reset(&mut self) -> Result<()> {
        Ok(self.values.view_mut().copy_from(&self.input)?)
    }

    fn run(&mut self) -> Result<()> {
        Ok(self.ntt.forward(&mut self.values, Order::NaturalToReversed)?)
    }

    fn check(&self) -> Result<bool> {
        let mut expected = self.input.download()?;
        host::forward(&mut expected, self.ntt.root(), self.ntt.shift());
        host::bit_reverse(&mut expected);
        Ok(self.values.download()? == expected)
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let Some(peer) = Sppark::<E>::load()? else { return Ok(None) };
        Ok(Some((sppark::NAME, peer.ntt(&self.input.download()?)?)))
    }
}
