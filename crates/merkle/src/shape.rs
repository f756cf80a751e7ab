//! A hasher's parameters after they are checked, and the tree program that they specialise.

use std::ops::Range;

use limbwise_runtime::{Error, Program, Result, source};

use crate::{DeviceType, Hasher, Injection, LaunchShape, THREADS};

/// This many column pointers are passed as kernel parameters. The rest are uploaded.
pub(crate) const INLINED_COLUMNS: usize = 16;
/// Node indices are 32 bits wide on the device.
pub(crate) const MAX_LOG_LEAVES: u32 = 30;
/// The length of a row in bytes must fit 32 bits on the device.
const MAX_COLUMNS: usize = 1 << 28;
const MAX_RATE: usize = 256;
const MAX_STATE_BYTES: usize = 4096;

/// What a [`Hasher`] answered. It is asked once, so the host and the kernels cannot disagree.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) rate: usize,
    pub(crate) state_bytes: usize,
    pub(crate) max_columns: usize,
    pub(crate) log_lift_group: u32,
    pub(crate) launch: LaunchShape,
}

impl Shape {
    pub(crate) fn of(hasher: &impl Hasher) -> Result<Self> {
        let (rate, state_bytes) = (hasher.rate(), hasher.state_bytes());
        let (log_lift_group, launch) = (hasher.log_lift_group(), hasher.launch_shape());
        let LaunchShape { threads, layers_per_launch, .. } = launch;
        Error::check_range("rate of a hasher", 1..=MAX_RATE, rate)?;
        Error::check_range("bytes of a hasher's state", 1..=MAX_STATE_BYTES, state_bytes)?;
        Error::check_range("log size of a lift group", 0..=MAX_LOG_LEAVES, log_lift_group)?;
        Error::check_range("threads of a hasher", 1..=THREADS, threads)?;
        if !threads.is_power_of_two() {
            return Err(Error::invalid("threads of a hasher", "a power of two", threads));
        }
        Error::check_range("layers per launch", 1..=threads.ilog2() + 1, layers_per_launch)?;
        let max_columns = hasher.max_columns().min(MAX_COLUMNS);
        Ok(Self { rate, state_bytes, max_columns, log_lift_group, launch })
    }

    /// Returns `tree.cu` for the hasher that this shape came from.
    pub(crate) fn program<H: Hasher>(&self, hasher: &H) -> Program {
        let DeviceType { name, header, headers } = hasher.device_type();
        Program::new(source!("tree.cu"))
            .with(headers)
            .define("HASHER", name)
            .define("HASHER_HEADER", format_args!("\"{header}\""))
            .define("HASHER_ELEMENT_BYTES", size_of::<H::Field>())
            .define("HASHER_DIGEST_BYTES", size_of::<H::Output>())
            .define("HASHER_STATE_BYTES", self.state_bytes)
            .define("HASHER_RATE", self.rate)
            .define("HASHER_LOG_LIFT_GROUP", self.log_lift_group)
            .define("HASHER_CONCATENATES", u32::from(hasher.injection() == Injection::Concatenate))
            .define("INLINED_COLUMNS", INLINED_COLUMNS)
            .define("THREADS", THREADS)
    }

    /// Splits the columns of a lifted tree, sorted by length, into stages of whole blocks. Returns
    /// each stage's columns, and the number of rows that it hashes. A block is hashed at the length
    /// of its longest column, except that the last block of a tree is hashed for each of its `leaves`.
    /// Without them, more columns are to come.
    pub(crate) fn stages(
        &self,
        columns: usize,
        column_len: impl Fn(usize) -> usize,
        leaves: Option<usize>,
    ) -> Vec<(Range<usize>, usize)> {
        let last_block =
            columns.saturating_sub(usize::from(leaves.is_some())) / self.rate * self.rate;
        let blocks = (0..last_block).step_by(self.rate).map(|first| first..first + self.rate);
        let blocks = blocks.map(|block| (block.clone(), column_len(block.end - 1)));
        let blocks = Vec::from_iter(blocks.chain(leaves.map(|rows| (last_block..columns, rows))));
        let runs = blocks.chunk_by(|(_, rows), (_, next)| rows == next);
        runs.map(|run| (run[0].0.start..run[run.len() - 1].0.end, run[0].1)).collect()
    }
}
