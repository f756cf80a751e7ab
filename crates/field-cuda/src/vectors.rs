//! The handle to a field's vector kernels, and the launch helpers that they share.

use limbwise_runtime::{
    Device, Error, Launch, Plain, Program, Result, Source, Variant, View, ViewMut,
};

use crate::{Element, elementwise, scan};

pub(crate) const THREADS: usize = 128;

/// In-place arithmetic on device vectors of `E`.
///
/// Each method takes a whole buffer or a range of one. It queues its work on the stream of the view
/// that it writes, and returns without waiting.
///
/// # Errors
///
/// A method with two operands fails with [`Error::Invalid`] if their lengths differ, as does one
/// on a matrix whose length is no multiple of its columns. Reductions and scans allocate scratch
/// memory, and can fail with [`Error::OutOfMemory`]. Any method can fail with [`Error::Faulted`].
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{BabyBear, Vectors};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let vectors = Vectors::<BabyBear>::new(&gpu)?;
/// // The polynomial 1 + 2X + 3X², scaled by 10 and evaluated at 2.
/// let mut coefficients = gpu.upload(&[1, 2, 3].map(BabyBear::from))?;
/// vectors.mul_constant(&mut coefficients, 10.into())?;
/// assert_eq!(vectors.evaluate(&coefficients, 2.into())?.wait()?, BabyBear::from(170));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Vectors<E> {
    pub(crate) elementwise: elementwise::Kernels<E>,
    pub(crate) scan: scan::Kernels<E>,
}

impl<E: Element> Vectors<E> {
    /// Compiles the kernels for a device, or loads them from the kernel cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if they have to be compiled and NVRTC is missing.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            elementwise: elementwise::Kernels::load(device, &elementwise::program::<E>())?,
            scan: scan::Kernels::load(device, &scan::program::<E>())?,
        })
    }

    /// Lists the programs that [`Self::new`] loads, for [`Device::load_all`].
    pub fn programs() -> [Variant; 2] {
        [
            scan::Kernels::<E>::variant("", scan::program::<E>()),
            elementwise::Kernels::<E>::variant("", elementwise::program::<E>()),
        ]
    }
}

pub(crate) fn program<E: Element>(source: Source) -> Program {
    Program::new(source).with(E::headers()).define("THREADS", THREADS)
}

pub(crate) fn thread_each(device: &Device, items: usize) -> Launch<'_> {
    Launch::covering(device, items, THREADS)
}

/// Returns a launch with one thread per element, together with the view and its length.
pub(crate) fn over<'a, T: Plain>(
    values: impl Into<ViewMut<'a, T>>,
) -> (Launch<'a>, ViewMut<'a, T>, u64) {
    let values = values.into();
    let len = values.len();
    (thread_each(values.device(), len), values, len as u64)
}

pub(crate) fn operand<'a, T: Plain>(
    other: impl Into<View<'a, T>>,
    len: u64,
) -> Result<View<'a, T>> {
    let other = other.into();
    Error::check_len("second operand", len as usize, other.len()).map(|()| other)
}
