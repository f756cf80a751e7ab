//! Passes a secret to kernels through pinned host memory, which is zeroized afterwards.
#![expect(unsafe_code, reason = "the host writes pinned memory in place")]

use std::ptr;

use crate::plain::bytes_of;
use crate::{Buffer, Device, Plain, Result, View};

/// A pinned buffer that is wiped when it is dropped.
struct Wiped<T: Plain>(Buffer<T>);

impl Device {
    /// Calls `work` with a view of one secret value, waits for this stream, and wipes the value.
    ///
    /// An upload leaves a copy in a staging buffer, and a kernel parameter leaves one in the driver.
    /// This value is instead written straight to pinned host memory, which kernels read over the
    /// bus. `work` must [zero](crate::ViewMut::zero) any buffer that it derives from the value.
    ///
    /// # Errors
    ///
    /// The error of `work`, and those of [`Self::alloc_pinned`] and [`Self::synchronize`]. The value
    /// is wiped in every case.
    ///
    /// # Examples
    ///
    /// ```
    /// # fn main() -> limbwise_runtime::Result<()> {
    /// # let gpu = limbwise_runtime::testing::device();
    /// let mut copy = gpu.with_secret(&7u64, |secret| secret.to_buffer())?;
    /// assert_eq!(copy.download()?, [7]);
    /// copy.view_mut().zero()?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn with_secret<T: Plain, R>(
        &self,
        secret: &T,
        work: impl FnOnce(View<T>) -> Result<R>,
    ) -> Result<R> {
        let buffer = self.alloc_pinned(1)?;
        // The pool hands out a block in stream order, so earlier work may still be using it.
        self.synchronize()?;
        let mut pinned = Wiped(buffer);
        pinned.overwrite(bytes_of(std::slice::from_ref(secret)).iter().copied());
        let result = work(pinned.0.view());
        self.synchronize().and(result)
    }
}

impl<T: Plain> Wiped<T> {
    /// The writes are volatile, because the compiler sees no read of them.
    fn overwrite(&mut self, bytes: impl Iterator<Item = u8>) {
        let start = ptr::with_exposed_provenance_mut::<u8>(self.0.allocation.address as usize);
        for (offset, byte) in bytes.take(size_of::<T>()).enumerate() {
            // SAFETY: pinned memory has the same address on the host, and the buffer holds one `T`.
            // Kernels can only read it, and any bytes are a plain value.
            unsafe { start.add(offset).write_volatile(byte) };
        }
    }
}

impl<T: Plain> Drop for Wiped<T> {
    fn drop(&mut self) {
        self.overwrite(std::iter::repeat(0));
    }
}
