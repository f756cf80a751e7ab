//! Stored forms on the GPU, and their conversion to the types of TFHE-rs.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Device, Error, Plain, Result};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use tfhe::core_crypto::prelude::{
    CiphertextModulus, CiphertextModulusLog, GlweCiphertext, LweCiphertext, LweCiphertextCount,
    PolynomialSize, UnsignedInteger,
};
use tfhe::integer::ciphertext::DataKind;
use tfhe::{
    CompressedCiphertextList, CompressedSquashedNoiseCiphertextList, SquashedNoiseFheBool,
    SquashedNoiseFheInt, SquashedNoiseFheUint,
};

use super::ListShape;
use super::wire::{self, Glwe, Moduli, SquashedUnder, SquashedValue, transcode};
use crate::core::workspace::chunk_ranges;
use crate::integer::blocks::Format;
use crate::integer::graph::Form;
use crate::integer::integers::IntegerType;
use crate::integer::{Encoding, Signedness};
use crate::interop::tag;

/// The values that one list will have.
#[derive(Clone, Debug)]
pub(super) struct ListPlan {
    kinds: Vec<DataKind>,
    pub(super) blocks: usize,
}

impl ListPlan {
    pub(super) fn new(types: Vec<IntegerType>, form: Form, encoding: Encoding) -> Self {
        let data_kind = |&own: &IntegerType| {
            let width = NonZeroUsize::new(own.width(encoding)).expect("an integer has bits");
            match own.signedness {
                _ if own == IntegerType::BIT => DataKind::Boolean,
                Signedness::Unsigned => DataKind::Unsigned(width),
                Signedness::Signed => DataKind::Signed(width),
            }
        };
        let blocks = types.iter().map(|own| form.blocks(own.width(encoding))).sum();
        Self { kinds: types.iter().map(data_kind).collect(), blocks }
    }

    /// The number of blocks in each GLWE ciphertext.
    pub(super) fn glwes(&self, per_glwe: usize) -> impl Iterator<Item = usize> + use<> {
        chunk_ranges(0..self.blocks, per_glwe).map(|blocks| blocks.len())
    }
}

/// One result's part of the output of a run.
#[derive(Clone, Debug)]
pub(super) struct Output {
    pub(super) buffer: Arc<Buffer<u8>>,
    pub(super) bytes: Range<usize>,
    /// A stream on which the output is ready, and which has none of the key's later work.
    pub(super) transfers: Device,
    pub(super) format: Format,
    pub(super) lists: Vec<ListPlan>,
}

impl Output {
    /// Downloads ciphertexts of `words` words, and converts each list's `count` of them on all cores.
    fn convert<W: Plain, T: Send>(
        &self,
        words: usize,
        count: impl Fn(&ListPlan) -> usize,
        convert: impl Fn(&ListPlan, Vec<Vec<W>>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let own = self.buffer.slice(self.bytes.clone())?.on(&self.transfers);
        let mut ciphertexts = own.cast::<W>()?.download_chunks(words)?.into_iter();
        let take = |list| (list, ciphertexts.by_ref().take(count(list)).collect());
        let lists = Vec::from_iter(self.lists.iter().map(take));
        lists.into_par_iter().map(|(list, ciphertexts)| convert(list, ciphertexts)).collect()
    }

    /// Converts each list's GLWE ciphertexts, once TFHE-rs has dropped their unused bits and bodies.
    fn convert_lists<W: Plain + UnsignedInteger, T: Send>(
        &self,
        ListShape { glwe_dimension, polynomial_size, per_glwe, bits }: ListShape,
        convert: impl Fn(Vec<Glwe<W>>, Vec<DataKind>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let trim = |(words, bodies): (Vec<W>, _)| {
            let (size, modulus) =
                (PolynomialSize(polynomial_size), CiphertextModulus::new_native());
            let glwe = GlweCiphertext::from_container(words, size, modulus);
            Glwe::compress(&glwe, CiphertextModulusLog(bits), LweCiphertextCount(bodies))
        };
        let words = (glwe_dimension + 1) * polynomial_size;
        self.convert(
            words,
            |list| list.glwes(per_glwe).count(),
            |list, glwes| {
                convert(
                    glwes.into_iter().zip(list.glwes(per_glwe)).map(trim).collect(),
                    list.kinds.clone(),
                )
            },
        )
    }

    fn moduli(&self) -> Moduli {
        [self.format.encoding.message_modulus(), self.format.encoding.carry_modulus()]
    }
}

/// Compressed lists on a GPU, from [`Encrypted::compress`](crate::Encrypted::compress).
#[derive(Clone, Debug)]
pub struct Compressed {
    pub(super) output: Output,
    pub(super) shape: ListShape,
}

impl Compressed {
    /// Waits for the lists to be computed, and copies them to the host. They get the tag of the server
    /// key, and no re-randomisation metadata.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfHostMemory`] if the host has no room for the copy, and [`Error::Faulted`] if the
    /// GPU failed during earlier work.
    pub fn to_tfhe(&self) -> Result<Vec<CompressedCiphertextList>> {
        let Self { output, shape } = self;
        output.convert_lists(*shape, |glwes, kinds| {
            let format = (!glwes.is_empty()).then(|| wire::ListFormat {
                modulus: CiphertextModulus::new_native(),
                moduli: output.moduli(),
                pattern: output.format.pattern.into(),
                per_glwe: shape.per_glwe,
            });
            let metadata = vec![Default::default(); kinds.len()];
            let list = transcode(&wire::List { glwes, format, kinds })?;
            Ok(CompressedCiphertextList::from_raw_parts(list, tag(&output.format.tag), metadata))
        })
    }
}

/// Compressed lists of squashed integers on a GPU, from [`Pending::compress`](crate::Pending::compress).
#[derive(Clone, Debug)]
pub struct CompressedSquashed {
    pub(super) output: Output,
    pub(super) shape: ListShape,
}

impl CompressedSquashed {
    /// Waits for the lists to be computed, and copies them to the host, with the tag of the server key.
    ///
    /// # Errors
    ///
    /// Those of [`Compressed::to_tfhe`].
    pub fn to_tfhe(&self) -> Result<Vec<CompressedSquashedNoiseCiphertextList>> {
        let Self { output, shape } = self;
        output.convert_lists(*shape, |glwes, kinds| {
            let format = (!glwes.is_empty()).then(|| (output.moduli(), shape.per_glwe));
            transcode(&wire::SquashedList { glwes, format, kinds, tag: tag(&output.format.tag) })
        })
    }
}

/// Integers with squashed noise on a GPU, from [`Encrypted::squash_noise`](crate::Encrypted::squash_noise).
#[derive(Clone, Debug)]
pub struct Squashed {
    /// Each integer is one of its lists.
    pub(super) output: Output,
    /// The LWE size of a squashed block.
    pub(super) words: usize,
}

/// `SquashedNoiseFheUint`, `SquashedNoiseFheInt` or `SquashedNoiseFheBool` of TFHE-rs.
pub trait TfheSquashed: sealed::Sealed {}

impl<Integer: sealed::Sealed> TfheSquashed for Integer {}

mod sealed {
    pub trait Sealed: super::DeserializeOwned + Send {
        const KIND: &str;
    }
}

const UNSIGNED: &str = "an unsigned integer";
const SIGNED: &str = "a signed integer";
const BOOLEAN: &str = "a boolean";

impl sealed::Sealed for SquashedNoiseFheUint {
    const KIND: &str = UNSIGNED;
}

impl sealed::Sealed for SquashedNoiseFheInt {
    const KIND: &str = SIGNED;
}

impl sealed::Sealed for SquashedNoiseFheBool {
    const KIND: &str = BOOLEAN;
}

impl Squashed {
    /// Waits for the integers to be computed, and copies them to the host, with the tag of the server
    /// key.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `T` is for another kind of integer, and those of [`Compressed::to_tfhe`].
    pub fn to_tfhe<T: TfheSquashed>(&self) -> Result<Vec<T>> {
        let (moduli @ [base, _], bytes) = (self.output.moduli(), &self.output.format.tag);
        let block = |words, degree| wire::SquashedBlock {
            ciphertext: LweCiphertext::from_container(words, CiphertextModulus::new_native()),
            degree,
            moduli,
        };
        self.output.convert(
            self.words,
            |integer| integer.blocks,
            |integer, mut ciphertexts| {
                let (key, tag) = (SquashedUnder::SquashingKey, tag(bytes));
                let (kind, digits) = match integer.kinds[0] {
                    DataKind::Unsigned(digits) => (UNSIGNED, digits.get()),
                    DataKind::Signed(digits) => (SIGNED, digits.get()),
                    _ => (BOOLEAN, 1),
                };
                if kind != T::KIND {
                    return Err(Error::invalid("type to export as", kind, T::KIND));
                }
                if kind == BOOLEAN {
                    return transcode(&SquashedValue {
                        blocks: block(ciphertexts.remove(0), 1),
                        key,
                        tag,
                    });
                }
                let degrees =
                    chunk_ranges(0..digits, 2).map(|pair| base.pow(pair.len() as u32) - 1);
                let blocks = Vec::from_iter(
                    ciphertexts
                        .into_iter()
                        .zip(degrees)
                        .map(|(words, degree)| block(words, degree)),
                );
                transcode(&SquashedValue { blocks: (blocks, digits), key, tag })
            },
        )
    }
}
