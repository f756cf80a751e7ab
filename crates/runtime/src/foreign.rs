//! Streams and memory that another CUDA library owns.

use std::ffi::c_void;

use crate::allocation::Allocation;
use crate::driver::{Address, StreamId};
use crate::plain::check_address;
use crate::stream::Stream;
use crate::{Buffer, Device, Error, Plain, Result};

/// `CU_STREAM_PER_THREAD`, which is also `cudaStreamPerThread`.
const PER_THREAD: usize = 2;

impl Device {
    /// As [`Self::new_stream`], with the work queued on a `CUstream` or `cudaStream_t` that stays
    /// the caller's. Null is CUDA's legacy default stream.
    ///
    /// # Errors
    ///
    /// `cudaStreamPerThread` is refused. It names another stream on each thread, and large
    /// transfers are queued from several threads.
    ///
    /// # Safety
    ///
    /// The stream must be of this card's primary context, and must outlive the handle, its clones
    /// and the buffers that are made on it.
    pub unsafe fn adopt_stream(&self, stream: *mut c_void) -> Result<Self> {
        if stream.addr() == PER_THREAD {
            let expected = "one from cudaStreamCreate, or the legacy default stream";
            return Err(Error::invalid("stream to adopt", expected, "cudaStreamPerThread"));
        }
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
        let address = address.expose_provenance() as Address;
        if len > 0 {
            check_address::<T>(address)?;
        }
        Buffer::new(len, |_| Ok(Allocation::foreign(self, address)))
    }
}
