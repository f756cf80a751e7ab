#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod canonical;
mod columns;
mod convert;
mod element;
mod elementwise;
mod extension;
mod indices;
mod matrix;
mod mersenne;
mod pending;
mod quadratic;
mod random;
mod registry;
mod roots;
mod scan;
mod transpose;
mod vectors;
mod words;

pub use canonical::Canonical;
pub use columns::{Columns, Coordinates, CoordinatesMut, MAX_LOG_ROWS, log_len};
pub use element::{Element, Field};
pub use extension::{Extension, ExtensionIn, ExtensionOut, MAX_DEGREE};
pub use indices::Indices;
pub use limbwise_fields::*;
pub use limbwise_runtime as runtime;
pub use matrix::{Matrix, MatrixRef, MatrixView, MatrixViewMut};
pub use pending::Pending;
pub use registry::registry;
pub use roots::check_root_of_unity;
pub use transpose::Transposer;
pub use vectors::Vectors;
