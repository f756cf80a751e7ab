//! The pairing-based provers, and the polynomial store that they share.
//!
//! The crate's root re-exports everything that is public here.

mod budget;
mod curve;
mod error;
pub mod groth16;
pub mod plonk;
mod registry;
mod schedule;
mod shards;
mod store;
mod witnesses;
mod workload;

pub use curve::Curve;
pub use error::{Error, Outcomes};
pub use limbwise_circom as circom;
pub use limbwise_msm as msm;
pub use limbwise_msm::Precompute;
pub use registry::registry;
use registry::{THREADS, program};
pub use store::{Bases, Edit, Form, PolynomialStore};
pub use workload::Workload;
