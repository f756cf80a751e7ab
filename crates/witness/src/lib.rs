#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod error;
mod input;
mod log;
mod native;
mod options;
mod output;
mod program;
mod signals;
mod wasm;

pub use error::{Error, MissingSignal, Result};
pub use input::Input;
pub use limbwise_circom as circom;
pub use limbwise_runtime::KernelCache;
pub use log::Log;
pub use options::{Arithmetic, Limits, Options};
pub use output::Output;
pub use program::Program;
