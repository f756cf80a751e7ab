//! TFHE-rs' seeded keys, which store their bodies and the seed of their masks.
//!
//! TFHE-rs deserialises a key without validating it. Each type here is a key whose lengths and
//! parameters have been checked, so that a key set is checked whole before any of it is expanded.

use limbwise_runtime::{Device, Error, Result};
use tfhe::core_crypto::commons::generators::MaskRandomGenerator;
use tfhe::core_crypto::commons::math::random::CompressionSeed;
use tfhe::core_crypto::prelude::*;
use tfhe::shortint::noise_squashing::CompressedShortint128BootstrappingKey as SeededWide;
use tfhe::shortint::oprf::CompressedOprfBootstrappingKey as SeededRandom;
use tfhe::shortint::server_key::{
    CompressedModulusSwitchConfiguration as Switch, ShortintCompressedBootstrappingKey as Seeded,
};
use tfhe::shortint::{CompactPublicKey, CompressedCompactPublicKey};
use tfhe::xof_key_set::XofSeedStart;

use crate::core::{
    BlindRotation, BootstrapParameters, Decomposition, KeyswitchKey, ModulusSwitch,
    PackingParameters, Word,
};
use crate::interop::{catch_malformed, check_native};

const KEY: &str = "compressed server key";

type Generator = MaskRandomGenerator<DefaultRandomGenerator>;

/// Where the masks of a set of keys come from.
pub(super) struct Masks(Option<Generator>);

impl Masks {
    /// An XOF key set draws all masks from one `stream`, so its keys must be expanded in the order in
    /// which TFHE-rs generates them. Other keys have one of `seeds` each.
    pub(super) fn new(stream: Option<XofSeedStart>, seeds: &[&CompressionSeed]) -> Result<Self> {
        // A key that was taken out of an XOF key set can be expanded alone only if it records its own
        // offset in the stream.
        let is_shared = |index: usize| seeds[..index].contains(&seeds[index]);
        if stream.is_none() && (0..seeds.len()).any(is_shared) {
            let got = "one for two keys, as out of an XOF key set of an earlier TFHE-rs";
            return Err(Error::invalid(
                "seeds of the compressed server key",
                "one for each key",
                got,
            ));
        }
        Ok(Self(stream.map(Generator::new)))
    }

    fn expand<T>(
        &mut self,
        seed: &CompressionSeed,
        fill: impl FnOnce(&mut Generator) -> T,
    ) -> Result<T> {
        catch_malformed(KEY, || match &mut self.0 {
            Some(stream) => fill(stream),
            None => fill(&mut Generator::new(seed.clone())),
        })
    }
}

pub(super) struct Keyswitch<'a, W: UnsignedInteger> {
    key: &'a SeededLweKeyswitchKeyOwned<W>,
    digits: Decomposition,
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) seed: CompressionSeed,
}

impl<'a, W: Word + UnsignedTorus> Keyswitch<'a, W> {
    /// The modulus may be any power of two, whose words TFHE-rs aligns with the top of `W`.
    pub(super) fn new(key: &'a SeededLweKeyswitchKeyOwned<W>) -> Result<Self> {
        if !key.ciphertext_modulus().is_compatible_with_native_modulus() {
            check_native("modulus of the keyswitching key", key.ciphertext_modulus())?;
        }
        let digits =
            decomposition::<W>(key.decomposition_base_log(), key.decomposition_level_count())?;
        let (from, to) = catch_malformed(KEY, || {
            (key.input_key_lwe_dimension().0, key.output_key_lwe_dimension().0)
        })?;
        Error::check_len("keyswitching key", from * digits.levels() as usize, key.as_ref().len())?;
        Ok(Self { key, digits, from, to, seed: key.compression_seed() })
    }

    pub(super) fn upload(&self, device: &Device, masks: &mut Masks) -> Result<KeyswitchKey<W>> {
        let &Self { key, digits, from, to, .. } = self;
        let words = masks.expand(&self.seed, |masks| {
            let mut expanded = LweKeyswitchKey::new(
                W::ZERO,
                key.decomposition_base_log(),
                key.decomposition_level_count(),
                LweDimension(from),
                LweDimension(to),
                key.ciphertext_modulus(),
            );
            par_decompress_seeded_lwe_keyswitch_key_with_pre_seeded_generator(
                &mut expanded,
                key,
                masks,
            );
            expanded.into_container()
        })?;
        KeyswitchKey::new(device, from, to, digits, &words)
    }
}

pub(super) struct Bootstrap<'a, W: UnsignedInteger> {
    ggsws: &'a SeededGgswCiphertextListOwned<W>,
    pub(super) parameters: BootstrapParameters,
    pub(super) seed: CompressionSeed,
}

impl<'a> Bootstrap<'a, u64> {
    pub(super) fn new<Input: UnsignedInteger>(key: &'a Seeded<Input>) -> Result<Self> {
        match key {
            Seeded::Classic { bsk, modulus_switch_noise_reduction_key: switch } => {
                Self::classic(bsk, switch)
            }
            Seeded::MultiBit { seeded_bsk, .. } => Self::multi_bit(seeded_bsk),
        }
    }

    pub(super) fn random(key: &'a SeededRandom) -> Result<Self> {
        match key {
            SeededRandom::Classic { seeded_bsk } => {
                Self::classic::<u64>(seeded_bsk, &Switch::Standard)
            }
            SeededRandom::MultiBit { seeded_bsk, .. } => Self::multi_bit(seeded_bsk),
        }
    }
}

impl<'a> Bootstrap<'a, u128> {
    pub(super) fn wide<Input: UnsignedInteger>(key: &'a SeededWide<Input>) -> Result<Self> {
        match key {
            SeededWide::Classic { bsk, modulus_switch_noise_reduction_key: switch } => {
                Self::classic(bsk, switch)
            }
            SeededWide::MultiBit { bsk, .. } => Self::multi_bit(bsk),
        }
    }
}

impl<'a, W: UnsignedTorus> Bootstrap<'a, W> {
    fn classic<Input: UnsignedInteger>(
        key: &'a SeededLweBootstrapKeyOwned<W>,
        switch: &Switch<Input>,
    ) -> Result<Self> {
        let switch = match switch {
            Switch::Standard => ModulusSwitch::Plain,
            Switch::CenteredMeanNoiseReduction => ModulusSwitch::CentredMean,
            Switch::DriftTechniqueNoiseReduction(_) => {
                let expected = "plain or centred mean, as in the parameters of TFHE-rs 1.4 on";
                return Err(Error::invalid("modulus switch", expected, "the drift technique"));
            }
        };
        Self::checked(key, || key.input_lwe_dimension(), BlindRotation::Classic(switch))
    }

    fn multi_bit(key: &'a SeededLweMultiBitBootstrapKeyOwned<W>) -> Result<Self> {
        let rotation = BlindRotation::MultiBit(narrow(key.grouping_factor().0));
        Self::checked(key, || key.input_lwe_dimension(), rotation)
    }

    fn checked(
        ggsws: &'a SeededGgswCiphertextListOwned<W>,
        dimension: impl FnOnce() -> LweDimension,
        rotation: BlindRotation,
    ) -> Result<Self> {
        check_native("modulus of the bootstrapping key", ggsws.ciphertext_modulus())?;
        let digits =
            decomposition::<W>(ggsws.decomposition_base_log(), ggsws.decomposition_level_count())?;
        let (n, k) =
            catch_malformed(KEY, || (dimension().0, ggsws.glwe_size().to_glwe_dimension().0))?;
        let parameters =
            BootstrapParameters::new(n, k, ggsws.polynomial_size().0, digits, rotation)?;
        let bodies = parameters.key_len() / parameters.polys();
        Error::check_len("bootstrapping key", bodies, ggsws.as_ref().len())?;
        Ok(Self { ggsws, parameters, seed: ggsws.compression_seed() })
    }

    pub(super) fn words(&self, masks: &mut Masks) -> Result<Vec<W>> {
        let ggsws = self.ggsws;
        masks.expand(&self.seed, |masks| {
            let mut expanded = GgswCiphertextList::new(
                W::ZERO,
                ggsws.glwe_size(),
                ggsws.polynomial_size(),
                ggsws.decomposition_base_log(),
                ggsws.decomposition_level_count(),
                ggsws.ggsw_ciphertext_count(),
                ggsws.ciphertext_modulus(),
            );
            par_decompress_seeded_ggsw_ciphertext_list_with_pre_seeded_generator(
                &mut expanded,
                ggsws,
                masks,
            );
            expanded.into_container()
        })
    }
}

pub(super) struct Packing<'a, W: UnsignedInteger> {
    key: &'a SeededLwePackingKeyswitchKey<Vec<W>>,
    pub(super) parameters: PackingParameters,
    pub(super) seed: CompressionSeed,
}

impl<'a, W: UnsignedTorus> Packing<'a, W> {
    pub(super) fn new(key: &'a SeededLwePackingKeyswitchKey<Vec<W>>) -> Result<Self> {
        check_native("modulus of the packing key", key.ciphertext_modulus())?;
        let digits =
            decomposition::<W>(key.decomposition_base_log(), key.decomposition_level_count())?;
        let (n, k) = catch_malformed(KEY, || {
            (key.input_key_lwe_dimension().0, key.output_key_glwe_dimension().0)
        })?;
        let parameters = PackingParameters::new(n, k, key.output_polynomial_size().0, digits)?;
        Error::check_len("packing key", parameters.key_len() / (k + 1), key.as_ref().len())?;
        Ok(Self { key, parameters, seed: key.compression_seed() })
    }

    pub(super) fn words(&self, masks: &mut Masks) -> Result<Vec<W>> {
        masks.expand(&self.seed, |masks| {
            let key = self.key.as_view();
            key.decompress_to_lwe_packing_keyswitch_key_with_pre_seeded_generator(masks)
                .into_container()
        })
    }
}

pub(super) struct Public {
    key: SeededLweCompactPublicKeyOwned<u64>,
    pub(super) parameters: tfhe::shortint::parameters::CompactPublicKeyEncryptionParameters,
    pub(super) seed: CompressionSeed,
}

impl Public {
    pub(super) fn new(key: CompressedCompactPublicKey) -> Result<Self> {
        let (key, parameters) = key.into_raw_parts();
        check_native("modulus of the compact public key", key.ciphertext_modulus())?;
        let dimension = parameters.encryption_lwe_dimension.0;
        Error::check_len("compact public key", dimension, key.as_ref().len())?;
        Ok(Self { seed: key.compression_seed(), key, parameters })
    }

    pub(super) fn expand(&self, masks: &mut Masks) -> Result<CompactPublicKey> {
        let key = &self.key;
        masks.expand(&self.seed, |masks| {
            let mut expanded =
                LweCompactPublicKey::new(0, key.lwe_dimension(), key.ciphertext_modulus());
            decompress_seeded_lwe_compact_public_key_with_pre_seeded_generator(
                &mut expanded,
                key,
                masks,
            );
            CompactPublicKey::from_raw_parts(expanded, self.parameters)
        })
    }
}

/// Checks a decomposition against the limits for a key with words of type `W`.
fn decomposition<W: UnsignedInteger>(
    base_log: DecompositionBaseLog,
    levels: DecompositionLevelCount,
) -> Result<Decomposition> {
    let digits = Decomposition::wide(narrow(base_log.0), narrow(levels.0))?;
    if W::BITS <= 64 {
        digits.check_narrow()?;
    }
    Ok(digits)
}

/// Converts with saturation, so that an oversized number still fails its range check.
fn narrow(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}
