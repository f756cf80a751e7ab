//! Step 5: the last few hundred additions, which are serial and so faster on the host.

use std::fmt;

use ark_ec::short_weierstrass::Projective;
use ark_ff::AdditiveGroup;
use limbwise_runtime::{Buffer, Result};

use crate::Curve;
use crate::curve::{Xyzz, projective};

/// The result of a queued multi-scalar multiplication.
pub struct PendingPoint<C: Curve> {
    /// The bit sums of each piece of the input.
    pub(crate) pieces: Vec<Buffer<Xyzz<C>>>,
    pub(crate) width: usize,
}

impl<C: Curve> PendingPoint<C> {
    /// Waits for the point.
    pub fn wait(self) -> Result<Projective<C>> {
        self.pieces.iter().map(|sums| Ok(horner(&sums.download()?, self.width))).sum()
    }
}

/// Each set has `width` sums, its total and then its bits, and weighs `2^width` times the one
/// before.
fn horner<C: Curve>(sums: &[Xyzz<C>], width: usize) -> Projective<C> {
    sums.chunks(width).rfold(Projective::ZERO, |higher, set| {
        let bits =
            set[1..].iter().rfold(higher.double(), |sum, bit| sum.double() + projective(*bit));
        bits + projective(set[0])
    })
}

impl<C: Curve> fmt::Debug for PendingPoint<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingPoint").finish_non_exhaustive()
    }
}
