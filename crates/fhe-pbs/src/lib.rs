#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod core;
mod integer;
#[cfg(feature = "tfhe")]
mod interop;
mod registry;

pub use limbwise_runtime as runtime;

pub use crate::core::{
    BlindRotation, BootstrapKey, BootstrapParameters, Complex, Decomposition, Fft, KeyswitchKey,
    Memory, ModulusSwitch, Polynomials, Torus, Word, Workspace,
};
pub use crate::integer::{
    Blocks, Bounds, ClearInteger, Comparison, Encoding, Encrypted, Fewest, Integers, Operand,
    Operation, ServerKey, Shift, Signedness, Table, spread,
};
#[cfg(feature = "tfhe")]
pub use crate::interop::{Export, TfheInteger, TfheKey};
pub use crate::registry::registry;
