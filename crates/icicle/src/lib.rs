#![doc = include_str!("../README.md")]

mod cudart;
mod curve;
mod domain;
mod error;
mod field;
mod montgomery;
mod msm;
mod ntt;
mod queue;
mod slices;
mod types;

pub use limbwise_runtime as runtime;
pub use queue::assign_device;
pub use types::{bls12_381, bn254};
