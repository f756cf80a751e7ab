//! Reductions and prefix scans, by reduce-then-scan: Blelloch, *Prefix sums and their applications*
//! (1990). Each level reduces chunks to their totals and recurses on the totals, so the work is
//! linear and no block waits for another.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{
    Buffer, Device, Error, Launch, Program, Result, View, ViewMut, kernels, source,
};

use crate::vectors::{self, THREADS, over};
use crate::{Element, Pending, Vectors};

/// A block's chunks take at most this much shared memory, unless the block is a single warp.
const MAX_SHARED_BYTES: usize = 20 << 10;
/// Up to this many elements, inverting each in its own thread takes no longer than a single
/// inversion.
const MAX_DIRECT_INVERSIONS: usize = 256;

kernels! {
    pub(crate) struct Kernels<E: Element> {
        fn fold_sum(totals: *mut E, values: *const E, len: u64);
        fn fold_product(totals: *mut E, values: *const E, zero_factor: E, columns: u32, len: u64);
        fn scan_product(values: *mut E, products_before: *const E, columns: u32, len: u64);
        fn fold_horner(
            totals: *mut E,
            coefficients: *const E,
            points: *const E,
            level: u32,
            columns: u32,
            len: u64,
        );
        fn scan_horner(
            coefficients: *mut E,
            values_above: *const E,
            points: *const E,
            level: u32,
            columns: u32,
            len: u64,
        );
        fn scan_inverse(values: *mut E, inverses: *const E, len: u64);
        fn invert_each(values: *mut E, len: u64);
    }
}

pub(crate) fn program<E: Element>() -> Program {
    vectors::program::<E>(source!("scan.cu")).define("CHUNK_BITS", chunk_len::<E>().ilog2())
}

/// Small elements get longer chunks, which makes fewer levels.
fn chunk_len<E>() -> usize {
    (128 / size_of::<E>()).next_power_of_two().max(8)
}

/// One level of the recursion, with a thread and a total for each chunk of each column of a matrix of
/// `len` elements.
struct Level<'a, E> {
    launch: Launch<'a>,
    totals: Buffer<E>,
    columns: u32,
    len: u64,
}

impl<'a, E: Element> Level<'a, E> {
    fn new(device: &'a Device, len: usize, columns: usize) -> Result<Self> {
        Error::check_range("number of columns", 1..=u32::MAX as usize, columns)?;
        if !len.is_multiple_of(columns) {
            return Err(Error::invalid("length", format_args!("a multiple of {columns}"), len));
        }
        let chunks = (len / columns).div_ceil(chunk_len::<E>()).max(1) * columns;
        if columns > 1 {
            Error::check_range("chunks of a matrix", 0..=u32::MAX as usize, chunks)?;
        }
        let per_thread = (chunk_len::<E>() + 1) * size_of::<E>();
        let threads = (MAX_SHARED_BYTES / per_thread / 32 * 32).clamp(32, THREADS);
        let launch = Launch::covering(device, chunks, threads).shared_bytes(threads * per_thread);
        Ok(Self { launch, totals: device.alloc(chunks)?, columns: columns as u32, len: len as u64 })
    }
}

impl<E: Element> Vectors<E> {
    /// Sums all elements.
    pub fn sum<'a>(&self, values: impl Into<View<'a, E>>) -> Result<Pending<E>> {
        let values = values.into();
        let Level { launch, mut totals, len, .. } = Level::new(values.device(), values.len(), 1)?;
        // SAFETY: there are `len` values, and a total for each chunk.
        unsafe { self.scan.fold_sum(launch, &mut totals, values, len)? };
        if totals.len() == 1 { Ok(Pending(totals)) } else { self.sum(&totals) }
    }

    /// Evaluates a polynomial at `point`. Its coefficients start with the constant term.
    pub fn evaluate<'a>(
        &self,
        coefficients: impl Into<View<'a, E>>,
        point: E,
    ) -> Result<Pending<E>> {
        self.evaluate_columns(coefficients, &[point])
    }

    /// Evaluates each column of a row-major matrix as [`Self::evaluate`] does, at its own point.
    pub fn evaluate_columns<'a>(
        &self,
        coefficients: impl Into<View<'a, E>>,
        points: &[E],
    ) -> Result<Pending<E>> {
        let terms = coefficients.into();
        self.evaluate_level(terms, &terms.device().upload(points)?, 0)
    }

    fn evaluate_level(&self, terms: View<E>, points: &Buffer<E>, level: u32) -> Result<Pending<E>> {
        let Level { launch, mut totals, columns, len } =
            Level::new(terms.device(), terms.len(), points.len())?;
        // SAFETY: there are `len` coefficients, a point for each column, and a total for each chunk.
        unsafe { self.scan.fold_horner(launch, &mut totals, terms, points, level, columns, len)? };
        if totals.len() == points.len() {
            return Ok(Pending(totals));
        }
        self.evaluate_level(totals.view(), points, level + 1)
    }

    /// Divides a polynomial by `X - point`, and returns the remainder. The quotient replaces the
    /// coefficients, with a zero as its top coefficient. The division is exact for every point,
    /// roots of unity included.
    pub fn divide_by_linear<'a>(
        &self,
        coefficients: impl Into<ViewMut<'a, E>>,
        point: E,
    ) -> Result<Pending<E>> {
        self.divide_columns_by_linear(coefficients, &[point])
    }

    /// Divides each column of a row-major matrix as [`Self::divide_by_linear`] does, with its own
    /// point.
    pub fn divide_columns_by_linear<'a>(
        &self,
        coefficients: impl Into<ViewMut<'a, E>>,
        points: &[E],
    ) -> Result<Pending<E>> {
        let terms = coefficients.into();
        let points = terms.device().upload(points)?;
        self.divide_level(terms, &points, 0)
    }

    fn divide_level(
        &self,
        terms: ViewMut<E>,
        points: &Buffer<E>,
        level: u32,
    ) -> Result<Pending<E>> {
        let Level { launch, mut totals, columns, len } =
            Level::new(terms.device(), terms.len(), points.len())?;
        // SAFETY: there are `len` coefficients, a point for each column, and a total for each chunk.
        unsafe {
            self.scan.fold_horner(launch, &mut totals, &terms, points, level, columns, len)?;
            if totals.len() == points.len() {
                self.scan.scan_horner(launch, terms, None, points, level, columns, len)?;
                return Ok(Pending(totals));
            }
            let remainders = self.divide_level(totals.view_mut(), points, level + 1)?;
            self.scan.scan_horner(launch, terms, &totals, points, level, columns, len)?;
            Ok(remainders)
        }
    }

    /// Computes the exclusive prefix product in place, so the first element becomes 1. Returns the
    /// product of all elements.
    pub fn prefix_product<'a>(&self, values: impl Into<ViewMut<'a, E>>) -> Result<Pending<E>> {
        self.prefix_product_of_columns(values, 1)
    }

    /// Does what [`Self::prefix_product`] does, to each of the `count` columns of a row-major matrix.
    pub fn prefix_product_of_columns<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        count: usize,
    ) -> Result<Pending<E>> {
        let values = values.into();
        let Level { launch, mut totals, columns, len } =
            Level::new(values.device(), values.len(), count)?;
        // SAFETY: there are `len` values, and a total for each chunk.
        unsafe {
            self.scan.fold_product(launch, &mut totals, &values, E::small(0), columns, len)?;
            if totals.len() == count {
                self.scan.scan_product(launch, values, None, columns, len)?;
                return Ok(Pending(totals));
            }
            let products = self.prefix_product_of_columns(&mut totals, count)?;
            self.scan.scan_product(launch, values, &totals, columns, len)?;
            Ok(products)
        }
    }

    /// Inverts every element by Montgomery's trick, at four multiplications each. Zeros stay zero
    /// and do not affect the other elements.
    pub fn batch_invert<'a>(&self, values: impl Into<ViewMut<'a, E>>) -> Result<()> {
        let values = values.into();
        if values.len() <= MAX_DIRECT_INVERSIONS {
            let (launch, values, len) = over(values);
            // SAFETY: there are `len` values.
            return unsafe { self.scan.invert_each(launch, values, len) };
        }
        let Level { launch, mut totals, len, .. } = Level::new(values.device(), values.len(), 1)?;
        // SAFETY: there are `len` values, and a total for each chunk.
        unsafe {
            self.scan.fold_product(launch, &mut totals, &values, E::small(1), 1, len)?;
            self.batch_invert(&mut totals)?;
            self.scan.scan_inverse(launch, values, &totals, len)
        }
    }
}
