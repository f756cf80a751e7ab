//! Checks that the keys of a set fit each other.

use limbwise_runtime::{Device, Error, Result};
use tfhe::core_crypto::commons::math::random::CompressionSeed;
use tfhe::core_crypto::prelude::{LweCiphertextCount, UnsignedTorus};
use tfhe::shortint::noise_squashing::CompressedNoiseSquashingKey;
use tfhe::shortint::noise_squashing::atomic_pattern::compressed::CompressedAtomicPatternNoiseSquashingKey as Patterned;
use tfhe::shortint::parameters::EncryptionKeyChoice;

use super::parts::{Casting, Others, Zeros};
use super::seeded::{Bootstrap, Keyswitch, Packing, Public};
use crate::core::check::{described, in_range};
use crate::core::parameters::MAX_DIMENSION;
use crate::core::{BootstrapParameters, wide};
use crate::integer::Encoding;
use crate::interop::stored::ListShape;

/// The keys that a set holds besides its keyswitching key and its bootstrapping key.
pub(super) struct Checked<'a> {
    pub(super) public: Option<Public>,
    pub(super) compression: Option<(Packing<'a, u64>, ListShape)>,
    /// The key, and the number of blocks in a GLWE ciphertext of its lists.
    pub(super) decompression: Option<(Bootstrap<'a, u64>, usize)>,
    pub(super) squashing: Option<Bootstrap<'a, u128>>,
    pub(super) casting: Option<(Keyswitch<'a, u64>, EncryptionKeyChoice)>,
    pub(super) zeros: Option<CheckedZeros<'a>>,
    pub(super) squashed_compression: Option<(Packing<'a, u128>, ListShape)>,
    pub(super) random: Option<Bootstrap<'a, u64>>,
}

/// The checked form of [`Zeros`].
pub(super) enum CheckedZeros<'a> {
    Derived(Public),
    Cast,
    Switched(Keyswitch<'a, u64>),
}

impl<'a> Checked<'a> {
    /// `main` has the parameters of the set's own bootstrapping key.
    pub(super) fn new(
        keys: &'a Others,
        main: &BootstrapParameters,
        encoding: Encoding,
        device: &Device,
    ) -> Result<Self> {
        in_range("values of a block", encoding.values(), 1..=main.polynomial_size() as u64)?;
        let large = main.output_dimension();
        let compression = each(&keys.compression, |key| {
            let packing = Packing::new(&key.packing_key_switching_key)?;
            check_dimension(
                "input of the compression key",
                large,
                packing.parameters.input_dimension,
            )?;
            let bits = in_range("bits of a compressed word", key.storage_log_modulus.0, 1..=64)?;
            list_shape(packing, key.lwe_per_glwe, bits)
        })?;
        let decompression = each(&keys.decompression, |(key, per_glwe)| {
            let key = gives_blocks("output of the decompression key", Bootstrap::new(key)?, main)?;
            if let Some((_, shape)) = &compression {
                let dimension = shape.glwe_dimension * shape.polynomial_size;
                check_dimension(
                    "input of the decompression key",
                    dimension,
                    key.parameters.input_dimension(),
                )?;
                Error::check_len(
                    "blocks in a GLWE of the decompression key",
                    shape.per_glwe,
                    per_glwe.0,
                )?;
            }
            Ok((key, in_range("blocks in a GLWE", per_glwe.0, 1..=MAX_DIMENSION)?))
        })?;
        let squashing = each(&keys.squashing, |key| squashing(key, main, encoding, device))?;
        let squashed_compression = each(&keys.squashed_compression, |key| {
            let packing = Packing::new(&key.packing_key_switching_key)?;
            if let Some(squashing) = &squashing {
                let (expected, got) =
                    (squashing.parameters.output_dimension(), packing.parameters.input_dimension);
                check_dimension("input of the compression key for squashed noise", expected, got)?;
            }
            list_shape(packing, key.lwe_per_glwe, 128)
        })?;
        let casting = each(&keys.casting, |key| Ok((key.check(main)?, key.destination)))?;
        let zeros = each(&keys.zeros, |zeros| {
            let (zeros, got) = match zeros {
                Zeros::Derived(key) => {
                    let key = Public::new(key.clone())?;
                    let dimension = key.parameters.encryption_lwe_dimension.0;
                    (CheckedZeros::Derived(key), dimension)
                }
                Zeros::Cast => (CheckedZeros::Cast, casting.as_ref().map_or(0, |(key, _)| key.to)),
                Zeros::Switched(key) => {
                    let key = key.check(main)?;
                    let dimension = key.to;
                    (CheckedZeros::Switched(key), dimension)
                }
            };
            check_dimension("output of the re-randomisation key", large, got).map(|()| zeros)
        })?;
        let random = each(&keys.random, |key| {
            gives_blocks("output of the OPRF key", Bootstrap::random(key)?, main)
        })?;
        let public = each(&keys.public, |key| Public::new(key.clone()))?;
        Ok(Self {
            public,
            compression,
            decompression,
            squashing,
            casting,
            zeros,
            squashed_compression,
            random,
        })
    }

    pub(super) fn seeds(&self) -> impl Iterator<Item = &CompressionSeed> {
        let zeros = self.zeros.as_ref().and_then(|zeros| match zeros {
            CheckedZeros::Derived(key) => Some(&key.seed),
            CheckedZeros::Cast => None,
            CheckedZeros::Switched(key) => Some(&key.seed),
        });
        let seeds = [
            self.compression.as_ref().map(|(key, _)| &key.seed),
            self.decompression.as_ref().map(|(key, _)| &key.seed),
            self.squashing.as_ref().map(|key| &key.seed),
            self.casting.as_ref().map(|(key, _)| &key.seed),
            zeros,
            self.squashed_compression.as_ref().map(|(key, _)| &key.seed),
            self.random.as_ref().map(|key| &key.seed),
        ];
        seeds.into_iter().flatten()
    }
}

/// Maps a key that may be absent.
pub(super) fn each<'a, Key, T>(
    key: &'a Option<Key>,
    map: impl FnOnce(&'a Key) -> Result<T>,
) -> Result<Option<T>> {
    key.as_ref().map(map).transpose()
}

impl Casting {
    fn check(&self, main: &BootstrapParameters) -> Result<Keyswitch<'_, u64>> {
        if self.shift != 0 {
            let got = format_args!("a difference of {} bits", self.shift);
            return Err(Error::invalid("moduli of the casting key", "the same on both sides", got));
        }
        let (key, expected) = (
            Keyswitch::new(&self.key)?,
            match self.destination {
                EncryptionKeyChoice::Big => main.output_dimension(),
                EncryptionKeyChoice::Small => main.input_dimension(),
            },
        );
        check_dimension("output of the casting key", expected, key.to).map(|()| key)
    }
}

fn check_dimension(what: &'static str, expected: usize, got: usize) -> Result<()> {
    described(Error::check_len(what, expected, got), format_args!("the dimension {expected}"))
}

/// Checks that a bootstrapping key has the same output as the main one.
fn gives_blocks<'a>(
    what: &'static str,
    key: Bootstrap<'a, u64>,
    main: &BootstrapParameters,
) -> Result<Bootstrap<'a, u64>> {
    check_dimension(what, main.output_dimension(), key.parameters.output_dimension())?;
    let size = Error::check_len(what, main.polynomial_size(), key.parameters.polynomial_size());
    described(size, format_args!("the polynomial size {}", main.polynomial_size())).map(|()| key)
}

fn list_shape<W: UnsignedTorus>(
    key: Packing<W>,
    LweCiphertextCount(per_glwe): LweCiphertextCount,
    bits: usize,
) -> Result<(Packing<W>, ListShape)> {
    let (glwe_dimension, polynomial_size) =
        (key.parameters.glwe_dimension, key.parameters.polynomial_size);
    in_range("blocks in a GLWE", per_glwe, 1..=polynomial_size)?;
    Ok((key, ListShape { glwe_dimension, polynomial_size, per_glwe, bits }))
}

fn squashing<'a>(
    key: &'a CompressedNoiseSquashingKey,
    main: &BootstrapParameters,
    encoding: Encoding,
    device: &Device,
) -> Result<Bootstrap<'a, u128>> {
    let own = Encoding::new(key.message_modulus().0, key.carry_modulus().0)?;
    if own != encoding {
        return Err(Error::invalid("moduli of the noise squashing key", encoding, own));
    }
    let key = match key.atomic_pattern() {
        Patterned::Standard(key) => Bootstrap::wide(key.bootstrapping_key()),
        Patterned::KeySwitch32(key) => Bootstrap::wide(key.bootstrapping_key()),
    }?;
    let parameters = key.parameters;
    check_dimension(
        "input of the noise squashing key",
        main.input_dimension(),
        parameters.input_dimension(),
    )?;
    in_range("values of a block", encoding.values(), 1..=parameters.polynomial_size() as u64)?;
    wide::Shape::new(parameters).check(device).map(|()| key)
}
