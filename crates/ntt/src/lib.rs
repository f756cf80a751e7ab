#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod batch;
mod butterflies;
mod choice;
mod circle;
mod network;
mod order;
mod plan;
mod registry;
mod reverse;
mod short;
mod tables;
mod tabulate;
mod tensor;
mod words;

pub use batch::Batch;
pub use circle::{CircleFft, Direction, Twiddles};
pub use limbwise_field_cuda as field_cuda;
pub use limbwise_runtime as runtime;
pub use network::Tiling;
pub use order::Order;
pub use plan::Ntt;
pub use registry::{registry, registry_of};
pub use reverse::bit_reverse;
