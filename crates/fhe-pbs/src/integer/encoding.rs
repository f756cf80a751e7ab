//! The encoding of small integers as torus plaintexts.

use std::fmt;

use limbwise_runtime::{Error, Result};

use crate::core::check::described;

/// The largest plaintext space. A LUT needs one coefficient for each value, and N is at most
/// 16,384.
const MAX_VALUES: u64 = 1 << 14;

/// The message modulus and the carry modulus of a block, as in TFHE-rs' `shortint`.
///
/// From the most significant bit down, a plaintext has a zero padding bit, the carry, the message,
/// and noise. A block's *value* is its message and its carry together.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::Encoding;
///
/// // TFHE-rs' default "2_2" sets have two message bits and two carry bits.
/// let encoding = Encoding::new(4, 4)?;
/// assert_eq!(encoding.message_modulus() * encoding.carry_modulus(), 16);
/// assert!(Encoding::new(3, 4).is_err());
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    message_modulus: u64,
    carry_modulus: u64,
}

impl Encoding {
    /// Creates an encoding from its two moduli.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless both are powers of two, and their product is at most 16,384.
    pub fn new(message_modulus: u64, carry_modulus: u64) -> Result<Self> {
        let encoding = Self { message_modulus, carry_modulus };
        let values = message_modulus.saturating_mul(carry_modulus);
        if values.is_power_of_two() && values <= MAX_VALUES {
            return Ok(encoding);
        }
        let expected = format_args!("powers of two with a product up to {MAX_VALUES}");
        Err(Error::invalid("moduli", expected, encoding))
    }

    /// The number of distinct messages.
    pub fn message_modulus(&self) -> u64 {
        self.message_modulus
    }

    /// The number of distinct carries.
    pub fn carry_modulus(&self) -> u64 {
        self.carry_modulus
    }

    /// The number of distinct values, which is the product of the two moduli.
    pub(crate) fn values(&self) -> u64 {
        self.message_modulus * self.carry_modulus
    }

    /// The number of a radix integer's bits in each block. It fails if there are none.
    pub(crate) fn message_bits(&self) -> Result<usize> {
        let check = Error::check_range("moduli for integers", 2..=MAX_VALUES, self.message_modulus);
        described(check, "a message modulus from 2 up")?;
        Ok(self.message_modulus.ilog2() as usize)
    }

    /// Checks that a block can hold two messages, with the first in the carry, as a bivariate LUT
    /// needs.
    pub(crate) fn check_pairs(&self) -> Result<()> {
        if self.carry_modulus < self.message_modulus {
            let expected = "a carry modulus no smaller than the message modulus";
            return Err(Error::invalid("moduli for a pair of messages", expected, self));
        }
        Ok(())
    }

    /// The value that is closest to a plaintext, with the padding bit above it.
    pub(crate) fn decode(&self, plaintext: u64) -> u64 {
        plaintext.wrapping_add(self.encode_halves(1)) / self.encode_halves(1) / 2
    }

    /// The plaintext of the value `halves / 2`.
    pub(crate) fn encode_halves(&self, halves: i64) -> u64 {
        (halves << (62 - self.values().ilog2())) as u64
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "message modulus {} and carry modulus {}",
            self.message_modulus, self.carry_modulus
        )
    }
}
