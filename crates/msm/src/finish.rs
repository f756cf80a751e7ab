//! Step 5 on the device. Few programs need this kernel, so it is compiled on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Element;
use limbwise_runtime::{Error, Launch, Program, Result, ViewMut, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::pending::Piece;
use crate::{AnyCurve, PendingPoint};

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn finish(
            points: *mut [F; 3],
            first_pieces: *const u32,
            pieces: *const *const Xyzz<F>,
            shapes: *const [u32; 2],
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
    /// `(x / z, y / z)`, and infinity is `[0, 1, 0]`. The work is serial, so the device takes a few
    /// milliseconds longer than [`Self::wait`] takes on the host.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `to` does not have one element per point, or any
    /// [error of the device](crate::Msm#errors).
    pub fn write_all<'a>(
        points: &[Self],
        to: impl Into<ViewMut<'a, [C::BaseField; 3]>>,
    ) -> Result<()> {
        let to = to.into();
        Error::check_len("room for points", points.len(), to.len())?;
        let (mut first_pieces, mut sums, mut shapes) = (vec![0], Vec::new(), Vec::new());
        for point in points {
            for Piece { sums: all, width, vectors } in &point.0.pieces {
                let len = all.len() / vectors.len();
                sums.extend(all.view().chunks(len)?);
                shapes.resize(sums.len(), [len as u32 / width, *width]);
            }
            first_pieces.push(sums.len() as u32);
        }
        let kernels = Kernels::load(to.device(), &program::<C::BaseField>())?;
        let (launch, len) = (Launch::covering(to.device(), to.len(), THREADS), to.len() as u64);
        // SAFETY: the tables list the pieces of each point, and each piece has as many sums as its
        // shape says.
        unsafe { kernels.finish(launch, to, &first_pieces[..], &sums[..], &shapes[..], len) }
    }
}
