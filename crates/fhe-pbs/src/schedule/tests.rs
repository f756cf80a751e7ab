//! Schedules of shifts on clear blocks, where every input can be tried.

use limbwise_fixtures::rng;
use rand::Rng;

use super::*;
use crate::integers::Kind;
use crate::{Shift, Signedness};

const SHIFTS: [Shift; 5] =
    [Shift::Left, Shift::Right, Shift::LogicalRight, Shift::RotateLeft, Shift::RotateRight];

/// Message and carry modulus, and noise budget.
const SETS: [[u64; 3]; 5] = [[2, 2, 3], [4, 4, 5], [8, 8, 9], [2, 8, 15], [4, 8, 10]];

struct Case {
    encoding: Encoding,
    max_noise: u64,
    operand: Vec<Bounds>,
    schedule: Schedule,
}

impl Case {
    fn new(set: [u64; 3], operand: &[Bounds], kind: Kind, shift: Shift, amount: u64) -> Self {
        let (encoding, max_noise) = (Encoding::new(set[0], set[1]).unwrap(), set[2]);
        let mut circuit = Circuit::new(encoding, max_noise);
        let outputs = circuit.shift(&Value::of_operand(0, operand), kind, shift, amount).unwrap();
        Self {
            encoding,
            max_noise,
            operand: operand.to_vec(),
            schedule: Schedule::new(circuit, &outputs),
        }
    }

    /// Does what the device does in parts of one, with a noise level beside each plaintext.
    fn run(&self, blocks: &[u64]) -> u128 {
        let Self { encoding, schedule, .. } = self;
        let (step, mut pool) = (encoding.encode(1), vec![None; schedule.slots]);
        let sum = |pool: &[Option<u64>], [first, end, constant]: Sum| {
            let terms = &schedule.terms[first as usize..end as usize];
            terms.iter().fold((constant / step, 0), |(value, noise), &[source, index, factor]| {
                let (term, level) = match source as usize {
                    POOL => (pool[index as usize].unwrap(), 1),
                    _ => (blocks[index as usize], self.operand[index as usize].noise),
                };
                (value + factor * term, noise + factor * level)
            })
        };
        for index in schedule.waves.iter().flat_map(|wave| wave.clone().rev()) {
            let ((value, noise), job) = (sum(&pool, schedule.sums[index]), schedule.jobs[index]);
            assert!(value < encoding.values() && noise <= self.max_noise);
            let entry = u64::from(job as u32) * encoding.values() + value;
            pool[(job >> 32) as usize] = Some(schedule.tables[entry as usize] / step);
        }
        let outputs = schedule.sums[schedule.jobs.len()..].iter().zip(&schedule.bounds);
        outputs.rfold(0, |high, (&output, bounds)| {
            let (value, noise) = sum(&pool, output);
            assert!(value <= bounds.degree && noise <= bounds.noise && bounds.is_clean(*encoding));
            high * u128::from(encoding.message_modulus()) + u128::from(value)
        })
    }
}

/// What Rust makes of the low bits of `value`, extended to all of an `i128`.
macro_rules! shifted {
    ($unsigned:ty, $signed:ty, $value:expr, $signedness:expr, $shift:expr, $amount:expr) => {{
        let (value, amount, signed) =
            ($value as $unsigned, $amount as u32, $signedness == Signedness::Signed);
        let bits = match $shift {
            Shift::Left => value.unbounded_shl(amount),
            Shift::Right if signed => (value as $signed).unbounded_shr(amount) as $unsigned,
            Shift::Right | Shift::LogicalRight => value.unbounded_shr(amount),
            Shift::RotateLeft => value.rotate_left(amount),
            Shift::RotateRight => value.rotate_right(amount),
        };
        if signed { bits as $signed as i128 } else { bits as i128 }
    }};
}

fn each_shift() -> impl Iterator<Item = (Shift, Signedness)> {
    SHIFTS
        .into_iter()
        .flat_map(|shift| [(shift, Signedness::Unsigned), (shift, Signedness::Signed)])
}

#[test]
fn every_byte_by_every_amount() {
    for (set, (shift, signedness)) in
        SETS.into_iter().flat_map(|set| each_shift().map(move |s| (set, s)))
    {
        let block_bits = set[0].ilog2();
        let (width, kind) = (8u32.div_ceil(block_bits), Kind { bits: 8, signedness });
        for amount in 0..20 {
            let case = Case::new(
                set,
                &vec![Bounds::new(set[0] - 1, 1); width as usize],
                kind,
                shift,
                amount,
            );
            for value in 0..1u64 << (width * block_bits) {
                let blocks: Vec<_> =
                    (0..width).map(|i| (value >> (i * block_bits)) % set[0]).collect();
                let expected = shifted!(u8, i8, value, signedness, shift, amount) as u128;
                assert_eq!(
                    case.run(&blocks),
                    expected % (1 << (width * block_bits)),
                    "{set:?} {shift:?}"
                );
            }
        }
    }
}

#[test]
fn any_bounds_on_64_bits() {
    let mut rng = rng(1);
    for (round, (shift, signedness)) in
        (0..200).flat_map(|round| each_shift().map(move |s| (round, s)))
    {
        let set @ [base, carries, max_noise] = SETS[round % SETS.len()];
        let (width, most) = (64u32.div_ceil(base.ilog2()), rng.gen_range(0..base * carries));
        let bounds = |_| Bounds::new(rng.gen_range(most / 2..=most), rng.gen_range(0..=max_noise));
        let (operand, amount) = (Vec::from_iter((0..width).map(bounds)), rng.gen_range(0..70));
        let case = Case::new(set, &operand, Kind { bits: 64, signedness }, shift, amount);
        // Runs of the largest message make carries travel far.
        for full in [0.0, 0.5, 0.9, 0.97] {
            let block = |bounds: &Bounds| match rng.gen_bool(full) {
                true => bounds.degree.min(base - 1),
                false => rng.gen_range(0..=bounds.degree),
            };
            let blocks: Vec<_> = operand.iter().map(block).collect();
            let value =
                blocks.iter().rfold(0, |high, &block| high * u128::from(base) + u128::from(block));
            let expected = shifted!(u64, i64, value, signedness, shift, amount) as u128;
            assert_eq!(
                case.run(&blocks),
                expected % u128::from(base).pow(width),
                "{round} {shift:?}"
            );
        }
    }
}

#[test]
fn no_bootstrap_or_wave_is_wasted() {
    let cost = |bounds, signedness, shift, amount| {
        let kind = Kind { bits: 64, signedness };
        let schedule = Case::new(SETS[1], &[bounds; 32], kind, shift, amount).schedule;
        (schedule.jobs.len(), schedule.waves.len())
    };
    let (clean, signed, unsigned) = (Bounds::new(3, 1), Signedness::Signed, Signedness::Unsigned);
    assert_eq!(cost(clean, unsigned, Shift::Left, 7), (29, 1));
    assert_eq!(cost(clean, signed, Shift::Right, 7), (29, 1));
    assert_eq!(cost(clean, signed, Shift::Right, 8), (1, 1));
    assert_eq!(cost(clean, signed, Shift::Right, u64::MAX), (1, 1));
    assert_eq!(cost(clean, signed, Shift::RotateLeft, 7), (32, 1));
    for (shift, amount) in [(Shift::Left, 8), (Shift::Right, 64), (Shift::RotateRight, 130)] {
        assert_eq!(cost(clean, unsigned, shift, amount), (0, 0));
    }
    // States, five halvings and the sums; then only the one block that is kept.
    assert_eq!(cost(Bounds::new(6, 2), unsigned, Shift::Left, 0).1, 7);
    assert_eq!(cost(Bounds::new(6, 2), unsigned, Shift::Left, 62), (1, 1));
}
