#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod core;
mod integer;
#[cfg(feature = "tfhe")]
mod interop;
mod registry;

pub use limbwise_runtime as runtime;

pub use crate::core::{
    BlindRotation, BootstrapKey, BootstrapParameters, Complex, Decomposition, Determinism, Fft,
    KeyswitchKey, Memory, ModulusSwitch, PackingKey, PackingParameters, Polynomials, Torus,
    WideBootstrapKey, Word, Workspace,
};
pub use crate::integer::{
    Blocks, Bounds, ClearInteger, Comparison, Encoding, Encrypted, Fewest, Integers, Lazy, Operand,
    Operation, ServerKey, Shift, Signedness, Table, spread,
};
#[cfg(feature = "tfhe")]
pub use crate::interop::{
    Compressed, CompressedSquashed, Export, Pending, Squashed, TfheInteger, TfheKey, TfheSquashed,
};
pub use crate::registry::registry;
