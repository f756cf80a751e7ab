//! Seeded keys of TFHE-rs, with helpers to encrypt and decrypt.

use limbwise_fhe_pbs::{Blocks, Export, ServerKey};
use limbwise_runtime::{Device, Result, testing};
use rayon::prelude::*;
use tfhe::core_crypto::commons::generators::DeterministicSeeder;
use tfhe::core_crypto::commons::math::random::Seed;
use tfhe::core_crypto::prelude::{DefaultRandomGenerator, LweDimension, PolynomialSize};
use tfhe::shortint::atomic_pattern::AtomicPatternParameters as Set;
use tfhe::shortint::engine::ShortintEngine;
use tfhe::shortint::parameters::ClassicPBSParameters;
use tfhe::shortint::parameters::v1_8::V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128;
use tfhe::shortint::{Ciphertext, ClientKey, CompressedServerKey};

/// An insecure parameter set, for tests of behaviour that does not depend on the sizes.
///
/// Seed its tests with [`seed_tfhe`]: once in 2^18 bootstraps, both words of the mask round to zero,
/// and the result is a trivial ciphertext, which a conformant export refuses.
pub(crate) const TOY: ClassicPBSParameters = ClassicPBSParameters {
    lwe_dimension: LweDimension(2),
    polynomial_size: PolynomialSize(256),
    ..V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
};

pub(crate) struct Keys {
    pub(crate) client: ClientKey,
    pub(crate) compressed: CompressedServerKey,
    pub(crate) gpu: ServerKey,
}

/// Seeds TFHE-rs' server keys and encryptions on this thread. A client key's seed covers neither.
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

    /// Uploads the same keys to another device.
    pub(crate) fn move_to(&mut self, device: &Device) -> Result<()> {
        ServerKey::from_tfhe(device, &self.compressed).map(|key| self.gpu = key)
    }

    pub(crate) fn toy() -> Result<Self> {
        Self::new(&testing::device(), TOY)
    }

    /// The number of values that a block can hold.
    pub(crate) fn values(&self) -> u64 {
        self.gpu.encoding().message_modulus() * self.gpu.encoding().carry_modulus()
    }

    /// Encrypts each value. A block has the degree of a message if its value is one, and otherwise
    /// the largest degree.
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

    /// Returns TFHE-rs' keyswitch and PBS, as a function on plain words.
    pub(crate) fn their_look_up(&self) -> impl Fn(&[u64], &dyn Fn(u64) -> u64) -> Vec<u64> + use<> {
        let (cpu, model) = (self.compressed.decompress(), self.client.unchecked_encrypt(0));
        move |words, function| {
            let mut block = model.clone();
            block.ct.as_mut().copy_from_slice(words);
            cpu.apply_lookup_table(&block, &cpu.generate_lookup_table(function)).ct.into_container()
        }
    }

    /// Decrypts with TFHE-rs, and checks that no block exceeds its degree.
    pub(crate) fn decrypt(&self, blocks: &Blocks) -> Result<Vec<u64>> {
        let decrypt = |block: &Ciphertext| {
            let value = self.client.decrypt_message_and_carry(block);
            assert!(value <= block.degree.get(), "{value} is above {:?}", block.degree);
            value
        };
        Ok(blocks.to_tfhe(Export::Exact)?.par_iter().map(decrypt).collect())
    }
}
