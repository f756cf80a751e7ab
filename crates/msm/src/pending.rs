//! Step 5 on the host: combines what is left of the sums by Horner's rule.

use std::fmt;
use std::iter::Sum;
use std::ops::Range;

use ark_ec::short_weierstrass::Projective;
use ark_ff::AdditiveGroup;
use limbwise_runtime::Result;
use rayon::prelude::*;

use crate::AnyCurve;
use crate::curve::{Xyzz, projective};
use crate::reduce::WeightedSums;

/// The result of an MSM that [`Msm::queue`](crate::Msm::queue) has queued.
///
/// Pending points can be added with [`Iterator::sum`] without waiting for them.
///
/// # Examples
///
/// ```
/// use ark_bn254::{Fr, G1Affine};
/// use ark_ec::AffineRepr;
/// use limbwise_msm::{Msm, PendingPoint, Precompute};
///
/// # fn main() -> limbwise_runtime::Result<()> {
/// # let gpu = limbwise_runtime::testing::device();
/// let g = G1Affine::generator();
/// let msm = Msm::new(&gpu, &[g], Precompute::None)?;
/// let first = msm.queue(&gpu.upload(&[Fr::from(2)])?)?;
/// let second = msm.queue(&gpu.upload(&[Fr::from(3)])?)?;
/// let total: PendingPoint<_> = [first, second].into_iter().sum();
/// assert_eq!(total.wait()?, g * Fr::from(5));
/// # Ok(())
/// # }
/// ```
pub struct PendingPoint<C: AnyCurve>(pub(crate) PendingPoints<C>);

/// The results of the MSMs that [`Msm::queue_batch`](crate::Msm::queue_batch) has queued.
///
/// [`Iterator::sum`] adds batches point by point, without waiting for them.
pub struct PendingPoints<C: AnyCurve> {
    pub(crate) count: usize,
    pub(crate) pieces: Vec<Piece<C>>,
}

/// The results of some vectors of a batch, over a range of the bases.
pub(crate) struct Piece<C: AnyCurve> {
    pub(crate) terms: WeightedSums<C::BaseField>,
    pub(crate) vectors: Range<usize>,
}

impl<C: AnyCurve> PendingPoint<C> {
    /// Waits for the device, and finishes the point on the host.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`](limbwise_runtime::Error::Faulted) or
    /// [`Error::Driver`](limbwise_runtime::Error::Driver) if the device has failed.
    pub fn wait(self) -> Result<Projective<C>> {
        Ok(self.0.wait()?.into_iter().sum())
    }
}

impl<C: AnyCurve> PendingPoints<C> {
    /// Waits for the device, and finishes one point for each vector on the host's cores.
    ///
    /// # Errors
    ///
    /// The same as [`PendingPoint::wait`].
    pub fn wait(self) -> Result<Vec<Projective<C>>> {
        let mut points = vec![Projective::ZERO; self.count];
        for Piece { terms: WeightedSums { sums, shift }, vectors } in self.pieces {
            let (sums, own) = (sums.download()?, &mut points[vectors]);
            let each = sums.par_chunks(sums.len() / own.len()).zip(own);
            each.for_each(|(sums, point)| *point += horner::<C>(sums, shift));
        }
        Ok(points)
    }

    /// Returns the sum of the batch's points, without waiting for it.
    pub fn total(self) -> PendingPoint<C> {
        PendingPoint(self)
    }
}

impl<C: AnyCurve> Sum for PendingPoint<C> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self(terms.map(|term| term.0).sum())
    }
}

impl<C: AnyCurve> Sum for PendingPoints<C> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self { count: 0, pieces: Vec::new() }, |mut total, term| {
            total.pieces.extend(term.pieces);
            Self { count: total.count.max(term.count), ..total }
        })
    }
}

fn horner<C: AnyCurve>(sums: &[Xyzz<C::BaseField>], shift: u32) -> Projective<C> {
    let step = |higher: Projective<C>, sum| (0..shift).fold(higher, |x, _| x.double()) + sum;
    sums.iter().rev().map(|&sum| projective::<C>(sum)).reduce(step).unwrap_or_default()
}

impl<C: AnyCurve> fmt::Debug for PendingPoint<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingPoint").finish_non_exhaustive()
    }
}

impl<C: AnyCurve> fmt::Debug for PendingPoints<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingPoints").field("count", &self.count).finish_non_exhaustive()
    }
}
