#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod arithmetic;
mod batch;
mod blocks;
mod bootstrap;
mod bundles;
mod check;
mod circuit;
mod combine;
mod encoding;
mod fourier;
mod hopper;
mod integers;
#[cfg(feature = "tfhe")]
mod interop;
mod jobs;
mod key_spectra;
mod keyswitch;
mod look_up;
mod operand;
mod operation;
mod parameters;
mod plan;
mod polynomials;
mod radix;
mod registry;
mod roots;
mod rotation;
mod schedule;
mod server_key;
mod spread;
mod table;
mod torus;
mod value;
mod waves;
mod word;
mod workspace;

pub use blocks::{Blocks, Bounds};
pub use bootstrap::BootstrapKey;
pub use encoding::Encoding;
pub use fourier::{Complex, Fft};
pub use integers::{Integers, Signedness};
#[cfg(feature = "tfhe")]
pub use interop::{Export, TfheInteger, TfheKey};
pub use keyswitch::KeyswitchKey;
pub use limbwise_runtime as runtime;
pub use operand::{ClearInteger, Operand};
pub use operation::Operation;
pub use parameters::{BlindRotation, BootstrapParameters, Decomposition, ModulusSwitch};
pub use polynomials::Polynomials;
pub use radix::{Comparison, Shift};
#[doc(hidden)]
pub use registry::registry;
pub use server_key::ServerKey;
pub use spread::spread;
pub use table::Table;
pub use torus::Torus;
pub use word::Word;
pub use workspace::{Memory, Workspace};

const THREADS: usize = 256;
const WARP: usize = 32;
