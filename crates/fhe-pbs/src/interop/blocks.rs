//! Imports and exports TFHE-rs' `shortint` ciphertexts.

use limbwise_runtime::{Error, Result};
use tfhe::core_crypto::prelude::{CiphertextModulus, LweCiphertext};
use tfhe::shortint::ciphertext::{Degree, NoiseLevel};
use tfhe::shortint::{CarryModulus, Ciphertext, MessageModulus};

use super::check_native;
use crate::integer::blocks::has_mask;
use crate::integer::{Blocks, Bounds, Encoding, ServerKey};

/// Which degree and noise level an exported block reports to TFHE-rs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// Each block reports its own [`Bounds`].
    Exact,
    /// Each block reports the bounds of a fresh encryption, as `safe_deserialize_conformant`
    /// requires. Overstating bounds is safe. The export fails if a block may have a carry, has more
    /// noise, or is a trivial ciphertext.
    Conformant,
}

impl Blocks {
    /// Copies `shortint` ciphertexts to the key's device.
    ///
    /// A degree below that of a fresh block is raised to it, and so is the noise level of a block
    /// with a non-zero mask. TFHE-rs does not rely on lower bounds, and its GPU backend has
    /// understated them. Integer operations treat a trivial ciphertext as the constant that it holds.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a ciphertext differs from the key in its size, its moduli or its
    /// atomic pattern, and [`Error::OutOfMemory`] if the blocks do not fit on the device.
    pub fn from_tfhe(key: &ServerKey, ciphertexts: &[Ciphertext]) -> Result<Self> {
        Self::import(key, ciphertexts, key.encoding().message_modulus() - 1)
    }

    pub(super) fn import<'a>(
        key: &ServerKey,
        ciphertexts: impl IntoIterator<Item = &'a Ciphertext>,
        fresh_degree: u64,
    ) -> Result<Self> {
        let (mut words, mut bounds) = (Vec::new(), Vec::new());
        for block in ciphertexts {
            check_native("modulus of a ciphertext", block.ct.ciphertext_modulus())?;
            let encoding = Encoding::new(block.message_modulus.0, block.carry_modulus.0)?;
            key.format.check(
                block.ct.as_ref().len(),
                encoding,
                block.atomic_pattern.try_into()?,
            )?;
            let noise = match block.noise_level().get() {
                0 | 1 => has_mask(block.ct.as_ref()).into(),
                more => more,
            };
            bounds.push(Bounds::new(block.degree.get().max(fresh_degree), noise));
            words.push(block.ct.as_ref());
        }
        Self::from_host(key, &words, &bounds)
    }

    /// Waits for the blocks to be computed, and copies them to the host as `shortint` ciphertexts.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the export is [`Export::Conformant`] and a block does not qualify.
    /// - [`Error::OutOfHostMemory`] if the host has no room for the copy.
    /// - [`Error::Faulted`] if the GPU failed during earlier work.
    pub fn to_tfhe(&self, export: Export) -> Result<Vec<Ciphertext>> {
        let encoding = self.format.encoding;
        let ciphertexts = self.words().on(&self.transfers).download_chunks(self.format.words)?;
        let block = |(words, &bounds): (Vec<u64>, _)| {
            let Bounds { degree, noise } = export.state(&words, bounds, encoding)?;
            Ok(Ciphertext::new(
                LweCiphertext::from_container(words, CiphertextModulus::new_native()),
                Degree::new(degree),
                NoiseLevel::NOMINAL * noise,
                MessageModulus(encoding.message_modulus()),
                CarryModulus(encoding.carry_modulus()),
                self.format.pattern.into(),
            ))
        };
        ciphertexts.into_iter().zip(self.bounds()).map(block).collect()
    }
}

impl Export {
    /// The bounds that this export reports for a block.
    fn state(self, words: &[u64], bounds: Bounds, encoding: Encoding) -> Result<Bounds> {
        let refusal = |expected, got| Error::invalid("block of a conformant export", expected, got);
        match self {
            Self::Exact => Ok(bounds),
            Self::Conformant if !bounds.is_clean(encoding) => Err(refusal(
                "no carry and a noise level of at most 1",
                format!("degree {} and noise level {}", bounds.degree, bounds.noise),
            )),
            // A bootstrap of a trivial ciphertext has no mask either, which its bounds do not show.
            Self::Conformant if bounds.noise == 0 || !has_mask(words) => Err(refusal(
                "an encrypted one",
                "a trivial ciphertext, which only Export::Exact gives".to_owned(),
            )),
            Self::Conformant => Ok(Bounds::new(encoding.message_modulus() - 1, 1)),
        }
    }
}
