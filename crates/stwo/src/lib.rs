#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod air;
mod column;
mod commit;
mod convert;
mod driver;
mod failure;
mod gpu;
mod ops;
mod upload;

pub use air::{GpuComponent, Logup, Stage, add_constraint_quotients, registry};
pub use column::{Cell, GpuColumn};
pub use driver::{prove, prove_ex};
pub use gpu::Gpu;
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use ops::{Evaluation, GpuBackend, GpuHasher, GpuTwiddles};
