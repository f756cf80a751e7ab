//! A client and a server in one process, which the examples share. `client_server.rs` keeps them
//! apart.

use anyhow::Result;
use limbwise_fhe_pbs::{Encrypted, Export, Integers, ServerKey};
use limbwise_runtime::Device;
use tfhe::prelude::*;
use tfhe::shortint::parameters::MultiBitPBSParameters;
use tfhe::shortint::parameters::PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as PARAMETERS;
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint64};

pub(crate) struct Parties {
    client: ClientKey,
    pub(crate) server: ServerKey,
}

impl Parties {
    pub(crate) fn new() -> Result<Self> {
        Self::with(&Device::open(0)?, PARAMETERS)
    }

    /// Insecure keys, which are small enough for the emulator.
    #[cfg(test)]
    pub(crate) fn toy() -> Result<Self> {
        let mut parameters = PARAMETERS;
        (parameters.lwe_dimension.0, parameters.polynomial_size.0) = (4, 256);
        Self::with(&limbwise_runtime::testing::device(), parameters)
    }

    fn with(gpu: &Device, parameters: MultiBitPBSParameters) -> Result<Self> {
        let client = ClientKey::generate(ConfigBuilder::with_custom_parameters(parameters));
        Ok(Self { server: ServerKey::from_tfhe(gpu, CompressedServerKey::new(&client))?, client })
    }

    /// The client encrypts, and the server imports.
    pub(crate) fn send(&self, values: impl IntoIterator<Item = u64>) -> Encrypted {
        let encrypted = values.into_iter().map(|value| FheUint64::encrypt(value, &self.client));
        Encrypted::from_tfhe(&self.server, &Vec::from_iter(encrypted))
    }

    /// The server exports, and the client decrypts.
    pub(crate) fn receive(&self, integers: &Integers) -> Result<Vec<u64>> {
        let encrypted: Vec<FheUint64> = integers.to_tfhe(Export::Conformant)?;
        Ok(encrypted.iter().map(|value| value.decrypt(&self.client)).collect())
    }
}
