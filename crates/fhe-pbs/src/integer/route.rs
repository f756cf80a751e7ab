//! Turns the samples of compact ciphertexts into blocks.
#![expect(unsafe_code, reason = "kernel launches")]

use std::sync::Arc;

use limbwise_runtime::{Device, Launch, Program, Result, View, ViewMut, kernels, source};

use crate::core::jobs::{Jobs, job};
use crate::core::workspace::{Arena, aligned_bytes, upload_lists};
use crate::core::{KeyswitchKey, THREADS};
use crate::integer::blocks::Format;
use crate::integer::pipeline::Pipeline;

/// The indices of a mask and of a body, the size of a polynomial, and a power of X. Mirrors `Sample` in
/// `samples.cu`.
type Descriptor = [u64; 4];

kernels! {
    pub(crate) struct Kernels {
        fn expand_samples(
            outputs: *mut u64,
            words: *const u64,
            samples: *const Descriptor,
            dimension: u32,
        );
        fn add_constants(blocks: *mut u64, constants: *const u64, words: u32, count: u32);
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

/// One LWE ciphertext in a compact one, and what its route does with it.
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

impl Route {
    /// The number of bytes that `run` takes from its arena for `count` samples.
    pub(super) fn bytes(&self, count: usize) -> usize {
        let lwes = |dimension: usize| aligned_bytes::<u64>(count * (dimension + 1));
        let expanded = |dimension| aligned_bytes::<Descriptor>(count) + lwes(dimension);
        let keyswitch = self.keyswitch.as_ref().map_or(0, |key| {
            lwes(key.output_dimension()) + expanded(key.output_dimension()) + key.bytes(count)
        });
        let bootstrap = self.bootstrap.as_ref().map_or(0, |Bootstrap { pipeline, tables }| {
            aligned_bytes::<u64>(2 * count + tables.len() * tables[0].len()) + pipeline.bytes(count)
        });
        expanded(self.dimension) + keyswitch + bootstrap
    }

    /// Derives one block from each sample of the compact ciphertexts in `words`.
    pub(super) fn run(
        &self,
        mut blocks: ViewMut<u64>,
        words: View<u64>,
        samples: &[Sample],
        mut arena: Arena,
    ) -> Result<()> {
        let describe =
            |own: &Sample| [own.mask, own.body, 1 << own.log_size, own.power].map(|n| n as u64);
        let descriptors = Vec::from_iter(samples.iter().map(describe));
        let inputs = match &self.keyswitch {
            Some(key) => self.switch(key, words, &descriptors, &mut arena)?,
            None => self.expand(words, &descriptors, self.dimension, &mut arena)?,
        };
        let Some(Bootstrap { pipeline, tables }) = &self.bootstrap else {
            return blocks.copy_from(&inputs);
        };

        assert!(samples.iter().all(|sample| sample.table < tables.len()));
        let jobs =
            Vec::from_iter(samples.iter().zip(0..).map(|(own, output)| job(own.table, output)));
        let constants = Vec::from_iter(samples.iter().map(|sample| sample.constant));
        let (entries, count) = (tables.concat(), samples.len());
        let mut lists = arena.take(2 * count + entries.len())?;
        let [jobs, constants, entries] = upload_lists(&mut lists, [&jobs, &constants, &entries])?;
        let launch = Launch::covering(blocks.device(), count, THREADS);
        // SAFETY: each job has a LUT, a constant and its own block.
        unsafe {
            let jobs = Jobs::new(jobs, entries, tables[0].len(), 1);
            pipeline.run((&mut blocks).into(), inputs.view(), jobs, arena)?;
            let words = self.format.words as u32;
            self.kernels.add_constants(launch, blocks, constants, words, count as u32)
        }
    }

    /// Expands and keyswitches samples. The two digits of a packed ciphertext share its keyswitch.
    fn switch<'a>(
        &self,
        key: &KeyswitchKey<u64>,
        words: View<u64>,
        descriptors: &[Descriptor],
        arena: &mut Arena<'a>,
    ) -> Result<ViewMut<'a, u64>> {
        let (groups, dimension) = (descriptors.chunk_by(PartialEq::eq), key.output_dimension());
        let distinct = Vec::from_iter(groups.clone().map(|group| group[0]));
        let inputs = self.expand(words, &distinct, self.dimension, arena)?;
        let mut switched = arena.take(distinct.len() * (dimension + 1))?;
        key.run((&mut switched).into(), inputs.view(), arena.reborrow())?;

        let copies = groups.zip((0..).step_by(dimension + 1)).flat_map(|(group, first)| {
            std::iter::repeat_n([first, first + dimension as u64, 1, 0], group.len())
        });
        self.expand(switched.view(), &Vec::from_iter(copies), dimension, arena)
    }

    fn expand<'a>(
        &self,
        words: View<u64>,
        descriptors: &[Descriptor],
        dimension: usize,
        arena: &mut Arena<'a>,
    ) -> Result<ViewMut<'a, u64>> {
        let (len, mask_len) = (words.len() as u64, dimension as u64);
        let fits = |&[mask, body, size, _]: &Descriptor| {
            mask + mask_len <= len && body < len && mask_len.is_multiple_of(size)
        };
        assert!(descriptors.iter().all(fits), "a sample lies within its compact ciphertext");
        let mut uploaded = arena.take(descriptors.len())?;
        uploaded.write(descriptors)?;
        let mut lwes = arena.take(descriptors.len() * (dimension + 1))?;
        let launch = Launch::new(lwes.device(), descriptors.len(), THREADS);
        // SAFETY: each thread block has a descriptor that fits `words`, and room for its ciphertext.
        unsafe {
            self.kernels.expand_samples(
                launch,
                &mut lwes,
                words,
                uploaded.view(),
                dimension as u32,
            )?
        };
        Ok(lwes)
    }
}
