#![doc = include_str!("../README.md")]

mod batch;
mod butterflies;
mod circle;
mod order;
mod plan;
mod registry;
mod reverse;
mod tables;

pub use batch::Batch;
#[doc(hidden)]
pub use butterflies::Tiling;
pub use circle::CircleFft;
#[doc(hidden)]
pub use circle::{Direction, Twiddles};
pub use order::Order;
pub use plan::Ntt;
pub use registry::registry;
pub use reverse::{bit_reverse, bit_reverse_batch};
