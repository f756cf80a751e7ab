//! Step 5: combines the bit sums by Horner's rule. These few hundred additions are serial, so the
//! host does them faster than the GPU.

use std::fmt;
use std::iter::Sum;
use std::ops::Range;

use ark_ec::short_weierstrass::Projective;
use ark_ff::AdditiveGroup;
use limbwise_runtime::{Buffer, Result};
use rayon::prelude::*;

use crate::AnyCurve;
use crate::curve::{Xyzz, projective};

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

/// The bit sums of some vectors of a batch, over a range of the bases.
pub(crate) struct Piece<C: AnyCurve> {
    pub(crate) sums: Buffer<Xyzz<C::BaseField>>,
    pub(crate) width: u32,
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
        for Piece { sums, width, vectors } in self.pieces {
            let (sums, own) = (sums.download()?, &mut points[vectors]);
            let each = sums.par_chunks(sums.len() / own.len()).zip(own);
            each.for_each(|(sums, point)| *point += horner::<C>(sums, width as usize));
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

/// Each bucket set has `width` sums: its total, then one sum per bit of the bucket index. A set's
/// weight is `2^width` times that of the previous set.
fn horner<C: AnyCurve>(sums: &[Xyzz<C::BaseField>], width: usize) -> Projective<C> {
    sums.chunks(width).rfold(Projective::ZERO, |higher, set| {
        let bits =
            set[1..].iter().rfold(higher.double(), |sum, bit| sum.double() + projective::<C>(*bit));
        bits + projective::<C>(set[0])
    })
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
