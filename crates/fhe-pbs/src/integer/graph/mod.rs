//! Programs on encrypted integers, as lazy graphs.
//!
//! An [`Encrypted`] is a `node`, which `methods`, `operators` and `batches` build. Running a set of
//! them takes three steps here:
//!
//! 1. `expressions` expands the batches into single integers, and merges repeated work.
//! 2. `components` finds the parts that share no work. Parts of one shape share a plan.
//! 3. `record` turns a shape into a circuit.

mod batches;
mod components;
mod expressions;
mod methods;
pub(crate) mod node;
mod operators;
mod record;
pub(crate) mod run;
#[cfg(test)]
mod tests;

pub use self::node::Encrypted;
pub(crate) use self::record::Form;
pub use self::run::Lazy;
