//! Tests TFHE-rs' high-level types on their way from a client through a server and back.

use std::slice::from_ref;

use anyhow::Result;
use limbwise_fhe_pbs::{Comparison, Export, Integers, ServerKey, Shift};
use limbwise_runtime::{Device, testing};
use tfhe::core_crypto::prelude::{LweDimension, NormalizedHammingWeightBound};
use tfhe::prelude::*;
use tfhe::safe_serialization::{safe_deserialize_conformant, safe_serialize};
use tfhe::shortint::parameters::v1_8::*;
use tfhe::shortint::parameters::{
    ClassicPBSParameters, PARAM_KEYSWITCH_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
    PARAM_PKE_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
};
use tfhe::xof_key_set::CompressedXofKeySet;
use tfhe::{
    ClientKey, CompressedServerKey, ConfigBuilder, FheBool, FheBoolConformanceParams, FheInt64,
    FheUint8, FheUint64, FheUint64ConformanceParams, Seed, Tag, integer, set_server_key,
};

use crate::keys::{TOY, seed_tfhe};

fn keys(gpu: &Device, set: ClassicPBSParameters) -> Result<(ClientKey, ServerKey)> {
    seed_tfhe(1);
    let mut client =
        ClientKey::generate_with_seed(ConfigBuilder::with_custom_parameters(set), Seed(1));
    client.tag_mut().set_u64(77);
    let compressed = CompressedServerKey::new(&client);
    set_server_key(compressed.decompress());
    Ok((client, ServerKey::from_tfhe(gpu, &compressed)?))
}

fn round_trip(gpu: &Device, set: ClassicPBSParameters) -> Result<()> {
    let ((client, key), clear) = (keys(gpu, set)?, 0xfedc_ba98_7654_3217u64);
    let (unsigned, signed) =
        (FheUint64::encrypt(clear, &client), FheInt64::encrypt(clear as i64, &client));

    let shifted =
        key.shift(&Integers::from_tfhe(&key, from_ref(&unsigned))?, Shift::Left, &[7])?.run()?;
    let reread = |export| {
        let mut file = Vec::new();
        safe_serialize(&shifted.to_tfhe::<FheUint64>(export).unwrap()[0], &mut file, 1 << 20)
            .unwrap();
        safe_deserialize_conformant::<FheUint64>(
            &file[..],
            1 << 20,
            &FheUint64ConformanceParams::from(set),
        )
    };
    for result in [Export::Conformant, Export::Exact].map(|export| reread(export).unwrap()) {
        assert_eq!(result.tag(), client.tag());
        assert_eq!(FheDecrypt::<u64>::decrypt(&result, &client), clear << 7);
        assert_eq!(
            FheDecrypt::<u64>::decrypt(&(result + &unsigned), &client),
            (clear << 7).wrapping_add(clear)
        );
    }

    let shifted =
        key.shift(&Integers::from_tfhe(&key, from_ref(&signed))?, Shift::Right, &[7])?.run()?;
    let result = shifted.to_tfhe::<FheInt64>(Export::Exact)?.remove(0);
    assert_eq!(
        FheDecrypt::<i64>::decrypt(&(result ^ signed), &client),
        (clear as i64 >> 7) ^ clear as i64
    );
    Ok(())
}

#[test]
fn tfhe_rs_computes_on_exported_results() -> Result<()> {
    round_trip(&testing::device(), TOY)
}

#[test]
#[ignore = "needs a GPU"]
fn tfhe_rs_computes_on_exported_results_under_a_large_key() -> Result<()> {
    round_trip(&testing::gpu(), V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128)
}

#[test]
fn booleans_convert_in_both_directions() -> Result<()> {
    let (client, key) = keys(&testing::device(), TOY)?;
    let [small, large] = [3u8, 200].map(|byte| FheUint8::encrypt(byte, &client));
    let bytes = Integers::from_tfhe(&key, &[small.clone(), large.clone()])?;
    let truths = key.compare(&bytes, Comparison::Greater, 100)?.run()?;
    for (truth, expected) in truths.to_tfhe::<FheBool>(Export::Conformant)?.iter().zip([200, 3]) {
        let mut file = Vec::new();
        safe_serialize(truth, &mut file, 1 << 20)?;
        let parameters = FheBoolConformanceParams::from(TOY);
        let truth: FheBool = safe_deserialize_conformant(&file[..], 1 << 20, &parameters).unwrap();
        assert_eq!(truth.tag(), client.tag());
        assert_eq!(FheDecrypt::<u8>::decrypt(&truth.select(&small, &large), &client), expected);
    }

    let truths = Integers::from_tfhe(&key, &[small.lt(&large), FheBool::encrypt(false, &client)])?;
    let chosen = key.select(&truths, &bytes, 9)?.run()?.to_tfhe::<FheUint8>(Export::Exact)?;
    assert_eq!(Vec::<u8>::from_iter(chosen.iter().map(|byte| byte.decrypt(&client))), [3, 9]);
    Ok(())
}

#[test]
fn a_key_from_an_xof_key_set_decompresses_correctly() -> Result<()> {
    let mut public = PARAM_PKE_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128;
    public.encryption_lwe_dimension = LweDimension(256);
    let config = ConfigBuilder::with_custom_parameters(ClassicPBSParameters {
        lwe_dimension: LweDimension(8),
        ..TOY
    })
    .use_dedicated_compact_public_key_parameters((
        public,
        PARAM_KEYSWITCH_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
    ));
    let weight = NormalizedHammingWeightBound::new(0.8).unwrap();
    let (client, set) =
        CompressedXofKeySet::generate(config.build(), vec![1; 32], 128, weight, Tag::default())?;

    let key = ServerKey::from_tfhe(&testing::device(), &set.into_raw_parts().2)?;
    let bytes =
        Integers::from_tfhe(&key, &[0x1bu8, 0xe4].map(|byte| FheUint8::encrypt(byte, &client)))?;
    let rotated =
        key.shift(&bytes, Shift::RotateRight, &[1])?.run()?.to_tfhe::<FheUint8>(Export::Exact)?;
    assert_eq!(
        Vec::<u8>::from_iter(rotated.iter().map(|byte| byte.decrypt(&client))),
        [0x8d, 0x72]
    );
    Ok(())
}

#[test]
fn a_key_of_the_integer_api_shifts_its_radix_in_one_wave() -> Result<()> {
    seed_tfhe(1);
    let client = integer::ClientKey::new(TOY);
    let compressed = integer::CompressedServerKey::new_radix_compressed_server_key(&client);
    let key = ServerKey::from_tfhe(&testing::device(), &compressed)?;
    let byte = Integers::from_tfhe(&key, &[client.encrypt_radix(0x5bu8, 4)])?;
    let shift = key.shift(&byte, Shift::Left, &[3])?;
    assert_eq!((shift.bootstraps(), shift.waves()), (4, 1));
    assert_eq!(client.decrypt_radix::<u8>(&shift.run()?.to_tfhe(Export::Exact)?[0]), 0xd8);
    Ok(())
}
