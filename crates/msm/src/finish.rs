//! Step 5 on the device. Few programs need this kernel, so it is compiled on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use std::iter::{once, zip};

use limbwise_field_cuda::Element;
use limbwise_runtime::{Error, Launch, Program, Result, ViewMut, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::pending::Piece;
use crate::{AnyCurve, PendingPoint, PendingPoints, reduce};

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn finish(
            points: *mut [F; 3],
            first_pieces: *const u32,
            pieces: *const *const Xyzz<F>,
            len: u64,
        );
    }
}

pub(crate) fn program<F: Element>() -> Program {
    program_on_points::<F>(source!("finish.cu"))
}

impl<C: AnyCurve> PendingPoint<C> {
    /// Finishes `points` on their device and writes them to `to`, without synchronising.
    ///
    /// Each point is written in homogeneous projective coordinates: `[x, y, z]` stands for
    /// `(x / z, y / z)`, and infinity is `[0, 1, 0]`. The work is serial, so the device takes
    /// longer for one point than [`Self::wait`] takes on the host.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `to` does not have one element per point, or any
    /// [error of the device](crate::Msm#errors).
    pub fn write_all<'a>(
        points: &[Self],
        to: impl Into<ViewMut<'a, [C::BaseField; 3]>>,
    ) -> Result<()> {
        let pieces = points.iter().enumerate().flat_map(|(index, point)| {
            point.0.pieces.iter().map(move |piece| (piece, vec![index; piece.vectors.len()]))
        });
        write(pieces, points.len(), to.into())
    }
}

impl<C: AnyCurve> PendingPoints<C> {
    /// Finishes one point for each vector on the device, as [`PendingPoint::write_all`] does.
    ///
    /// # Errors
    ///
    /// The same as [`PendingPoint::write_all`].
    pub fn write<'a>(&self, to: impl Into<ViewMut<'a, [C::BaseField; 3]>>) -> Result<()> {
        let pieces = self.pieces.iter().map(|piece| (piece, Vec::from_iter(piece.vectors.clone())));
        write(pieces, self.count, to.into())
    }
}

/// Each piece comes with the index, below `len`, of the point to which each of its vectors is added.
fn write<'a, C: AnyCurve>(
    pieces: impl Iterator<Item = (&'a Piece<C>, Vec<usize>)>,
    len: usize,
    to: ViewMut<[C::BaseField; 3]>,
) -> Result<()> {
    Error::check_len("room for points", len, to.len())?;
    let device = to.device();
    let reduce = reduce::Kernels::load(device, &reduce::program::<C::BaseField>())?;
    let combine = |(Piece { terms, vectors }, points): (&Piece<C>, _)| {
        Ok((reduce.combine(terms, (terms.sums.len() / vectors.len()) as u32)?.sums, points))
    };
    let combined = pieces.map(combine).collect::<Result<Vec<_>>>()?;
    let mut by_point = vec![Vec::new(); len];
    for (sums, points) in &combined {
        zip(sums.view().chunks(1)?, points).for_each(|(sum, &point)| by_point[point].push(sum));
    }
    let ends = by_point.iter().scan(0, |end, sums| {
        *end += sums.len() as u32;
        Some(*end)
    });
    let (first_pieces, sums) = (Vec::from_iter(once(0).chain(ends)), by_point.concat());
    let kernels = Kernels::load(device, &program::<C::BaseField>())?;
    let launch = Launch::covering(device, len, THREADS);
    // SAFETY: there are `len` points, and the tables list the sums of each.
    unsafe { kernels.finish(launch, to, &first_pieces[..], &sums[..], len as u64) }
}
