//! Streams and memory that another CUDA library owns.

use std::ffi::c_void;

use crate::allocation::Allocation;
use crate::driver::{Address, StreamId};
use crate::stream::Stream;
use crate::{Buffer, Device, Error, Plain, Result};

/// That of the widest load.
const WIDEST_ALIGNMENT: usize = 16;

impl Device {
    /// As [`Self::new_stream`], with the work queued on a `CUstream` or `cudaStream_t` that stays
    /// the caller's. Null is CUDA's default stream.
    ///
    /// # Safety
    ///
    /// The stream must be of this card's primary context, and must outlive the handle, its clones
    /// and the buffers that are made on it.
    pub unsafe fn adopt_stream(&self, stream: *mut c_void) -> Result<Self> {
        let foreign = Some(StreamId(stream.expose_provenance()));
        Ok(Self { stream: Stream::new(self.stream.context.clone(), foreign)? })
    }

    /// `len` elements of device memory as a buffer that does not free them. Kernels load an element
    /// in the widest pieces that its size allows, so the address must be aligned to those.
    ///
    /// # Safety
    ///
    /// The memory must be this card's, and stay allocated until the work on the buffer has ended.
    /// Other uses of it must be ordered with that work, as they are on this handle's stream.
    pub unsafe fn adopt<T: Plain>(&self, address: *mut T, len: usize) -> Result<Buffer<T>> {
        let alignment = WIDEST_ALIGNMENT.min(1 << size_of::<T>().trailing_zeros());
        if len > 0 && (address.is_null() || !address.addr().is_multiple_of(alignment)) {
            let expected = format_args!("a nonzero multiple of {alignment}");
            return Err(Error::invalid("device address", expected, format_args!("{address:p}")));
        }
        Buffer::new(len, |_| Ok(Allocation::foreign(self, address.expose_provenance() as Address)))
    }
}
