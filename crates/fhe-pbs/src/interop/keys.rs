//! Imports TFHE-rs' compressed server keys. An uncompressed `ServerKey` is of no use here, because
//! it holds the bootstrapping key only in TFHE-rs' own Fourier representation.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use limbwise_runtime::{Device, Error, Result};
use tfhe::core_crypto::prelude::{
    DecompositionBaseLog, DecompositionLevelCount, SeededLweKeyswitchKeyOwned, UnsignedTorus,
};
use tfhe::shortint::atomic_pattern::compressed::CompressedAtomicPatternServerKey as Patterned;
use tfhe::shortint::server_key::expanded::ShortintExpandedBootstrappingKey as Expanded;
use tfhe::shortint::server_key::{
    CompressedModulusSwitchConfiguration as Switch, ShortintCompressedBootstrappingKey as Seeded,
};
use tfhe::{integer, shortint};

use super::{check_native, standard_pattern};
use crate::core::{
    BlindRotation, BootstrapKey, BootstrapParameters, Decomposition, KeyswitchKey, ModulusSwitch,
    Word,
};
use crate::integer::{Encoding, ServerKey};

/// A `CompressedServerKey` of TFHE-rs' high-level, `integer` or `shortint` API, or a reference to one.
///
/// TFHE-rs exposes the parts of the first two only through `into_raw_parts(self)`. A reference to
/// one is therefore cloned, with any keys for compression and noise squashing. Pass it by value.
pub trait TfheKey: sealed::Sealed {}

impl<Key: sealed::Sealed> TfheKey for Key {}

mod sealed {
    use super::*;

    /// The `shortint` key, and the bytes of the tag.
    type Parts<'a> = (Cow<'a, shortint::CompressedServerKey>, Vec<u8>);

    pub trait Sealed: Clone {
        fn into_parts<'a>(self) -> Parts<'a>
        where
            Self: 'a;

        fn parts(&self) -> Parts<'_> {
            self.clone().into_parts()
        }
    }

    impl<Key: Sealed> Sealed for &Key {
        fn into_parts<'a>(self) -> Parts<'a>
        where
            Self: 'a,
        {
            Key::parts(self)
        }
    }

    impl Sealed for shortint::CompressedServerKey {
        fn into_parts<'a>(self) -> Parts<'a> {
            (Cow::Owned(self), Vec::new())
        }

        fn parts(&self) -> Parts<'_> {
            (Cow::Borrowed(self), Vec::new())
        }
    }

    impl Sealed for integer::CompressedServerKey {
        fn into_parts<'a>(self) -> Parts<'a> {
            self.into_raw_parts().into_parts()
        }
    }

    impl Sealed for tfhe::CompressedServerKey {
        fn into_parts<'a>(self) -> Parts<'a> {
            let (key, .., tag) = self.into_raw_parts();
            (key.into_parts().0, tag.data().to_vec())
        }
    }
}

impl ServerKey {
    /// Decompresses a TFHE-rs server key on the host, and uploads it to a device. See [`ServerKey`]
    /// for an example.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the key uses the drift technique in its modulus switch, bootstraps
    ///   before it keyswitches, or has a ciphertext modulus other than 2^64 (or 2^32 after a KS32
    ///   keyswitch).
    /// - [`Error::Invalid`] if its parameters are outside the limits of
    ///   [`BootstrapParameters::new`] or [`KeyswitchKey::new`], its lengths contradict each other,
    ///   or its two parts share a seed.
    /// - [`Error::OutOfMemory`] if the key does not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn from_tfhe(device: &Device, key: impl TfheKey) -> Result<Self> {
        let (key, tag) = key.into_parts();
        let encoding = Encoding::new(key.message_modulus.0, key.carry_modulus.0)?;
        let max_noise = key.max_noise_level.get();
        let mut server_key = match &key.compressed_ap_server_key {
            Patterned::Standard(key) => {
                standard_pattern("pattern of the key", key.pbs_order())?;
                upload(
                    device,
                    key.key_switching_key(),
                    key.bootstrapping_key(),
                    encoding,
                    max_noise,
                )
            }
            Patterned::KeySwitch32(key) => upload(
                device,
                key.key_switching_key(),
                key.bootstrapping_key(),
                encoding,
                max_noise,
            ),
        }?;
        server_key.format.tag = tag.into();
        Ok(server_key)
    }
}

fn upload<W: Word + UnsignedTorus>(
    device: &Device,
    keyswitch: &SeededLweKeyswitchKeyOwned<W>,
    bootstrap: &Seeded<W>,
    encoding: Encoding,
    max_noise: u64,
) -> Result<ServerKey> {
    check_native("modulus of the bootstrapping key", bootstrap.ciphertext_modulus())?;
    check_native("modulus of the keyswitching key", keyswitch.ciphertext_modulus())?;
    let parameters = catch_malformed(|| parameters(bootstrap))??;
    let digits =
        decomposition(keyswitch.decomposition_base_log(), keyswitch.decomposition_level_count())?;
    let (large, small) = catch_malformed(|| {
        (keyswitch.input_key_lwe_dimension().0, keyswitch.output_key_lwe_dimension().0)
    })?;
    parameters.check_keyswitch(large, small)?;
    let seed = match bootstrap {
        Seeded::Classic { bsk, .. } => bsk.compression_seed(),
        Seeded::MultiBit { seeded_bsk, .. } => seeded_bsk.compression_seed(),
    };
    // An XOF key set draws all masks from one stream. A key from it can be decompressed alone only
    // if it records its own offset in that stream.
    if seed == keyswitch.compression_seed() {
        let got = "one for both keys, as out of an XOF key set of an earlier TFHE-rs";
        return Err(Error::invalid("seeds of the compressed server key", "one for each key", got));
    }

    let words = catch_malformed(|| keyswitch.as_view().par_decompress_into_lwe_keyswitch_key())?;
    let keyswitch = KeyswitchKey::new(device, large, small, digits, &words.into_container())?;
    let words = match catch_malformed(|| bootstrap.expand())? {
        Expanded::Classic { bsk, .. } => bsk.into_container(),
        Expanded::MultiBit { bsk, .. } => bsk.into_container(),
    };
    ServerKey::new(keyswitch, BootstrapKey::new(device, parameters, &words)?, encoding, max_noise)
}

fn parameters<W: UnsignedTorus>(key: &Seeded<W>) -> Result<BootstrapParameters> {
    let rotation = match key {
        Seeded::Classic { modulus_switch_noise_reduction_key: switch, .. } => match switch {
            Switch::Standard => BlindRotation::Classic(ModulusSwitch::Plain),
            Switch::CenteredMeanNoiseReduction => {
                BlindRotation::Classic(ModulusSwitch::CentredMean)
            }
            Switch::DriftTechniqueNoiseReduction(_) => {
                let expected = "plain or centred mean, as in the parameters of TFHE-rs 1.4 on";
                return Err(Error::invalid("modulus switch", expected, "the drift technique"));
            }
        },
        Seeded::MultiBit { seeded_bsk, .. } => {
            BlindRotation::MultiBit(narrow(seeded_bsk.grouping_factor().0))
        }
    };
    BootstrapParameters::new(
        key.input_lwe_dimension().0,
        key.glwe_size().to_glwe_dimension().0,
        key.polynomial_size().0,
        decomposition(key.decomposition_base_log(), key.decomposition_level_count())?,
        rotation,
    )
}

fn decomposition(
    base_log: DecompositionBaseLog,
    levels: DecompositionLevelCount,
) -> Result<Decomposition> {
    Decomposition::new(narrow(base_log.0), narrow(levels.0))
}

/// Converts with saturation, so that an oversized number still fails its range check.
fn narrow(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

/// Turns a panic of TFHE-rs into an error. TFHE-rs deserialises a key without validating it, and
/// panics later if its lengths contradict each other.
fn catch_malformed<T>(read: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).map_err(|_| {
        Error::invalid(
            "compressed server key",
            "one whose lengths fit its parameters",
            "a damaged one",
        )
    })
}
