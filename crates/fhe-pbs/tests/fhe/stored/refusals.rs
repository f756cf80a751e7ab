//! Tests that a missing key is named, and that a malformed list or key is refused before any work.

use std::num::NonZeroU64;

use limbwise_fhe_pbs::Signedness::Unsigned;
use limbwise_fhe_pbs::{Encrypted, ServerKey};
use limbwise_fixtures::assert_refused;
use limbwise_fixtures::tfhe::{self as sets, CLASSIC, KS32};
use limbwise_runtime::{Device, Result, testing};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tfhe::prelude::*;
use tfhe::shortint::parameters::{AtomicPatternParameters, PBSParameters};
use tfhe::{
    CompactCiphertextList, CompactPublicKey, CompressedServerKey, ConfigBuilder, FheUint8,
    FheUint16, ReRandomizationMode, Seed,
};

use super::steps::list_of;
use super::{Sides, generate, light, seeds};
use crate::keys::TOY;

#[test]
fn a_step_names_the_key_that_it_lacks() -> Result<()> {
    let whole = Sides::toy(CLASSIC)?;
    let byte = FheUint8::encrypt(1u8, &whole.client);
    let compact = CompactCiphertextList::builder(&whole.public).push(1u8).build_packed();
    let (list, byte) = (list_of(byte.clone()), whole.import(&byte));

    let device = whole.key.device();
    let key =
        &ServerKey::from_tfhe(device, generate(ConfigBuilder::with_custom_parameters(TOY)).1)?;
    assert_refused(key.plan([byte.compress()]), "a compression key");
    assert_refused(Encrypted::decompress(key, &list), "a decompression key");
    assert_refused(Encrypted::expand(key, &compact), "a casting key");
    assert_refused(
        byte.re_randomize(key, &whole.public, seeds(0).take(1)).len(),
        "a re-randomisation key",
    );
    assert_refused(key.plan([byte.squash_noise()]), "a noise squashing key");

    let mut set = sets::toy(sets::without_compression(CLASSIC));
    set.noise_squashing_parameters.as_mut().unwrap().compression_parameters = None;
    let key = ServerKey::from_tfhe(device, generate(set).1)?;
    assert_refused(
        key.plan([byte.squash_noise().compress()]),
        "a compression key for squashed noise",
    );
    Ok(())
}

#[test]
fn bad_arguments_give_bad_handles() -> Result<()> {
    let sides = Sides::toy(sets::legacy(light(CLASSIC)))?;
    let (key, byte) = (&sides.key, Encrypted::encrypt_trivial(1u8));
    let other = CompactPublicKey::new(&generate(ConfigBuilder::with_custom_parameters(TOY)).0);
    let bound = NonZeroU64::new(129).unwrap();
    for (handle, cause) in [
        (byte.re_randomize(key, &sides.public, seeds(0).take(2)), "seeds"),
        (
            byte.re_randomize(key, ReRandomizationMode::default(), seeds(0).take(1)),
            "CompactPublicKey",
        ),
        (byte.re_randomize(key, &other, seeds(0).take(1)), "dimension of the compact public key"),
        (Encrypted::generate_oblivious_pseudo_random_bounded::<u8>(key, Seed(0), 9), "random bits"),
        (Encrypted::generate_oblivious_pseudo_random_bounded::<i8>(key, Seed(0), 8), "random bits"),
        (
            Encrypted::generate_oblivious_pseudo_random_custom_range::<i8>(key, Seed(0), bound),
            "bound",
        ),
    ] {
        assert_refused(handle.len(), cause);
    }

    let drawn = Encrypted::generate_oblivious_pseudo_random::<u8>(key, Seed(0));
    assert_refused(Sides::toy(light(KS32))?.key.run([&drawn]), "pattern");
    let elsewhere = Sides::new(&testing::private_device(), sets::toy(light(CLASSIC)))?;
    assert_refused(elsewhere.key.run([&drawn]), "another device");
    Ok(())
}

#[test]
fn lists_of_other_parameters_are_refused() -> Result<()> {
    let set = sets::without_squashing(CLASSIC);
    let key = Sides::toy(set)?.key;
    let ks32 = Sides::toy(sets::without_squashing(KS32))?;
    assert_refused(
        Encrypted::decompress(&key, &list_of(FheUint8::encrypt(1u8, &ks32.client))),
        "pattern",
    );

    let mut wider = sets::toy(light(set));
    wider
        .dedicated_compact_public_key_parameters
        .as_mut()
        .unwrap()
        .pke_params
        .encryption_lwe_dimension
        .0 = 64;
    let public = CompactPublicKey::new(&generate(wider).0);
    let list = CompactCiphertextList::builder(&public).push(1u8).build_packed();
    assert_refused(Encrypted::expand(&key, &list), "size of a compact ciphertext");
    Ok(())
}

/// Each value that still deserialises after one of its small numbers has changed. Ciphertext words are
/// random, so the numbers are all the lengths and parameters.
fn mutants<T: Serialize + DeserializeOwned>(value: &T) -> impl Iterator<Item = (usize, T)> {
    let bytes = bincode::serialize(value).unwrap();
    let number = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    let places = (0..bytes.len() - 7).filter(|&at| bytes[at] != 0 && number(at) <= 1 << 16);
    let changes =
        places.flat_map(|at| [0, number(at) + 1, 2 * number(at), 1 << 62].map(|new| (at, new)));
    Vec::from_iter(changes).into_iter().filter_map(move |(at, new)| {
        let mut bytes = bytes.clone();
        bytes[at..at + 8].copy_from_slice(&new.to_le_bytes());
        Some((at, bincode::deserialize(&bytes).ok()?))
    })
}

/// Counts the mutants that are refused, which must happen before any use of the device. The others must
/// run, or hold an error.
fn count_refused<T>(
    gpu: &Device,
    mutants: impl Iterator<Item = (usize, T)>,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<usize> {
    let mut refused = 0;
    for (at, mutant) in mutants {
        let before = gpu.counters()?;
        if let Err(error) = work(mutant) {
            assert_eq!(gpu.counters()?, before, "byte {at}: {error}");
            refused += 1;
        }
    }
    Ok(refused)
}

#[test]
fn a_list_with_any_number_changed_is_refused_or_harmless() -> Result<()> {
    let gpu = testing::private_device();
    let sides = Sides::new(&gpu, sets::toy(sets::without_squashing(CLASSIC)))?;
    let compact =
        CompactCiphertextList::builder(&sides.public).push(true).push(0xe4u8).build_packed();
    let list = list_of(FheUint16::encrypt(0xe4u16, &sides.client));
    let run = |handles: Result<Vec<Encrypted>>| {
        let first_bits = handles?.into_iter().map(|handle| handle.cast(1, Unsigned));
        sides.key.plan(first_bits)?.run().map(drop)
    };
    let refused = [
        count_refused(&gpu, mutants(&compact), |list| run(Encrypted::expand(&sides.key, &list)))?,
        count_refused(&gpu, mutants(&list), |list| run(Encrypted::decompress(&sides.key, &list)))?,
    ];
    assert!(refused[0] >= 24 && refused[1] >= 48, "{refused:?}");
    Ok(())
}

#[test]
fn a_key_set_with_any_number_changed_is_refused_or_harmless() -> Result<()> {
    let gpu = testing::private_device();
    let set = sets::toy(sets::legacy(CLASSIC));
    let upload = |key: CompressedServerKey| ServerKey::from_tfhe(&gpu, key).map(drop);
    let refused = count_refused(&gpu, mutants(&generate(set).1).step_by(3), upload)?;
    assert!(refused >= 40, "{refused}");
    Ok(())
}

#[test]
fn keys_out_of_different_sets_are_refused() {
    let mut other = sets::toy(CLASSIC);
    if let AtomicPatternParameters::Standard(PBSParameters::PBS(own)) =
        &mut other.compute_parameters
    {
        (own.lwe_dimension.0, own.glwe_dimension.0) = (2, 2);
    }
    let [own, other] = [sets::toy(CLASSIC), other].map(|set| generate(set).1.into_raw_parts());
    macro_rules! swap {
        ($($part:tt: $cause:literal;)*) => {$(
            let mut parts = own.clone();
            parts.$part = other.$part.clone();
            let (a, b, c, d, e, f, g, h, i, tag) = parts;
            let key = CompressedServerKey::from_raw_parts(a, b, c, d, e, f, g, h, i, tag);
            assert_refused(ServerKey::from_tfhe(&testing::device(), key), $cause);
        )*};
    }
    swap! {
        1: "output of the casting key";
        2: "input of the compression key";
        3: "output of the decompression key";
        4: "input of the noise squashing key";
        6: "output of the re-randomisation key";
        7: "output of the OPRF key";
    }
}
