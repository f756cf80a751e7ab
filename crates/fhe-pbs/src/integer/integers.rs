//! Batches of radix integers.

use std::fmt;

use limbwise_runtime::{Error, Result};
use num_bigint::BigInt;

use crate::core::check::in_range;
use crate::integer::{Blocks, ClearInteger, Encoding};

/// The widest integer is twice as wide as TFHE-rs' widest type, so that full products fit.
const MAX_BITS: usize = 4096;

/// Whether an integer is unsigned, or signed in two's complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// The integer is unsigned, like `u64`.
    Unsigned,
    /// The integer is signed, like `i64`.
    Signed,
}

/// The width and the signedness of an integer, such as `u64` or `i13`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct IntegerType {
    pub(crate) bits: usize,
    pub(crate) signedness: Signedness,
}

impl IntegerType {
    /// `u1`, the type of booleans.
    pub(crate) const BIT: Self = Self { bits: 1, signedness: Signedness::Unsigned };

    pub(crate) fn new(bits: usize, signedness: Signedness) -> Result<Self> {
        Ok(Self { bits: in_range("bits of an integer", bits, 1..=MAX_BITS)?, signedness })
    }

    /// The type of a clear integer.
    pub(crate) fn of<T: ClearInteger>() -> Self {
        let signedness = if T::IS_SIGNED { Signedness::Signed } else { Signedness::Unsigned };
        Self { bits: T::BITS, signedness }
    }

    /// The type of an intermediate result, which may be wider than any that a caller can name.
    pub(crate) fn with_bits(self, bits: usize) -> Self {
        Self { bits, ..self }
    }

    /// The number of blocks in an integer. The encoding must have message bits.
    pub(crate) fn width(self, encoding: Encoding) -> usize {
        self.bits.div_ceil(encoding.message_modulus().ilog2() as usize)
    }

    /// The degree of each block of a fresh encryption.
    pub(crate) fn fresh_degree(self, encoding: Encoding) -> u64 {
        if self == Self::BIT { 1 } else { encoding.message_modulus() - 1 }
    }

    /// Checks that a clear value lies in the range of this type.
    pub(crate) fn check_value(self, what: &'static str, value: &BigInt) -> Result<()> {
        let signed = self.signedness == Signedness::Signed;
        let above = value >> (self.bits - usize::from(signed));
        let fits = above == BigInt::ZERO || signed && above == BigInt::from(-1);
        fits.then_some(())
            .ok_or_else(|| Error::invalid(what, format_args!("a value of {self}"), value))
    }
}

impl fmt::Display for IntegerType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.signedness == Signedness::Signed { 'i' } else { 'u' }, self.bits)
    }
}

/// A batch of encrypted radix integers of one type, on a GPU. To compute on them, convert them to an
/// [`Encrypted`](crate::Encrypted), or pass them to a method of [`ServerKey`](crate::ServerKey).
/// Clones share their GPU memory.
///
/// Each integer is a sequence of blocks, the least significant first, whose values are its digits
/// in the base of the message modulus. A block's carry counts towards the next block, and anything
/// above the integer's width is ignored. If the last block has spare bits, a result fills them with
/// zeros or with its sign.
///
/// The representation is that of Bergerat et al., [Parameter Optimization and Larger Precision for
/// (T)FHE](https://eprint.iacr.org/2022/704), 2023.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Export, Integers, Signedness};
/// use tfhe::FheInt8;
/// use tfhe::prelude::*;
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (client, key) = toy::keys()?;
/// let integers = Integers::from_tfhe(&key, &[-5i8, 7].map(|x| FheInt8::encrypt(x, &client)))?;
/// assert_eq!((integers.len(), integers.bits()), (2, 8));
/// assert_eq!(integers.signedness(), Signedness::Signed);
///
/// let negated: Vec<FheInt8> = key.neg(&integers)?.run()?.to_tfhe(Export::Exact)?;
/// assert_eq!(Vec::<i8>::from_iter(negated.iter().map(|x| x.decrypt(&client))), [5, -7]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Integers {
    pub(crate) blocks: Blocks,
    pub(crate) kind: IntegerType,
}

impl Integers {
    /// Reads `blocks` as integers of `bits` bits. Each integer takes the fewest blocks whose messages
    /// hold that many bits.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `bits` is not from 1 to 4,096, the message modulus is 1, or the blocks
    /// end in a partial integer.
    pub fn from_blocks(blocks: &Blocks, bits: usize, signedness: Signedness) -> Result<Self> {
        Self::new(blocks.clone(), IntegerType::new(bits, signedness)?)
    }

    pub(crate) fn new(blocks: Blocks, kind: IntegerType) -> Result<Self> {
        blocks.format.encoding.message_bits()?;
        let width = kind.width(blocks.format.encoding);
        if !blocks.len().is_multiple_of(width) {
            let expected = format_args!("{width} for each {kind}");
            return Err(Error::invalid("blocks of the integers", expected, blocks.len()));
        }
        Ok(Self { blocks, kind })
    }

    /// The number of integers.
    pub fn len(&self) -> usize {
        self.blocks.len() / self.width()
    }

    /// Whether the batch has no integers.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The width of each integer, in bits.
    pub fn bits(&self) -> usize {
        self.kind.bits
    }

    /// Whether the integers are signed.
    pub fn signedness(&self) -> Signedness {
        self.kind.signedness
    }

    /// The blocks of all integers, one integer after another.
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// The number of blocks in each integer.
    pub(crate) fn width(&self) -> usize {
        self.kind.width(self.blocks.format.encoding)
    }
}
