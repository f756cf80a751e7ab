//! Seeded keys of TFHE-rs' parameter sets: whole, or with an LWE key short enough for the emulator.

use std::sync::{Mutex, PoisonError};

use limbwise_fhe_pbs::{Blocks, Export, ServerKey};
use limbwise_runtime::{Device, Result, testing};
use rayon::prelude::*;
use tfhe::core_crypto::commons::generators::DeterministicSeeder;
use tfhe::core_crypto::commons::math::random::Seed;
use tfhe::core_crypto::prelude::{DefaultRandomGenerator, LweDimension, PolynomialSize};
use tfhe::shortint::atomic_pattern::AtomicPatternParameters as Set;
use tfhe::shortint::engine::ShortintEngine;
use tfhe::shortint::parameters::v1_8::*;
use tfhe::shortint::parameters::{ClassicPBSParameters, PBSParameters};
use tfhe::shortint::{Ciphertext, ClientKey, CompressedServerKey};

use crate::{arithmetic, noise, shifts, tables};

/// Far too small to be secure, for tests of what does not depend on the sizes.
pub(crate) const TOY: ClassicPBSParameters = ClassicPBSParameters {
    lwe_dimension: LweDimension(2),
    polynomial_size: PolynomialSize(256),
    ..V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scale {
    Small,
    Whole,
}

pub(crate) struct Keys {
    pub(crate) client: ClientKey,
    pub(crate) compressed: CompressedServerKey,
    pub(crate) gpu: ServerKey,
}

/// Makes what TFHE-rs draws on this thread repeatable.
pub(crate) fn seed_tfhe(seed: u128) {
    let mut seeder = DeterministicSeeder::<DefaultRandomGenerator>::new(Seed(seed));
    ShortintEngine::with_thread_local_mut(|engine| {
        *engine = ShortintEngine::new_from_seeder(&mut seeder)
    });
}

impl Keys {
    pub(crate) fn new(device: &Device, set: impl Into<Set>) -> Result<Self> {
        seed_tfhe(1);
        let client = ClientKey::new(set.into());
        let compressed = CompressedServerKey::new(&client);
        Ok(Self { gpu: ServerKey::from_tfhe(device, &compressed)?, client, compressed })
    }

    pub(crate) fn toy() -> Result<Self> {
        Self::new(&testing::device(), TOY)
    }

    /// The values that a block can have.
    pub(crate) fn values(&self) -> u64 {
        self.gpu.encoding().message_modulus() * self.gpu.encoding().carry_modulus()
    }

    /// A block's degree is that of a message if its value is one, and otherwise the largest.
    pub(crate) fn encrypt(&self, values: &[u64]) -> Vec<Ciphertext> {
        let messages = self.gpu.encoding().message_modulus();
        let encrypt = |(index, &value)| {
            seed_tfhe(2 + index as u128);
            if value < messages {
                self.client.encrypt(value)
            } else {
                self.client.unchecked_encrypt(value)
            }
        };
        values.par_iter().enumerate().map(encrypt).collect()
    }

    pub(crate) fn upload(&self, values: &[u64]) -> Result<Blocks> {
        Blocks::from_tfhe(&self.gpu, &self.encrypt(values))
    }

    /// The bootstrap of TFHE-rs, on plain words.
    pub(crate) fn their_look_up(&self) -> impl Fn(&[u64], &dyn Fn(u64) -> u64) -> Vec<u64> + use<> {
        let (cpu, model) = (self.compressed.decompress(), self.client.unchecked_encrypt(0));
        move |words, function| {
            let mut block = model.clone();
            block.ct.as_mut().copy_from_slice(words);
            cpu.apply_lookup_table(&block, &cpu.generate_lookup_table(function)).ct.into_container()
        }
    }

    /// Checks that no block holds more than its degree says.
    pub(crate) fn decrypt(&self, blocks: &Blocks) -> Result<Vec<u64>> {
        let decrypt = |block: &Ciphertext| {
            let value = self.client.decrypt_message_and_carry(block);
            assert!(value <= block.degree.get(), "{value} is above {:?}", block.degree);
            value
        };
        Ok(blocks.to_tfhe(Export::Exact)?.par_iter().map(decrypt).collect())
    }
}

/// Three steps of a blind rotation, or six classic ones.
fn shortened(mut set: Set) -> Set {
    match &mut set {
        Set::Standard(PBSParameters::PBS(set)) => set.lwe_dimension.0 = 6,
        Set::Standard(PBSParameters::MultiBitPBS(set)) => {
            set.lwe_dimension.0 = 3 * set.grouping_factor.0
        }
        Set::KeySwitch32(set) => set.lwe_dimension.0 = 6,
    }
    set
}

fn small(set: Set) -> Result<()> {
    let keys = Keys::new(&testing::device(), shortened(set))?;
    tables::check(&keys, Scale::Small)?;
    tables::check_box_edges(&keys)?;
    arithmetic::check(&keys, Scale::Small)?;
    shifts::check(&keys, Scale::Small)
}

/// On a Hopper card the default sets have kernels of their own, so they run on the least card too.
fn whole(set: Set, cards: &[fn() -> Device]) -> Result<()> {
    // One set fills the host's cores, and its workspace takes gigabytes of the card.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut theirs = None;
    for card in cards {
        let (gpu, batch, rounds) = (card(), 4224, 24);
        let keys = Keys::new(&gpu, set)?;
        tables::check(&keys, Scale::Whole)?;
        arithmetic::check(&keys, Scale::Whole)?;
        shifts::check(&keys, Scale::Whole)?;
        // The seed gives each card the same key. Under 3_3 the CPU takes seven times as long.
        let sample = if keys.values() > 16 { batch / 4 } else { batch };
        let theirs = *theirs.get_or_insert_with(|| noise::theirs(&keys, sample));
        let (ratio, capability) =
            (noise::ours(&keys, batch, rounds)? / theirs, gpu.info().capability);
        println!(
            "on {capability}, the variance of {} bootstraps is {ratio:.3} of TFHE-rs'",
            batch * rounds
        );
        assert!(ratio <= 1.1);
    }
    Ok(())
}

/// These seeded bootstraps give 6.0e-11, and 8.5e-11 if the rotation rounds its ties up. On Hopper
/// they give 4.2e-11 and 5.7e-11.
#[test]
fn ties_leave_no_bias_in_a_large_sample() -> Result<()> {
    let set = V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128;
    for gpu in [testing::private_least(), testing::private_hopper()] {
        let variance = noise::ours(&Keys::new(&gpu, shortened(set.into()))?, 400, 1)?;
        let most = if gpu.info().capability.major == 9 { 5e-11 } else { 7e-11 };
        assert!(variance < most, "{variance:e}");
    }
    Ok(())
}

#[test]
fn the_default_sets_look_up_tables_on_hopper() -> Result<()> {
    for set in [
        V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128.into(),
        V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128.into(),
    ] {
        let keys = Keys::new(&testing::private_hopper(), shortened(set))?;
        tables::check(&keys, Scale::Small)?;
        tables::check_box_edges(&keys)?;
    }
    Ok(())
}

macro_rules! sets {
    ($($name:ident: $set:ident on $($card:ident)+,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn with_a_short_key() -> Result<()> {
                small($set.into())
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn with_its_large_key() -> Result<()> {
                whole($set.into(), &[$(testing::$card),+])
            }
        }
    )*};
}

sets! {
    classic: V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 on gpu least_gpu,
    ks32: V1_8_PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128 on gpu least_gpu,
    group_2: V1_8_PARAM_GPU_MULTI_BIT_GROUP_2_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 on gpu,
    group_3: V1_8_PARAM_GPU_MULTI_BIT_GROUP_3_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 on gpu,
    group_4: V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 on gpu least_gpu,
    classic_1_1: V1_8_PARAM_MESSAGE_1_CARRY_1_KS_PBS_TUNIFORM_2M128 on gpu,
    classic_3_3: V1_8_PARAM_MESSAGE_3_CARRY_3_KS_PBS_TUNIFORM_2M128 on gpu,
}
