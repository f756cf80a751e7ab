//! What is known of a card before it is opened.

use std::fmt;

use crate::{Result, cuda};

/// Facts about a card.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its product name.
    pub name: String,
    /// Its compute capability.
    pub capability: Version,
    /// How many multiprocessors it has.
    pub multiprocessors: usize,
    /// Its memory in bytes.
    pub memory: usize,
    /// The most shared memory that a block can have, in bytes.
    pub shared_memory: usize,
}

/// A version of CUDA, or a compute capability.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The number before the dot.
    pub major: u32,
    /// The number after the dot.
    pub minor: u32,
}

impl DeviceInfo {
    /// Asks the driver about a card, without opening it.
    pub fn of(ordinal: usize) -> Result<Self> {
        cuda::info(ordinal)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
