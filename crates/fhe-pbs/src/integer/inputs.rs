//! The inputs of a run: blocks in GPU memory, or blocks that it derives before its first wave.
//!
//! Decompression, expansion, random integers and the zeros of a re-randomisation all start from
//! *compact* ciphertexts on the host, in which LWE ciphertexts share a mask up to a rotation. They
//! differ in their [`Route`] from there. All samples of one route are one batch, whichever handles
//! they belong to.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use limbwise_runtime::{Error, Result, ViewMut};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::core::workspace::{Arena, aligned_bytes, chunk_ranges, scaled};
use crate::integer::route::{Route, Sample};
use crate::integer::{Blocks, Bounds};

type Words = Result<Vec<u64>>;

/// The masks and the bodies of compact ciphertexts. Some take the host a while, so a run computes
/// all that it needs in parallel.
pub(crate) struct Compact {
    len: usize,
    words: LazyLock<Words, Box<dyn FnOnce() -> Words + Send>>,
}

impl Compact {
    #[cfg_attr(
        not(feature = "tfhe"),
        expect(dead_code, reason = "only TFHE-rs has compact ciphertexts")
    )]
    pub(crate) fn new(len: usize, words: impl FnOnce() -> Words + Send + 'static) -> Arc<Self> {
        Arc::new(Self { len, words: LazyLock::new(Box::new(words)) })
    }

    fn words(&self) -> Result<&[u64]> {
        let words = self.words.as_deref().map_err(Error::clone)?;
        Error::check_len("words of a compact ciphertext", self.len, words.len()).map(|()| words)
    }
}

/// An integer that a run derives, with one sample for each block.
pub(crate) struct Derived {
    pub(crate) route: Arc<Route>,
    pub(crate) compact: Arc<Compact>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) bounds: Vec<Bounds>,
}

#[derive(Clone)]
pub(crate) enum Input {
    Stored(Blocks),
    Derived(Batch),
}

/// The blocks that a run derives by one route.
#[derive(Clone)]
pub(crate) struct Batch {
    route: Arc<Route>,
    samples: Vec<(Arc<Compact>, Sample)>,
}

impl Batch {
    pub(crate) fn new(route: &Arc<Route>) -> Self {
        Self { route: route.clone(), samples: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.samples.len()
    }

    pub(crate) fn bootstraps(&self) -> usize {
        if self.route.bootstrap.is_some() { self.len() } else { 0 }
    }

    /// The number of words in the derived blocks.
    pub(crate) fn words(&self) -> usize {
        self.len() * self.route.format.words
    }

    pub(crate) fn push(&mut self, integer: &Derived) {
        self.samples
            .extend(integer.samples.iter().map(|&sample| (integer.compact.clone(), sample)));
    }

    /// Keeps only the blocks at `indices`, and renumbers those.
    pub(crate) fn keep<'a>(&mut self, indices: impl Iterator<Item = &'a mut u32>) {
        let (mut numbers, mut kept) = (vec![None; self.len()], Vec::new());
        for index in indices {
            *index = *numbers[*index as usize].get_or_insert_with(|| {
                kept.push(self.samples[*index as usize].clone());
                kept.len() as u32 - 1
            });
        }
        self.samples = kept;
    }

    /// The distinct compact ciphertexts with their offsets in one array, and its length.
    fn compacts(&self) -> (IndexMap<usize, (&Compact, usize), FxBuildHasher>, usize) {
        let (mut compacts, mut len) = (IndexMap::default(), 0);
        for (compact, _) in &self.samples {
            compacts.entry(Arc::as_ptr(compact).addr()).or_insert_with(|| {
                len += compact.len;
                (&**compact, len - compact.len)
            });
        }
        (compacts, len)
    }

    /// The number of bytes that `run` takes from its arena for the whole batch.
    pub(crate) fn fixed_bytes(&self) -> usize {
        aligned_bytes::<u64>(self.compacts().1)
    }

    /// The number of further bytes that `run` takes for a chunk of `size` blocks.
    pub(crate) fn bytes(&self, size: usize) -> usize {
        self.route.bytes(size.min(self.len()))
    }

    pub(crate) fn run(
        &self,
        mut blocks: ViewMut<u64>,
        size: usize,
        mut arena: Arena,
    ) -> Result<()> {
        let (route, (compacts, len)) = (&*self.route, self.compacts());
        let all = Vec::from_iter(compacts.values());
        let parts: Vec<_> =
            all.par_iter().map(|(compact, _)| compact.words()).collect::<Result<_>>()?;
        let mut words = arena.take(len)?;
        words.write_parts(parts)?;

        let placed = |(compact, sample): &(Arc<Compact>, Sample)| {
            let (_, first) = compacts[&Arc::as_ptr(compact).addr()];
            Sample { mask: first + sample.mask, body: first + sample.body, ..*sample }
        };
        for chunk in chunk_ranges(0..self.len(), size) {
            let outputs = blocks.slice_mut(scaled(&chunk, route.format.words))?;
            let samples = Vec::from_iter(self.samples[chunk].iter().map(placed));
            route.run(outputs, words.view(), &samples, arena.reborrow())?;
        }
        Ok(())
    }
}
