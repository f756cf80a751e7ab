//! Noise squashing, from radix integers on the host to 128-bit blocks on the host.

use std::time::Duration;

use tfhe::core_crypto::prelude::{
    ContiguousEntityContainer, LweCiphertextListOwned, LweSecretKeyView, decrypt_lwe_ciphertext,
    divide_round,
};
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::CudaRadixCiphertext;
use tfhe::integer::noise_squashing::NoiseSquashingPrivateKey;
use tfhe::integer::{ClientKey, IntegerRadixCiphertext};
use tfhe::shortint::Ciphertext;

use crate::set::Set;
use crate::threads::Threads;
use crate::timing::{SAMPLE, fastest, time};
use crate::{BLOCKS, values};

const THREADS: [usize; 5] = [1, 2, 4, 8, 16];
/// A squashed block has the messages of two blocks, under one bit of padding.
const DIGIT_BITS: u32 = 4;

#[derive(Clone, Copy, Debug)]
struct Setting {
    threads: usize,
    /// The number of integers that are squashed as one long radix ciphertext.
    joined: usize,
}

/// Returns the time of each run on `count` integers, and whether the last result is right.
pub fn time_squashing(
    set: Set,
    client: &ClientKey,
    key: &CudaServerKey,
    count: usize,
    runs: usize,
) -> (Vec<Duration>, bool) {
    let pool = Threads::new(1);
    let first = pool.first_stream();
    let private = NoiseSquashingPrivateKey::new(set.squashing());
    let squashing = client.new_compressed_noise_squashing_key(&private).decompress_to_cuda(first);
    first.synchronize();
    let values = values(count);
    let encrypt = |&value: &u64| client.encrypt_radix(value, BLOCKS).into_blocks();
    let blocks = Vec::from_iter(values.iter().flat_map(encrypt));
    let time = |runs, Setting { threads, joined }, blocks: &[Ciphertext]| {
        let radixes = Vec::from_iter(blocks.chunks(joined * BLOCKS));
        time(runs, first, || {
            pool.flat_map(threads, &radixes, |radix, streams| {
                let radix = CudaRadixCiphertext::from_cpu_blocks(radix, &streams[0]);
                let squashed = squashing.squash_radix_ciphertext_noise(key, &radix, &streams[0]);
                [squashed
                    .expect("clean blocks")
                    .packed_d_blocks
                    .to_lwe_ciphertext_list(&streams[0])]
            })
        })
    };

    let sample = count.min(SAMPLE);
    time(1, Setting { threads: 1, joined: 1 }, &blocks[..BLOCKS]);
    let trial = |setting| time(1, setting, &blocks[..sample * BLOCKS]).0;
    let (times, last) = time(runs, fastest(settings(set, sample), trial), &blocks);
    let private = private.into_raw_parts();
    (times, decrypts_to(&private.post_noise_squashing_lwe_secret_key(), &last, &values))
}

fn settings(set: Set, sample: usize) -> impl Iterator<Item = Setting> {
    let lengths: &[_] = match set {
        Set::Classic => &[1, 4, 16, 64],
        // The multi-bit kernel takes tens of megabytes for each block.
        Set::MultiBit => &[1, 4, 16],
    };
    let with = move |threads| lengths.iter().map(move |&joined| Setting { threads, joined });
    // A few integers at once leave the GPU idle, and their trials would be the longest.
    let at_once = sample.div_ceil(8)..=sample;
    let settings = THREADS.into_iter().flat_map(with);
    settings.filter(move |setting| at_once.contains(&(setting.threads * setting.joined)))
}

/// TFHE-rs has no public way to split a long squashed ciphertext, so this reads its blocks.
fn decrypts_to(
    secret: &LweSecretKeyView<u128>,
    lists: &[LweCiphertextListOwned<u128>],
    values: &[u64],
) -> bool {
    let base = 1 << DIGIT_BITS;
    let decrypted = lists.iter().flat_map(|list| list.iter()).map(|block| {
        let phase = decrypt_lwe_ciphertext(secret, &block).0;
        divide_round(phase, 1 << (u128::BITS - 1 - DIGIT_BITS)) % (2 * base)
    });
    decrypted.eq(values.iter().flat_map(|&value| {
        let shifts = (0..u64::BITS).step_by(DIGIT_BITS as usize);
        shifts.map(move |shift| u128::from(value >> shift) % base)
    }))
}
