//! Columns that live on the device.

mod cell;
mod coordinates;
mod forecast;
mod reader;
mod slab;

use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

pub use cell::Cell;
pub(crate) use cell::OnDevice;
pub(crate) use coordinates::{SecureColumn, coordinates, rewrite_coordinates, write_coordinates};
use limbwise_field_cuda::{CirclePoint, M31, QM31};
use limbwise_runtime::{Buffer, Error, Result, View};
pub(crate) use reader::{expect_domain, expect_queries};
pub(crate) use slab::{Layout, Slab};
use stwo::core::fields::m31::BaseField;
use stwo::prover::backend::Column;

use crate::Gpu;
use crate::failure::or_fail;

/// A column of [`GpuBackend`](crate::GpuBackend). Clones share its memory on the device.
///
/// One that is collected, made of zeros or changed by `set` stays on the host until an operation
/// needs it. [`Gpu::upload`] is the quick way for a whole trace.
#[derive(Clone)]
pub struct GpuColumn<T> {
    len: usize,
    origin: Origin<T>,
    place: OnceLock<Place>,
}

pub(crate) type BaseColumn = GpuColumn<BaseField>;

/// What a column is until it has a place. stwo makes some on threads that know no device.
#[derive(Clone)]
pub(crate) enum Origin<T> {
    Device,
    Zeros,
    /// Zeros too, but it tells that a pool was empty.
    Unwritten,
    Host(Vec<T>),
    /// Barycentric weights.
    Weights(CirclePoint<QM31>),
}

#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) slab: Arc<Slab>,
    /// In elements.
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

    /// The `count` columns that lie end to end in a buffer.
    pub(crate) fn split(gpu: &Gpu, buffer: Buffer<T::Device>, count: usize) -> Result<Vec<Self>> {
        let len = buffer.len() / count;
        let slab = Slab::new(gpu, buffer, Layout::Columns)?;
        Ok((0..count).map(|index| Self::within(&slab, index * len, len)).collect())
    }

    pub(crate) fn origin(&self) -> &Origin<T> {
        &self.origin
    }

    /// The device that it is on, if any.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.place.get().map(|place| &place.slab.gpu)
    }

    /// Where it is, after it was put on `gpu` if it had no place yet.
    pub(crate) fn place(&self, gpu: &Gpu) -> Result<&Place> {
        if let Some(place) = self.place.get() {
            return Ok(place);
        }
        // Not under the cell's lock: an upload may run other tasks of rayon's while it waits.
        let buffer: Buffer<u32> = match &self.origin {
            Origin::Device | Origin::Zeros | Origin::Unwritten => {
                gpu.device().zeros::<T::Device>(self.len)?.cast()?
            }
            Origin::Host(values) => {
                let values: Vec<_> = values.iter().map(|value| value.to_device()).collect();
                gpu.device().upload(&values)?.cast()?
            }
            Origin::Weights(point) => {
                gpu.0.sampler.value_weights(self.len.ilog2(), *point)?.cast()?
            }
        };
        let slab = Slab::new(gpu, buffer, Layout::Columns)?;
        Ok(self.place.get_or_init(|| Place { slab, start: 0 }))
    }

    pub(crate) fn view(&self, gpu: &Gpu) -> Result<View<'_, T::Device>> {
        let Place { slab, start } = self.place(gpu)?;
        slab.words.view().cast()?.slice(*start..start + self.len)
    }

    /// Its first `len` rows, which it must have.
    pub(crate) fn prefix(&self, gpu: &Gpu, len: usize) -> Result<Self> {
        self.place(gpu).map(|Place { slab, start }| Self::within(slab, *start, len))
    }

    fn check_index(&self, index: usize) {
        if index >= self.len {
            or_fail(Err(Error::invalid("index", format_args!("one below {}", self.len), index)))
        }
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
