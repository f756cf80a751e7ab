//! A batch of multi-scalar multiplications (MSMs) over the same bases. The discrete logarithms of the
//! bases are known, so one scalar multiplication checks each result.

use std::time::Duration;

use anyhow::Result;
use ark_ec::scalar_mul::ScalarMul;
use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::{CurveGroup, PrimeGroup};
use ark_ff::{AdditiveGroup, Field, PrimeField};
use limbwise_msm::{Curve, Msm, Precompute, Scalars, Tuning};
use limbwise_runtime::{Buffer, Device};
use rayon::prelude::*;

use super::{Workload, random};
use crate::sppark;

/// What the scalars and the bases look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Uniform scalars and distinct bases.
    Uniform,
    /// Scalars that are 40% zero, 40% one and 20% uniform.
    Bits,
    /// One uniform scalar, repeated.
    EqualScalars,
    /// One base, repeated.
    EqualBases,
}

/// What a row's MSMs look like.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Each MSM has `2^log_len` points.
    pub log_len: u32,
    /// The number of MSMs.
    pub count: usize,
    /// What their scalars and bases look like.
    pub input: Input,
    /// How the bases are prepared.
    pub precompute: Precompute,
    /// The windows and the other choices of the kernels.
    pub tuning: Tuning,
}

/// MSMs that are timed from scalars on the device to the resulting points on the host.
pub struct Multiplication<C: Curve> {
    msm: Msm<C>,
    bases: Vec<Affine<C>>,
    scalars: Buffer<C::ScalarField>,
    expected: Vec<Affine<C>>,
    results: Vec<Projective<C>>,
    peer: Option<String>,
}

impl<C: Curve> Multiplication<C> {
    /// `peer` names sppark's library for the group, if it has one.
    ///
    /// # Errors
    ///
    /// The errors are those of [`Msm::with_tuning`].
    pub fn new(gpu: &Device, settings: Settings, peer: Option<String>) -> Result<Self> {
        let Settings { log_len, count, input, precompute, tuning } = settings;
        let (mut logs, mut bases) = distinct_points::<C>(log_len);
        let mut scalars = random::<C::ScalarField>(3, count * bases.len());
        match input {
            Input::Uniform => {}
            Input::Bits => scalars.par_iter_mut().for_each(|scalar| {
                match scalar.into_bigint().as_ref()[0] % 5 {
                    0 | 1 => *scalar = AdditiveGroup::ZERO,
                    2 | 3 => *scalar = Field::ONE,
                    _ => {}
                }
            }),
            Input::EqualScalars => repeat_first(&mut scalars),
            Input::EqualBases => {
                repeat_first(&mut logs);
                repeat_first(&mut bases);
            }
        }
        let log_of = |scalars: &[C::ScalarField]| {
            scalars.par_iter().zip(&logs).map(|(scalar, log)| *log * scalar).sum()
        };
        let result_logs: Vec<_> = scalars.par_chunks(bases.len()).map(log_of).collect();
        Ok(Self {
            msm: Msm::with_tuning(gpu, &bases, precompute, tuning)?,
            bases,
            scalars: gpu.upload(&scalars)?,
            expected: Projective::generator().batch_mul(&result_logs),
            results: Vec::new(),
            // sppark has no batches, and stalls on equal scalars.
            peer: peer.filter(|_| count == 1 && matches!(input, Input::Uniform | Input::Bits)),
        })
    }
}

fn repeat_first<T: Copy>(values: &mut [T]) {
    values.fill(values[0]);
}

/// Returns `2^log_len` discrete logarithms and their points. The points are all pairwise sums of two
/// short random lists, so each costs one addition.
fn distinct_points<C: Curve>(log_len: u32) -> (Vec<C::ScalarField>, Vec<Affine<C>>) {
    let logs = [(4, log_len / 2), (5, log_len.div_ceil(2))]
        .map(|(seed, log)| random::<C::ScalarField>(seed, 1 << log));
    let [rows, columns] = logs.each_ref().map(|logs| Projective::<C>::generator().batch_mul(logs));
    let row = |row: &Affine<C>| {
        Projective::<C>::normalize_batch(
            &columns.iter().map(|column| *row + column).collect::<Vec<_>>(),
        )
    };
    let row_logs = |row| logs[1].iter().map(move |column| *column + row);
    (
        logs[0].par_iter().flat_map_iter(row_logs).collect(),
        rows.par_iter().flat_map_iter(row).collect(),
    )
}

impl<C: Curve> Workload for Multiplication<C> {
    fn run(&mut self) -> Result<()> {
        let mut scalars = Scalars::rows(&self.scalars, self.expected.len())?;
        self.results = self.msm.queue_batch(&mut scalars)?.wait()?;
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        Ok(self.results == self.expected)
    }

    fn corrupt(&mut self) -> Result<()> {
        self.results.iter_mut().take(1).for_each(|sum| *sum += self.bases[0]);
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let Some(name) = &self.peer else { return Ok(None) };
        let time = sppark::msm(name, &self.bases, &self.scalars.download()?, self.expected[0])?;
        Ok(time.map(|time| (sppark::NAME, time)))
    }
}
