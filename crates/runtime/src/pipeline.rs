//! Uploads a sequence of buffers with no pause between them.
//!
//! Separate uploads would leave the host's cores and the bus idle twice for each buffer: while its last
//! chunks are copied, and while the caller queues work on it.

use std::collections::VecDeque;

use parking_lot::{Mutex, RwLock};

use crate::chunk::{Chunk, SLOT_BYTES};
use crate::plain::bytes_of;
use crate::{Buffer, Device, Error, Plain, Result, ViewMut};

impl Device {
    /// Uploads a buffer for each list of parts, which it joins. `take` gets the buffers in order, each
    /// with its index as soon as its copies are queued, while other threads copy the later ones.
    ///
    /// Work on a buffer overlaps the later copies only if it runs on another stream than this one.
    ///
    /// # Errors
    ///
    /// Those of [`Self::upload`], and the first error of `take`. All buffers are allocated first.
    ///
    /// # Examples
    ///
    /// ```
    /// # let gpu = limbwise_runtime::testing::device();
    /// let (bus, mut copies) = (gpu.new_stream()?, Vec::new());
    /// bus.upload_each::<u32>(&[vec![&[1, 2], &[3]], vec![&[4]]], |_, buffer| {
    ///     copies.push(buffer.view().on(&gpu).to_buffer()?);
    ///     Ok(())
    /// })?;
    /// assert_eq!(copies[0].download()?, [1, 2, 3]);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn upload_each<T: Plain>(
        &self,
        buffers: &[Vec<&[T]>],
        mut take: impl FnMut(usize, Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let pipeline = Pipeline::new(self, buffers)?;
        let helpers = rayon::current_num_threads().min(pipeline.chunks.lock().len());
        // This thread copies too, so it never waits for a worker of a busy pool to start on a buffer.
        rayon::in_place_scope(|scope| {
            for _ in 1..helpers {
                scope.spawn(|_| pipeline.copy_before(buffers.len()));
            }
            let taken =
                (0..buffers.len()).try_for_each(|index| take(index, pipeline.finish(index)?));
            pipeline.chunks.lock().clear();
            taken
        })
    }
}

/// The index of a buffer, and a chunk whose address is an offset in that buffer.
type Pending<'a> = (usize, Chunk<&'a [u8]>);

struct Pipeline<'a, T> {
    /// A thread holds the read lock while it copies a chunk, so the write lock waits for those copies.
    buffers: Vec<RwLock<Option<Buffer<T>>>>,
    /// The chunks that no thread has started, in order.
    chunks: Mutex<VecDeque<Pending<'a>>>,
    failure: Mutex<Option<Error>>,
}

impl<'a, T: Plain> Pipeline<'a, T> {
    const IS_PRESENT: &'static str = "a buffer is taken once, after its last chunk has started";

    fn new(device: &Device, lists: &[Vec<&'a [T]>]) -> Result<Self> {
        let (mut buffers, mut chunks) = (Vec::new(), VecDeque::new());
        for (index, parts) in lists.iter().enumerate() {
            let len = parts.iter().map(|part| part.len()).fold(0, usize::saturating_add);
            buffers.push(RwLock::new(Some(device.alloc(len)?)));
            let pieces = parts.iter().flat_map(|&part| bytes_of(part).chunks(SLOT_BYTES));
            chunks.extend(Chunk::pack(0, pieces).into_iter().map(|chunk| (index, chunk)));
        }
        Ok(Self { buffers, chunks: chunks.into(), failure: None.into() })
    }

    /// Copies chunks until none is left of the first `end` buffers.
    fn copy_before(&self, end: usize) {
        loop {
            let mut chunks = self.chunks.lock();
            let Some((index, chunk)) = chunks.pop_front_if(|(index, _)| *index < end) else {
                return;
            };
            let buffer = self.buffers[index].read();
            drop(chunks);
            if let Err(error) = write(buffer.as_ref().expect(Self::IS_PRESENT), chunk) {
                self.failure.lock().get_or_insert(error);
            }
        }
    }

    /// Returns a buffer once all its copies are queued.
    fn finish(&self, index: usize) -> Result<Buffer<T>> {
        self.copy_before(index + 1);
        let buffer = self.buffers[index].write().take().expect(Self::IS_PRESENT);
        self.failure.lock().take().map_or(Ok(buffer), Err)
    }
}

fn write<T: Plain>(buffer: &Buffer<T>, chunk: Chunk<&[u8]>) -> Result<()> {
    let start = chunk.address as usize;
    // The view is exclusive, because chunks do not overlap and no one else has the buffer yet.
    ViewMut(buffer.view().cast::<u8>()?.slice(start..start + chunk.bytes)?)
        .write_parts(chunk.pieces)
}
