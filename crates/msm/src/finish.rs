//! Step 5 on the device. Few programs need it, so it compiles on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Error, Launch, Program, Result, ViewMut, kernels, source};

use crate::curve::{THREADS, Xyzz, program_on_points};
use crate::{Curve, PendingPoint};

kernels! {
    pub(crate) struct Kernels<C: Curve> {
        fn finish(
            points: *mut [C::BaseField; 3],
            first_pieces: *const u32,
            pieces: *const *const Xyzz<C>,
            shapes: *const [u32; 2],
            len: u64,
        );
    }
}

pub(crate) fn program<C: Curve>() -> Program {
    program_on_points::<C>(source!("finish.cu"))
}

impl<C: Curve> PendingPoint<C> {
    /// Leaves points on their device without waiting, each as `[x, y, z]` for `(x / z, y / z)`.
    /// That takes the device a few milliseconds more than [`Self::wait`] takes the host.
    #[doc(hidden)]
    pub fn write_all<'a>(
        points: &[Self],
        to: impl Into<ViewMut<'a, [C::BaseField; 3]>>,
    ) -> Result<()> {
        let to = to.into();
        Error::check_len("room for points", points.len(), to.len())?;
        let (mut first_pieces, mut sums, mut shapes) = (vec![0], Vec::new(), Vec::new());
        for point in points {
            for (piece, width) in &point.pieces {
                sums.push(piece.view());
                shapes.push([piece.len() as u32 / width, *width]);
            }
            first_pieces.push(sums.len() as u32);
        }
        let kernels = Kernels::<C>::load(to.device(), &program::<C>())?;
        let (launch, len) = (Launch::covering(to.device(), to.len(), THREADS), to.len() as u64);
        // SAFETY: each point has its pieces in the tables, and each piece the sums of its shape.
        unsafe { kernels.finish(launch, to, &first_pieces[..], &sums[..], &shapes[..], len) }
    }
}
