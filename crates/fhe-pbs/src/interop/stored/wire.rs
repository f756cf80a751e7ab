//! Mirrors of those types of TFHE-rs that have neither accessors nor a public constructor.
//!
//! A mirror has the same fields as its type, and bincode encodes nothing but the fields. The
//! dependency on TFHE-rs fixes its minor version, and the tests compare both directions with it.

use limbwise_runtime::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tfhe::Tag;
use tfhe::core_crypto::entities::compressed_modulus_switched_glwe_ciphertext::CompressedModulusSwitchedGlweCiphertext;
use tfhe::core_crypto::prelude::{CiphertextModulus, LweCiphertextOwned};
use tfhe::integer::ciphertext::DataKind;
use tfhe::shortint::atomic_pattern::AtomicPatternKind;

pub(super) type Glwe<W> = CompressedModulusSwitchedGlweCiphertext<W>;

/// The message modulus and the carry modulus.
pub(super) type Moduli = [u64; 2];

/// Converts a type of TFHE-rs to its mirror, or back.
pub(super) fn transcode<To: DeserializeOwned>(from: &impl Serialize) -> Result<To> {
    let converted = bincode::serialize(from).and_then(|bytes| bincode::deserialize(&bytes));
    converted.map_err(|error| Error::invalid("value of TFHE-rs", "the form of version 1.8", error))
}

/// Mirrors the `CompressedCiphertextList` of the `integer` API.
#[derive(Serialize, Deserialize)]
pub(super) struct List {
    pub(super) glwes: Vec<Glwe<u64>>,
    /// An empty list has none.
    pub(super) format: Option<ListFormat>,
    pub(super) kinds: Vec<DataKind>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ListFormat {
    pub(super) modulus: CiphertextModulus<u64>,
    pub(super) moduli: Moduli,
    pub(super) pattern: AtomicPatternKind,
    pub(super) per_glwe: usize,
}

/// Mirrors `CompactCiphertextList`.
#[derive(Deserialize)]
pub(super) struct CompactList {
    pub(super) list: tfhe::shortint::ciphertext::CompactCiphertextList,
    pub(super) kinds: Vec<DataKind>,
    _tag: Tag,
}

/// Mirrors `CompressedSquashedNoiseCiphertextList`.
#[derive(Serialize)]
pub(super) struct SquashedList {
    pub(super) glwes: Vec<Glwe<u128>>,
    /// The moduli and the number of blocks in a GLWE ciphertext. An empty list has none.
    pub(super) format: Option<(Moduli, usize)>,
    pub(super) kinds: Vec<DataKind>,
    pub(super) tag: Tag,
}

/// Mirrors `SquashedNoiseCiphertext`.
#[derive(Serialize)]
pub(super) struct SquashedBlock {
    pub(super) ciphertext: LweCiphertextOwned<u128>,
    pub(super) degree: u64,
    pub(super) moduli: Moduli,
}

/// Mirrors `SquashedNoiseFheUint` and `SquashedNoiseFheInt` if `Blocks` is a list with the number of
/// digits in it, and `SquashedNoiseFheBool` if it is one block.
#[derive(Serialize)]
pub(super) struct SquashedValue<Blocks> {
    pub(super) blocks: Blocks,
    pub(super) key: SquashedUnder,
    pub(super) tag: Tag,
}

/// Mirrors `SquashedNoiseCiphertextState`, whose other case is a value out of a compressed list.
#[derive(Serialize)]
pub(super) enum SquashedUnder {
    SquashingKey,
}
