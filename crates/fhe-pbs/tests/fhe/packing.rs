//! Compares the packing keyswitch with `host-ref`, and `host-ref` with TFHE-rs, bit for bit.

use std::fmt::Debug;

use limbwise_fhe_pbs::{Decomposition, PackingKey, PackingParameters, Workspace};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_host_ref::tfhe::packing::pack;
use limbwise_host_ref::tfhe::torus::Word;
use limbwise_runtime::{Device, Plain, Result, testing};
use tfhe::core_crypto::prelude::*;

type Upload<W> = fn(&Device, PackingParameters, &[W]) -> Result<PackingKey<W>>;

fn check<W: Word + Plain + Debug + UnsignedInteger>(
    upload: Upload<W>,
    [n, k, size]: [usize; 3],
    (base_log, levels): (u32, u32),
    counts: &[usize],
) -> Result<()> {
    let gpu = testing::device();
    let parameters = PackingParameters::new(n, k, size, Decomposition::wide(base_log, levels)?)?;
    let words = |seed, len| Vec::from_iter(uniform::<i128>(seed, len).into_iter().map(W::wrap));
    let (key, count) = (words(1, parameters.key_len()), counts.iter().sum::<usize>());
    let mut inputs = words(2, count * (n + 1));
    // A word just below one half decomposes differently if it is rounded first.
    let half = 1i128 << (<W as Word>::BITS - 1);
    inputs[..3].copy_from_slice(&[half.wrapping_sub(1), half, -1].map(W::wrap));

    let modulus = CiphertextModulus::new_native();
    let their_key = LwePackingKeyswitchKey::from_container(
        &key[..],
        DecompositionBaseLog(base_log as usize),
        DecompositionLevelCount(levels as usize),
        GlweSize(k + 1),
        PolynomialSize(size),
        modulus,
    );
    let (mut expected, mut ciphertexts) = (Vec::new(), inputs.chunks(n + 1));
    for &count in counts {
        let own = Vec::from_iter(ciphertexts.by_ref().take(count));
        let mut theirs =
            GlweCiphertext::new(W::ZERO, GlweSize(k + 1), PolynomialSize(size), modulus);
        if count > 0 {
            let list = LweCiphertextList::from_container(own.concat(), LweSize(n + 1), modulus);
            keyswitch_lwe_ciphertext_list_and_pack_in_glwe_ciphertext(
                &their_key,
                &list,
                &mut theirs,
            );
            assert!(pack(&key, size, base_log, levels, &own) == theirs.as_ref());
        }
        expected.extend(theirs.into_container());
    }

    let (key, inputs) = (upload(&gpu, parameters, &key)?, gpu.upload(&inputs)?);
    let (memory, mut outputs) = (key.memory(count), gpu.alloc(expected.len())?);
    for bytes in [memory.workspace, memory.least_workspace] {
        key.pack(&mut outputs, &inputs, counts, Some(&mut Workspace::new(&gpu, bytes)?))?;
        assert!(outputs.download()? == expected, "in {bytes} bytes");
    }
    Ok(())
}

#[test]
fn smoke_words_of_64_bits_match_the_reference() -> Result<()> {
    check(PackingKey::new, [33, 2, 256], (4, 3), &[3, 0, 1, 9, 0])
}

#[test]
fn smoke_words_of_128_bits_match_the_reference() -> Result<()> {
    check(PackingKey::wide, [5, 1, 256], (61, 1), &[0, 9, 2])
}

#[test]
fn full_lists_and_many_levels_match_the_reference() -> Result<()> {
    check(PackingKey::new, [3, 1, 256], (6, 2), &[256, 1])?;
    check(PackingKey::wide, [131, 2, 512], (41, 3), &[2, 1])
}

#[test]
fn bad_arguments_are_refused() -> Result<()> {
    let (gpu, digits) = (testing::device(), Decomposition::wide(61, 1)?);
    assert_refused(Decomposition::wide(64, 1), "base log");
    assert_refused(Decomposition::wide(32, 4), "levels");
    assert_refused(PackingParameters::new(1, 1, 100, digits), "polynomial size");
    assert_refused(PackingParameters::new(0, 1, 256, digits), "input dimension");
    assert_refused(PackingParameters::new(1, 256, 256, digits), "GLWE dimension");

    let parameters = PackingParameters::new(1, 1, 256, digits)?;
    assert_refused(PackingKey::new(&gpu, parameters, &[0; 512]), "base log");
    assert_refused(PackingKey::wide(&gpu, parameters, &[0; 511]), "keyswitching key");
    let key = PackingKey::wide(&gpu, parameters, &[0; 512])?;
    let (mut outputs, inputs) = (gpu.alloc(512)?, gpu.upload(&[0; 4])?);
    for (counts, cause) in [(&[257][..], "in a GLWE"), (&[3], "to pack"), (&[1, 1], "packed")] {
        assert_refused(key.pack(&mut outputs, &inputs, counts, None), cause);
    }
    Ok(())
}
