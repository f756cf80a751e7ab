//! The workloads that the runner and criterion share, and the inputs that they make.

pub mod circuit;
pub mod rows;
mod simd;
mod sppark;
pub mod workloads;
pub mod zkey;

pub use workloads::products::registry;
