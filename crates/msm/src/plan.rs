//! Bases on a device, and Pippenger's method over them.
#![expect(unsafe_code, reason = "the steps rely on each other's output")]

use std::fmt;

use ark_ec::short_weierstrass::{Affine, Projective};
use limbwise_runtime::{Buffer, Device, Error, Result, View};

use crate::windows::Windows;
use crate::{Curve, PendingPoint, Tuning, accumulate, digits, precompute, reduce, sort};

/// How much memory and set-up to spend on faster multiplications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precompute {
    /// Keeps the bases alone. Right for a few multiplications.
    None,
    /// Keeps a multiple of each base for every window, so that all windows share their buckets.
    /// From 2^20 bases on, that is 12 to 15 times the memory.
    AllWindows,
}

/// Bases that stay on a device, to be multiplied by many vectors of scalars.
pub struct Msm<C: Curve> {
    /// The bases, then their multiples if any.
    tables: Buffer<Affine<C>>,
    len: usize,
    /// The windows that the multiples were made for.
    precomputed: Option<Windows>,
    tuning: Tuning,
    digits: digits::Kernels<C::ScalarField>,
    sort: sort::Kernels,
    accumulate: accumulate::Kernels<C>,
    reduce: reduce::Kernels<C>,
}

impl<C: Curve> Msm<C> {
    /// Copies bases to a device. They must lie in the group of prime order, as arkworks' checked
    /// constructors ensure; infinity and repeats are fine.
    pub fn new(device: &Device, bases: &[Affine<C>], precompute: Precompute) -> Result<Self> {
        Self::with_tuning(device, bases, precompute, Tuning::DEFAULT)
    }

    #[doc(hidden)]
    pub fn with_tuning(
        device: &Device,
        bases: &[Affine<C>],
        precompute: Precompute,
        tuning: Tuning,
    ) -> Result<Self> {
        let len = bases.len();
        let precomputed = (precompute == Precompute::AllWindows)
            .then(|| Windows::choose::<C>(len, precompute, tuning));
        let tables = match precomputed {
            None => device.upload(bases)?,
            // An entry has 32 bits to name a multiple.
            Some(windows) if u32::try_from(len * windows.count as usize).is_err() => {
                let expected = format_args!("at most {}", u32::MAX / windows.count);
                return Err(Error::invalid("bases to precompute for", expected, len));
            }
            Some(windows) => precompute::tables(device, bases, windows)?,
        };
        Ok(Self {
            tables,
            len,
            precomputed,
            tuning,
            digits: digits::Kernels::load(device, &digits::program::<C::ScalarField>())?,
            sort: sort::Kernels::load(device, &sort::program())?,
            accumulate: accumulate::Kernels::load(device, &accumulate::program::<C>(tuning))?,
            reduce: reduce::Kernels::load(device, &reduce::program::<C>())?,
        })
    }

    /// The bytes that it keeps on the device.
    pub fn memory(&self) -> usize {
        self.tables.len() * size_of::<Affine<C>>()
    }

    /// The sum of `scalars[i] * bases[i]`. With fewer scalars than bases, it takes the first bases.
    pub fn compute<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<Projective<C>> {
        self.queue(scalars)?.wait()
    }

    /// As [`Self::compute`], queued on the stream of the scalars without waiting.
    pub fn queue<'a>(
        &self,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<PendingPoint<C>> {
        let scalars = scalars.into();
        let (device, len) = (scalars.device(), scalars.len());
        if len > self.len {
            let expected = format_args!("at most {}, one for each base", self.len);
            return Err(Error::invalid("scalars", expected, len));
        }
        let (windows, table_stride) = match self.precomputed {
            Some(windows) => (windows, self.len as u32),
            None => (Windows::choose::<C>(len, Precompute::None, self.tuning), 0),
        };
        let _span = tracing::debug_span!("msm", len, windows.width).entered();
        let piece_len = self.tuning.piece.clamp(1, windows.most_scalars());

        let piece = |start: usize| {
            let digits =
                self.digits.digits(scalars.slice(start..len.min(start + piece_len))?, windows)?;
            // SAFETY: each step gets the last one's output for the same windows, and every scalar
            // from `start` on has its base in each table.
            unsafe {
                let sorted = self.sort.sort(digits, windows, table_stride)?;
                let mut buckets = device.zeros(windows.buckets())?;
                let bases = self.tables.slice(start..)?;
                let leftovers = self.accumulate.fill(&mut buckets, sorted, bases, self.tuning)?;
                self.reduce.bit_sums(buckets, leftovers, windows)
            }
        };
        let pieces = (0..len).step_by(piece_len).map(piece).collect::<Result<_>>()?;
        Ok(PendingPoint { pieces, width: windows.width as usize })
    }
}

impl<C: Curve> fmt::Debug for Msm<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Msm").field("bases", &self.len).finish_non_exhaustive()
    }
}
