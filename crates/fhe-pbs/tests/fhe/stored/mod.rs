//! Compares each step between stored ciphertexts and a program with TFHE-rs, under one key.

mod digests;
mod graph;
mod noise;
mod refusals;
mod steps;

use limbwise_fhe_pbs::{Determinism, Encrypted, Export, ServerKey, TfheInteger};
use limbwise_fixtures::tfhe::{self as sets, CLASSIC, KS32, MULTI_BIT};
use limbwise_runtime::{Device, Result, testing};
use tfhe::core_crypto::prelude::NormalizedHammingWeightBound;
use tfhe::named::Named;
use tfhe::prelude::*;
use tfhe::shortint::ciphertext::{ReRandomizationContext, ReRandomizationSeed};
use tfhe::shortint::parameters::{
    AtomicPatternParameters, CarryModulus, MessageModulus, MetaParameters,
    NoiseSquashingParameters, PBSParameters,
};
use tfhe::xof_key_set::CompressedXofKeySet;
use tfhe::{ClientKey, CompactPublicKey, CompressedServerKey, Config, Seed, Versionize};

use crate::keys::seed_tfhe;

/// Both libraries under one key. TFHE-rs has it on the thread that made this.
struct Sides {
    client: ClientKey,
    public: CompactPublicKey,
    key: ServerKey,
}

/// Seeded keys with a tag.
fn generate(config: impl Into<Config>) -> (ClientKey, CompressedServerKey) {
    seed_tfhe(1);
    let mut client = ClientKey::generate_with_seed(config, Seed(1));
    client.tag_mut().set_u64(7);
    let server = CompressedServerKey::new(&client);
    (client, server)
}

fn generate_xof(set: MetaParameters) -> (ClientKey, CompressedXofKeySet) {
    let weight = NormalizedHammingWeightBound::new(0.8).unwrap();
    CompressedXofKeySet::generate(set.into(), vec![1; 32], 128, weight, "tag".into()).unwrap()
}

impl Sides {
    fn new(device: &Device, config: impl Into<Config>) -> Result<Self> {
        let (client, server) = generate(config);
        tfhe::set_server_key(server.decompress());
        Ok(Self {
            public: CompactPublicKey::new(&client),
            key: ServerKey::from_tfhe(device, server)?,
            client,
        })
    }

    fn toy(set: MetaParameters) -> Result<Self> {
        Self::new(&testing::device(), sets::toy(set))
    }

    fn of_xof(
        device: &Device,
        client: ClientKey,
        keys: CompressedXofKeySet,
        determinism: Determinism,
    ) -> Result<Self> {
        let (public, server) = keys.decompress().into_raw_parts();
        tfhe::set_server_key(server);
        Ok(Self { client, public, key: ServerKey::from_tfhe_with(device, keys, determinism)? })
    }

    fn import<T: TfheInteger + Clone>(&self, integer: &T) -> Encrypted {
        Encrypted::from_tfhe(&self.key, std::slice::from_ref(integer))
    }

    fn export<T: TfheInteger>(&self, handle: &Encrypted) -> Result<Vec<T>> {
        self.key.run([handle])?[0].to_tfhe(Export::Exact)
    }

    fn decrypt<T: TfheInteger + FheDecrypt<Clear>, Clear>(
        &self,
        handle: &Encrypted,
    ) -> Result<Vec<Clear>> {
        Ok(self.export::<T>(handle)?.iter().map(|integer| integer.decrypt(&self.client)).collect())
    }
}

/// The same sequence of seeds, as often as it is called with one `label`.
fn seeds(label: u8) -> impl Iterator<Item = ReRandomizationSeed> {
    let mut context = ReRandomizationContext::new(*b"testseed", *b"testzero");
    context.add_bytes(&[label]);
    let mut seeds = context.finalize();
    std::iter::repeat_with(move || seeds.next_seed())
}

/// A value as TFHE-rs stores it.
fn bytes<T: serde::Serialize + Versionize + Named>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    tfhe::safe_serialization::safe_serialize(value, &mut bytes, u64::MAX).unwrap();
    bytes
}

fn light(set: MetaParameters) -> MetaParameters {
    sets::without_squashing(sets::without_compression(set))
}

/// The set with one message bit and one carry bit in a block.
fn one_bit_blocks(mut set: MetaParameters) -> MetaParameters {
    let moduli = (MessageModulus(2), CarryModulus(2));
    let lists = &mut set.dedicated_compact_public_key_parameters.as_mut().unwrap().pke_params;
    let squashing = set.noise_squashing_parameters.as_mut().unwrap();
    let packing = squashing.compression_parameters.as_mut().unwrap();
    let (
        AtomicPatternParameters::Standard(PBSParameters::PBS(blocks)),
        NoiseSquashingParameters::Classic(squashed),
    ) = (&mut set.compute_parameters, &mut squashing.parameters)
    else {
        panic!("a classic set")
    };
    (blocks.message_modulus, blocks.carry_modulus) = moduli;
    (lists.message_modulus, lists.carry_modulus) = moduli;
    (squashed.message_modulus, squashed.carry_modulus) = moduli;
    (packing.message_modulus, packing.carry_modulus) = moduli;
    set
}

/// Declares one test of the steps for each toy set.
macro_rules! toy_sets {
    ($($name:ident: $set:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn lists_are_compressed_and_decompressed() -> Result<()> {
                let sides = Sides::toy(sets::without_squashing($set))?;
                steps::compression(&sides).and_then(|()| steps::decompression(&sides))
            }

            #[test]
            fn noise_is_squashed() -> Result<()> {
                steps::squashing(&Sides::toy(sets::without_compression($set))?)
            }

            #[test]
            fn integers_are_expanded_drawn_and_re_randomised() -> Result<()> {
                let sides = Sides::toy(light($set))?;
                steps::expansion(&sides)?;
                steps::random_integers(&sides)?;
                steps::re_randomization(&sides)?;
                steps::re_randomization(&Sides::toy(sets::legacy(light($set)))?)
            }
        }
    )*};
}

toy_sets! {
    classic: CLASSIC;
    ks32: KS32;
    multi_bit: MULTI_BIT;
    one_bit_blocks: one_bit_blocks(CLASSIC);
}

#[test]
fn a_key_set_with_no_dedicated_keys_expands_and_draws_under_the_main_key() -> Result<()> {
    for set in [CLASSIC, KS32, MULTI_BIT].map(sets::toy) {
        let config = tfhe::ConfigBuilder::with_custom_parameters(set.compute_parameters);
        let sides = Sides::new(&testing::device(), config.use_dedicated_oprf_key(false))?;
        steps::expansion(&sides)?;
        steps::random_integers(&sides)?;
    }
    Ok(())
}

/// The parts of a set that another generator made need not record their offsets in its stream.
#[test]
fn an_xof_key_set_takes_its_masks_from_its_own_stream() -> Result<()> {
    for set in [sets::legacy(CLASSIC), light(KS32), sets::without_compression(MULTI_BIT)] {
        let (client, keys) = generate_xof(sets::toy(set));
        let sides = Sides::of_xof(&testing::device(), client, keys, Determinism::default())?;
        // The OPRF key comes last in the stream, so it is right only if all others have their places.
        steps::random_integers(&sides)?;
        steps::expansion(&sides)?;
        steps::re_randomization(&sides)?;
        if set.noise_squashing_parameters.is_some() {
            steps::squashing(&sides)?;
        }
    }
    Ok(())
}

#[test]
fn a_proven_list_is_expanded_only_if_its_proof_holds() -> Result<()> {
    let set = sets::toy(light(CLASSIC));
    steps::proven_expansion(&Sides::new(&testing::device(), set)?, set)
}

fn check_every_step(sides: &Sides) -> Result<()> {
    steps::compression(sides)?;
    steps::decompression(sides)?;
    steps::expansion(sides)?;
    steps::random_integers(sides)?;
    steps::re_randomization(sides)?;
    steps::squashing(sides)?;
    steps::large_batches(sides)
}

/// TFHE-rs takes a minute to generate the compression key for squashed noise, so that one is smaller
/// here. The studies have it whole.
#[test]
#[ignore = "needs a GPU"]
fn every_step_agrees_under_a_large_classic_key_set() -> Result<()> {
    let mut set = CLASSIC;
    let smaller = sets::toy(CLASSIC).noise_squashing_parameters.unwrap().compression_parameters;
    set.noise_squashing_parameters.as_mut().unwrap().compression_parameters = smaller;
    let sides = Sides::new(&testing::gpu(), set)?;
    check_every_step(&sides)?;
    steps::proven_expansion(&sides, CLASSIC)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_every_step_agrees_under_an_xof_key_set_as_fhevm_has_it() -> Result<()> {
    let (client, keys) = generate_xof(sets::legacy(CLASSIC));
    check_every_step(&Sides::of_xof(&testing::gpu(), client, keys, Determinism::Everywhere)?)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_every_step_agrees_under_the_multi_bit_key_set() -> Result<()> {
    check_every_step(&Sides::new(&testing::gpu(), MULTI_BIT)?)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_every_step_agrees_under_the_ks32_key_set() -> Result<()> {
    check_every_step(&Sides::new(&testing::gpu(), KS32)?)
}
