//! Owned device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::allocation::Allocation;
use crate::driver::Memory;
use crate::{Device, Plain, Result, View, ViewMut};

/// An array on a device. Dropping it returns its memory to the device's pool, without waiting.
pub struct Buffer<T> {
    pub(crate) allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Plain> Buffer<T> {
    /// `allocate` gets the bytes of `len` elements.
    pub(crate) fn new(
        len: usize,
        allocate: impl FnOnce(u128) -> Result<Allocation>,
    ) -> Result<Self> {
        const { assert!(size_of::<T>() > 0, "a buffer's elements must have a size") };
        let allocation = allocate(len as u128 * size_of::<T>() as u128)?;
        Ok(Self { allocation, len, element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it lies in the host's memory, as those of [`Device::alloc_pinned`] do.
    pub fn is_pinned(&self) -> bool {
        self.allocation.memory == Memory::Pinned
    }

    /// The device and stream that it was made on.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// All of it, to read.
    pub fn view(&self) -> View<'_, T> {
        self.into()
    }

    /// All of it, to write.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.into()
    }

    /// A range of it, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view().slice(range)
    }

    /// A range of it, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.view_mut().into_slice(range)
    }

    /// The same bytes as elements of another type, of which they must be a whole number.
    pub fn cast<U: Plain>(self) -> Result<Buffer<U>> {
        let len = self.view().cast::<U>()?.len();
        Ok(Buffer { allocation: self.allocation, len, element: PhantomData })
    }

    /// Waits for the work that writes it, and copies it to the host.
    pub fn download(&self) -> Result<Vec<T>> {
        self.view().download()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len).finish_non_exhaustive()
    }
}
