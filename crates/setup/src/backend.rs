//! The heavy arithmetic of a set-up, on lists in host memory.

use ark_ec::CurveGroup;
use ark_ec::short_weierstrass::Affine;
use ark_ff::Field as _;
use limbwise_circom::groth16::Matrix;
use limbwise_host_ref as host;
use limbwise_msm::Curve;
use limbwise_msm::field_cuda::Field;
use limbwise_runtime::{Device, Result};
use rayon::prelude::*;

use crate::gpu;

/// The points of at most this many terms of a matrix are gathered on the host at once.
const MAX_GATHERED: usize = 1 << 21;

/// Where the arithmetic runs. Every output is the same on both.
#[derive(Clone, Debug)]
pub enum Backend {
    /// All cores of the CPU.
    Cpu,
    /// One GPU. Work that exceeds its free memory, or its memory limit, goes in pieces.
    Gpu(Device),
}

impl Backend {
    /// `points[i] *= secret`. The secret is copied only to the stacks of rayon's threads.
    pub(crate) fn scale<C: Curve>(
        &self,
        points: &mut [Affine<C>],
        secret: &C::ScalarField,
    ) -> Result<()> {
        match self {
            Self::Cpu => host::points::scale(points, secret),
            Self::Gpu(gpu) => gpu::scale(gpu, points, secret)?,
        }
        Ok(())
    }

    /// Returns the generator times each scalar.
    pub(crate) fn multiples<C: Curve>(&self, scalars: &[C::ScalarField]) -> Result<Vec<Affine<C>>> {
        match self {
            Self::Cpu => Ok(host::points::multiples(C::GENERATOR, scalars)),
            Self::Gpu(gpu) => gpu::multiples(gpu, scalars),
        }
    }

    /// Returns the MSM of the same bases with each list of scalars.
    pub(crate) fn msms<C: Curve, const N: usize>(
        &self,
        bases: &[Affine<C>],
        lists: [&[C::ScalarField]; N],
    ) -> Result<[Affine<C>; N]> {
        let sums = match self {
            Self::Cpu => lists.map(|scalars| host::msm::msm(bases, scalars)),
            Self::Gpu(gpu) => gpu::msms(gpu, bases, lists)?,
        };
        Ok(sums.map(CurveGroup::into_affine))
    }

    /// Adds the product of a matrix and `bases` to `sums`, which has a point for each row.
    pub(crate) fn add_product<C: Curve>(
        &self,
        sums: &mut [Affine<C>],
        matrix: &Matrix<C::ScalarField>,
        bases: &[Affine<C>],
    ) -> Result<()> {
        let max = match self {
            Self::Cpu => MAX_GATHERED,
            Self::Gpu(gpu) => gpu::max_points::<C>(gpu)?.min(MAX_GATHERED),
        };
        let (starts, mut points, mut begin) = (matrix.starts(), Vec::new(), 0);
        // A piece has at most `max` terms of at most `max` rows, and may start or end within a row.
        while begin < matrix.signals().len() {
            let first_row = matrix.row_of(begin);
            let end = starts[matrix.rows().min(first_row + max)].min(begin + max);
            let rows = first_row..matrix.row_of(end - 1) + 1;
            let len = |row: usize| starts[row + 1].min(end) - starts[row].max(begin);
            let lens = Vec::from_iter(rows.clone().map(len));

            let columns = matrix.signals()[begin..end].par_iter();
            columns.map(|&column| bases[column as usize]).collect_into_vec(&mut points);
            let (sums, factors) = (&mut sums[rows], &matrix.factors()[begin..end]);
            match self {
                Self::Cpu => host::points::add_sums(sums, &points, factors, &lens),
                Self::Gpu(gpu) => gpu::add_sums(gpu, sums, &points, factors, &lens)?,
            }
            begin = end;
        }
        Ok(())
    }

    /// Evaluates coefficients at the powers of `root`, in place.
    pub(crate) fn ntt<F: Field>(&self, values: &mut [F], root: F) -> Result<()> {
        match self {
            Self::Cpu => host::ntt::forward(values, root, F::ONE),
            Self::Gpu(gpu) => gpu::ntt(gpu, values, root)?,
        }
        Ok(())
    }

    /// The inverse of [`Self::ntt`].
    pub(crate) fn inverse_ntt<F: Field>(&self, values: &mut [F], root: F) -> Result<()> {
        self.ntt(values, F::ONE / root)?;
        host::vector::mul_constant(values, F::ONE / F::from(values.len() as u64));
        Ok(())
    }

    /// The same as [`Self::inverse_ntt`], over points.
    pub(crate) fn inverse_fft<C: Curve>(
        &self,
        points: &mut [Affine<C>],
        root: C::ScalarField,
    ) -> Result<()> {
        let (one, size) = (C::ScalarField::ONE, C::ScalarField::from(points.len() as u64));
        match self {
            Self::Cpu => host::points::fft(points, one / root),
            Self::Gpu(gpu) => gpu::fft(gpu, points, one / root)?,
        }
        self.scale(points, &(one / size))
    }
}
