//! Presents ICICLE's host and device slices as the runtime's buffers.
#![expect(unsafe_code, reason = "the caller's memory")]

use std::{ptr, slice};

use icicle_core::curve::{Affine, Curve, Projective};
use icicle_cuda_runtime::memory::HostOrDeviceSlice as Slice;
use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Error, Result, ViewMut};

use crate::cudart;
use crate::queue::Queue;

/// An ICICLE type that is laid out as consecutive elements of a prime field.
///
/// # Safety
///
/// The type must consist only of 64-bit limbs, which make up a whole number of `Prime` elements.
/// Every bit pattern must be a valid value.
pub(crate) unsafe trait Packed: Copy {
    type Prime: Field;
}

// SAFETY: `Affine` is `repr(C)`, with two fields of one packed type.
unsafe impl<C: Curve<BaseField: Packed>> Packed for Affine<C> {
    type Prime = <C::BaseField as Packed>::Prime;
}

// SAFETY: `Projective` is `repr(C)`, with three fields of one packed type.
unsafe impl<C: Curve<BaseField: Packed>> Packed for Projective<C> {
    type Prime = <C::BaseField as Packed>::Prime;
}

fn element_count<T: Packed>(len: usize) -> usize {
    len * (size_of::<T>() / size_of::<T::Prime>())
}

fn elements<T: Packed>(values: &[T]) -> &[T::Prime] {
    // SAFETY: a packed type has the layout of that many elements, which are plain.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), element_count::<T>(values.len())) }
}

fn elements_mut<T: Packed>(values: &mut [T]) -> &mut [T::Prime] {
    let len = element_count::<T>(values.len());
    // SAFETY: as above, and any limbs are a value of a packed type.
    unsafe { slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len) }
}

impl Queue {
    /// Returns a slice's elements on the GPU: a host slice is uploaded, and a device slice is used
    /// in place.
    ///
    /// # Safety
    ///
    /// The buffer may alias the caller's memory. It must not be written, nor outlive the borrow.
    pub(crate) unsafe fn borrow<T: Packed>(&self, values: &Slice<T>) -> Result<Buffer<T::Prime>> {
        match values {
            Slice::Host(values) => self.device.upload(elements(values)),
            // SAFETY: the slice is borrowed; the caller vouches for the rest.
            Slice::Device(values) => unsafe { self.adopt(ptr::from_ref(*values).cast_mut()) },
        }
    }

    /// Copies a slice's elements into a new buffer.
    pub(crate) fn copy<T: Packed>(&self, values: &Slice<T>) -> Result<Buffer<T::Prime>> {
        let mut copy = self.device.alloc(element_count::<T>(values.len()))?;
        self.load(&mut copy.view_mut(), values)?;
        Ok(copy)
    }

    /// Copies a slice's elements into an existing view.
    pub(crate) fn load<T: Packed>(
        &self,
        to: &mut ViewMut<T::Prime>,
        from: &Slice<T>,
    ) -> Result<()> {
        match from {
            Slice::Host(values) => to.write(elements(values)),
            // SAFETY: the buffer is read, and dropped at once.
            Slice::Device(_) => to.copy_from(&unsafe { self.borrow(from) }?),
        }
    }

    /// Lets `write` overwrite a slice on the GPU. The view's initial contents are unspecified.
    pub(crate) fn fill<T: Packed>(
        &self,
        values: &mut Slice<T>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        self.write_through(values, |old| self.device.alloc(old.len()), write)
    }

    /// Like [`Self::fill`], but the view starts with the slice's current values.
    pub(crate) fn update<T: Packed>(
        &self,
        values: &mut Slice<T>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        self.write_through(values, |old| self.device.upload(old), write)
    }

    /// Copies host values into a slice of the same length.
    pub(crate) fn store<T: Packed>(&self, to: &mut Slice<T>, values: &[T]) -> Result<()> {
        let Slice::Host(to) = to else {
            return self.fill(to, |mut to| to.write(elements(values)));
        };
        to.copy_from_slice(values);
        Ok(())
    }

    /// Writes a device slice in place, and a host slice through a temporary device buffer.
    fn write_through<T: Packed>(
        &self,
        values: &mut Slice<T>,
        temporary: impl FnOnce(&[T::Prime]) -> Result<Buffer<T::Prime>>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        match values {
            Slice::Host(values) => {
                let mut buffer = temporary(elements(values))?;
                write(buffer.view_mut())?;
                buffer.view().download_into(elements_mut(values))
            }
            // SAFETY: the slice is borrowed exclusively for longer than the buffer lives.
            Slice::Device(values) => write(unsafe { self.adopt(*values) }?.view_mut()),
        }
    }

    /// Wraps a device slice in a buffer, after asking the driver which GPU holds it. Safe code can
    /// label any memory as a device slice, and a kernel that faulted on it would end all work on
    /// the GPU.
    ///
    /// # Safety
    ///
    /// The buffer may be used only in ways that the reference behind `values` allows.
    unsafe fn adopt<T: Packed>(&self, values: *mut [T]) -> Result<Buffer<T::Prime>> {
        if values.is_empty() {
            return self.device.alloc(0);
        }
        let (start, card) = (values.cast::<T::Prime>(), self.device_id);
        let got = match cudart::device_of(start) {
            // SAFETY: the memory is on this GPU, and is used only on the caller's stream.
            Some(holder) if holder == card => unsafe {
                return self.device.adopt(start, element_count::<T>(values.len()));
            },
            Some(holder) => format!("memory of card {holder}"),
            None => "memory of no card".to_owned(),
        };
        Err(Error::invalid("device slice", format_args!("memory of card {card}"), got))
    }
}
