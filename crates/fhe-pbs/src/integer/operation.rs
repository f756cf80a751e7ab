//! An operation that has been validated and planned, but has not yet allocated or launched
//! anything.
#![expect(unsafe_code, reason = "a schedule meets its operands here")]

use std::fmt;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Device, Result, View, ViewMut};

use crate::core::workspace::{Arena, Chunks, aligned_bytes};
use crate::core::{Memory, Workspace};
use crate::integer::blocks::OVERLAPPED_BYTES;
use crate::integer::inputs::{Batch, Input};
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
    inputs: Vec<Input>,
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
    /// The results are staged in the workspace, end to end, and go through a sink. The function gets
    /// the sink's output, and the stream on which to download it.
    #[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only TFHE-rs' keys have sinks"))]
    Through(Box<dyn Sink>, Box<dyn FnOnce(Buffer<u8>, Device) -> T + Send + Sync>),
}

/// Compression or noise squashing, which takes the blocks of all results as one batch after the last
/// wave.
pub(crate) trait Sink: Send + Sync {
    fn output_bytes(&self) -> usize;
    fn bootstraps(&self) -> usize;
    /// The number of bytes that `run` takes from its arena, for chunks of `size` blocks.
    fn bytes(&self, size: usize) -> usize;
    fn run(&self, output: ViewMut<u8>, blocks: View<u64>, size: usize, arena: Arena) -> Result<()>;
}

impl<T> Target<'_, T> {
    fn sink(&self) -> Option<&dyn Sink> {
        if let Self::Through(sink, _) = self { Some(&**sink) } else { None }
    }
}

fn derived(inputs: &[Input]) -> impl Iterator<Item = &Batch> {
    inputs
        .iter()
        .filter_map(|input| if let Input::Derived(batch) = input { Some(batch) } else { None })
}

impl<'a, T> Operation<'a, T> {
    /// `schedule` must come from a circuit of `key` on `inputs`.
    pub(crate) fn new(
        key: &'a ServerKey,
        schedule: Schedule,
        inputs: Vec<Input>,
        target: Target<'a, T>,
    ) -> Self {
        let staged = if let Target::New(_) = target { 0 } else { schedule.result_blocks() };
        let batches = Vec::from_iter(derived(&inputs).map(|batch| (batch, batch.fixed_bytes())));
        let held: usize = derived(&inputs).map(|batch| aligned_bytes::<u64>(batch.words())).sum();
        // The derivations, the waves and the sink take turns in the rest of the workspace.
        let bytes = |size: usize| {
            let before = batches.iter().map(|(batch, fixed)| fixed + batch.bytes(size));
            let waves =
                waves::bytes(key, &schedule, inputs.len(), size.min(schedule.widest_wave()));
            let after = target.sink().map_or(0, |sink| sink.bytes(size.min(staged)));
            aligned_bytes::<u64>(staged * key.format.words)
                + held
                + before.fold(waves.max(after), usize::max)
        };
        let widest = schedule.widest_wave().max(target.sink().map_or(0, |_| staged));
        let widest = derived(&inputs).map(Batch::len).fold(widest, usize::max);
        let chunks = Chunks::new(key.device(), widest, bytes);
        Self { key, schedule, inputs, chunks, target }
    }

    /// The GPU memory that the operation will need.
    pub fn memory(&self) -> Memory {
        let allocates = !matches!(self.target, Target::Over { is_shared: false, .. });
        self.chunks.memory(if allocates { self.output_bytes() } else { 0 })
    }

    /// The number of programmable bootstraps, over the whole batch. A blind rotation that evaluates
    /// several LUTs counts once.
    pub fn bootstraps(&self) -> usize {
        self.schedule.jobs.len() + self.outer_waves().sum::<usize>()
    }

    /// The number of waves. A wave is a batch of independent bootstraps, and waits for the previous
    /// wave, so this is the sequential depth.
    pub fn waves(&self) -> usize {
        self.schedule.waves().count() + self.outer_waves().count()
    }

    /// The number of bootstraps in each wave that comes before or after the schedule.
    fn outer_waves(&self) -> impl Iterator<Item = usize> {
        let sink = self.target.sink().map(Sink::bootstraps);
        derived(&self.inputs).map(Batch::bootstraps).chain(sink).filter(|&count| count > 0)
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
        let blocks = self.schedule.result_blocks() * self.key.format.words;
        self.target.sink().map_or(blocks * size_of::<u64>(), Sink::output_bytes)
    }

    fn finish(self, given: Option<&mut Workspace>) -> Result<T> {
        let is_large = self.output_bytes() >= OVERLAPPED_BYTES;
        let Self { key, schedule, inputs, chunks, target } = self;
        let stream = key.device();
        let run = |results: &mut [ViewMut<u64>], size, mut arena: Arena| {
            let blocks = derived(&inputs).map(|batch| arena.take(batch.words()));
            let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
            for (batch, blocks) in derived(&inputs).zip(&mut blocks) {
                batch.run(blocks.into(), size, arena.reborrow())?;
            }
            let mut blocks = blocks.iter();
            let views = Vec::from_iter(inputs.iter().map(|input| match input {
                Input::Stored(stored) => stored.words(),
                Input::Derived(_) => blocks.next().expect("one for each batch").view(),
            }));
            // SAFETY: the schedule was made for these inputs, and gave the results' lengths.
            let ran = unsafe { waves::run(key, &schedule, size, &views, results, arena) };
            drop(inputs);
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
            Target::Through(sink, wrap) => {
                let mut output = stream.alloc(sink.output_bytes())?;
                chunks.run(stream, given, |size, mut arena| {
                    let mut staged = arena.take(schedule.result_blocks() * key.format.words)?;
                    let (mut results, mut rest) = (Vec::new(), ViewMut::from(&mut staged));
                    for len in lens {
                        let result;
                        (result, rest) = rest.split_at(len)?;
                        results.push(result);
                    }
                    run(&mut results, size, arena.reborrow())?;
                    sink.run(output.view_mut(), staged.view(), size, arena)
                })?;
                Ok(wrap(output, transfers()?))
            }
        }
    }
}

impl<T> fmt::Debug for Operation<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("stages", &self.schedule.stages).finish_non_exhaustive()
    }
}
