#![doc = include_str!("../README.md")]

mod curve;
mod error;
pub mod plonk;
mod registry;
pub mod stark;
mod store;

pub use curve::Curve;
pub use error::Error;
pub use limbwise_msm::Precompute;
pub use registry::registry;
pub use store::{Edit, Form, PolynomialStore};
