#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod backend;
mod curve;
mod error;
mod gpu;
pub mod groth16;
mod kernels;
pub mod plonk;
pub mod powers;

use std::io::{Read, Seek};

pub use backend::Backend;
pub use error::{Error, Input, Result};
pub use limbwise_circom as circom;
pub use limbwise_runtime as runtime;

/// The public functions erase the types of their files, so that the curves' arithmetic is compiled
/// once, in this crate.
trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

/// Announces the next step of the work, as the field `step` of a `tracing` event.
macro_rules! step {
    ($($text:tt)+) => {
        tracing::info!(step = %format_args!($($text)+))
    };
}
use step;
