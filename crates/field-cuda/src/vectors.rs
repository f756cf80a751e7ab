//! The handle to a field's vector kernels.

use limbwise_runtime::{Device, Error, Launch, Plain, Program, Result, Source, View, ViewMut};

use crate::{Element, elementwise, random, scan};

pub(crate) const THREADS: usize = 128;

/// Arithmetic on vectors of `E`, in place. Each method takes a whole buffer or a range of one,
/// queues its work on the stream of what it writes, and returns without waiting.
#[derive(Clone, Debug)]
pub struct Vectors<E> {
    pub(crate) elementwise: elementwise::Kernels<E>,
    pub(crate) scan: scan::Kernels<E>,
    pub(crate) random: random::Kernels<E>,
}

impl<E: Element> Vectors<E> {
    /// Compiles the kernels for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            elementwise: elementwise::Kernels::load(device, &elementwise::program::<E>())?,
            scan: scan::Kernels::load(device, &scan::program::<E>())?,
            random: random::Kernels::load(device, &random::program::<E>())?,
        })
    }
}

pub(crate) fn program<E: Element>(source: Source) -> Program {
    Program::new(source).with(E::headers()).define("THREADS", THREADS)
}

pub(crate) fn thread_each(device: &Device, items: usize) -> Launch<'_> {
    Launch::covering(device, items, THREADS)
}

/// A launch with a thread for each element, the view, and its length.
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
