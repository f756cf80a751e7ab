//! `shortint` ciphertexts.

use limbwise_runtime::{Error, Result};
use tfhe::core_crypto::prelude::{CiphertextModulus, LweCiphertext, PBSOrder};
use tfhe::shortint::atomic_pattern::AtomicPatternKind;
use tfhe::shortint::ciphertext::{Degree, NoiseLevel};
use tfhe::shortint::{CarryModulus, Ciphertext, MessageModulus};

use super::{check_native, standard_pattern};
use crate::blocks::Pattern;
use crate::{Blocks, Bounds, Encoding, ServerKey};

/// What an exported block says of its degree and its noise level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// What is known, which can save TFHE-rs bootstraps.
    Exact,
    /// Those of a fresh encryption, as `safe_deserialize_conformant` wants. Overstating them is
    /// safe. A block that may have a carry, or more noise, is refused.
    Conformant,
}

impl Blocks {
    /// Copies ciphertexts to a key's device, if they fit the key.
    pub fn from_tfhe(key: &ServerKey, ciphertexts: &[Ciphertext]) -> Result<Self> {
        let (mut words, mut bounds) = (Vec::new(), Vec::new());
        for block in ciphertexts {
            check_native("modulus of a ciphertext", block.ct.ciphertext_modulus())?;
            let pattern = match block.atomic_pattern {
                AtomicPatternKind::Standard(order) => {
                    standard_pattern("pattern of a ciphertext", order)?
                }
                AtomicPatternKind::KeySwitch32 => Pattern::Keyswitch32,
            };
            let encoding = Encoding::new(block.message_modulus.0, block.carry_modulus.0)?;
            key.format.check(block.ct.as_ref().len(), encoding, pattern)?;
            words.extend_from_slice(block.ct.as_ref());
            bounds.push(Bounds::new(block.degree.get(), block.noise_level().get()));
        }
        Self::upload(key, &words, &bounds)
    }

    /// Waits for the blocks, and copies them to the host.
    pub fn to_tfhe(&self, export: Export) -> Result<Vec<Ciphertext>> {
        let (encoding, words) = (self.format.encoding, self.words.download()?);
        let pattern = match self.format.pattern {
            Pattern::Standard => AtomicPatternKind::Standard(PBSOrder::KeyswitchBootstrap),
            Pattern::Keyswitch32 => AtomicPatternKind::KeySwitch32,
        };
        let block = |(words, &bounds): (&[u64], _)| {
            let Bounds { degree, noise } = export.state(bounds, encoding)?;
            Ok(Ciphertext::new(
                LweCiphertext::from_container(words.to_vec(), CiphertextModulus::new_native()),
                Degree::new(degree),
                NoiseLevel::NOMINAL * noise,
                MessageModulus(encoding.message_modulus()),
                CarryModulus(encoding.carry_modulus()),
                pattern,
            ))
        };
        words.chunks(self.format.words).zip(&self.bounds).map(block).collect()
    }
}

impl Export {
    fn state(self, bounds: Bounds, encoding: Encoding) -> Result<Bounds> {
        match self {
            Self::Exact => Ok(bounds),
            Self::Conformant if bounds.is_clean(encoding) => {
                Ok(Bounds::new(encoding.message_modulus() - 1, 1))
            }
            Self::Conformant => Err(Error::invalid(
                "block of a conformant export",
                "no carry and a noise level of at most 1",
                format_args!("degree {} and noise level {}", bounds.degree, bounds.noise),
            )),
        }
    }
}
