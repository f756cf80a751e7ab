#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

#[cfg(feature = "snark")]
mod budget;
#[cfg(feature = "snark")]
mod curve;
#[cfg(feature = "snark")]
mod error;
#[cfg(feature = "snark")]
pub mod groth16;
#[cfg(feature = "snark")]
pub mod plonk;
#[cfg(feature = "snark")]
mod registry;
#[cfg(feature = "snark")]
mod shards;
#[cfg(feature = "stark")]
pub mod stark;
#[cfg(feature = "snark")]
mod store;

pub use limbwise_field_cuda as field_cuda;
pub use limbwise_ntt as ntt;
pub use limbwise_runtime as runtime;
#[cfg(feature = "snark")]
#[doc(hidden)]
pub use registry::registry;
#[cfg(feature = "snark")]
use registry::{THREADS, program};
#[cfg(feature = "snark")]
pub use {
    curve::Curve,
    error::Error,
    limbwise_circom as circom, limbwise_msm as msm,
    limbwise_msm::Precompute,
    store::{Bases, Edit, Form, PolynomialStore},
};
