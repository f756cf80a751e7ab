//! The noise that bootstraps leave, beside that of TFHE-rs on the CPU under the same key.

use limbwise_fhe_pbs::{Export, Table};
use limbwise_runtime::Result;
use rayon::prelude::*;
use tfhe::shortint::Ciphertext;

use crate::sets::Keys;

/// The variance of so many is known to 2.2%.
const BATCH: u64 = 4224;

/// The mean square error, in turns of the torus. Each block must decrypt to its value.
fn variance(keys: &Keys, blocks: &[Ciphertext], values: &[u64]) -> f64 {
    let errors = blocks.par_iter().zip(values).map(|(block, &value)| {
        assert_eq!(keys.client.decrypt_message_and_carry(block), value);
        let exact = value * ((1 << 63) / keys.values());
        keys.client.decrypt_no_decode(block).0.wrapping_sub(exact) as i64 as f64 / 2f64.powi(64)
    });
    errors.map(|error| error * error).sum::<f64>() / blocks.len() as f64
}

/// Each round of bootstraps takes the results of the one before.
pub(crate) fn check(keys: &Keys) -> Result<()> {
    let (key, space) = (&keys.gpu, keys.values());
    let next = |value| (5 * value + 3) % space;
    let mut values: Vec<_> = (0..BATCH).map(|index| index % space).collect();
    let (inputs, mut blocks) = (keys.encrypt(&values), keys.upload(&values)?);

    let cpu = keys.compressed.decompress();
    let table = cpu.generate_lookup_table(next);
    let results: Vec<_> =
        inputs.par_iter().map(|block| cpu.apply_lookup_table(block, &table)).collect();
    let theirs = variance(keys, &results, &Vec::from_iter(values.iter().map(|&value| next(value))));

    // A bootstrap of six bits takes fifty times as long.
    let rounds = if space > 16 { 1 } else { 100_000u64.div_ceil(BATCH) };
    let (table, mut ours) = ([Table::new(key.encoding(), next)?], 0.0);
    for round in 0..rounds {
        let results = key.look_up(&blocks, &table)?.run()?;
        if round == 0 {
            assert!(
                results.words().download()?
                    == key.look_up(&blocks, &table)?.run()?.words().download()?
            );
        }
        values.iter_mut().for_each(|value| *value = next(*value));
        ours += variance(keys, &results.to_tfhe(Export::Exact)?, &values) / rounds as f64;
        blocks = results;
    }
    println!(
        "variance over {} bootstraps: {ours:.3e}, {:.3} of TFHE-rs'",
        rounds * BATCH,
        ours / theirs
    );
    assert!(ours <= 1.1 * theirs);
    Ok(())
}
