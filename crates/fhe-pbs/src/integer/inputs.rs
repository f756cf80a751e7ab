//! The inputs of a run: blocks in GPU memory, or blocks that it derives before its first wave.
//!
//! Decompression, expansion, random integers and the zeros of a re-randomisation all start from
//! *compact* ciphertexts on the host, in which LWE ciphertexts share a mask up to a rotation. They
//! differ in their [`Route`] from there. All samples of one route are one batch, whichever handles
//! they belong to.
#![expect(unsafe_code, reason = "kernel launches")]
#![cfg_attr(not(feature = "tfhe"), allow(dead_code, reason = "only TFHE-rs' keys have routes"))]

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use limbwise_runtime::{Device, Error, Launch, Program, Result, View, ViewMut, kernels, source};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::core::jobs::{Jobs, job};
use crate::core::workspace::{Arena, aligned_bytes, chunk_ranges, scaled};
use crate::core::{KeyswitchKey, THREADS};
use crate::integer::blocks::Format;
use crate::integer::pipeline::Pipeline;
use crate::integer::{Blocks, Bounds};

/// Mirrors `Sample` in `samples.cu`.
type Descriptor = [u64; 4];

kernels! {
    pub(crate) struct Kernels {
        fn expand_samples(
            outputs: *mut u64,
            words: *const u64,
            samples: *const Descriptor,
            dimension: u32,
        );
        fn add_constants(blocks: *mut u64, samples: *const Descriptor, words: u32, count: u32);
    }
}

pub(crate) fn program() -> Program {
    let program = Program::new(source!("integer/samples.cu"));
    program.with(crate::core::word::headers(64)).define("THREADS", THREADS)
}

/// The steps from a sample to a block: a keyswitch, a PBS, both or neither.
#[derive(Debug)]
pub(crate) struct Route {
    /// The format of the blocks.
    pub(crate) format: Format,
    pub(crate) device: Device,
    /// The LWE dimension of the samples.
    pub(crate) dimension: usize,
    pub(crate) keyswitch: Option<Arc<KeyswitchKey<u64>>>,
    pub(crate) bootstrap: Option<Bootstrap>,
    pub(crate) kernels: Kernels,
}

/// A PBS, with the LUTs that samples can choose from, as plaintexts.
#[derive(Debug)]
pub(crate) struct Bootstrap {
    pub(crate) pipeline: Pipeline,
    pub(crate) tables: Vec<Vec<u64>>,
}

type Words = Result<Vec<u64>>;

/// The masks and the bodies of compact ciphertexts. Some take the host a while, so a run computes
/// all that it needs in parallel.
pub(crate) struct Compact {
    len: usize,
    words: LazyLock<Words, Box<dyn FnOnce() -> Words + Send>>,
}

impl Compact {
    pub(crate) fn new(len: usize, words: impl FnOnce() -> Words + Send + 'static) -> Arc<Self> {
        Arc::new(Self { len, words: LazyLock::new(Box::new(words)) })
    }

    fn words(&self) -> Result<&[u64]> {
        let words = self.words.as_deref().map_err(Error::clone)?;
        Error::check_len("words of a compact ciphertext", self.len, words.len()).map(|()| words)
    }
}

/// One LWE ciphertext in a [`Compact`], and what its route does with it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    /// The indices of the first word of the shared mask, and of the body.
    pub(crate) mask: usize,
    pub(crate) body: usize,
    /// The sample's mask is X^`power` times each polynomial of 2^`log_size` words in the shared one.
    pub(crate) log_size: u32,
    pub(crate) power: usize,
    pub(crate) table: usize,
    /// A plaintext that is added at the end.
    pub(crate) constant: u64,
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
        aligned_bytes::<u64>(self.compacts().1) + aligned_bytes::<Descriptor>(self.len())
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
        let describe = |(compact, sample): &(Arc<Compact>, Sample)| {
            let Sample { mask, body, log_size, power, table, constant } = *sample;
            let tables = route.bootstrap.as_ref().map_or(1, |bootstrap| bootstrap.tables.len());
            assert!(mask + route.dimension <= compact.len && body < compact.len && table < tables);
            assert!(route.dimension.is_multiple_of(1 << log_size));
            let (_, first) = compacts[&Arc::as_ptr(compact).addr()];
            let [mask, body, power] = [first + mask, first + body, power].map(|index| index as u64);
            [mask, body, constant, power << 32 | 1 << log_size]
        };
        let (mut words, mut descriptors) = (arena.take(len)?, arena.take(self.len())?);
        words.write_parts(parts)?;
        descriptors.write(&Vec::from_iter(self.samples.iter().map(describe)))?;

        for chunk in chunk_ranges(0..self.len(), size) {
            let outputs = blocks.slice_mut(scaled(&chunk, route.format.words))?;
            let tables = self.samples[chunk.clone()].iter().map(|(_, sample)| sample.table);
            let descriptors = descriptors.view().slice(chunk)?;
            // SAFETY: `describe` has checked each sample.
            unsafe { route.run(outputs, words.view(), descriptors, tables, arena.reborrow())? };
        }
        Ok(())
    }
}

impl Route {
    fn bytes(&self, count: usize) -> usize {
        let keyswitch = self.keyswitch.as_ref().map_or(0, |key| {
            aligned_bytes::<u64>(count * (key.output_dimension() + 1)) + key.bytes(count)
        });
        let bootstrap = self.bootstrap.as_ref().map_or(0, |Bootstrap { pipeline, tables }| {
            let tables = aligned_bytes::<u64>(tables.len() * tables[0].len());
            aligned_bytes::<u64>(count) + tables + pipeline.bytes(count)
        });
        aligned_bytes::<u64>(count * (self.dimension + 1)) + keyswitch + bootstrap
    }

    /// # Safety
    ///
    /// Each descriptor must lie within `words`, and `choices` must have the index of a LUT for each.
    unsafe fn run(
        &self,
        mut blocks: ViewMut<u64>,
        words: View<u64>,
        descriptors: View<Descriptor>,
        choices: impl Iterator<Item = usize>,
        mut arena: Arena,
    ) -> Result<()> {
        let (stream, count) = (blocks.device(), descriptors.len());
        let mut samples = arena.take(count * (self.dimension + 1))?;
        let (launch, dimension) = (Launch::new(stream, count, THREADS), self.dimension as u32);
        // SAFETY: each thread block has a descriptor, and room for its ciphertext.
        unsafe {
            self.kernels.expand_samples(launch, &mut samples, words, descriptors, dimension)?
        };
        if let Some(key) = &self.keyswitch {
            let mut switched = arena.take(count * (key.output_dimension() + 1))?;
            key.run((&mut switched).into(), samples.view(), arena.reborrow())?;
            samples = switched;
        }
        let Some(Bootstrap { pipeline, tables }) = &self.bootstrap else {
            return blocks.copy_from(&samples);
        };

        let (mut jobs, mut entries) =
            (arena.take(count)?, arena.take(tables.len() * tables[0].len())?);
        jobs.write(&Vec::from_iter(choices.zip(0..).map(|(table, output)| job(table, output))))?;
        entries.write(&tables.concat())?;
        let launch = Launch::covering(stream, count, THREADS);
        // SAFETY: each job has a LUT and its own block, which `add_constants` then completes.
        unsafe {
            let jobs = Jobs::new(jobs.view(), entries.view(), tables[0].len(), 1);
            pipeline.run((&mut blocks).into(), samples.view(), jobs, arena)?;
            let words = self.format.words as u32;
            self.kernels.add_constants(launch, blocks, descriptors, words, count as u32)
        }
    }
}
