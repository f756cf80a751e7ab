//! Borrowed ranges of a buffer, and copies within the device and to and from the host.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, Range, RangeBounds};
use std::ptr;

use crate::allocation::{Allocation, Use, enqueue_ordered};
use crate::driver::{Access, Address, Span};
use crate::plain::{bytes_of, check_address, uninit_bytes_of};
use crate::{Buffer, Device, Error, InvalidKind, Plain, Result};

/// A shared borrow of a range of a [`Buffer`]: the GPU's `&[T]`.
///
/// # Errors
///
/// Every method that queues a copy can return [`Error::Driver`] or [`Error::Faulted`], and returns
/// [`Error::Invalid`] if [`on`](Self::on) named a device that was opened separately. The methods
/// list only their other errors.
///
/// # Examples
///
/// ```
/// # let gpu = limbwise_runtime::testing::device();
/// let buffer = gpu.upload(&[1u32, 2, 3, 4, 5, 6])?;
/// assert_eq!(buffer.view().slice(4..)?.download()?, [5, 6]);
///
/// let columns = buffer.view().chunks(3)?;
/// assert_eq!(columns[1].download()?, [4, 5, 6]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) address: Address,
    len: usize,
    device: &'a Device,
    element: PhantomData<T>,
}

/// An exclusive borrow of a range of a [`Buffer`]: the GPU's `&mut [T]`.
///
/// # Errors
///
/// Every method that queues work can return [`Error::Driver`] or [`Error::Faulted`], and returns
/// [`Error::Invalid`] if a view and the stream belong to devices that were opened separately. The
/// methods list only their other errors.
///
/// # Examples
///
/// ```
/// # let gpu = limbwise_runtime::testing::device();
/// let mut buffer = gpu.alloc::<u32>(4)?;
/// let (mut front, mut back) = buffer.view_mut().split_at(2)?;
/// front.write(&[1, 2])?;
/// back.copy_from(&front)?;
/// assert_eq!(buffer.download()?, [1, 2, 1, 2]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>);

/// Resolves a range of indices into an array of `len` elements to `start..end`, with the bounds
/// check of [`View::slice`].
///
/// # Errors
///
/// [`Error::Invalid`] with [`InvalidKind::OutOfRange`] if the range is reversed or ends after
/// `len`.
///
/// # Examples
///
/// ```
/// use limbwise_runtime::checked_range;
///
/// assert_eq!(checked_range(2.., 5), Ok(2..5));
/// assert!(checked_range(..=5, 5).is_err());
/// ```
pub fn checked_range(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start > end || end > len {
        let (max, got) = if end > len { (len, end) } else { (end, start) };
        let kind = InvalidKind::OutOfRange { min: 0, max: max as u64, got: got as u64 };
        let expected = format_args!("one within 0..{len}");
        return Err(Error::invalid_of_kind(
            kind,
            "range",
            expected,
            format_args!("{start}..{end}"),
        ));
    }
    Ok(start..end)
}

impl<'a, T: Plain> View<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the view has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The stream on which operations on this view are queued. This is the buffer's stream, unless
    /// [`Self::on`] chose another. An operation that writes uses the stream of the view that it
    /// writes.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// Returns the same range, with its operations queued on another stream of the same device.
    #[must_use]
    pub fn on(self, device: &'a Device) -> Self {
        Self { device, ..self }
    }

    /// Narrows the view to a range.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the range is reversed or out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let Range { start, end } = checked_range(range, self.len)?;
        let address = self.address + (start * size_of::<T>()) as Address;
        Ok(Self { address, len: end - start, ..self })
    }

    /// Splits the view into consecutive chunks of `len` elements.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `len` is zero or does not divide the view's length.
    pub fn chunks(self, len: usize) -> Result<Vec<Self>> {
        let starts = (0..self.count_chunks(len)?).map(|index| index * len);
        starts.map(|start| self.slice(start..start + len)).collect()
    }

    fn count_chunks(&self, len: usize) -> Result<usize> {
        if len == 0 || !self.len.is_multiple_of(len) {
            let expected = format_args!("a divisor of {}", self.len);
            return Err(Error::invalid("chunk length", expected, len));
        }
        Ok(self.len / len)
    }

    /// Reinterprets the view's bytes as elements of another type, without a copy.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the view's size and its offset in the buffer are both multiples of
    /// the size of `U`, which keeps the elements aligned. Adopted memory must also start at an
    /// address that is aligned for `U`.
    pub fn cast<U: Plain>(self) -> Result<View<'a, U>> {
        let (Self { allocation, address, device, .. }, size) = (self, size_of::<U>());
        let (start, bytes) = ((address - allocation.address) as usize, self.bytes());
        if size == 0 || !start.is_multiple_of(size) || !bytes.is_multiple_of(size) {
            let got = format_args!("{start}..{}", start + bytes);
            return Err(Error::invalid("bytes to cast", format_args!("multiples of {size}"), got));
        }
        // Adopted memory may be aligned only for its original element type.
        if bytes > 0 {
            check_address::<U>(address)?;
        }
        Ok(View { allocation, address, len: bytes / size, device, element: PhantomData })
    }

    /// Waits for the work that writes this range, and copies the range to the host.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfHostMemory`] if the host has no room for the result or for a staging buffer.
    pub fn download(&self) -> Result<Vec<T>> {
        self.download_split(1, self.len).map(|mut only| only.remove(0))
    }

    /// Like [`Self::download`], but overwrites `values`. This is faster for a long range, as a new
    /// vector's pages must first be mapped.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lengths differ. After an error of [`Self::download`], `values` may
    /// be partly overwritten.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        Error::check_len("room for a download", self.len, values.len())?;
        // SAFETY: a download writes only initialised bytes, and any bytes are a plain value.
        let values = unsafe { &mut *(ptr::from_mut(values) as *mut [MaybeUninit<T>]) };
        self.download_to(&mut [uninit_bytes_of(values)])
    }

    /// Like [`Self::download`], but returns a vector for each consecutive chunk of `len` elements.
    /// The chunks share one transfer, however short they are.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::chunks`] and of [`Self::download`].
    pub fn download_chunks(&self, len: usize) -> Result<Vec<Vec<T>>> {
        self.download_split(self.count_chunks(len)?, len)
    }

    /// `count` vectors of `len` elements must make up the view.
    fn download_split(&self, count: usize, len: usize) -> Result<Vec<Vec<T>>> {
        let too_large = |_| Error::OutOfHostMemory { requested: self.bytes() as u128 };
        let (mut parts, mut targets) = (Vec::new(), Vec::new());
        parts.try_reserve_exact(count).and(targets.try_reserve_exact(count)).map_err(too_large)?;
        parts.resize_with(count, Vec::<T>::new);
        for part in &mut parts {
            part.try_reserve_exact(len).map_err(too_large)?;
            targets.push(uninit_bytes_of(&mut part.spare_capacity_mut()[..len]));
        }
        self.download_to(&mut targets)?;
        // SAFETY: the download filled every byte, and any bytes are a plain value.
        parts.iter_mut().for_each(|part| unsafe { part.set_len(len) });
        Ok(parts)
    }

    /// Together, the targets must be as long as the view.
    fn download_to(&self, targets: &mut [&mut [MaybeUninit<u8>]]) -> Result<()> {
        let stream = &self.device.stream;
        enqueue_ordered(stream, &[self.used(Access::Read)], || {
            // SAFETY: the targets are as long as the view, which lies within its allocation.
            unsafe { stream.context.driver.download(stream.id, targets, self.address) }
        })?;
        let mut counters = stream.context.counters.lock();
        counters.bytes_downloaded += self.bytes() as u64;
        counters.downloads += 1;
        Ok(())
    }

    /// Copies the view into a new buffer in device memory.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the buffer does not fit.
    pub fn to_buffer(&self) -> Result<Buffer<T>> {
        let mut buffer = self.device.alloc(self.len)?;
        buffer.view_mut().copy_from(*self)?;
        Ok(buffer)
    }

    /// Queues a copy of the view into a new buffer in pinned host memory, and does not wait for it.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfHostMemory`] if the host cannot pin that much memory.
    pub fn to_pinned(&self) -> Result<Buffer<T>> {
        let mut buffer = self.device.alloc_pinned(self.len)?;
        buffer.view_mut().copy_from(*self)?;
        Ok(buffer)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn used(self, access: Access) -> Use<'a> {
        (self.allocation, Span::new(self.address, self.bytes(), access))
    }
}

impl<'a, T: Plain> ViewMut<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether the view has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stream on which operations that write this view are queued.
    pub fn device(&self) -> &'a Device {
        self.0.device
    }

    /// Returns the same range, with its operations queued on another stream of the same device.
    #[must_use]
    pub fn on(self, device: &'a Device) -> Self {
        Self(self.0.on(device))
    }

    /// Reborrows the same range for reading.
    pub fn view(&self) -> View<'_, T> {
        self.0
    }

    /// Reborrows a range of the view. The whole view is usable again afterwards.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the range is reversed or out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.0.slice(range).map(ViewMut)
    }

    /// Narrows the view to a range, keeping the original lifetime.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the range is reversed or out of bounds.
    pub fn into_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(ViewMut)
    }

    /// Splits the view into the elements before `middle` and the rest.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `middle` exceeds the view's length.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// Splits the view into consecutive chunks of `len` elements.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `len` is zero or does not divide the view's length.
    pub fn chunks(self, len: usize) -> Result<Vec<Self>> {
        Ok(self.0.chunks(len)?.into_iter().map(Self).collect())
    }

    /// Reinterprets the view's bytes as elements of another type, without a copy.
    ///
    /// # Errors
    ///
    /// The errors of [`View::cast`].
    pub fn cast<U: Plain>(self) -> Result<ViewMut<'a, U>> {
        self.0.cast().map(ViewMut)
    }

    /// Queues a memset of every byte to zero.
    ///
    /// # Errors
    ///
    /// Only the [errors that all methods share](Self#errors).
    pub fn zero(&mut self) -> Result<()> {
        let (to, stream) = (self.0, &self.0.device.stream);
        enqueue_ordered(stream, &[to.used(Access::Write)], || {
            // SAFETY: a view lies within its allocation.
            unsafe { stream.context.driver.zero(stream.id, to.address, to.bytes()) }
        })
    }

    /// Queues a host-to-device copy of `values`, which have been read when the call returns.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lengths differ, and [`Error::OutOfHostMemory`] if a staging buffer
    /// cannot be pinned.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.write_parts([values])
    }

    /// Like [`Self::write`] of the parts' concatenation, which is never built on the host. The
    /// parts share one transfer, however short they are.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::write`].
    pub fn write_parts<'b>(&mut self, parts: impl IntoIterator<Item = &'b [T]>) -> Result<()> {
        let parts = Vec::from_iter(parts.into_iter().map(bytes_of));
        let len =
            parts.iter().map(|part| part.len() / size_of::<T>()).fold(0, usize::saturating_add);
        Error::check_len("values to write", self.len(), len)?;
        let (to, stream) = (self.0, &self.0.device.stream);
        enqueue_ordered(stream, &[to.used(Access::Write)], || {
            // SAFETY: the lengths are equal, and a view lies within its allocation.
            unsafe { stream.context.driver.upload(stream.id, to.address, &parts) }
        })?;
        stream.context.counters.lock().bytes_uploaded += to.bytes() as u64;
        Ok(())
    }

    /// Queues a copy from another view on the same device.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lengths differ.
    pub fn copy_from<'b>(&mut self, source: impl Into<View<'b, T>>) -> Result<()> {
        let (to, from, stream) = (self.0, source.into(), &self.0.device.stream);
        Error::check_len("source of a copy", to.len, from.len)?;
        enqueue_ordered(stream, &[from.used(Access::Read), to.used(Access::Write)], || {
            // SAFETY: the lengths are equal, and the borrows ensure that the ranges are disjoint.
            unsafe { stream.context.driver.copy(stream.id, to.address, from.address, to.bytes()) }
        })
    }
}

impl<'a, T: Plain> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        let allocation = &buffer.allocation;
        let (address, device) = (allocation.address, &allocation.device);
        Self { allocation, address, len: buffer.len(), device, element: PhantomData }
    }
}

impl<'a, T: Plain> From<&'a ViewMut<'_, T>> for View<'a, T> {
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        view.0
    }
}

impl<'a, T: Plain> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self(View::from(&*buffer))
    }
}

impl<'a, T: Plain> From<&'a mut ViewMut<'_, T>> for ViewMut<'a, T> {
    fn from(view: &'a mut ViewMut<'_, T>) -> Self {
        Self(view.0)
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("len", &self.len).finish_non_exhaustive()
    }
}
