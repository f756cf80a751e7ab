//! Writes a container, and encodes the values in its sections.

use std::io::{BufWriter, Write};
use std::ops::Range;

use ark_ec::AffineRepr;
use ark_ff::{BigInteger, Field, PrimeField};
use rayon::prelude::*;

use super::FileField;
use crate::{Error, Result};

/// One parallel task encodes this many items.
const TASK: usize = 1 << 12;
/// This many items are encoded before any of them is written.
const BATCH: usize = 64 * TASK;

/// Writes a container whose sections are given as `(id, contents)`, and flushes the writer.
///
/// # Errors
///
/// [`Error::Io`] if the writer fails.
pub fn write(
    writer: impl Write,
    magic: &[u8; 4],
    version: u32,
    sections: &[(u32, Vec<u8>)],
) -> Result<()> {
    let mut file = Writer::new(writer, magic, version, sections.len())?;
    sections.iter().try_for_each(|(id, contents)| file.section(*id, contents))?;
    file.finish()
}

/// Writes a container section by section, so that no large file has to be in memory.
pub(crate) struct Writer<W: Write>(BufWriter<W>);

impl<W: Write> Writer<W> {
    pub(crate) fn new(writer: W, magic: &[u8; 4], version: u32, sections: usize) -> Result<Self> {
        let mut file = Self(BufWriter::new(writer));
        file.bytes(&[&magic[..], &words([version]), &counts([sections])?].concat())?;
        Ok(file)
    }

    /// Starts a section. The caller must then write exactly `len` bytes.
    pub(crate) fn begin(&mut self, id: u32, len: usize) -> Result<()> {
        self.bytes(&id.to_le_bytes())?;
        self.bytes(&(len as u64).to_le_bytes())
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.write_all(bytes)?)
    }

    /// Writes `count` items. All cores share the calls to `encode`, each with a range of the items.
    pub(crate) fn items(
        &mut self,
        count: usize,
        encode: impl Fn(Range<usize>) -> Vec<u8> + Sync,
    ) -> Result<()> {
        for batch in (0..count).step_by(BATCH) {
            let starts = (batch..count.min(batch + BATCH)).into_par_iter().step_by(TASK);
            let parts: Vec<_> =
                starts.map(|start| encode(start..count.min(start + TASK))).collect();
            parts.iter().try_for_each(|part| self.bytes(part))?;
        }
        Ok(())
    }

    pub(crate) fn elements<F: FileField>(&mut self, values: &[F]) -> Result<()> {
        self.items(values.len(), |range| montgomery(values[range].iter().copied()))
    }

    pub(crate) fn points<P>(&mut self, list: &[P]) -> Result<()>
    where
        P: AffineRepr<BaseField: Field<BasePrimeField: FileField>>,
    {
        self.items(list.len(), |range| points(&list[range]))
    }

    pub(crate) fn section(&mut self, id: u32, contents: &[u8]) -> Result<()> {
        self.begin(id, contents.len())?;
        self.bytes(contents)
    }

    pub(crate) fn points_section<P>(&mut self, id: u32, list: &[P]) -> Result<()>
    where
        P: AffineRepr<BaseField: Field<BasePrimeField: FileField>>,
    {
        self.begin(id, list.len() * 2 * size_of::<P::BaseField>())?;
        self.points(list)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

/// Encodes 32-bit integers, such as counts and signal indices.
pub fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Encodes lengths as [`words`], and refuses a length that needs more than 32 bits.
pub(crate) fn counts<const N: usize>(counts: [usize; N]) -> Result<Vec<u8>> {
    let narrow = |count: usize| {
        u32::try_from(count).map_err(|_| Error::invalid("a count", "less than 2^32", count))
    };
    counts.into_iter().map(narrow).collect::<Result<Vec<_>>>().map(words)
}

/// Encodes a field as a header names it: the size of an element in bytes, then the modulus.
pub fn modulus<F: PrimeField>() -> Vec<u8> {
    let modulus = F::MODULUS.to_bytes_le();
    [words([modulus.len() as u32]), modulus].concat()
}

/// Encodes field elements as plain integers, as a `.wtns` stores them.
pub fn canonical<F: PrimeField>(values: impl IntoIterator<Item = F>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in values {
        bytes.extend(value.into_bigint().as_ref().iter().flat_map(|limb| limb.to_le_bytes()));
    }
    bytes
}

/// Encodes field elements in Montgomery form, as a `.zkey` stores them.
pub fn montgomery<F: FileField>(values: impl IntoIterator<Item = F>) -> Vec<u8> {
    let values = values.into_iter();
    let mut bytes = Vec::with_capacity(values.size_hint().0 * size_of::<F>());
    values.for_each(|value| value.append_montgomery_bytes(&mut bytes));
    bytes
}

/// Encodes affine points as x and then y in Montgomery form. The point at infinity is all zeros.
pub fn points<P>(points: &[P]) -> Vec<u8>
where
    P: AffineRepr<BaseField: Field<BasePrimeField: FileField>>,
{
    let mut bytes = Vec::with_capacity(size_of_val(points));
    for (x, y) in points.iter().map(|point| point.xy().unwrap_or_default()) {
        let parts = x.to_base_prime_field_elements().chain(y.to_base_prime_field_elements());
        parts.for_each(|part| part.append_montgomery_bytes(&mut bytes));
    }
    bytes
}
