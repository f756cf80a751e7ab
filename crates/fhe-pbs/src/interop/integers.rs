//! Imports and exports TFHE-rs' radix ciphertexts, `FheUint`, `FheInt` and booleans.

use std::ops::Deref;

use limbwise_runtime::{Error, Result};
use tfhe::integer::ciphertext::{DataKind, Expandable};
use tfhe::integer::{BooleanBlock, IntegerCiphertext, RadixCiphertext, SignedRadixCiphertext};
use tfhe::prelude::Tagged;
use tfhe::shortint::Ciphertext;
use tfhe::shortint::ciphertext::Degree;
use tfhe::{
    FheBool, FheInt, FheIntId, FheIntegerType, FheUint, FheUintId, ReRandomizationMetadata,
};

use crate::Export;
use crate::core::check::{at_least, described, in_range};
use crate::integer::integers::IntegerType;
use crate::integer::{Blocks, Encrypted, Integers, ServerKey, Signedness};

/// An encrypted integer type of TFHE-rs: `FheUint`, `FheInt`, `RadixCiphertext` or
/// `SignedRadixCiphertext`. `FheBool` and `BooleanBlock` count as integers of type `u1`.
pub trait TfheInteger: sealed::Sealed {}

impl<Integer: sealed::Sealed> TfheInteger for Integer {}

mod sealed {
    use super::*;

    pub trait Sealed {
        const SIGNEDNESS: Signedness;
        /// The largest degree of a block, if the type allows less than a whole message.
        const DEGREE: Option<u64> = None;
        /// The width in bits, if the type fixes it.
        fn bits() -> Option<usize>;
        /// Borrows the blocks, where TFHE-rs allows that.
        fn radix(&self) -> impl Deref<Target: IntegerCiphertext>;
        fn from_parts(blocks: Vec<Ciphertext>, tag: &[u8]) -> Self;
    }

    macro_rules! integers {
        ($($signedness:ident: $radix:ident, $typed:ident<$id:ident>;)*) => {$(
            impl Sealed for $radix {
                const SIGNEDNESS: Signedness = Signedness::$signedness;

                fn bits() -> Option<usize> {
                    None
                }

                fn radix(&self) -> impl Deref<Target: IntegerCiphertext> {
                    self
                }

                fn from_parts(blocks: Vec<Ciphertext>, _: &[u8]) -> Self {
                    Self::from_blocks(blocks)
                }
            }

            impl<Id: $id> Sealed for $typed<Id> {
                const SIGNEDNESS: Signedness = Signedness::$signedness;

                fn bits() -> Option<usize> {
                    Some(Id::num_bits())
                }

                fn radix(&self) -> impl Deref<Target: IntegerCiphertext> {
                    self.on_cpu()
                }

                fn from_parts(blocks: Vec<Ciphertext>, bytes: &[u8]) -> Self {
                    let (radix, tag) = ($radix::from_blocks(blocks), crate::interop::tag(bytes));
                    Self::from_raw_parts(radix, Id::default(), tag, ReRandomizationMetadata::default())
                }
            }
        )*};
    }

    integers! {
        Unsigned: RadixCiphertext, FheUint<FheUintId>;
        Signed: SignedRadixCiphertext, FheInt<FheIntId>;
    }

    macro_rules! booleans {
        ($($truth:ident: $with_tag:expr;)*) => {$(
            impl Sealed for $truth {
                const SIGNEDNESS: Signedness = Signedness::Unsigned;
                const DEGREE: Option<u64> = Some(1);

                fn bits() -> Option<usize> {
                    Some(1)
                }

                fn radix(&self) -> impl Deref<Target: IntegerCiphertext> {
                    Box::new(RadixCiphertext::from(vec![self.clone().into_raw_parts()]))
                }

                fn from_parts(blocks: Vec<Ciphertext>, tag: &[u8]) -> Self {
                    let truth = Self::from_expanded_blocks(blocks, DataKind::Boolean);
                    $with_tag(truth.expect("one bit is one block"), tag)
                }
            }
        )*};
    }

    booleans! {
        BooleanBlock: |truth, _| truth;
        FheBool: |mut truth: FheBool, tag| {
            truth.tag_mut().set_data(tag);
            truth
        };
    }
}

impl Integers {
    /// Copies TFHE-rs integers to the key's device. Their bounds are read as in
    /// [`Blocks::from_tfhe`].
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the list is empty, the integers differ in width, the width is not
    ///   from 1 to 4,096 bits, or a block does not match the key.
    /// - [`Error::OutOfMemory`] if the integers do not fit on the device.
    pub fn from_tfhe<T: TfheInteger>(key: &ServerKey, integers: &[T]) -> Result<Self> {
        let integers = Vec::from_iter(integers.iter().map(T::radix));
        at_least("integers", 1, integers.len())?;
        let block_bits = key.encoding().message_bits()?;
        let kind = kind_of::<T>(integers[0].blocks().len() * block_bits)?;
        let blocks = integers.iter().flat_map(|integer| integer.blocks());
        let blocks = Blocks::import(key, blocks, kind.fresh_degree(key.encoding()))?;
        let width = kind.width(key.encoding());
        for integer in &integers {
            let check = Error::check_len("blocks of an integer", width, integer.blocks().len());
            described(check, format_args!("{width}, for {kind}"))?;
        }
        Self::new(blocks, kind)
    }

    /// Waits for the integers to be computed, and copies them to the host as the TFHE-rs type `T`.
    ///
    /// An `FheUint`, `FheInt` or `FheBool` gets the tag of the server key, as a result of TFHE-rs
    /// does. A radix ciphertext has only whole blocks, so TFHE-rs counts any spare bits as part of
    /// the integer.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `T` has another width or signedness, or if `T` is a boolean and a
    /// degree exceeds 1. The errors of [`Blocks::to_tfhe`] apply too.
    pub fn to_tfhe<T: TfheInteger>(&self, export: Export) -> Result<Vec<T>> {
        let wanted = kind_of::<T>(self.bits())?;
        if wanted != self.kind {
            return Err(Error::invalid("type to export as", self.kind, wanted));
        }
        let mut blocks = self.blocks.to_tfhe(export)?;
        if let Some(max) = T::DEGREE {
            for (block, bounds) in blocks.iter_mut().zip(self.blocks.bounds()) {
                in_range("degree of a truth value", bounds.degree, 0..=max)?;
                block.degree = block.degree.min(Degree::new(max));
            }
        }
        let (mut blocks, tag) = (blocks.into_iter(), &self.blocks.format.tag);
        let integer = |_| T::from_parts(blocks.by_ref().take(self.width()).collect(), tag);
        Ok((0..self.len()).map(integer).collect())
    }
}

impl Encrypted {
    /// Copies TFHE-rs integers to the key's device, as [`Integers::from_tfhe`] does. If that fails,
    /// the handle holds the error.
    pub fn from_tfhe<T: TfheInteger>(key: &ServerKey, integers: &[T]) -> Self {
        Integers::from_tfhe(key, integers).map_or_else(|error| Self(Err(error)), Self::from)
    }
}

fn kind_of<T: TfheInteger>(radix_bits: usize) -> Result<IntegerType> {
    IntegerType::new(T::bits().unwrap_or(radix_bits), T::SIGNEDNESS)
}
