#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod canonical;
mod columns;
mod convert;
mod element;
mod elementwise;
mod indices;
mod mersenne;
mod pending;
#[cfg(feature = "fq2")]
mod quadratic;
mod random;
#[cfg(feature = "fq2")]
mod registry;
mod scan;
mod vectors;
mod words;

pub use canonical::Canonical;
#[doc(hidden)]
pub use columns::log_len;
pub use columns::{Columns, Coordinates, CoordinatesMut};
pub use element::{Element, Field};
pub use indices::Indices;
pub use limbwise_fields::*;
pub use limbwise_runtime as runtime;
pub use pending::Pending;
#[cfg(feature = "fq2")]
#[doc(hidden)]
pub use registry::registry;
pub use vectors::Vectors;
