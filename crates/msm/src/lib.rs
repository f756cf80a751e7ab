#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod accumulate;
mod bases;
mod curve;
mod digits;
mod finish;
mod magnitudes;
mod memory;
mod pairs;
mod pending;
mod plan;
mod points;
mod precompute;
mod reduce;
mod registry;
mod scalars;
mod segments;
mod sort;
mod steps;
mod support;
mod windows;

pub use curve::{AnyCurve, Curve};
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use memory::Memory;
pub use pending::{PendingPoint, PendingPoints};
pub use plan::{Msm, Precompute};
pub use points::Points;
pub use registry::registry;
pub use scalars::Scalars;
pub use windows::Tuning;
