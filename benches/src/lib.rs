//! The workloads that the runner and criterion share, and the inputs that they make.

pub mod circuits;
pub mod rows;
mod simd;
mod sppark;
pub mod workloads;

pub use workloads::products::registry;
