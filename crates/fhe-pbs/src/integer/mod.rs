//! Encrypted blocks and radix integers, like TFHE-rs' `shortint` and `integer` layers.
//!
//! A computation goes through these modules. Only the last step uses the GPU.
//!
//! 1. `graph` validates and records operations, and splits them into components. `arithmetic` runs
//!    graphs of one operation, and `look_up` takes blocks straight to the next step.
//! 2. `radix` records a component as a `circuit` of linear combinations and LUTs.
//! 3. `plan` keeps the part of the circuit that the outputs need.
//! 4. `schedule` puts the bootstraps of all plans into waves, and the call returns an [`Operation`].
//! 5. `inputs` derives the blocks that are not on the GPU yet, and `waves` uploads the schedule and
//!    launches its kernels.

mod arithmetic;
pub(crate) mod blocks;
mod circuit;
pub(crate) mod combine;
mod encoding;
pub(crate) mod graph;
pub(crate) mod inputs;
pub(crate) mod integers;
mod look_up;
pub(crate) mod operand;
pub(crate) mod operation;
pub(crate) mod pipeline;
mod plan;
mod radix;
pub(crate) mod route;
mod schedule;
mod server_key;
mod spread;
mod table;
mod waves;

pub use self::blocks::{Blocks, Bounds};
pub use self::circuit::Fewest;
pub use self::encoding::Encoding;
pub use self::graph::{Encrypted, Lazy};
pub use self::integers::{Integers, Signedness};
pub use self::operand::{ClearInteger, Operand};
pub use self::operation::Operation;
pub use self::radix::{Comparison, Shift};
pub use self::server_key::ServerKey;
pub use self::spread::spread;
pub use self::table::Table;
