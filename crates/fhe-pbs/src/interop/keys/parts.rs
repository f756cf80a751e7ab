//! Takes TFHE-rs' keys and key sets apart.

use std::borrow::Cow;

use tfhe::core_crypto::prelude::SeededLweKeyswitchKeyOwned;
use tfhe::shortint::key_switching_key::CompressedKeySwitchingKeyMaterial;
use tfhe::shortint::list_compression::{
    CompressedCompressionKey, CompressedNoiseSquashingCompressionKey,
};
use tfhe::shortint::noise_squashing::CompressedNoiseSquashingKey;
use tfhe::shortint::oprf::CompressedOprfBootstrappingKey;
use tfhe::shortint::parameters::{EncryptionKeyChoice, LweCiphertextCount};
use tfhe::shortint::server_key::ShortintCompressedBootstrappingKey;
use tfhe::xof_key_set::{CompressedXofKeySet, XofSeedStart};
use tfhe::{
    CompressedReRandomizationKey as ReRandomization,
    CompressedReRandomizationKeySwitchingKey as Legacy, integer, shortint,
};

/// A `CompressedXofKeySet` of TFHE-rs, a `CompressedServerKey` of its high-level, `integer` or
/// `shortint` API, or a reference to one.
///
/// TFHE-rs exposes the parts of all but the last only through `into_raw_parts(self)`. A reference to
/// one is therefore cloned, so pass it by value.
pub trait TfheKey: Sealed {}

impl<Key: Sealed> TfheKey for Key {}

/// The `shortint` server key, and all else that its key set holds.
type Parts<'a> = (Cow<'a, shortint::CompressedServerKey>, Others);

#[derive(Default)]
pub struct Others {
    pub(super) tag: Vec<u8>,
    /// The stream of an XOF key set's masks, and the public key with which it starts.
    pub(super) stream: Option<XofSeedStart>,
    pub(super) public: Option<shortint::CompressedCompactPublicKey>,
    pub(super) compression: Option<CompressedCompressionKey>,
    pub(super) decompression: Option<(ShortintCompressedBootstrappingKey<u64>, LweCiphertextCount)>,
    pub(super) squashing: Option<CompressedNoiseSquashingKey>,
    pub(super) squashed_compression: Option<CompressedNoiseSquashingCompressionKey>,
    pub(super) casting: Option<Casting>,
    pub(super) zeros: Option<Zeros>,
    pub(super) random: Option<CompressedOprfBootstrappingKey>,
}

/// A keyswitching key from the secret key of a compact public key.
pub(super) struct Casting {
    pub(super) key: SeededLweKeyswitchKeyOwned<u64>,
    /// The number of bits by which the two plaintext spaces differ.
    pub(super) shift: i8,
    pub(super) destination: EncryptionKeyChoice,
}

/// How a re-randomisation gets encryptions of zero under the key of the blocks.
pub(super) enum Zeros {
    /// From a public key for the blocks' own secret key.
    Derived(shortint::CompressedCompactPublicKey),
    /// From the public key of compact lists, through their casting key.
    Cast,
    /// From the public key of compact lists, through a key of its own.
    Switched(Casting),
}

impl From<integer::key_switching_key::CompressedKeySwitchingKeyMaterial> for Casting {
    fn from(material: integer::key_switching_key::CompressedKeySwitchingKeyMaterial) -> Self {
        let material: CompressedKeySwitchingKeyMaterial = material.into_raw_parts();
        let (key, shift, destination, _) = material.into_raw_parts();
        Self { key, shift, destination }
    }
}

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
        (Cow::Owned(self), Others::default())
    }

    fn parts(&self) -> Parts<'_> {
        (Cow::Borrowed(self), Others::default())
    }
}

impl Sealed for integer::CompressedServerKey {
    fn into_parts<'a>(self) -> Parts<'a> {
        self.into_raw_parts().into_parts()
    }
}

impl Sealed for tfhe::CompressedServerKey {
    fn into_parts<'a>(self) -> Parts<'a> {
        let (key, casting, compression, decompression, squashing, squashed, zeros, random, _, tag) =
            self.into_raw_parts();
        let zeros = zeros.map(|key| match key {
            ReRandomization::DerivedCPKWithoutKeySwitch { cpk } => {
                Zeros::Derived(cpk.into_raw_parts())
            }
            ReRandomization::LegacyDedicatedCPK { ksk: Legacy::UseCPKEncryptionKSK } => Zeros::Cast,
            ReRandomization::LegacyDedicatedCPK { ksk: Legacy::DedicatedKSK(key) } => {
                Zeros::Switched(key.into())
            }
        });
        let others = Others {
            tag: tag.data().to_vec(),
            stream: None,
            public: None,
            compression: compression.map(|key| key.into_raw_parts()),
            decompression: decompression.map(|key| key.into_raw_parts().into_raw_parts()),
            squashing: squashing.map(|key| key.into_raw_parts()),
            squashed_compression: squashed.map(|key| key.into_raw_parts()),
            casting: casting.map(Casting::from),
            zeros,
            random: random.map(|key| key.into_raw_parts().into_raw_parts()),
        };
        (key.into_parts().0, others)
    }
}

impl Sealed for CompressedXofKeySet {
    fn into_parts<'a>(self) -> Parts<'a> {
        let (stream, public, key) = self.into_raw_parts();
        let ((key, others), (public, _)) = (key.into_parts(), public.into_raw_parts());
        (key, Others { stream: Some(stream), public: Some(public.into_raw_parts()), ..others })
    }
}
