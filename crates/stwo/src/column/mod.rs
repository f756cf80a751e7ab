//! Columns that live on the device.

mod cell;
mod coordinates;
mod forecast;
mod reader;
mod slab;

use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

pub use cell::Cell;
pub(crate) use cell::{OnDevice, from_device};
pub(crate) use coordinates::{SecureColumn, coordinates, rewrite_coordinates, write_coordinates};
use limbwise_field_cuda::{CirclePoint, M31, Matrix, QM31};
use limbwise_runtime::{Buffer, Error, Result, View};
pub(crate) use reader::{expect_domain, expect_queries};
pub(crate) use slab::{Layout, Slab};
use stwo::core::fields::m31::BaseField;
use stwo::prover::backend::Column;

use crate::Gpu;
use crate::failure::or_fail;

/// The column type of [`GpuBackend`](crate::GpuBackend). Clones share their device memory.
///
/// A column that is collected from an iterator, created as zeros or changed by `set` stays on the
/// host until an operation needs it. [`Gpu::upload`] is faster for a whole trace.
///
/// # Examples
///
/// ```
/// use limbwise_stwo::{Gpu, GpuBackend, GpuColumn};
/// use stwo::core::fields::m31::BaseField;
/// use stwo::prover::backend::{Column, ColumnOps};
///
/// # let gpu = Gpu::new(&limbwise_runtime::testing::device())?;
/// let mut column: GpuColumn<BaseField> = (0..4).map(BaseField::from).collect();
/// gpu.run(|| GpuBackend::bit_reverse_column(&mut column))?;
/// assert_eq!(column.to_cpu(), [0, 2, 1, 3].map(BaseField::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct GpuColumn<T> {
    len: usize,
    origin: Origin<T>,
    place: OnceLock<Place>,
}

pub(crate) type BaseColumn = GpuColumn<BaseField>;

/// Where a column's values come from. stwo creates some columns on threads that have no current
/// device, so those get their device memory on first use.
#[derive(Clone)]
pub(crate) enum Origin<T> {
    Device,
    Zeros,
    /// Reads as zeros. stwo's column pool returns such a column when the pool is empty.
    Unwritten,
    Host(Vec<T>),
    /// The barycentric weights of this point.
    Weights(CirclePoint<QM31>),
}

/// A column's position in device memory.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) slab: Arc<Slab>,
    /// The index of the column's first element in the slab.
    pub(crate) start: usize,
}

impl<T: Cell> GpuColumn<T> {
    pub(crate) fn deferred(len: usize, origin: Origin<T>) -> Self {
        Self { len, origin, place: OnceLock::new() }
    }

    pub(crate) fn within(slab: &Arc<Slab>, start: usize, len: usize) -> Self {
        Self { len, origin: Origin::Device, place: Place { slab: slab.clone(), start }.into() }
    }

    pub(crate) fn whole(gpu: &Gpu, buffer: Buffer<T::Device>) -> Result<Self> {
        let len = buffer.len();
        Ok(Self::within(&Slab::new(gpu, buffer, Layout::Columns)?, 0, len))
    }

    /// Returns the columns of a matrix, which share one slab.
    pub(crate) fn from_matrix(gpu: &Gpu, matrix: Matrix<T::Device>) -> Result<Vec<Self>> {
        let (height, width) = (matrix.height(), matrix.width());
        let slab = Slab::from_matrix(gpu, matrix, Layout::Columns)?;
        Ok((0..width).map(|index| Self::within(&slab, index * height, height)).collect())
    }

    pub(crate) fn origin(&self) -> &Origin<T> {
        &self.origin
    }

    /// The device that holds the column, unless the column is still on the host.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.place.get().map(|place| &place.slab.gpu)
    }

    /// Returns the column's place in device memory. A column that has none yet is put on `gpu`.
    pub(crate) fn place(&self, gpu: &Gpu) -> Result<&Place> {
        if let Some(place) = self.place.get() {
            return Ok(place);
        }
        // This runs outside the `OnceLock`'s lock, because an upload may run other rayon tasks
        // while it waits.
        let buffer: Buffer<u32> = match &self.origin {
            Origin::Device | Origin::Zeros | Origin::Unwritten => {
                gpu.device().zeros::<T::Device>(self.len)?.cast()?
            }
            Origin::Host(values) => {
                let values: Vec<_> = values.iter().map(|value| value.to_device()).collect();
                gpu.device().upload(&values)?.cast()?
            }
            Origin::Weights(point) => {
                gpu.0.sampler.barycentric_weights(self.len.ilog2(), *point)?.cast()?
            }
        };
        let slab = Slab::new(gpu, buffer, Layout::Columns)?;
        Ok(self.place.get_or_init(|| Place { slab, start: 0 }))
    }

    pub(crate) fn view(&self, gpu: &Gpu) -> Result<View<'_, T::Device>> {
        let Place { slab, start } = self.place(gpu)?;
        slab.words().cast()?.slice(*start..start + self.len)
    }

    /// Returns the first `len` rows, without a copy. The column must have that many.
    pub(crate) fn prefix(&self, gpu: &Gpu, len: usize) -> Result<Self> {
        self.place(gpu).map(|Place { slab, start }| Self::within(slab, *start, len))
    }

    fn check_index(&self, index: usize) {
        or_fail(Error::check_index("index", index, self.len));
    }
}

pub(crate) fn views<'a>(gpu: &Gpu, columns: &[&'a BaseColumn]) -> Result<Vec<View<'a, M31>>> {
    columns.iter().map(|column| column.view(gpu)).collect()
}

#[expect(unsafe_code, reason = "the trait has an unsafe method")]
impl<T: Cell> Column<T> for GpuColumn<T> {
    fn zeros(len: usize) -> Self {
        Self::deferred(len, Origin::Zeros)
    }

    unsafe fn uninitialized(len: usize) -> Self {
        Self::deferred(len, Origin::Unwritten)
    }

    fn to_cpu(&self) -> Vec<T> {
        match &self.origin {
            Origin::Zeros | Origin::Unwritten => vec![T::default(); self.len],
            Origin::Host(values) => values.clone(),
            _ => Gpu::near(self.gpu(), |gpu| {
                let words = self.view(gpu)?.cast::<u32>()?.download()?;
                Ok(words.chunks_exact(T::WORDS).map(T::from_words).collect())
            }),
        }
    }

    fn len(&self) -> usize {
        self.len
    }

    fn at(&self, index: usize) -> T {
        self.check_index(index);
        let read = |place: &Place| reader::read(place, self.len, index);
        match (&self.origin, self.place.get()) {
            (Origin::Zeros | Origin::Unwritten, _) => T::default(),
            (Origin::Host(values), _) => values[index],
            (_, Some(place)) => or_fail(read(place)),
            (_, None) => Gpu::near(None, |gpu| read(self.place(gpu)?)),
        }
    }

    fn set(&mut self, index: usize, value: T) {
        self.check_index(index);
        let mut values = match &mut self.origin {
            Origin::Host(values) => mem::take(values),
            _ => self.to_cpu(),
        };
        values[index] = value.reduced();
        *self = Self::deferred(self.len, Origin::Host(values));
    }

    fn split_at_mid(self) -> (Self, Self) {
        let (middle, rest) = (self.len / 2, self.len.div_ceil(2));
        Gpu::near(self.gpu(), |gpu| {
            let Place { slab, start } = self.place(gpu)?;
            Ok((Self::within(slab, *start, middle), Self::within(slab, start + middle, rest)))
        })
    }
}

impl<T: Cell> FromIterator<T> for GpuColumn<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values: Vec<T> = values.into_iter().map(T::reduced).collect();
        Self::deferred(values.len(), Origin::Host(values))
    }
}

impl<T> fmt::Debug for GpuColumn<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuColumn").field("len", &self.len).finish_non_exhaustive()
    }
}
