//! Measures the variance of a PBS output's noise, in turns of the torus. An estimate from n samples
//! has a relative standard error of √(2 / n).

use limbwise_fhe_pbs::Signedness::Unsigned;
use limbwise_fhe_pbs::{Encrypted, Export, Fewest, Table};
use limbwise_runtime::Result;
use rayon::prelude::*;
use tfhe::shortint::Ciphertext;

use crate::keys::Keys;
use crate::programs::FOUR_TABLES;

fn next(keys: &Keys, value: u64) -> u64 {
    (5 * value + 3) % keys.values()
}

fn first_values(keys: &Keys, batch: u64) -> Vec<u64> {
    (0..batch).map(|index| index % keys.values()).collect()
}

/// Returns the mean square error. Each block must decrypt to `function` of its input.
fn variance(
    keys: &Keys,
    blocks: &[Ciphertext],
    inputs: &[u64],
    function: impl Fn(u64) -> u64 + Sync,
) -> f64 {
    let errors = blocks.par_iter().zip(inputs).map(|(block, &input)| {
        assert_eq!(keys.client.decrypt_message_and_carry(block), function(input));
        let exact = function(input) * ((1 << 63) / keys.values());
        keys.client.decrypt_no_decode(block).0.wrapping_sub(exact) as i64 as f64 / 2f64.powi(64)
    });
    errors.map(|error| error * error).sum::<f64>() / blocks.len() as f64
}

/// The variance of each of the four samples of `batch` blind rotations, under a 2_2 set.
pub(crate) fn of_samples(keys: &Keys, batch: u64) -> Result<[f64; 4]> {
    let digits = Vec::from_iter((0..batch).map(|index| index % 4));
    let table = Encrypted::from(keys.integers(&digits, 2, Unsigned)?).look_up(&FOUR_TABLES);
    let [bytes] = keys.gpu.with_fewest(Fewest::Bootstraps).run([table])?;
    let blocks = bytes.blocks().to_tfhe(Export::Exact)?;
    Ok([0, 1, 2, 3].map(|sample| {
        let own = Vec::from_iter(blocks[sample..].iter().step_by(4).cloned());
        variance(keys, &own, &digits, |digit| {
            u64::from(FOUR_TABLES[digit as usize] >> (2 * sample)) % 4
        })
    }))
}

/// The variance of `batch` bootstraps of TFHE-rs, on the CPU.
pub(crate) fn theirs(keys: &Keys, batch: u64) -> f64 {
    let (cpu, values) = (keys.compressed.decompress(), first_values(keys, batch));
    let (table, inputs) =
        (cpu.generate_lookup_table(|value| next(keys, value)), keys.encrypt(&values));
    let results = inputs.par_iter().map(|block| cpu.apply_lookup_table(block, &table));
    variance(keys, &results.collect::<Vec<_>>(), &values, |value| next(keys, value))
}

/// The variance of `rounds` batches on the GPU, each of which bootstraps the previous one's
/// results. The second round runs twice, and must give the same bits.
pub(crate) fn ours(keys: &Keys, batch: u64, rounds: u64) -> Result<f64> {
    let (key, mut values) = (&keys.gpu, first_values(keys, batch));
    let table = [Table::new(key.encoding(), |value| next(keys, value))?];
    let (mut blocks, mut sum) = (keys.upload(&values)?, 0.0);
    for round in 0..rounds {
        let results = key.look_up(&blocks, &table)?.run()?;
        if round == 1 {
            let again = key.look_up(&blocks, &table)?.run()?;
            assert!(results.words().download()? == again.words().download()?);
        }
        sum += variance(keys, &results.to_tfhe(Export::Exact)?, &values, |value| next(keys, value));
        values.iter_mut().for_each(|value| *value = next(keys, *value));
        blocks = results;
    }
    Ok(sum / rounds as f64)
}
