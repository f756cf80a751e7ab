//! Compression and noise squashing, on the blocks of all results of a run at once.

use std::fmt::Debug;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Plain, Result, View, ViewMut};

use super::ListShape;
use crate::core::workspace::{Arena, aligned_bytes, chunk_ranges, scaled};
use crate::core::{PackingKey, WideBootstrapKey};
use crate::integer::ServerKey;
use crate::integer::operation::Sink;
use crate::integer::pipeline::Switch;

#[derive(Debug)]
pub(crate) struct Compression<W> {
    pub(in crate::interop) key: PackingKey<W>,
    pub(in crate::interop) shape: ListShape,
}

/// The usual keyswitch, and then a PBS through the identity into the modulus 2^128.
#[derive(Debug)]
pub(crate) struct Squashing {
    /// The LWE size of a block.
    input_words: usize,
    switch: Arc<dyn Switch>,
    key: WideBootstrapKey,
    identity: Buffer<u128>,
}

impl Squashing {
    pub(in crate::interop) fn new(server: &ServerKey, key: WideBootstrapKey) -> Result<Self> {
        let (encoding, size) = (server.encoding(), key.parameters().polynomial_size() as u64);
        // The boxes are centred, so the last half box belongs to the value zero.
        let box_len = size / encoding.values();
        let value = |index| ((index + box_len / 2) / box_len % encoding.values()) as i64;
        let identity =
            (0..size).map(|index| u128::from(encoding.encode_halves(2 * value(index))) << 64);
        let identity = server.device().upload(&Vec::from_iter(identity))?;
        Ok(Self {
            input_words: server.format.words,
            switch: server.pipeline.switch.clone(),
            key,
            identity,
        })
    }

    pub(super) fn output_words(&self) -> usize {
        self.key.parameters().output_dimension() + 1
    }

    fn bytes(&self, count: usize) -> usize {
        self.switch.bytes_with(count, self.key.parameters(), self.key.bytes(count))
    }

    fn run(&self, outputs: ViewMut<u128>, blocks: View<u64>, mut arena: Arena) -> Result<()> {
        let count = blocks.len() / self.input_words;
        let powers = self.switch.powers(blocks, count, self.key.parameters(), &mut arena)?;
        self.key.rotate(outputs, powers.view(), self.identity.view(), arena)
    }
}

/// Gives one squashed LWE ciphertext for each of `count` blocks.
pub(super) struct Squash {
    pub(super) key: Arc<Squashing>,
    pub(super) count: usize,
}

impl Sink for Squash {
    fn output_bytes(&self) -> usize {
        self.count * self.key.output_words() * size_of::<u128>()
    }

    fn bootstraps(&self) -> usize {
        self.count
    }

    fn bytes(&self, size: usize) -> usize {
        self.key.bytes(size)
    }

    fn run(
        &self,
        output: ViewMut<u8>,
        blocks: View<u64>,
        size: usize,
        mut arena: Arena,
    ) -> Result<()> {
        let (key, mut output) = (&self.key, output.cast()?);
        chunk_ranges(0..self.count, size).try_for_each(|chunk| {
            let blocks = blocks.slice(scaled(&chunk, key.input_words))?;
            key.run(output.slice_mut(scaled(&chunk, key.output_words()))?, blocks, arena.reborrow())
        })
    }
}

/// Gives the GLWE ciphertexts of lists, from the blocks themselves or from their squashed forms.
pub(super) struct Compress<W> {
    squashing: Option<Arc<Squashing>>,
    compression: Arc<Compression<W>>,
    starts: Vec<u32>,
}

impl<W: Plain + Debug> Compress<W> {
    /// `counts` has the number of blocks in each GLWE ciphertext.
    pub(super) fn new(
        squashing: Option<Arc<Squashing>>,
        compression: Arc<Compression<W>>,
        counts: &[usize],
    ) -> Result<Self> {
        Ok(Self { starts: compression.key.starts(counts)?, squashing, compression })
    }

    fn count(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }
}

impl<W: Plain + Debug> Sink for Compress<W> {
    fn output_bytes(&self) -> usize {
        (self.starts.len() - 1) * self.compression.key.parameters().output_len() * size_of::<W>()
    }

    fn bootstraps(&self) -> usize {
        if self.squashing.is_some() { self.count() } else { 0 }
    }

    fn bytes(&self, size: usize) -> usize {
        let packing = self.compression.key.bytes(size);
        self.squashing.as_ref().map_or(packing, |key| {
            aligned_bytes::<u128>(size * key.output_words()) + packing.max(key.bytes(size))
        })
    }

    fn run(
        &self,
        output: ViewMut<u8>,
        blocks: View<u64>,
        size: usize,
        mut arena: Arena,
    ) -> Result<()> {
        let mut glwes = output.cast::<W>()?;
        glwes.zero()?;
        for chunk in chunk_ranges(0..self.count(), size) {
            let blocks = blocks.slice(scaled(&chunk, blocks.len() / self.count()))?;
            let (mut arena, mut squashed) = (arena.reborrow(), None);
            if let Some(key) = &self.squashing {
                let outputs = squashed.insert(arena.take(chunk.len() * key.output_words())?);
                key.run(outputs.into(), blocks, arena.reborrow())?;
            }
            let inputs = squashed.as_ref().map_or(blocks.cast(), |squashed| squashed.view().cast());
            self.compression.key.add((&mut glwes).into(), inputs?, chunk, &self.starts, arena)?;
        }
        Ok(())
    }
}
