//! Columns of M31 and QM31 values, and the two layouts of the latter.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Error, Program, Result, View, ViewMut, kernels, source};

use crate::vectors::{self, over, thread_each};
use crate::{CircleDomain, M31, QM31};

/// A QM31 column as four columns of [`coordinates`](crate::coordinates), to read.
pub type Coordinates<'a> = [View<'a, M31>; 4];

/// A QM31 column as four columns of [`coordinates`](crate::coordinates), to write.
pub type CoordinatesMut<'a> = [ViewMut<'a, M31>; 4];

const REDUCED_EACH: usize = 8;

kernels! {
    pub(crate) struct Kernels {
        fn interleave(values: *mut QM31, coordinates: [*const M31; 4], len: u64);
        fn deinterleave(coordinates: [*mut M31; 4], values: *const QM31, len: u64);
        fn reduce(words: *mut M31, len: u64);
        fn add_lifted(sums: [*mut M31; 4], terms: [*const M31; 4], log_ratio: u32, len: u64);
    }
}

pub(crate) fn program() -> Program {
    vectors::program::<M31>(source!("columns.cu")).define("REDUCED_EACH", REDUCED_EACH)
}

/// What circle STARKs do with whole columns, beside [`Vectors`](crate::Vectors).
#[derive(Clone, Debug)]
pub struct Columns(Kernels);

impl Columns {
    /// Compiles the kernels for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        Kernels::load(device, &program()).map(Self)
    }

    /// Four unwritten coordinate columns of `len` rows.
    #[doc(hidden)]
    pub fn alloc(device: &Device, len: usize) -> Result<[Buffer<M31>; 4]> {
        Ok([device.alloc(len)?, device.alloc(len)?, device.alloc(len)?, device.alloc(len)?])
    }

    /// The rows of four coordinate columns, which must have equally many.
    #[doc(hidden)]
    pub fn rows([first, others @ ..]: Coordinates) -> Result<usize> {
        let check =
            |other: &View<M31>| Error::check_len("coordinate column", first.len(), other.len());
        others.iter().try_for_each(check).map(|()| first.len())
    }

    /// Joins coordinate columns into a column of whole elements.
    pub fn interleave(&self, coordinates: Coordinates) -> Result<Buffer<QM31>> {
        let mut joined = coordinates[0].device().alloc(Self::rows(coordinates)?)?;
        let (launch, values, len) = over(&mut joined);
        // SAFETY: all five views have `len` elements.
        unsafe { self.0.interleave(launch, values, coordinates, len)? };
        Ok(joined)
    }

    /// Splits a column of whole elements into coordinate columns.
    pub fn deinterleave<'a>(&self, values: impl Into<View<'a, QM31>>) -> Result<[Buffer<M31>; 4]> {
        let values = values.into();
        let (device, len) = (values.device(), values.len());
        let mut split = Self::alloc(device, len)?;
        let coordinates = split.each_mut().map(Buffer::view_mut);
        // SAFETY: all five views have `len` elements.
        unsafe { self.0.deinterleave(thread_each(device, len), coordinates, values, len as u64)? };
        Ok(split)
    }

    /// Brings any words below the modulus, as all other operations want them. stwo's SIMD columns
    /// may hold the modulus for zero.
    pub fn reduce<'a>(&self, words: impl Into<ViewMut<'a, M31>>) -> Result<()> {
        let words = words.into();
        let (launch, len) =
            (thread_each(words.device(), words.len().div_ceil(REDUCED_EACH)), words.len() as u64);
        // SAFETY: the view has `len` elements.
        unsafe { self.0.reduce(launch, words, len) }
    }

    /// Adds a column that may be shorter, by a power of two. It is lifted as stwo does: each pair
    /// of its rows is repeated.
    pub fn add_lifted(&self, sums: CoordinatesMut, terms: Coordinates) -> Result<()> {
        let (len, short) = (Self::rows(sums.each_ref().map(ViewMut::view))?, Self::rows(terms)?);
        let mut log_ratio = 0;
        if short != len {
            if !(2..len).contains(&short) {
                return Err(Error::invalid("rows to add", format_args!("2 to {len}"), short));
            }
            log_ratio = log_len("rows of a sum", len)? - log_len("rows to add", short)?;
        }
        let launch = thread_each(sums[0].device(), len);
        // SAFETY: the sums have `len` rows, and each of those lifts from a row of the terms.
        unsafe { self.0.add_lifted(launch, sums, terms, log_ratio, len as u64) }
    }
}

/// The logarithm of a column's length, which must be a power of two that a circle domain can hold.
pub fn log_len(what: &'static str, len: usize) -> Result<u32> {
    let most = CircleDomain::MAX_LOG_SIZE;
    let log = len.is_power_of_two().then(|| len.ilog2()).filter(|&log| log <= most);
    log.ok_or_else(|| Error::invalid(what, format_args!("a power of two up to 2^{most}"), len))
}
