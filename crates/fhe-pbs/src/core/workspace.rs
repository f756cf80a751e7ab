//! Scratch memory on the GPU, and the splitting of a batch into chunks that fit it.

use std::ops::Range;

use limbwise_runtime::{Buffer, Device, Error, Plain, Result, View, ViewMut};

use crate::core::check::{at_least, described, same_device};

/// Arrays start at multiples of this many bytes, so that coalesced accesses use whole cache lines.
const ALIGNMENT: usize = 256;

/// The GPU memory that an operation needs, in bytes, in addition to its key and its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// The size of the result, or zero if the operation does not allocate one.
    pub output: usize,
    /// The size of the workspace in which the operation runs fastest.
    pub workspace: usize,
    /// The size of the smallest workspace that works, by processing one ciphertext at a time.
    pub least_workspace: usize,
}

/// Scratch memory on the GPU, which successive operations can reuse instead of allocating their
/// own. Dropping the workspace frees the memory.
///
/// See [`Operation`](crate::Operation) for an example.
#[derive(Debug)]
pub struct Workspace(Buffer<u8>);

impl Workspace {
    /// Allocates a workspace. An operation's [`Memory`] gives the range of useful sizes.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit on the device.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        device.alloc(bytes).map(Self)
    }

    /// The size of the workspace.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

/// The number of bytes that [`Arena::take`] consumes for an array of `len` elements.
pub(crate) fn aligned_bytes<T>(len: usize) -> usize {
    (len * size_of::<T>()).next_multiple_of(ALIGNMENT)
}

/// A bump allocator over the unused part of a workspace.
pub(crate) struct Arena<'a>(Option<ViewMut<'a, u8>>);

impl<'a> Arena<'a> {
    pub(crate) fn take<T: Plain>(&mut self, len: usize) -> Result<ViewMut<'a, T>> {
        let (taken, rest) =
            self.0.take().expect("no earlier failure").split_at(aligned_bytes::<T>(len))?;
        self.0 = Some(rest);
        taken.cast()?.into_slice(..len)
    }

    /// Borrows the unused memory. Whatever the borrower takes is free again when the borrow ends.
    pub(crate) fn reborrow(&mut self) -> Arena<'_> {
        Arena(self.0.as_mut().map(ViewMut::from))
    }
}

/// The ways to split a batch into equal chunks, so that one chunk at a time fits a workspace.
pub(crate) struct Chunks {
    /// The useful chunk sizes, each with the bytes of workspace that it needs, in increasing order.
    choices: Vec<(usize, usize)>,
}

impl Chunks {
    /// A chunk with more than this many ciphertexts for each SM is no faster.
    const MAX_ROUNDS: usize = 64;
    /// A chunk grows beyond one ciphertext for each SM only while its workspace stays within the
    /// GPU's memory divided by this.
    const MEMORY_FRACTION: usize = 16;

    /// Lists the choices for a batch of `count` items, where a chunk needs `bytes(size)` of
    /// workspace. Sizes above the SM count are that count times a power of two, so that no round of
    /// thread blocks leaves SMs idle.
    pub(crate) fn new(device: &Device, count: usize, bytes: impl Fn(usize) -> usize) -> Self {
        let (sm_count, share) =
            (device.info().multiprocessors, device.info().memory / Self::MEMORY_FRACTION);
        let below = (0..sm_count.ilog2() + 1).rev().map(|halvings| sm_count >> halvings);
        let above = (1..=Self::MAX_ROUNDS.ilog2()).map(|doublings| sm_count << doublings);
        let mut sizes: Vec<_> = below.chain(above).map(|size| size.min(count)).collect();
        sizes.dedup();
        let (choices, max) = (sizes.into_iter().map(|size| (size, bytes(size))), bytes(0) + share);
        Self {
            choices: choices.filter(|&(size, bytes)| size <= sm_count || bytes <= max).collect(),
        }
    }

    pub(crate) fn memory(&self, output: usize) -> Memory {
        Memory {
            output,
            workspace: self.choices[self.choices.len() - 1].1,
            least_workspace: self.min_bytes(),
        }
    }

    /// Calls `work` with the largest chunk size that fits the workspace, and with an arena over it.
    /// If no workspace is `given`, one is allocated for the call.
    pub(crate) fn run<T>(
        &self,
        stream: &Device,
        given: Option<&mut Workspace>,
        work: impl FnOnce(usize, Arena) -> Result<T>,
    ) -> Result<T> {
        let Workspace(buffer) = match given {
            Some(workspace) => workspace,
            None => &mut self.allocate(stream)?,
        };
        same_device("workspace", stream, buffer.device())?;
        let min = self.min_bytes();
        described(at_least("workspace", min, buffer.len()), format_args!("at least {min} bytes"))?;
        let fitting = self.choices.iter().rfind(|&&(_, bytes)| bytes <= buffer.len());
        let &(size, _) = fitting.unwrap_or(&self.choices[0]);
        work(size, Arena(Some(buffer.view_mut().on(stream))))
    }

    fn min_bytes(&self) -> usize {
        self.choices[0].1
    }

    /// Allocates the largest useful workspace that the device has room for.
    fn allocate(&self, device: &Device) -> Result<Workspace> {
        let mut max = usize::MAX;
        for &(_, bytes) in self.choices[1..].iter().rev() {
            if bytes <= max {
                match Workspace::new(device, bytes) {
                    Err(Error::OutOfMemory { available, .. }) => max = available,
                    other => return other,
                }
            }
        }
        Workspace::new(device, self.min_bytes())
    }
}

/// Splits `items` into consecutive ranges of at most `size`.
pub(crate) fn chunk_ranges(items: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = items.end;
    items.step_by(size.max(1)).map(move |start| start..end.min(start + size))
}

/// The words of a range of items, each of which has `len` words.
pub(crate) fn scaled(items: &Range<usize>, len: usize) -> Range<usize> {
    items.start * len..items.end * len
}

/// Uploads lists in one transfer, and returns a view of each.
pub(crate) fn upload_lists<'a, T: Plain, const N: usize>(
    to: &'a mut ViewMut<T>,
    lists: [&[T]; N],
) -> Result<[View<'a, T>; N]> {
    to.write_parts(lists)?;
    let (all, mut views, mut start) = (to.view(), [to.view(); N], 0);
    for (view, list) in views.iter_mut().zip(lists) {
        *view = all.slice(start..start + list.len())?;
        start += list.len();
    }
    Ok(views)
}
