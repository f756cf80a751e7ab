//! An operation that has been validated and planned, but has not yet allocated or launched
//! anything.
#![expect(unsafe_code, reason = "a schedule meets its operands here")]

use std::fmt;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Result, ViewMut};

use crate::core::workspace::{Arena, Chunks, aligned_bytes};
use crate::core::{Memory, Workspace};
use crate::integer::blocks::OVERLAPPED_BYTES;
use crate::integer::schedule::Schedule;
use crate::integer::{Blocks, ServerKey, waves};

/// A validated and planned operation, which does nothing until it is run.
///
/// Running it queues its kernels on the key's stream, and returns a `T` without waiting for them.
/// The bits of the result depend neither on the workspace nor on the rest of the batch.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Integers, Workspace};
/// use tfhe::FheUint8;
/// use tfhe::prelude::*;
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (client, key) = toy::keys()?;
/// let byte = Integers::from_tfhe(&key, &[FheUint8::encrypt(6u8, &client)])?;
/// let xor = key.xor(&byte, &byte)?;
/// assert_eq!((xor.bootstraps(), xor.waves()), (4, 1));
///
/// // Two operations share one workspace.
/// let mut workspace = Workspace::new(key.device(), xor.memory().workspace)?;
/// let zero = xor.run_in(&mut workspace)?;
/// let same = key.or(&byte, &zero)?.run_in(&mut workspace)?;
/// assert_eq!(same.len(), 1);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[must_use = "an operation does nothing until it is run"]
pub struct Operation<'a, T> {
    key: &'a ServerKey,
    schedule: Schedule,
    operands: Vec<Blocks>,
    chunks: Chunks,
    target: Target<'a, T>,
}

/// The destination of a schedule's results.
pub(crate) enum Target<'a, T> {
    /// The results go into newly allocated blocks, which the function converts to a `T`.
    New(Box<dyn FnOnce(Vec<Blocks>) -> T + Send + Sync>),
    /// The single result replaces an operand. It is staged in the workspace until it is complete,
    /// so a failure leaves the operand unchanged. An operand that shares its buffer gets a new
    /// buffer.
    Over { blocks: &'a mut Blocks, is_shared: bool, result: T },
}

impl<'a, T> Operation<'a, T> {
    /// `schedule` must come from a circuit of `key` on `operands`.
    pub(crate) fn new(
        key: &'a ServerKey,
        schedule: Schedule,
        operands: Vec<Blocks>,
        target: Target<'a, T>,
    ) -> Self {
        let staged = if let Target::Over { blocks, .. } = &target { blocks.words.len() } else { 0 };
        let bytes = |size| {
            aligned_bytes::<u64>(staged) + waves::bytes(key, &schedule, operands.len(), size)
        };
        let widest_wave = schedule.waves().map(|wave| wave.len()).max().unwrap_or(0);
        let chunks = Chunks::new(key.device(), widest_wave, bytes);
        Self { key, schedule, operands, chunks, target }
    }

    /// The GPU memory that the operation will need.
    pub fn memory(&self) -> Memory {
        let allocates = !matches!(self.target, Target::Over { is_shared: false, .. });
        self.chunks.memory(if allocates { self.output_bytes() } else { 0 })
    }

    /// The number of programmable bootstraps, over the whole batch. A blind rotation that evaluates
    /// several LUTs counts once.
    pub fn bootstraps(&self) -> usize {
        self.schedule.jobs.len()
    }

    /// The number of waves. A wave is a batch of independent bootstraps, and waits for the previous
    /// wave, so this is the sequential depth.
    pub fn waves(&self) -> usize {
        self.schedule.waves().count()
    }

    /// Runs the operation in a workspace that it allocates: the fastest one, or a smaller one if
    /// memory is short.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](limbwise_runtime::Error::OutOfMemory) if the result and the smallest
    /// workspace do not fit on the device, and [`Error::Driver`](limbwise_runtime::Error::Driver)
    /// or [`Error::Faulted`](limbwise_runtime::Error::Faulted) if a launch fails.
    pub fn run(self) -> Result<T> {
        self.finish(None)
    }

    /// Runs the operation in `workspace`, and splits each wave into as many chunks as that
    /// requires. Only the result is allocated.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`](limbwise_runtime::Error::Invalid) if the workspace is on another
    ///   device, or smaller than [`Memory::least_workspace`].
    /// - [`Error::OutOfMemory`](limbwise_runtime::Error::OutOfMemory) if the result does not fit on
    ///   the device.
    /// - [`Error::Driver`](limbwise_runtime::Error::Driver) or
    ///   [`Error::Faulted`](limbwise_runtime::Error::Faulted) if a launch fails.
    pub fn run_in(self, workspace: &mut Workspace) -> Result<T> {
        self.finish(Some(workspace))
    }

    fn output_bytes(&self) -> usize {
        let blocks: usize = self.schedule.results.iter().map(Vec::len).sum();
        blocks * self.key.format.words * size_of::<u64>()
    }

    fn finish(self, given: Option<&mut Workspace>) -> Result<T> {
        let is_large = self.output_bytes() >= OVERLAPPED_BYTES;
        let Self { key, schedule, operands, chunks, target } = self;
        let stream = key.device();
        let run = |results: &mut [ViewMut<u64>], size, arena: Arena| {
            let views = Vec::from_iter(operands.iter().map(Blocks::words));
            // SAFETY: the schedule was made for these operands, and gave the results' lengths.
            let ran = unsafe { waves::run(key, &schedule, size, &views, results, arena) };
            drop(operands);
            ran
        };
        let transfers = || if is_large { stream.fork() } else { Ok(stream.clone()) };
        let mut lens = schedule.results.iter().map(|known| known.len() * key.format.words);
        match target {
            Target::New(wrap) => {
                // The results are allocated first, because the workspace can shrink to fit what is
                // left.
                let mut buffers = lens.map(|len| stream.alloc(len)).collect::<Result<Vec<_>>>()?;
                let mut views = Vec::from_iter(buffers.iter_mut().map(Buffer::view_mut));
                chunks.run(stream, given, |size, arena| run(&mut views, size, arena))?;
                let transfers = transfers()?;
                let results = buffers.into_iter().zip(schedule.results);
                Ok(wrap(
                    results
                        .map(|(words, known)| Blocks::new(key, words, known, &transfers))
                        .collect(),
                ))
            }
            Target::Over { blocks, is_shared, result } => {
                let len = lens.next().expect("one result");
                let mut own = is_shared.then(|| stream.alloc(len)).transpose()?;
                chunks.run(stream, given, |size, mut arena| {
                    let mut staged = [arena.take(len)?];
                    run(&mut staged, size, arena)?;
                    let words = own.as_mut().or(Arc::get_mut(&mut blocks.words));
                    words
                        .expect("the operands are gone")
                        .view_mut()
                        .on(stream)
                        .copy_from(&staged[0])
                })?;
                let words = own.map_or_else(|| blocks.words.clone(), Arc::new);
                *blocks = Blocks::new(key, words, schedule.results.into_iter().flatten(), stream);
                Ok(result)
            }
        }
    }
}

impl<T> fmt::Debug for Operation<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("stages", &self.schedule.stages).finish_non_exhaustive()
    }
}
