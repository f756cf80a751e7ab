//! Pins the bits of `Determinism::Everywhere`. The same digests hold on the emulator and on each GPU.
//!
//! A change of these digests forks every network that compares ciphertexts, so it needs an entry in
//! the changelog.

use limbwise_fhe_pbs::BlindRotation::{Classic, MultiBit};
use limbwise_fhe_pbs::Determinism::{Everywhere, PerArchitecture};
use limbwise_fhe_pbs::ModulusSwitch::CentredMean;
use limbwise_fhe_pbs::{
    BootstrapKey, BootstrapParameters, Decomposition, Encrypted, Fewest, WideBootstrapKey,
};
use limbwise_fixtures::tfhe::{self as sets, CLASSIC, MULTI_BIT};
use limbwise_fixtures::uniform;
use limbwise_runtime::{Device, Result, testing};
use sha2::{Digest, Sha256};
use tfhe::shortint::parameters::MetaParameters;
use tfhe::{CompactCiphertextList, Seed};

use super::{Sides, bytes, generate_xof, seeds};

fn digest(parts: impl IntoIterator<Item: AsRef<[u8]>>) -> String {
    hex::encode(&parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize()[..8])
}

/// Under a key of random words, a single rounding that differs changes the whole output.
#[test]
fn bootstraps_of_the_default_shapes_have_their_digests() -> Result<()> {
    for (n, base_log, rotation, expected) in [
        (918, 23, Classic(CentredMean), "31c41d6e86e69303"),
        (16, 22, MultiBit(4), "7244824720373452"),
    ] {
        let parameters =
            BootstrapParameters::new(n, 1, 2048, Decomposition::new(base_log, 1)?, rotation)?;
        let words = uniform(1, parameters.key_len());
        let run = |gpu: Device, determinism| -> Result<String> {
            let key = BootstrapKey::with_determinism(&gpu, parameters, &words, determinism)?;
            let (input, table) =
                (gpu.upload(&uniform::<u64>(2, n + 1))?, gpu.upload(&uniform(3, 2048))?);
            let mut output = gpu.alloc(2049)?;
            key.bootstrap(&mut output, &input, &table, &[0], None)?;
            Ok(digest(output.download()?.iter().map(|word| word.to_le_bytes())))
        };
        assert_eq!(run(testing::private_hopper(), Everywhere)?, expected);
        assert_eq!(run(testing::private_min_spec(), PerArchitecture)?, expected);
    }
    Ok(())
}

#[test]
fn bootstraps_of_128_bits_have_their_digests() -> Result<()> {
    for (base_log, rotation, expected) in
        [(24, Classic(CentredMean), "8132fcfbe86760a3"), (23, MultiBit(4), "f2a27341738d3552")]
    {
        let parameters =
            BootstrapParameters::new(8, 2, 2048, Decomposition::wide(base_log, 3)?, rotation)?;
        let gpu = testing::device();
        let key = WideBootstrapKey::new(&gpu, parameters, &uniform(1, parameters.key_len()))?;
        let (input, table) = (gpu.upload(&uniform::<u64>(2, 9))?, gpu.upload(&uniform(3, 2048))?);
        let mut output = gpu.alloc(4097)?;
        key.bootstrap(&mut output, &input, &table, None)?;
        assert_eq!(digest(output.download()?.iter().map(|word| word.to_le_bytes())), expected);
    }
    Ok(())
}

/// The digest of the stored results of a job that has every step, under each choice of circuits.
fn job(gpu: &Device, set: MetaParameters) -> Result<String> {
    let (client, keys) = generate_xof(set);
    let Sides { public, key, .. } = Sides::of_xof(gpu, client, keys, Everywhere)?;
    let list =
        CompactCiphertextList::builder(&public).push(200u8).push(9u8).build_packed_seeded(&[1; 32]);
    let inputs = Encrypted::expand(&key, &list.unwrap())?;
    let stored = key.run([inputs[0].compress()])?[0].to_tfhe()?.remove(0);
    let balance =
        Encrypted::decompress(&key, &stored)?[0].re_randomize(&key, &public, seeds(0).take(1));
    let amount =
        &inputs[1] * Encrypted::generate_oblivious_pseudo_random_bounded::<u8>(&key, Seed(1), 3);
    let left = &balance - balance.ge(&amount).select(&amount, 0);

    let mut parts = vec![bytes(&stored)];
    for fewest in [Fewest::Waves, Fewest::Bootstraps] {
        let [left] = key.with_fewest(fewest).run([&left])?.map(Encrypted::from);
        parts.push(bytes(&key.run([left.compress()])?[0].to_tfhe()?[0]));
        if set.noise_squashing_parameters.is_some() {
            parts.push(bytes(&key.run([left.squash_noise().compress()])?[0].to_tfhe()?[0]));
        }
    }
    Ok(digest(parts))
}

#[test]
fn whole_jobs_have_their_digests() -> Result<()> {
    for (set, expected) in
        [(sets::legacy(CLASSIC), "a6bace48b7e5a0a6"), (MULTI_BIT, "a7513e7673b8c67d")]
    {
        assert_eq!(job(&testing::private_hopper(), sets::toy(set))?, expected);
    }
    Ok(())
}

/// The emulator gives this digest too, if `LIMBWISE_TEST_DEVICE` selects it. The keys for noise squashing
/// would not fit its memory.
#[test]
#[ignore = "needs a GPU, or minutes on the emulator"]
fn a_whole_job_has_its_digest_under_large_keys() -> Result<()> {
    assert_eq!(
        job(&testing::private_hopper(), sets::without_squashing(CLASSIC))?,
        "63523b1708f7b456"
    );
    Ok(())
}
