//! The shape and the arguments of a launch.

use std::ffi::c_void;
use std::sync::Arc;

use crate::allocation::{Access, Allocation, in_order};
use crate::driver::{Grid, KernelId};
use crate::plain::bytes_of;
use crate::{Buffer, Device, Error, Plain, Result, View, ViewMut};

/// A stream and a one-dimensional grid. A grid of no blocks launches nothing.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Launch<'a> {
    device: &'a Device,
    blocks: usize,
    threads: usize,
    shared_bytes: usize,
}

impl<'a> Launch<'a> {
    /// `blocks` blocks of `threads` threads.
    pub fn new(device: &'a Device, blocks: usize, threads: usize) -> Self {
        Self { device, blocks, threads, shared_bytes: 0 }
    }

    /// Enough blocks of `threads` threads to have one thread for each of `items`.
    pub fn covering(device: &'a Device, items: usize, threads: usize) -> Self {
        Self::new(device, items.div_ceil(threads.max(1)), threads)
    }

    /// Gives each block dynamic shared memory.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    fn grid(&self) -> Result<Grid> {
        let within = |what, value: usize, least: u32, most: u32| {
            let fitting = u32::try_from(value).ok().filter(|value| (least..=most).contains(value));
            fitting.ok_or_else(|| Error::invalid(what, format_args!("{least} to {most}"), value))
        };
        Ok(Grid {
            blocks: within("blocks in a launch", self.blocks, 0, (1 << 31) - 1)?,
            threads: within("threads in a block", self.threads, 1, 1024)?,
            shared_bytes: within("shared bytes in a block", self.shared_bytes, 0, 227 << 10)?,
        })
    }

    /// # Safety
    ///
    /// `kernel` must be loaded on `home`, and sound to run on these arguments.
    pub(crate) unsafe fn enqueue(
        self,
        home: &Device,
        kernel: KernelId,
        arguments: &Arguments,
    ) -> Result<()> {
        let (stream, grid) = (&self.device.stream, self.grid()?);
        if !Arc::ptr_eq(&stream.context, &home.stream.context) {
            return Err(Error::invalid(
                "stream",
                "one of the device that the kernels were loaded on",
                "one of a device that was opened separately",
            ));
        }
        if grid.blocks == 0 {
            return Ok(());
        }
        let values = arguments.starts.iter().map(|&start| arguments.bytes[start..].as_ptr());
        let values: Vec<*const c_void> = values.map(|value| value.cast()).collect();
        in_order(stream, &arguments.accesses, || {
            // SAFETY: `values` points at each argument; the caller vouches for the kernel.
            unsafe { stream.context.driver.launch(stream.id, kernel, grid, &values) }
        })?;
        stream.context.counters.lock().launches += 1;
        Ok(())
    }
}

/// The packed arguments of one launch.
#[derive(Default)]
pub struct Arguments<'a> {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    accesses: Vec<(&'a Allocation, Access)>,
}

impl<'a> Arguments<'a> {
    fn push_value(&mut self, value: impl Plain) {
        self.starts.push(self.bytes.len());
        self.bytes.extend(bytes_of(&[value]));
    }

    fn push_view<T>(&mut self, view: View<'a, T>, access: Access) {
        self.accesses.push((view.allocation, access));
        self.push_value(view.address);
    }
}

/// What a kernel parameter of type `P` accepts. `None` is the null pointer, and an array of views
/// is a struct of pointers.
pub trait Argument<'a, P>: sealed::Sealed {
    #[doc(hidden)]
    fn push_to(self, arguments: &mut Arguments<'a>);
}

mod sealed {
    pub trait Sealed {}
}

impl<T: Plain> sealed::Sealed for T {}
impl<T: Plain> Argument<'_, T> for T {
    fn push_to(self, arguments: &mut Arguments) {
        arguments.push_value(self);
    }
}

impl<T> sealed::Sealed for Option<View<'_, T>> {}
impl<'a, T: Plain> Argument<'a, *const T> for Option<View<'a, T>> {
    fn push_to(self, arguments: &mut Arguments<'a>) {
        match self {
            Some(view) => arguments.push_view(view, Access::Read),
            None => arguments.push_value(0u64),
        }
    }
}

impl<T, const N: usize> sealed::Sealed for [View<'_, T>; N] {}
impl<'a, T: Plain, const N: usize> Argument<'a, [*const T; N]> for [View<'a, T>; N] {
    fn push_to(self, arguments: &mut Arguments<'a>) {
        arguments.accesses.extend(self.map(|view| (view.allocation, Access::Read)));
        arguments.push_value(self.map(|view| view.address));
    }
}

macro_rules! pointer_arguments {
    ($($pointer:ty: $argument:ty, $access:ident, $view:expr;)*) => {$(
        impl<'a, T> sealed::Sealed for $argument {}
        impl<'a, T: Plain> Argument<'a, $pointer> for $argument {
            fn push_to(self, arguments: &mut Arguments<'a>) {
                arguments.push_view($view(self), Access::$access);
            }
        }
    )*};
}

pointer_arguments! {
    *const T: View<'a, T>, Read, View::from;
    *const T: &'a Buffer<T>, Read, View::from;
    *const T: &'a ViewMut<'_, T>, Read, View::from;
    *mut T: ViewMut<'a, T>, Write, written;
    *mut T: &'a mut Buffer<T>, Write, written;
    *mut T: &'a mut ViewMut<'_, T>, Write, written;
}

fn written<'a, T>(view: impl Into<ViewMut<'a, T>>) -> View<'a, T> {
    view.into().0
}
