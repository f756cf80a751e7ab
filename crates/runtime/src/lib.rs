#![doc = include_str!("../README.md")]
#![expect(unsafe_code, reason = "this crate is the boundary to the driver")]

mod allocation;
mod arguments;
mod buffer;
mod cache;
mod counters;
mod cuda;
mod device;
mod driver;
#[cfg(feature = "emulator")]
mod emulator;
mod error;
mod exchange;
mod foreign;
mod kernel;
mod launch;
mod nvrtc;
mod plain;
mod program;
mod stream;
#[cfg(feature = "emulator")]
pub mod testing;
mod view;

pub use arguments::Argument;
#[doc(hidden)]
pub use arguments::{Arguments, Inlined};
pub use buffer::Buffer;
pub use cache::KernelCache;
pub use counters::{Counters, Timing};
pub use cuda::driver_version;
#[doc(hidden)]
pub use device::Reclaim;
pub use device::{Device, DeviceInfo, Version};
pub use error::{Error, Result};
pub use exchange::{Transfer, exchange};
#[doc(hidden)]
pub use kernel::Module;
pub use kernel::{Signature, Variant};
pub use launch::Launch;
pub use nvrtc::{Compiled, Nvrtc};
pub use plain::Plain;
pub use program::{Headers, Program, Source};
#[doc(hidden)]
pub use view::checked_range;
pub use view::{View, ViewMut};
