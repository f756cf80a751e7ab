// Keys for the rustdoc examples. They are insecure, and small enough for the emulator.

use limbwise_fhe_pbs::ServerKey;
use limbwise_runtime::{Result, testing};
use tfhe::shortint;
use tfhe::shortint::parameters::{
    ClassicPBSParameters, LweDimension, PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
    PolynomialSize,
};

const TOY: ClassicPBSParameters = ClassicPBSParameters {
    // These keys are unseeded, and a shorter mask would now and then round to zero as a whole.
    lwe_dimension: LweDimension(4),
    polynomial_size: PolynomialSize(256),
    ..PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
};

pub fn config() -> tfhe::Config {
    tfhe::ConfigBuilder::with_custom_parameters(TOY).build()
}

pub fn keys() -> Result<(tfhe::ClientKey, ServerKey)> {
    let client = tfhe::ClientKey::generate(config());
    let key = ServerKey::from_tfhe(&testing::device(), &tfhe::CompressedServerKey::new(&client))?;
    Ok((client, key))
}

pub fn shortint_keys() -> Result<(shortint::ClientKey, ServerKey)> {
    let client = shortint::ClientKey::new(TOY);
    let compressed = shortint::CompressedServerKey::new(&client);
    Ok((client, ServerKey::from_tfhe(&testing::device(), &compressed)?))
}

pub fn stored_keys() -> Result<(tfhe::ClientKey, ServerKey)> {
    let client = tfhe::ClientKey::generate(limbwise_fixtures::tfhe::toy(limbwise_fixtures::tfhe::CLASSIC));
    let key = ServerKey::from_tfhe(&testing::device(), tfhe::CompressedServerKey::new(&client))?;
    Ok((client, key))
}
