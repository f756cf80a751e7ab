//! The expansion of clients' packed compact lists into radix integers, with no proofs.

use std::time::Duration;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::core_crypto::prelude::{
    DefaultRandomGenerator, EncryptionRandomGenerator, allocate_and_generate_new_lwe_keyswitch_key,
    new_seeder,
};
use tfhe::integer::ciphertext::CompactCiphertextList;
use tfhe::integer::gpu::ciphertext::CudaUnsignedRadixCiphertext as OnGpu;
use tfhe::integer::gpu::ciphertext::compact_list::CudaFlattenedVecCompactCiphertextList;
use tfhe::integer::gpu::key_switching_key::{CudaKeySwitchingKey, CudaKeySwitchingKeyMaterial};
use tfhe::integer::gpu::{CudaServerKey, ZKType};
use tfhe::integer::key_switching_key::KeySwitchingKeyMaterial;
use tfhe::integer::{ClientKey, CompactPrivateKey, CompactPublicKey, RadixCiphertext};
use tfhe::shortint::client_key::atomic_pattern::AtomicPatternClientKey;
use tfhe::shortint::key_switching_key::{self, KeySwitchingKeyDestinationAtomicPattern};
use tfhe::shortint::parameters::PARAM_PKE_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as PUBLIC;

use crate::set::Set;
use crate::threads::Threads;
use crate::timing::{fastest, time};
use crate::values;

/// The number of integers in a list.
const LIST: usize = 32;
const THREADS: [usize; 4] = [1, 2, 4, 8];

/// Returns the time of each run on `count` integers, and whether the last result is right.
pub fn time_expansion(
    set: Set,
    client: &ClientKey,
    key: &CudaServerKey,
    count: usize,
    runs: usize,
) -> (Vec<Duration>, bool) {
    let pool = Threads::new(1);
    let first = pool.first_stream();
    let private = CompactPrivateKey::new(PUBLIC);
    let casting = casting_key(set, client, &private);
    let casting =
        CudaKeySwitchingKeyMaterial::from_key_switching_key_material(&casting.as_view(), first);
    first.synchronize();
    let key = CudaKeySwitchingKey::from_cuda_key_switching_key_material(&casting, key);
    let (public, values) = (CompactPublicKey::new(&private), values(count));
    let lists = Vec::from_iter(values.chunks(LIST).map(|values| encrypt(&public, values)));
    let time = |runs, threads, lists: &[Vec<u8>]| {
        time(runs, first, || {
            pool.flat_map(threads, lists, |list, streams| expand(&key, list, &streams[0]))
        })
    };

    let sample = &lists[..lists.len().min(THREADS[3])];
    let (times, last) = time(runs, fastest(THREADS, |threads| time(2, threads, sample).0), &lists);
    (times, last.iter().map(|radix| client.decrypt_radix::<u64>(radix)).eq(values))
}

/// TFHE-rs' own constructor would need a server key for the CPU, which this work never uses.
fn casting_key(
    set: Set,
    client: &ClientKey,
    private: &CompactPrivateKey<Vec<u64>>,
) -> KeySwitchingKeyMaterial {
    let AtomicPatternClientKey::Standard(secrets) = client.clone().into_raw_parts().atomic_pattern
    else {
        unreachable!("both sets have the standard pattern")
    };
    let casting = set.casting();
    let (output, noise) = secrets.keyswitch_encryption_key_and_noise(casting);
    let mut seeder = new_seeder();
    let key = allocate_and_generate_new_lwe_keyswitch_key(
        &private.key().key(),
        &output,
        casting.ks_base_log,
        casting.ks_level,
        noise,
        client.parameters().ciphertext_modulus(),
        &mut EncryptionRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed(), &mut *seeder),
    );
    KeySwitchingKeyMaterial::from_raw_parts(
        key_switching_key::KeySwitchingKeyMaterial::from_raw_parts(
            key,
            0,
            casting.destination_key,
            KeySwitchingKeyDestinationAtomicPattern::Standard,
        ),
    )
}

/// Returns a list as bytes, because the integer API uploads an unproven list only by deserializing.
fn encrypt(public: &CompactPublicKey, values: &[u64]) -> Vec<u8> {
    let list = CompactCiphertextList::builder(public).extend(values.iter().copied()).build_packed();
    bincode::serialize(&list.expect("a carry holds a message")).expect("a list serializes")
}

fn expand(key: &CudaKeySwitchingKey, list: &[u8], streams: &CudaStreams) -> Vec<RadixCiphertext> {
    let list: CudaFlattenedVecCompactCiphertextList = bincode::deserialize(list).expect("a list");
    let integers = list.expand(key, ZKType::Casting, streams).expect("a packed list");
    Vec::from_iter((0..integers.len()).map(|index| {
        let integer = integers.get::<OnGpu>(index, streams).ok().flatten();
        integer.expect("an unsigned integer").to_radix_ciphertext(streams)
    }))
}
