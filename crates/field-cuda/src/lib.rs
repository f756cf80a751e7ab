#![doc = include_str!("../README.md")]

mod canonical;
mod columns;
mod convert;
mod element;
mod elementwise;
mod indices;
mod mersenne;
mod pending;
mod quadratic;
mod random;
mod registry;
mod scan;
mod vectors;
mod words;

pub use canonical::Canonical;
pub use columns::{Columns, Coordinates, CoordinatesMut, concatenate, log_len};
pub use element::{Element, Field};
pub use indices::Indices;
pub use limbwise_fields::*;
pub use pending::Pending;
pub use registry::registry;
pub use vectors::Vectors;
