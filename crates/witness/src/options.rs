//! How a program is loaded and run.

use std::time::Duration;

use crate::KernelCache;

/// What one run of a witness program may use. Runs on other threads have their own allowance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The bytes of a module's linear memory, or of a native program's heap and data. The default is
    /// 4 GiB, which is about all that a module can address. A circuit needs about 50 bytes for each signal.
    pub memory: u64,
    /// The wall-clock time of one witness, without compilation. The default is 5 minutes.
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 4 << 30, time: Duration::from_secs(300) }
    }
}

/// The field arithmetic that a module runs on. Both give the same witness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arithmetic {
    /// This crate's, if the module is recognised as circom's, and otherwise the module's own.
    #[default]
    Fast,
    /// The module's own, so that it runs exactly as it was compiled.
    Original,
}

/// The [`Limits`] of a program, and the settings that only a module has.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) limits: Limits,
    pub(crate) cache: Option<KernelCache>,
    pub(crate) arithmetic: Arithmetic,
}

impl Options {
    /// Keeps compiled modules in the cache of Limbwise's kernels. Without this, every process compiles
    /// its module again. A cache that is damaged, or cannot be trusted or written, only costs time.
    #[must_use]
    pub fn cache(self, cache: KernelCache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Chooses the field arithmetic.
    #[must_use]
    pub fn arithmetic(self, arithmetic: Arithmetic) -> Self {
        Self { arithmetic, ..self }
    }
}

impl From<Limits> for Options {
    fn from(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }
}
