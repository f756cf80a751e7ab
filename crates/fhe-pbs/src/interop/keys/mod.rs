//! Imports TFHE-rs' compressed server keys. An uncompressed `ServerKey` is of no use here, because
//! it holds the bootstrapping key only in TFHE-rs' own Fourier representation.

mod checked;
mod parts;
mod seeded;

use std::sync::Arc;

use limbwise_runtime::{Device, Result};
use tfhe::core_crypto::prelude::{SeededLweKeyswitchKeyOwned, UnsignedTorus};
use tfhe::shortint::atomic_pattern::compressed::CompressedAtomicPatternServerKey as Patterned;
use tfhe::shortint::parameters::EncryptionKeyChoice;
use tfhe::shortint::server_key::ShortintCompressedBootstrappingKey;

use self::checked::{Checked, CheckedZeros, each};
use self::parts::Others;
pub use self::parts::TfheKey;
use self::seeded::{Bootstrap, Keyswitch, Masks};
use super::stored::{
    Compression, Decompression, Expansion, ReRandomization, Routes, Squashing, StoredKeys,
};
use super::{check_native, standard_pattern};
use crate::core::{BootstrapKey, Determinism, PackingKey, WideBootstrapKey, Word};
use crate::integer::{Encoding, ServerKey};

impl ServerKey {
    /// Decompresses a TFHE-rs server key on the host, and uploads it to a device. See [`ServerKey`]
    /// for an example.
    ///
    /// It also uploads whichever keys the set holds for compression, decompression, compact lists,
    /// re-randomisation, random integers, noise squashing and the compression of its results. All of
    /// them are checked before any is decompressed.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a key uses the drift technique in its modulus switch, bootstraps
    ///   before it keyswitches, or has a ciphertext modulus other than 2^64 (2^32 after a KS32
    ///   keyswitch, and 2^128 for noise squashing).
    /// - [`Error::Invalid`] if its parameters are outside the limits of
    ///   [`BootstrapParameters::new`](crate::BootstrapParameters::new),
    ///   [`KeyswitchKey::new`](crate::KeyswitchKey::new),
    ///   [`PackingParameters::new`](crate::PackingParameters::new) or [`WideBootstrapKey::new`], if
    ///   lengths or dimensions contradict each other, or if two keys outside an XOF key set share a
    ///   seed.
    /// - [`Error::OutOfMemory`] if the keys do not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    ///
    /// [`Error::Invalid`]: limbwise_runtime::Error::Invalid
    /// [`Error::OutOfMemory`]: limbwise_runtime::Error::OutOfMemory
    /// [`Error::NoNvrtc`]: limbwise_runtime::Error::NoNvrtc
    pub fn from_tfhe(device: &Device, key: impl TfheKey) -> Result<Self> {
        Self::from_tfhe_with(device, key, Determinism::default())
    }

    /// Uploads a key as [`Self::from_tfhe`] does, with a choice of where its results have the same
    /// bits. Servers that compare digests of ciphertexts need [`Determinism::Everywhere`].
    ///
    /// # Errors
    ///
    /// Those of [`Self::from_tfhe`].
    pub fn from_tfhe_with(
        device: &Device,
        key: impl TfheKey,
        determinism: Determinism,
    ) -> Result<Self> {
        let (key, others) = key.into_parts();
        let encoding = Encoding::new(key.message_modulus.0, key.carry_modulus.0)?;
        let import =
            Import { device, determinism, encoding, max_noise: key.max_noise_level.get(), others };
        match &key.compressed_ap_server_key {
            Patterned::Standard(key) => {
                standard_pattern("pattern of the key", key.pbs_order())?;
                import.run(key.key_switching_key(), key.bootstrapping_key())
            }
            Patterned::KeySwitch32(key) => {
                import.run(key.key_switching_key(), key.bootstrapping_key())
            }
        }
    }
}

struct Import<'a> {
    device: &'a Device,
    determinism: Determinism,
    encoding: Encoding,
    max_noise: u64,
    others: Others,
}

impl Import<'_> {
    fn run<W: Word + UnsignedTorus>(
        &self,
        keyswitch: &SeededLweKeyswitchKeyOwned<W>,
        bootstrap: &ShortintCompressedBootstrappingKey<W>,
    ) -> Result<ServerKey> {
        let _span = tracing::info_span!("import keys").entered();
        let device = self.device;
        check_native("modulus of the keyswitching key", keyswitch.ciphertext_modulus())?;
        let (bootstrap, keyswitch) = (Bootstrap::new(bootstrap)?, Keyswitch::new(keyswitch)?);
        bootstrap.parameters.check_keyswitch(keyswitch.from, keyswitch.to)?;
        let keys = Checked::new(&self.others, &bootstrap.parameters, self.encoding, device)?;
        let seeds = Vec::from_iter(keys.seeds().chain([&keyswitch.seed, &bootstrap.seed]));
        let masks = &mut Masks::new(self.others.stream.clone(), &seeds)?;

        // From here on, the keys come in the order of an XOF key set.
        let public = each(&keys.public, |key| key.expand(masks))?;
        let compression = each(&keys.compression, |(key, shape)| {
            let key = PackingKey::new(device, key.parameters, &key.words(masks)?)?;
            Ok(Arc::new(Compression { key, shape: *shape }))
        })?;
        let decompression =
            each(&keys.decompression, |(key, per_glwe)| Ok((self.upload(key, masks)?, *per_glwe)))?;
        let (keyswitch, bootstrap) =
            (keyswitch.upload(device, masks)?, self.upload(&bootstrap, masks)?);
        let mut server_key = ServerKey::new(keyswitch, bootstrap, self.encoding, self.max_noise)?;
        server_key.format.tag = self.others.tag.as_slice().into();
        let routes = Routes::new(&server_key)?;

        let squashing = each(&keys.squashing, |key| {
            let key = WideBootstrapKey::new(device, key.parameters, &key.words(masks)?)?;
            Squashing::new(&server_key, key).map(Arc::new)
        })?;
        let casting = each(&keys.casting, |(key, destination)| {
            Ok((Arc::new(key.upload(device, masks)?), *destination == EncryptionKeyChoice::Small))
        })?;
        let re_randomization = each(&keys.zeros, |zeros| {
            let (keyswitch, public) = match zeros {
                CheckedZeros::Derived(key) => (None, Some(key.expand(masks)?)),
                CheckedZeros::Cast => (casting.as_ref().map(|(key, _)| key.clone()), public),
                CheckedZeros::Switched(key) => (Some(Arc::new(key.upload(device, masks)?)), public),
            };
            Ok(ReRandomization::new(&routes, keyswitch, public))
        })?;
        let squashed_compression = each(&keys.squashed_compression, |(key, shape)| {
            let key = PackingKey::wide(device, key.parameters, &key.words(masks)?)?;
            Ok(Arc::new(Compression { key, shape: *shape }))
        })?;
        let random = each(&keys.random, |key| self.upload(key, masks))?;

        let shape = compression.as_ref().map(|key| key.shape);
        server_key.stored = Arc::new(StoredKeys {
            decompression: decompression
                .map(|(key, per_glwe)| Decompression::new(&routes, key, per_glwe, shape)),
            expansion: Some(Expansion::new(&routes, casting)),
            random: Some(routes.random(random)),
            compression,
            squashing,
            squashed_compression,
            re_randomization,
        });
        Ok(server_key)
    }

    fn upload(&self, key: &Bootstrap<u64>, masks: &mut Masks) -> Result<BootstrapKey> {
        BootstrapKey::with_determinism(
            self.device,
            key.parameters,
            &key.words(masks)?,
            self.determinism,
        )
    }
}
