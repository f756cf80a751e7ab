//! Loads a job's kernels before its first step, so that an empty kernel cache is filled by several
//! cores at once.

use limbwise_msm::field_cuda::Field;
use limbwise_msm::{Curve, Msm, Points, Precompute};
use limbwise_ntt::Ntt;
use limbwise_runtime::{Device, Result};
use rayon::prelude::*;

use crate::{Backend, gpu};

/// A function that loads the programs of one operation of [`Backend`], by calling it on empty input.
type Loader = fn(&Device) -> Result<()>;

pub(crate) fn load(backend: &Backend, loaders: &[Loader]) -> Result<()> {
    match backend {
        Backend::Cpu => Ok(()),
        Backend::Gpu(gpu) => loaders.par_iter().try_for_each(|load| load(gpu)),
    }
}

/// Loads the programs for scalar multiplications and for the FFT over points.
pub(crate) fn points<C: Curve>(gpu: &Device) -> Result<()> {
    Points::<C>::new(gpu).map(drop)
}

pub(crate) fn sums<C: Curve>(gpu: &Device) -> Result<()> {
    gpu::add_sums::<C>(gpu, &mut [], &[], &[], &[])
}

pub(crate) fn msm<C: Curve>(gpu: &Device) -> Result<()> {
    Msm::<C>::new(gpu, &[], Precompute::None).map(drop)
}

pub(crate) fn ntt<F: Field>(gpu: &Device) -> Result<()> {
    Ntt::<F>::new(gpu, 0).map(drop)
}
