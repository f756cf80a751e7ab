//! Tests lazy programs on ciphertexts: operators, batches, errors, and what bits depend on.

use limbwise_fhe_pbs::Signedness::{Signed, Unsigned};
use limbwise_fhe_pbs::{Blocks, Bounds, Encrypted, Export, Fewest, Integers, Shift};
use limbwise_fixtures::assert_refused;
use limbwise_runtime::{Result, testing};
use tfhe::integer::{self, RadixCiphertext};

use crate::keys::{Keys, TOY};
use crate::operations::Kind;

pub(crate) const CHOICES: [Fewest; 2] = [Fewest::Waves, Fewest::Bootstraps];
/// A table from a digit to a byte, none of whose four digits is linear.
pub(crate) const FOUR_TABLES: [u8; 4] = [0x27, 0x8d, 0xd2, 0x78];

impl Keys {
    pub(crate) fn lazy(&self, values: &[u64], bits: usize) -> Result<Encrypted> {
        self.integers(values, bits, Unsigned).map(Encrypted::from)
    }

    fn values_of<const N: usize>(&self, results: [Encrypted; N]) -> Result<Vec<Vec<u64>>> {
        self.gpu.run(results)?.iter().map(|result| self.bits_of(result)).collect()
    }
}

fn words(integers: &Integers) -> Result<Vec<u64>> {
    integers.blocks().words().download()
}

/// Checks the circuits whose blind rotations give two samples, and four.
pub(crate) fn check_several_samples(keys: &Keys) -> Result<()> {
    let (key, bits) =
        (keys.gpu.with_fewest(Fewest::Bootstraps), keys.gpu.encoding().message_modulus().ilog2());
    let largest = (1 << (2 * bits)) - 1;
    let (pair, bit) = (keys.lazy(&[largest], 2 * bits as usize)?, keys.lazy(&[1], 1)?);
    let [sum, entry] = key.run([&pair + 1u8 - 2u8, bit.look_up(&[0x1bu8, 0xe4])])?;
    assert_eq!([keys.bits_of(&sum)?, keys.bits_of(&entry)?], [[largest - 1], [0xe4]]);
    Ok(())
}

/// Checks one wave of `count` blind rotations under a 2_2 set, each of which gives four samples.
pub(crate) fn check_four_samples(keys: &Keys, count: u64) -> Result<()> {
    let (key, digits) =
        (keys.gpu.with_fewest(Fewest::Bootstraps), Vec::from_iter((0..count).map(|x| x % 4)));
    let operation = key.plan([keys.lazy(&digits, 2)?.look_up(&FOUR_TABLES)])?;
    assert_eq!((operation.bootstraps(), operation.waves()), (digits.len(), 1));
    let expected = digits.iter().map(|&digit| u64::from(FOUR_TABLES[digit as usize]));
    assert_eq!(keys.bits_of(&operation.run()?.remove(0)?)?, Vec::from_iter(expected));
    Ok(())
}

/// Checks each reduction of `len` distinct integers.
pub(crate) fn check_reductions(keys: &Keys, len: usize, bits: usize) -> Result<()> {
    let mask = u64::MAX >> (64 - bits);
    // Multiplication by an odd constant is a bijection modulo 2^bits, so these are distinct.
    let patterns =
        Vec::from_iter((1..=len as u64).map(|x| x.wrapping_mul(0x9e37_79b9_7f4a_7c15) & mask));
    let batch = keys.lazy(&patterns, bits)?;
    let mut cases = Vec::new();
    for kind in Kind::both(bits) {
        let (batch, mut values) = (kind.cast(&batch), patterns.clone());
        values.sort_by_key(|&pattern| kind.wrap(pattern.into()));
        cases.extend([(batch.reduce_min(), values[0]), (batch.reduce_max(), values[len - 1])]);
    }
    let sum = patterns.iter().fold(0, |sum: u64, &term| sum.wrapping_add(term));
    cases.push((batch.sum(), sum & mask));
    // A single comparison decides `contains` and `all`: the first, a middle one, or the last.
    for wanted in [0, len / 2, len - 1].map(|index| batch.get(index)) {
        cases.extend([(batch.contains(&wanted), 1), (batch.ne(&wanted).all(), 0)]);
    }
    // `all` and `any`, on booleans that are all true and then all false.
    let is_other = batch.slice(1..).ne(batch.get(0));
    cases.extend([(is_other.all(), 1), (is_other.any(), 1)]);
    cases.extend([((!&is_other).all(), 0), ((!&is_other).any(), 0)]);

    let (results, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for fewest in CHOICES {
        let results = keys.gpu.with_fewest(fewest).plan(&results)?.run()?;
        let got = results.into_iter().map(|result| keys.bits_of(&result?));
        assert_eq!(got.collect::<Result<Vec<_>>>()?.concat(), expected, "{fewest:?}");
    }
    Ok(())
}

#[test]
fn smoke_several_samples_from_one_rotation() -> Result<()> {
    let keys = Keys::toy()?;
    check_four_samples(&keys, 4)?;
    check_several_samples(&keys)
}

#[test]
fn operators_take_handles_references_and_clear_values() -> Result<()> {
    let keys = Keys::toy()?;
    let (a, stored) = (keys.lazy(&[6, 11], 4)?, keys.integers(&[3], 4, Unsigned)?);
    let mut running = a.clone();
    running += &stored;
    running ^= &[1, 2];
    running >>= 1;
    let (low, high) = a.gt(8).flip(&a, 7);
    let results = [running, 13 - &a, 13u64 / a.clone(), a.clone() % &stored, low, high];
    assert_eq!(keys.values_of(results)?, [[4, 6], [7, 2], [2, 1], [0, 2], [6, 7], [7, 11]]);
    Ok(())
}

#[test]
fn batches_are_sliced_joined_gathered_and_reduced() -> Result<()> {
    let keys = Keys::toy()?;
    let (a, b) = (keys.lazy(&[5, 14, 2], 4)?, keys.lazy(&[9, 7], 4)?);
    let joined = Encrypted::concat([a.slice(1..), b.clone(), a.get(0)]);
    let rearranged = [joined.clone(), joined.gather([4, 4, 0]), joined.slice(2..2)];
    assert_eq!(keys.gpu.plan(&rearranged)?.bootstraps(), 0);
    assert_eq!(keys.values_of(rearranged)?, [vec![14, 2, 9, 7, 5], vec![5, 5, 14], vec![]]);

    let reduced = [
        joined.sum(),
        joined.reduce_min(),
        joined.reduce_max(),
        joined.cast(4, Signed).reduce_min(),
        joined.contains(b.get(1)),
        joined.contains(7),
        joined.contains(3),
        joined.gt(1).all(),
        a.slice(..0).sum(),
        a.slice(..0).contains(5),
        a.get(0).match_value_or::<u8, u8>(&[], 6),
    ];
    assert_eq!(keys.values_of(reduced)?.concat(), [37 % 16, 2, 14, 9, 1, 1, 0, 1, 0, 0, 6]);
    check_reductions(&keys, 5, 6)
}

#[test]
fn a_bad_node_fails_only_the_results_that_depend_on_it() -> Result<()> {
    let keys = Keys::toy()?;
    let (a, wide) = (keys.lazy(&[5, 14], 4)?, keys.lazy(&[1, 2, 3], 14)?);
    let elsewhere = Keys::new(&testing::private_device(), TOY)?.lazy(&[1], 4)?;
    let two = [keys.upload(&[2])?.words().download()?, vec![1; 257]].concat();
    let two = Blocks::upload(&keys.gpu, &two, &[Bounds::new(3, 1), Bounds::new(3, 6)])?;
    let half_noisy = Encrypted::from(Integers::from_blocks(&two, 2, Unsigned)?) + 1;
    assert_eq!(keys.values_of([half_noisy.get(0)])?, [[3]]);
    let bad = [
        (&a / 0, "clear divisor"),
        (&a % &[3, 0], "clear divisor"),
        (a.fused_scalar_mul_scalar_div(3, 0), "clear divisor"),
        (a.fused_mul_scalar_div(&a, 16), "clear divisor: expected a value of u4"),
        (&a + &wide, "expected u4, got u14"),
        (&a + 16, "a value of u4"),
        (16 - &a, "first operand"),
        (&a * wide.cast(4, Unsigned), "1 for all, or 2"),
        (a.select(&a, 0), "conditions"),
        (a.get(2), "one below 2"),
        (a.slice(1..3), "range"),
        (a.slice(..0).reduce_max(), "at least 1"),
        (a.contains(&a), "values to look for"),
        (a.any(), "booleans"),
        (Encrypted::concat([&a, &wide]), "batches to join"),
        (std::iter::empty::<Encrypted>().sum(), "terms of a sum"),
        (a.look_up(&[0u8; 15]), "16, for u4"),
        (wide.look_up(&[0u8; 1 << 14]), "bits of a table's index"),
        (a.match_value_or(&[(1, 2), (1, 3)], 0), "1 twice"),
        (Encrypted::from_tfhe::<RadixCiphertext>(&keys.gpu, &[]), "at least 1"),
        (&a ^ elsewhere, "another device"),
        (half_noisy, "noise level"),
    ];
    // Each error passes through a further operation, and the good results stand among the bad ones.
    let dependents = bad.iter().map(|(handle, _)| handle.eq(0).cast(4, Unsigned).sum() + &a);
    let mut results = keys.gpu.plan([!&a].into_iter().chain(dependents).chain([&a ^ 1]))?.run()?;
    assert_eq!(keys.bits_of(&results.remove(0)?)?, [10, 1]);
    assert_eq!(keys.bits_of(&results.pop().unwrap()?)?, [4, 15]);
    for (result, (handle, cause)) in results.into_iter().zip(&bad) {
        assert_refused(result, cause);
        assert_refused(keys.gpu.run([&a, handle]), cause);
    }
    Ok(())
}

#[test]
fn bits_depend_on_neither_the_batch_nor_the_neighbours() -> Result<()> {
    let keys = Keys::toy()?;
    let (from, amount) = (keys.lazy(&[9, 40, 33], 6)?, keys.lazy(&[20, 7, 33], 6)?);
    let moved = from.ge(&amount).select(&amount, 0);
    let left = &from - &moved + 1;
    let mut seen = Vec::new();
    for key in CHOICES.map(|fewest| keys.gpu.with_fewest(fewest)) {
        let [alone] = key.run([left.get(1)])?;
        let [_, _, _, all] =
            key.run([&from - &amount, &from - &moved, moved.sum(), left.clone()])?;
        assert_eq!(keys.bits_of(&all)?, [10, 34, 1]);
        let alone = words(&alone)?;
        assert!(words(&all)?[alone.len()..][..alone.len()] == alone);

        // A single operation is the same circuit.
        let [from, amount, difference] = key.run([&from, &amount, &(&from - &amount)])?;
        assert!(words(&key.sub(&from, &amount)?.run()?)? == words(&difference)?);
        seen.push(alone);
    }
    assert!(seen[0] != seen[1]);
    Ok(())
}

#[test]
fn trivial_ciphertexts_cost_what_clear_values_do() -> Result<()> {
    let keys = Keys::toy()?;
    let cpu = integer::ServerKey::new_radix_server_key_from_shortint(keys.compressed.decompress());
    let import = |value: u8| {
        let trivial: RadixCiphertext = cpu.create_trivial_radix(value, 4);
        Encrypted::from_tfhe(&keys.gpu, &[trivial])
    };
    let [computed] = keys.gpu.run([import(2) + 5])?;
    let a = keys.lazy(&[200], 8)?;
    let cost =
        |result: Encrypted| keys.gpu.plan([result]).map(|own| (own.bootstraps(), own.waves()));
    for seven in [import(7), computed.into(), Encrypted::encrypt_trivial(7u8)] {
        assert_eq!(cost(&a * &seven)?, cost(&a * 7)?);
        assert_eq!(cost(&a / &seven)?, cost(&a / 7)?);
        assert_eq!(cost(&seven * &seven % 5)?, (0, 0));
        assert_eq!(keys.values_of([&a / &seven, &seven * &seven % 5])?, [[28], [4]]);
    }
    // Only a clear zero is refused. A trivial one divides as it does in TFHE-rs.
    assert_eq!(keys.values_of([&a / import(0), &a % import(0)])?, [[255], [200]]);
    Ok(())
}

#[test]
fn a_handle_keeps_what_a_shift_in_place_overwrites() -> Result<()> {
    let keys = Keys::toy()?;
    let mut stored = keys.integers(&[3], 4, Unsigned)?;
    let handle = Encrypted::from(&stored);
    let shift = keys.gpu.shift_in_place(&mut stored, Shift::Left, 2)?;
    assert!(shift.memory().output > 0);
    shift.run()?;
    assert_eq!(keys.values_of([handle, stored.into()])?, [[3], [12]]);
    Ok(())
}

/// More inputs and results than a launch passes by value.
#[test]
fn smoke_many_separate_inputs_and_results() -> Result<()> {
    let keys = Keys::toy()?;
    let inputs = (0..20).map(|value| keys.lazy(&[value % 4], 2)).collect::<Result<Vec<_>>>()?;
    let results = keys.gpu.plan(inputs.iter().map(|input| input ^ 1))?;
    assert_eq!((results.bootstraps(), results.waves()), (20, 1));
    for (value, result) in (0..).zip(results.run()?) {
        assert_eq!(keys.bits_of(&result?)?, [(value % 4) ^ 1]);
    }
    Ok(())
}

/// Batches of this size move on streams of their own, whose order the emulator checks.
#[test]
fn large_batches_are_imported_and_exported_while_others_run() -> Result<()> {
    let keys = Keys::toy()?;
    let values = Vec::from_iter((0..2100).map(|index| index % 4));
    let radixes = Vec::from_iter(
        keys.encrypt(&values).into_iter().map(|block| RadixCiphertext::from(vec![block])),
    );
    let start = |skipped| keys.gpu.run([!Encrypted::from_tfhe(&keys.gpu, &radixes[skipped..])]);
    for (skipped, [result]) in [(0, start(0)?), (1, start(1)?), (2, start(2)?)] {
        assert_eq!(result.to_tfhe::<RadixCiphertext>(Export::Conformant)?.len(), 2100 - skipped);
        assert!(keys.bits_of(&result)?.into_iter().eq(values[skipped..].iter().map(|x| 3 - x)));
    }
    Ok(())
}
