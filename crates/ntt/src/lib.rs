#![doc = include_str!("../README.md")]

mod batch;
mod butterflies;
mod circle;
mod network;
mod order;
mod plan;
mod registry;
mod reverse;
mod short;
mod tables;
mod tabulate;
mod words;

pub use batch::Batch;
pub use circle::CircleFft;
#[doc(hidden)]
pub use circle::{Direction, Twiddles};
#[doc(hidden)]
pub use network::Tiling;
pub use order::Order;
pub use plan::Ntt;
pub use registry::registry;
pub use reverse::{bit_reverse, bit_reverse_batch};
