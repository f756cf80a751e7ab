#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]
#![expect(unsafe_code, reason = "this crate is the boundary to the driver")]

mod allocation;
mod arguments;
mod buffer;
mod cache;
mod chunk;
mod context;
mod counters;
mod cuda;
mod device;
mod driver;
#[cfg(feature = "emulator")]
mod emulator;
mod error;
mod exchange;
mod foreign;
mod info;
mod kernel;
mod launch;
mod link;
mod nvrtc;
mod pipeline;
mod plain;
mod preload;
mod program;
mod secret;
mod stream;
#[cfg(feature = "emulator")]
pub mod testing;
mod threads;
mod view;

pub use arguments::{Argument, Arguments, Inlined};
pub use buffer::Buffer;
pub use cache::KernelCache;
pub use context::Reclaim;
pub use counters::{Counters, Timing};
pub use cuda::driver_version;
pub use device::Device;
pub use error::{Error, InvalidKind, Result};
pub use exchange::{Transfer, exchange};
pub use info::{DeviceInfo, Version};
pub use kernel::{Module, Signature, Variant};
pub use launch::Launch;
pub use link::Route;
pub use nvrtc::{Compiled, Nvrtc};
pub use pipeline::Band;
pub use plain::Plain;
pub use program::{Headers, Program, Source};
pub use threads::map_on_threads;
pub use view::{View, ViewMut, checked_range};
