#![doc = include_str!("../README.md")]

mod budget;
mod curve;
mod error;
pub mod groth16;
pub mod plonk;
mod registry;
mod shards;
pub mod stark;
mod store;

pub use curve::Curve;
pub use error::Error;
pub use limbwise_msm::Precompute;
pub use registry::registry;
use registry::{THREADS, program};
pub use store::{Bases, Edit, Form, PolynomialStore};
