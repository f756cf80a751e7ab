//! Conversions from and to the keys and ciphertexts of TFHE-rs. No other module depends on TFHE-rs.

mod blocks;
mod clear;
mod integers;
mod keys;
mod stored;

use std::panic::{AssertUnwindSafe, catch_unwind};

use limbwise_runtime::{Error, Result};
use tfhe::Tag;
use tfhe::core_crypto::prelude::{CiphertextModulus, PBSOrder, UnsignedInteger};
use tfhe::shortint::atomic_pattern::AtomicPatternKind;

pub use self::blocks::Export;
pub use self::integers::TfheInteger;
pub use self::keys::TfheKey;
pub(crate) use self::stored::StoredKeys;
pub use self::stored::{Compressed, CompressedSquashed, Pending, Squashed, TfheSquashed};
use crate::integer::blocks::AtomicPattern;

fn check_native<W: UnsignedInteger>(
    what: &'static str,
    modulus: CiphertextModulus<W>,
) -> Result<()> {
    if modulus.is_native_modulus() {
        return Ok(());
    }
    Err(Error::invalid(what, format_args!("2^{}", W::BITS), modulus.get_custom_modulus()))
}

fn standard_pattern(what: &'static str, order: PBSOrder) -> Result<AtomicPattern> {
    match order {
        PBSOrder::KeyswitchBootstrap => Ok(AtomicPattern::Standard),
        PBSOrder::BootstrapKeyswitch => {
            Err(Error::invalid(what, "a keyswitch and then a bootstrap", "the other order"))
        }
    }
}

impl TryFrom<AtomicPatternKind> for AtomicPattern {
    type Error = Error;

    fn try_from(kind: AtomicPatternKind) -> Result<Self> {
        match kind {
            AtomicPatternKind::Standard(order) => {
                standard_pattern("pattern of a ciphertext", order)
            }
            AtomicPatternKind::KeySwitch32 => Ok(Self::Keyswitch32),
        }
    }
}

impl From<AtomicPattern> for AtomicPatternKind {
    fn from(pattern: AtomicPattern) -> Self {
        match pattern {
            AtomicPattern::Standard => Self::Standard(PBSOrder::KeyswitchBootstrap),
            AtomicPattern::Keyswitch32 => Self::KeySwitch32,
        }
    }
}

fn tag(bytes: &[u8]) -> Tag {
    let mut tag = Tag::default();
    tag.set_data(bytes);
    tag
}

/// Turns a panic of TFHE-rs into an error. TFHE-rs deserialises a value without validating it, and
/// panics later if its lengths contradict each other.
fn catch_malformed<T>(what: &'static str, read: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| malformed(what))
}

fn malformed(what: &'static str) -> Error {
    Error::invalid(what, "one whose lengths fit its parameters", "a damaged one")
}
