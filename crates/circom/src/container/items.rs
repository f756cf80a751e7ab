//! Reads the long arrays of a section, and parses them on all cores.

use std::io::Read;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Section;
use crate::{Error, Result};

/// Long arrays are read this many bytes at a time, so that a batch is parsed from the L3 cache.
const BATCH: usize = 4 << 20;

/// A parallel task parses at least this many items.
const MIN_ITEMS: usize = 512;

/// Takes the index of a batch's first item, and the bytes of its items.
type Consume<'a> = dyn FnMut(usize, &[u8]) -> Result<()> + Send + 'a;

impl<R: Read> Section<'_, R> {
    /// Reads `count` items as [`Self::item`] does, and parses them in parallel.
    pub(crate) fn items<T: Default + Send>(
        &mut self,
        count: usize,
        size: usize,
        parse: impl Fn(&[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        self.items_from(0, count, size, parse)
    }

    /// The same as [`Self::items`], where errors number the items from `first`.
    pub(crate) fn items_from<T: Default + Send>(
        &mut self,
        first: usize,
        count: usize,
        size: usize,
        parse: impl Fn(&[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        self.check_room(count, size)?;
        let (mut items, name) = (self.reserve(count)?, self.name);
        self.batches(count, size, &mut |start, batch| {
            let Some(bad) = parse_into(&mut items, batch.par_chunks(size), &parse) else {
                return Ok(());
            };
            Err(Error::NotBelowModulus { what: format!("entry {} of {name}", first + start + bad) })
        })?;
        Ok(items)
    }

    /// Returns an empty vector with room for `count` items of this section.
    pub(crate) fn reserve<T>(&self, count: usize) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let too_many = |_| Error::OutOfMemory { what: self.name, count };
        items.try_reserve_exact(count).map_err(too_many)?;
        Ok(items)
    }

    /// Reads `count` items of `size` bytes in batches. rayon's threads consume each batch while the
    /// calling thread, which alone may use the reader, reads the next.
    pub(crate) fn batches(
        &mut self,
        count: usize,
        size: usize,
        consume: &mut Consume,
    ) -> Result<()> {
        let step = BATCH / size;
        let mut read = |start: usize, batch: &mut Vec<u8>| {
            let len = count.saturating_sub(start).min(step) * size;
            batch.resize(len, 0);
            self.fill(batch)
        };
        let (mut batch, mut next) = (Vec::new(), Vec::new());
        read(0, &mut batch)?;
        for start in (0..count).step_by(step) {
            if start + step >= count {
                return consume(start, &batch);
            }
            let mut consumed = Ok(());
            let read_ahead = rayon::in_place_scope(|scope| {
                scope.spawn(|_| consumed = consume(start, &batch));
                read(start + step, &mut next)
            });
            consumed.and(read_ahead)?;
            mem::swap(&mut batch, &mut next);
        }
        Ok(())
    }
}

/// Appends the parsed form of each encoding to `items`, or a default if it does not parse. Returns
/// the index of the first encoding that does not.
pub(crate) fn parse_into<'a, T: Default + Send>(
    items: &mut impl ParallelExtend<T>,
    encodings: impl IndexedParallelIterator<Item = &'a [u8]>,
    parse: impl Fn(&[u8]) -> Option<T> + Sync,
) -> Option<usize> {
    let first_bad = AtomicUsize::new(usize::MAX);
    // Touching fresh pages takes longer than parsing, so all cores share the writes too.
    items.par_extend(encodings.enumerate().with_min_len(MIN_ITEMS).map(|(index, bytes)| {
        parse(bytes).unwrap_or_else(|| {
            first_bad.fetch_min(index, Ordering::Relaxed);
            T::default()
        })
    }));
    Some(first_bad.into_inner()).filter(|&index| index != usize::MAX)
}
