#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod check;
mod container;
mod curve;
mod error;
pub mod groth16;
mod json;
mod kind;
pub mod plonk;
mod public;
mod stored;
mod witness;
mod zkey;

pub use curve::{Curve, CurveId};
pub use error::{Error, Result, WitnessError};
pub use kind::{KeyKind, Protocol};
pub use public::{public_from_json, public_to_json};
pub use witness::Witness;
