//! Compares the noise that each step leaves with the noise that TFHE-rs leaves, under full-size keys.
//! A variance from n samples has a relative standard error of √(2 / n).

use limbwise_fhe_pbs::Encrypted;
use limbwise_fixtures::tfhe::{self as sets, CLASSIC};
use limbwise_fixtures::uniform;
use limbwise_runtime::{Result, testing};
use rayon::prelude::*;
use tfhe::core_crypto::prelude::decrypt_lwe_ciphertext;
use tfhe::integer::IntegerCiphertext;
use tfhe::prelude::*;
use tfhe::{CompactCiphertextList, FheIntegerType, FheUint64, SquashedNoiseFheUint};

use super::Sides;

/// The mean square distance of some phases, in turns of the torus, from the nearest of 32 plaintexts.
fn variance(phases: Vec<u128>) -> f64 {
    let errors = phases.iter().map(|phase| (phase << 5) as i128 as f64 / 2f64.powi(133));
    errors.map(|error| error * error).sum::<f64>() / phases.len() as f64
}

fn report(step: &str, [ours, theirs]: [f64; 2]) -> f64 {
    println!(
        "{step}: a variance of 2^{:.2}, which is {:.3} of TFHE-rs'",
        ours.log2(),
        ours / theirs
    );
    ours / theirs
}

/// Each ratio has 32,768 of our samples and 8,192 of TFHE-rs', and so a standard error of 1.7%.
#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_decompression_and_expansion_leave_no_more_noise_than_tfhe_rs() -> Result<()> {
    let sides = Sides::new(&testing::gpu(), sets::without_squashing(CLASSIC))?;
    let (key, clear) = (&sides.key, uniform::<u64>(1, 1024));
    let secret = sides.client.clone().into_raw_parts().0.into_raw_parts();
    let variance = |integers: Vec<FheUint64>| {
        let mut phases = Vec::new();
        for (integer, &expected) in integers.iter().zip(&clear) {
            assert_eq!(FheDecrypt::<u64>::decrypt(integer, &sides.client), expected);
            let phase = |block| u128::from(secret.decrypt_no_decode(block).0) << 64;
            let radix = integer.on_cpu();
            phases.extend(radix.blocks().iter().map(phase));
        }
        variance(phases)
    };
    let compact = |clear: &[u64]| {
        CompactCiphertextList::builder(&sides.public).extend(clear.iter().copied()).build_packed()
    };

    let expanded = Encrypted::concat(Encrypted::expand(key, &compact(&clear))?);
    let theirs = compact(&clear[..256]).expand().unwrap();
    let theirs = (0..256).map(|index| theirs.get(index).unwrap().unwrap()).collect();
    let expansion = report("expansion", [sides.export(&expanded)?, theirs].map(variance));

    let list = key.run([Encrypted::compress_together([expanded])])?[0].to_tfhe()?.remove(0);
    let ours = sides.export(&Encrypted::concat(Encrypted::decompress(key, &list)?))?;
    let theirs = (0..256).map(|index| list.get(index).unwrap().unwrap()).collect();
    let decompression = report("decompression", [ours, theirs].map(variance));
    assert!(expansion <= 1.0 && decompression <= 1.0);
    Ok(())
}

/// The key and the decomposition cause all but a few percent of this noise in both libraries, which is
/// within the standard error of 3.3%. `wide.rs` compares the rest, which is that of the FFTs.
#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_squashing_leaves_no_more_noise_than_tfhe_rs() -> Result<()> {
    let mut set = sets::without_compression(CLASSIC);
    set.noise_squashing_parameters.as_mut().unwrap().compression_parameters = None;
    let sides = Sides::new(&testing::gpu(), set)?;
    let (client, clear) = (&sides.client, uniform::<u64>(1, 1024));
    let secret = client.clone().into_raw_parts().3.unwrap().into_raw_parts();
    let variance = |integers: Vec<SquashedNoiseFheUint>| {
        let phases = integers.par_iter().zip(&clear).flat_map_iter(|(integer, &expected)| {
            assert_eq!(FheDecrypt::<u64>::decrypt(integer, client), expected);
            let (key, radix) = (
                secret.post_noise_squashing_lwe_secret_key(),
                integer.underlying_squashed_noise_ciphertext(),
            );
            Vec::from_iter(
                radix
                    .packed_blocks()
                    .iter()
                    .map(|block| decrypt_lwe_ciphertext(&key, block.lwe_ciphertext()).0),
            )
        });
        variance(phases.collect())
    };
    let inputs: Vec<_> = clear.par_iter().map(|&value| FheUint64::encrypt(value, client)).collect();
    let ours =
        sides.key.run([Encrypted::from_tfhe(&sides.key, &inputs).squash_noise()])?[0].to_tfhe()?;
    let theirs = inputs[..128].iter().map(|integer| integer.squash_noise().unwrap()).collect();
    assert!(report("squashing", [ours, theirs].map(variance)) < 1.0 + 2.0 * 0.033);
    Ok(())
}
