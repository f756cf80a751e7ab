//! Step 5: the last few hundred additions, which are serial and so faster on the host.

use std::fmt;
use std::iter::Sum;

use ark_ec::short_weierstrass::Projective;
use ark_ff::AdditiveGroup;
use limbwise_runtime::{Buffer, Result};

use crate::Curve;
use crate::curve::{Xyzz, projective};

/// The result of a queued multi-scalar multiplication. A sum of several is one too.
pub struct PendingPoint<C: Curve> {
    /// The bit sums of each piece of the input, and the width of its windows.
    pub(crate) pieces: Vec<(Buffer<Xyzz<C>>, u32)>,
}

impl<C: Curve> PendingPoint<C> {
    /// Waits for the point.
    pub fn wait(self) -> Result<Projective<C>> {
        self.pieces.iter().map(|(sums, width)| Ok(horner(&sums.download()?, *width as usize))).sum()
    }
}

impl<C: Curve> Sum for PendingPoint<C> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self { pieces: terms.flat_map(|term| term.pieces).collect() }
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
