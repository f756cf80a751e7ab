//! ICICLE's host and device slices as our buffers.
#![expect(unsafe_code, reason = "the caller's memory")]

use std::{ptr, slice};

use icicle_core::curve::{Affine, Curve, Projective};
use icicle_cuda_runtime::memory::HostOrDeviceSlice as Slice;
use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Error, Result, ViewMut};

use crate::cudart;
use crate::queue::Queue;

/// A type of ICICLE's that is some elements of a prime field, end to end.
///
/// # Safety
///
/// It must be 64-bit limbs alone, enough for a whole number of elements, and any must be a value.
pub(crate) unsafe trait Packed: Copy {
    type Prime: Field;
}

// SAFETY: it is `repr(C)`, with two fields of one packed type.
unsafe impl<C: Curve<BaseField: Packed>> Packed for Affine<C> {
    type Prime = <C::BaseField as Packed>::Prime;
}

// SAFETY: it is `repr(C)`, with three fields of one packed type.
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
    /// The elements of a slice on the card.
    ///
    /// # Safety
    ///
    /// The buffer may be the caller's memory. It must not be written, nor outlive the borrow.
    pub(crate) unsafe fn borrow<T: Packed>(&self, values: &Slice<T>) -> Result<Buffer<T::Prime>> {
        match values {
            Slice::Host(values) => self.device.upload(elements(values)),
            // SAFETY: the slice is borrowed; the caller vouches for the rest.
            Slice::Device(values) => unsafe { self.adopt(ptr::from_ref(*values).cast_mut()) },
        }
    }

    /// The elements of a slice, in a buffer of our own.
    pub(crate) fn copy<T: Packed>(&self, values: &Slice<T>) -> Result<Buffer<T::Prime>> {
        let mut copy = self.device.alloc(element_count::<T>(values.len()))?;
        self.load(&mut copy.view_mut(), values)?;
        Ok(copy)
    }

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

    /// Has `write` fill a slice, on the card.
    pub(crate) fn fill<T: Packed>(
        &self,
        values: &mut Slice<T>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        self.write_through(values, |old| self.device.alloc(old.len()), write)
    }

    /// As [`Self::fill`], from the values that it has.
    pub(crate) fn update<T: Packed>(
        &self,
        values: &mut Slice<T>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        self.write_through(values, |old| self.device.upload(old), write)
    }

    /// Sets a slice to as many values from the host.
    pub(crate) fn store<T: Packed>(&self, to: &mut Slice<T>, values: &[T]) -> Result<()> {
        let Slice::Host(to) = to else {
            return self.fill(to, |mut to| to.write(elements(values)));
        };
        to.copy_from_slice(values);
        Ok(())
    }

    /// A device slice is written where it lies, and a host slice by way of a stand-in.
    fn write_through<T: Packed>(
        &self,
        values: &mut Slice<T>,
        stand_in: impl FnOnce(&[T::Prime]) -> Result<Buffer<T::Prime>>,
        write: impl FnOnce(ViewMut<T::Prime>) -> Result<()>,
    ) -> Result<()> {
        match values {
            Slice::Host(values) => {
                let mut buffer = stand_in(elements(values))?;
                write(buffer.view_mut())?;
                elements_mut(values).copy_from_slice(&buffer.download()?);
                Ok(())
            }
            // SAFETY: the slice is borrowed exclusively for longer than the buffer lives.
            Slice::Device(values) => write(unsafe { self.adopt(*values) }?.view_mut()),
        }
    }

    /// Safe code can call any memory a device slice, and a kernel's fault on it would end all work
    /// on the card. So the driver is asked first.
    ///
    /// # Safety
    ///
    /// The buffer may be used only as the reference behind `values` may.
    unsafe fn adopt<T: Packed>(&self, values: *mut [T]) -> Result<Buffer<T::Prime>> {
        if values.is_empty() {
            return self.device.alloc(0);
        }
        let (start, card) = (values.cast::<T::Prime>(), self.device_id);
        let got = match cudart::card_holding(start) {
            // SAFETY: it is the card's memory, and we use it on the caller's stream alone.
            Some(holder) if holder == card => unsafe {
                return self.device.adopt(start, element_count::<T>(values.len()));
            },
            Some(holder) => format!("memory of card {holder}"),
            None => "memory of no card".to_owned(),
        };
        Err(Error::invalid("device slice", format_args!("memory of card {card}"), got))
    }
}
