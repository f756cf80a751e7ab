//! Tests integer operations on batches, under keys of TFHE-rs. The crate's unit tests try every
//! input on clear blocks.

use limbwise_fhe_pbs::Signedness::{Signed, Unsigned};
use limbwise_fhe_pbs::{Blocks, Comparison, Export, Integers, Shift, Signedness};
use limbwise_fixtures::{rng, uniform};
use limbwise_host_ref::tfhe::radix::Gates;
use limbwise_runtime::Result;
use rand::Rng;
use tfhe::integer::bigint::{I256, U256};

use crate::keys::Keys;

impl Keys {
    fn block_bits(&self) -> usize {
        self.gpu.encoding().message_modulus().ilog2() as usize
    }

    pub(crate) fn integers(
        &self,
        values: &[u64],
        bits: usize,
        signedness: Signedness,
    ) -> Result<Integers> {
        let base = self.gpu.encoding().message_modulus();
        let digits =
            |&value: &u64| (0..bits).step_by(self.block_bits()).map(move |at| (value >> at) % base);
        Integers::from_blocks(
            &self.upload(&Vec::from_iter(values.iter().flat_map(digits)))?,
            bits,
            signedness,
        )
    }

    /// Decrypts each integer to its bit pattern.
    pub(crate) fn bits_of(&self, integers: &Integers) -> Result<Vec<u64>> {
        let (bits, digits) = (integers.bits(), self.decrypt(integers.blocks())?);
        let join =
            |digits: &[u64]| digits.iter().rfold(0, |high, low| high << self.block_bits() | low);
        let values = digits.chunks(bits.div_ceil(self.block_bits())).map(join);
        Ok(values.map(|value: u64| value & u64::MAX >> (64 - bits)).collect())
    }
}

/// Checks a comparison of two-block integers, whose last PBS uses the padding bit.
pub(crate) fn check_padding_bit(keys: &Keys) -> Result<()> {
    let bits = 2 * keys.block_bits();
    // The upper digits are equal in the first two comparisons, and differ in the third.
    let a = keys.integers(&[0, 1, 1 << (bits - 1)], bits, Unsigned)?;
    let one = keys.integers(&[1], bits, Unsigned)?;
    let at_least = keys.gpu.compare(&a, Comparison::GreaterOrEqual, &one)?.run()?;
    assert_eq!(keys.bits_of(&at_least)?, [0, 1, 1]);
    Ok(())
}

/// Checks each kind of circuit on a batch of wide integers.
pub(crate) fn check(keys: &Keys) -> Result<()> {
    let key = &keys.gpu;
    let (bits, count) = if keys.values() > 16 { (16, 4) } else { (64, 16) };
    let (mask, rng) = (u64::MAX >> (64 - bits), &mut rng(7));
    let x = Vec::from_iter(uniform::<u64>(1, count).iter().map(|x| x & mask));
    // If y is close to x or to its complement, carries and ties cross many blocks.
    let near =
        |x: &u64| (x ^ (rng.gen_range(0..2) * mask)).wrapping_add(rng.gen_range(0..3)) & mask;
    let y = Vec::from_iter(x.iter().map(near));
    let (a, b) = (keys.integers(&x, bits, Unsigned)?, keys.integers(&y, bits, Unsigned)?);
    let amounts = key.cast(&b, 7, Unsigned)?.run()?;
    type Function = fn(u64, u64) -> u64;
    let cases: [(_, Function); _] = [
        (key.add(&a, &b)?, u64::wrapping_add),
        (key.sub(&a, &y)?, u64::wrapping_sub),
        (key.mul(&a, &b)?, u64::wrapping_mul),
        (key.compare(&a, Comparison::Equal, &b)?, |x, y| (x == y).into()),
        (key.min(&a, &b)?, u64::min),
        (key.shift(&a, Shift::Left, &amounts)?, |x, y| x.unbounded_shl(y as u32 % 128)),
    ];
    for (operation, function) in cases {
        let expected = x.iter().zip(&y).map(|(&x, &y)| function(x, y) & mask);
        assert_eq!(keys.bits_of(&operation.run()?)?, Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
fn smoke_addition() -> Result<()> {
    let keys = Keys::toy()?;
    let a = keys.integers(&[7], 4, Unsigned)?;
    assert_eq!(keys.bits_of(&keys.gpu.add(&a, &a)?.run()?)?, [14]);
    Ok(())
}

#[test]
fn any_operand_may_be_clear_or_broadcast() -> Result<()> {
    let keys = Keys::toy()?;
    let (key, three) = (&keys.gpu, keys.integers(&[1, 7, 14], 4, Unsigned)?);
    let (one, flags) = (keys.integers(&[5], 4, Unsigned)?, keys.integers(&[1, 0, 1], 1, Unsigned)?);
    let nine = key.cast(9, 4, Unsigned)?.run()?;
    for (operation, expected) in [
        (key.select(&flags, &nine, 2)?, [9, 2, 9]),
        (key.sub(&three, &one)?, [12, 2, 9]),
        (key.sub(&one, &three)?, [4, 14, 7]),
        (key.sub(&[0, 5, 6], &one)?, [11, 0, 1]),
        (key.sub(15, &three)?, [14, 8, 1]),
        (key.mul(&three, &three)?, [1, 1, 4]),
        (key.select(&flags, &one, &three)?, [5, 7, 5]),
        (key.select(&flags, &vec![2, 3, 4], &one)?, [2, 5, 4]),
        (key.select(&[false, true, true], &one, &three)?, [1, 5, 5]),
        (key.xor(&flags, true)?, [0, 1, 0]),
        (key.not(&flags)?, [0, 1, 0]),
        (key.shift(&one, Shift::RotateLeft, &three)?, [10, 10, 5]),
    ] {
        assert_eq!(keys.bits_of(&operation.run()?)?, expected);
    }
    let mut moved = keys.integers(&[9, 9, 9], 4, Signed)?;
    key.shift_in_place(&mut moved, Shift::Right, &three)?.run()?;
    assert_eq!(keys.bits_of(&moved)?, [12, 15, 15]);

    let none = keys.integers(&[], 4, Unsigned)?;
    assert!(key.add(&one, &none)?.run()?.is_empty());
    Ok(())
}

#[test]
fn clear_operands_of_256_bits() -> Result<()> {
    let keys = Keys::toy()?;
    let (key, zero) = (&keys.gpu, keys.integers(&[0], 2, Unsigned)?);
    let [unsigned, signed] =
        [Unsigned, Signed].map(|signedness| key.cast(&zero, 256, signedness)?.run());
    let top_two = [&[0; 127][..], &[2]].concat();
    assert_eq!(keys.decrypt(key.xor(&unsigned?, U256::ONE << 255u32)?.run()?.blocks())?, top_two);
    let signed = signed?;
    assert_eq!(keys.decrypt(key.xor(&signed, I256::MIN)?.run()?.blocks())?, top_two);
    assert_eq!(keys.decrypt(key.xor(&signed, -1)?.run()?.blocks())?, [3; 128]);
    Ok(())
}

#[test]
fn nothing_is_downloaded_between_waves() -> Result<()> {
    let gpu = limbwise_runtime::testing::private_device();
    let keys = Keys::new(&gpu, crate::keys::TOY)?;
    let a = keys.integers(&[200, 77], 8, Unsigned)?;
    gpu.reset_counters()?;
    let square = keys.gpu.mul(&a, &a)?;
    assert!(square.waves() > 3);
    let square = square.run()?;
    assert_eq!(gpu.counters()?.downloads, 0);
    assert_eq!(keys.bits_of(&square)?, [200 * 200 % 256, 77 * 77 % 256]);
    Ok(())
}

#[test]
fn a_large_batch_runs_in_waves_that_share_their_workspace() -> Result<()> {
    let keys = Keys::toy()?;
    let round = 256 * keys.gpu.device().info().multiprocessors;
    let values = Vec::from_iter(uniform::<u64>(1, 2 * round + 1).iter().map(|value| value % 4));
    let a = keys.integers(&values, 2, Unsigned)?;
    let squares = keys.gpu.mul(&a, &a)?;
    assert_eq!((squares.bootstraps(), squares.waves()), (values.len(), 3));
    let memory = squares.memory();
    assert!(memory.least_workspace < memory.output * 2 / 3);
    assert_eq!(keys.bits_of(&squares.run()?)?, Vec::from_iter(values.iter().map(|x| x * x % 4)));
    Ok(())
}

/// The reference is the Boolean circuits of `host-ref`, evaluated with TFHE-rs' PBS.
#[test]
fn results_match_the_reference_circuits() -> Result<()> {
    let keys = Keys::toy()?;
    let (key, look_up) = (&keys.gpu, keys.their_look_up());
    let gates = Gates::new(&look_up, 2);
    let operands = [[13, 3, 6], [2, 1, 0]].map(|digits| keys.encrypt(&digits));
    let [x, y] = operands.each_ref().map(|blocks| {
        gates.bits(&Vec::from_iter(blocks.iter().map(|block| block.ct.as_ref().to_vec())))
    });
    let [a, b] =
        operands.map(|blocks| Integers::from_blocks(&Blocks::from_tfhe(key, &blocks)?, 6, Signed));
    let (a, b, less) = (a?, b?, gates.less_signed(&x, &y));

    use limbwise_host_ref::tfhe::radix::Shift::*;
    let amount = key.cast(&b, 2, Unsigned)?.run()?;
    for (operation, expected) in [
        (key.add(&a, &b)?, gates.add(&x, &y)),
        (key.sub(&a, &b)?, gates.sub(&x, &y)),
        (key.mul(&a, &b)?, gates.mul(&x, &y)),
        (key.xor(&a, &b)?, gates.bitwise(&x, &y, |x, y| x ^ y)),
        (key.min(&a, &b)?, gates.select(&less, &x, &y)),
        (key.compare(&a, Comparison::Less, &b)?, vec![less.clone()]),
        (key.shift(&a, Shift::Left, 3)?, Left.by(&x, 3)),
        (key.shift(&a, Shift::Right, 3)?, ArithmeticRight.by(&x, 3)),
        (key.shift(&a, Shift::LogicalRight, 3)?, LogicalRight.by(&x, 3)),
        (key.shift(&a, Shift::RotateLeft, 1)?, RotateLeft.by(&x, 1)),
        (key.shift(&a, Shift::RotateRight, &amount)?, gates.shift(&x, RotateRight, &y[..2])),
    ] {
        let result = operation.run()?;
        let mut blocks = result.blocks().to_tfhe(Export::Exact)?;
        for (block, words) in blocks.iter_mut().zip(gates.blocks(&expected)) {
            block.ct.as_mut().copy_from_slice(&words);
        }
        let expected = blocks.iter().map(|block| keys.client.decrypt_message_and_carry(block));
        assert_eq!(keys.decrypt(result.blocks())?, Vec::from_iter(expected));
    }
    Ok(())
}
