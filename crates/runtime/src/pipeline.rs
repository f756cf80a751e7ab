//! Uploads a sequence of buffers with no pause between them.
//!
//! Separate uploads would leave the host's cores and the bus idle twice for each buffer: while its last
//! chunks are copied, and while the caller queues work on it.

use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::{Mutex, RwLock};

use crate::chunk::{Chunk, SLOT_BYTES};
use crate::plain::bytes_of;
use crate::{Buffer, Device, Error, Plain, Result, ViewMut};

/// Some adjacent columns of a row-major matrix in host memory, for [`Device::upload_bands`].
#[derive(Clone, Debug)]
pub struct Band<'a, T> {
    /// The rows of the whole matrix, one after another.
    pub matrix: &'a [T],
    /// The number of columns of the whole matrix.
    pub width: usize,
    /// The columns to upload.
    pub columns: Range<usize>,
}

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
        take: impl FnMut(usize, Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let mut pipeline = Pipeline::default();
        for parts in buffers {
            let len = parts.iter().map(|part| part.len()).fold(0, usize::saturating_add);
            let pieces = parts.iter().flat_map(|&part| bytes_of(part).chunks(SLOT_BYTES));
            let chunks = Chunk::pack(0, pieces).into_iter();
            pipeline.push(self.alloc(len)?, chunks.map(|c| (c.bytes, c.pieces.into_iter())));
        }
        pipeline.run(rayon::current_num_threads(), take)
    }

    /// Like [`Self::upload_each`], with one band of columns in each buffer. A buffer is a row-major
    /// matrix of that band alone.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] if a band is empty or outside its matrix, or a matrix has a partial row.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_runtime::Band;
    ///
    /// # let gpu = limbwise_runtime::testing::device();
    /// let band = Band { matrix: &[1u32, 2, 3, 4, 5, 6], width: 3, columns: 1..3 };
    /// gpu.upload_bands(&[band], |_, buffer| {
    ///     buffer.download().map(|values| assert_eq!(values, [2, 3, 5, 6]))
    /// })?;
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn upload_bands<T: Plain, E: From<Error>>(
        &self,
        bands: &[Band<T>],
        take: impl FnMut(usize, Buffer<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pipeline = Pipeline::default();
        for &Band { matrix, width, ref columns } in bands {
            Error::check_range("end of a band", 1..=width, columns.end)?;
            Error::check_index("start of a band", columns.start, columns.end)?;
            let height = matrix.len() / width;
            Error::check_len("row-major matrix", height * width, matrix.len())?;
            let buffer = self.alloc(height * columns.len())?;
            let row_bytes = columns.len().saturating_mul(size_of::<T>());
            let chunks = matrix.chunks((SLOT_BYTES / row_bytes).max(1).saturating_mul(width));
            let chunks = chunks.map(|rows| {
                // The rows of a whole matrix are adjacent, so a chunk is one piece.
                let (stride, piece) = match columns.len() == width {
                    true => (rows.len(), 0..rows.len()),
                    false => (width, columns.clone()),
                };
                let pieces = rows.chunks(stride).map(move |row| bytes_of(&row[piece.clone()]));
                (rows.len() / width * row_bytes, pieces)
            });
            pipeline.push(buffer, chunks);
        }
        // Three quarters of the cores copy the rows almost as fast as all. The other cores are left to the
        // caller's threads, which would otherwise preempt a copy and delay its whole band.
        pipeline.run((3 * rayon::current_num_threads()).div_ceil(4), take)
    }
}

/// A range of a buffer that no thread has started to copy. The thread that takes it lists its pieces,
/// as a band may have millions.
struct Pending<'a> {
    buffer: usize,
    bytes: Range<usize>,
    pieces: Box<dyn Iterator<Item = &'a [u8]> + Send + 'a>,
}

struct Pipeline<'a, T> {
    /// A thread holds the read lock while it copies a chunk, so the write lock waits for those copies.
    buffers: Vec<RwLock<Option<Buffer<T>>>>,
    chunks: Mutex<VecDeque<Pending<'a>>>,
    failure: Mutex<Option<Error>>,
}

impl<T> Default for Pipeline<'_, T> {
    fn default() -> Self {
        Self { buffers: Vec::new(), chunks: Mutex::default(), failure: None.into() }
    }
}

impl<'a, T: Plain> Pipeline<'a, T> {
    const IS_PRESENT: &'static str = "a buffer is taken once, after its last chunk has started";

    /// Adds a buffer, with the size and the pieces of each of its chunks.
    fn push(
        &mut self,
        buffer: Buffer<T>,
        chunks: impl Iterator<Item = (usize, impl Iterator<Item = &'a [u8]> + Send + 'a)>,
    ) {
        let mut end = 0;
        self.chunks.get_mut().extend(chunks.map(|(size, pieces)| {
            end += size;
            Pending { buffer: self.buffers.len(), bytes: end - size..end, pieces: Box::new(pieces) }
        }));
        self.buffers.push(RwLock::new(Some(buffer)));
    }

    fn run<E: From<Error>>(
        &self,
        threads: usize,
        mut take: impl FnMut(usize, Buffer<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let helpers = threads.min(self.chunks.lock().len());
        // This thread copies too, so it never waits for a worker of a busy pool to start on a buffer.
        rayon::in_place_scope(|scope| {
            for _ in 1..helpers {
                scope.spawn(|_| self.copy_before(self.buffers.len()));
            }
            let taken =
                (0..self.buffers.len()).try_for_each(|index| take(index, self.finish(index)?));
            self.chunks.lock().clear();
            taken
        })
    }

    /// Copies chunks until none is left of the first `end` buffers.
    fn copy_before(&self, end: usize) {
        loop {
            let mut chunks = self.chunks.lock();
            let Some(chunk) = chunks.pop_front_if(|chunk| chunk.buffer < end) else { return };
            let buffer = self.buffers[chunk.buffer].read();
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

fn write<T: Plain>(buffer: &Buffer<T>, chunk: Pending) -> Result<()> {
    // The view is exclusive, because chunks do not overlap and no one else has the buffer yet.
    ViewMut(buffer.view().cast::<u8>()?.slice(chunk.bytes)?).write_parts(chunk.pieces)
}
