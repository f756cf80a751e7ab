#![doc = include_str!("../README.md")]

mod canonical;
mod convert;
mod element;
mod elementwise;
mod indices;
mod pending;
mod random;
mod registry;
mod scan;
mod stark252;
mod vectors;

pub use canonical::Canonical;
pub use element::{Element, Field};
pub use indices::Indices;
pub use pending::Pending;
pub use registry::registry;
pub use stark252::{Stark252, Stark252Config};
pub use vectors::Vectors;
