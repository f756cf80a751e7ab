//! Tests graphs of many operations: their values, their masks, and that neighbours change neither.

use std::slice::from_ref;

use limbwise_fixtures::{rng, uniform};
use rand::Rng;
use rand::seq::{IteratorRandom, SliceRandom};
use rayon::prelude::*;

use super::clear::{Machine, Set};
use super::operations::{Kind, OPERATIONS};
use super::{BOOTSTRAPS, WAVES, sets};
use crate::integer::{Encrypted, Fewest, Integers};

/// A handle, and what it must hold.
type Register = (Encrypted, Vec<i128>);

fn blocks(set: Set, kind: Kind, values: &[i128]) -> Vec<u64> {
    values.iter().flat_map(|&value| set.digits(kind, value)).collect()
}

/// Draws one more register, from any operation on earlier ones. Each has one integer, or `len`.
fn step(kind: Kind, len: usize, registers: &[Register], rng: &mut impl Rng) -> Register {
    let [(a, x), (b, y)] =
        [(); 2].map(|()| &registers[rng.gen_range(registers.len() / 2..registers.len())]);
    let (handle, values) = match rng.gen_range(0..16) {
        0 => (a.sum(), vec![x.iter().sum()]),
        1 => (a.reduce_max(), vec![*x.iter().max().unwrap()]),
        2 => (a.reduce_min(), vec![*x.iter().min().unwrap()]),
        3 => (a.contains(b.get(0)), vec![x.contains(&y[0]).into()]),
        4 => {
            let both = [&x[..], y].concat();
            let indices = Vec::from_iter((0..len).map(|_| rng.gen_range(0..both.len())));
            let values = indices.iter().map(|&index| both[index]).collect();
            (Encrypted::concat([a, b]).gather(indices), values)
        }
        choice => {
            // Additions and subtractions come often, so that carries pile up.
            let operation =
                OPERATIONS[..if choice < 9 { 2 } else { OPERATIONS.len() }].choose(rng).unwrap();
            let constant = (kind.constant(y[0]), vec![y[0]]);
            let (b, y) = if rng.gen_bool(0.2) { (&constant.0, &constant.1) } else { (b, y) };
            let handle = (operation.lazy)(kind, a, b);
            let &crate::integer::graph::node::Node { kind: own, len, .. } =
                &**handle.node().unwrap();
            let own = Kind { bits: own.bits, signedness: own.signedness };
            let value =
                |item| own.wrap((operation.clear)(kind, x[item % x.len()], y[item % y.len()]));
            let values = (0..len).map(value).collect();
            (handle, values)
        }
    };
    (kind.cast(&handle), values.into_iter().map(|value| kind.wrap(value)).collect())
}

#[test]
fn random_programs_are_right_and_masked_whatever_runs_beside_them() {
    (0..360).into_par_iter().for_each(|seed| {
        let (set, rng) = (sets()[seed % sets().len()], &mut rng(seed as u64));
        let kind = [2, 5, 8, 12, 16].into_iter().flat_map(Kind::both).choose(rng).unwrap();
        let len = rng.gen_range(1..=5);
        let values =
            [len, len, 1].map(|len| Vec::from_iter((0..len).map(|_| kind.wrap(rng.r#gen()))));
        let inputs = values.each_ref().map(|values| set.fresh(kind, values.len()));
        let mut registers = Vec::from_iter(inputs.iter().map(Encrypted::from).zip(values.clone()));
        for _ in 0..24 {
            registers.push(step(kind, len, &registers, rng));
        }

        let (handles, expected): (Vec<_>, Vec<_>) = registers.into_iter().unzip();
        let together = Machine::with_max_wave(set, &inputs, &handles, rng.gen_range(1..200));
        let plaintexts = values.map(|values| blocks(set, kind, &values));
        assert_eq!(together.values(&plaintexts), expected, "seed {seed}");

        let masks = plaintexts.map(|blocks| Vec::from_iter(blocks.iter().map(|_| rng.r#gen())));
        let all = together.masks(&masks);
        assert!(!all.concat().contains(&0), "seed {seed}");
        for (handle, beside_others) in handles.iter().zip(&all).step_by(5) {
            let alone = Machine::new(set, &inputs, &[handle.get(0)]).masks(&masks);
            assert_eq!(alone[0], beside_others[..set.width(kind)], "seed {seed}");
        }
    });
}

/// The second input is a copy of the first, or has the opposite masks.
#[test]
fn equal_and_opposite_masks_do_not_cancel() {
    let kind = Kind::both(16)[0];
    for (set, sign) in sets().into_iter().flat_map(|set| [(set, 1), (set, u64::MAX)]) {
        let inputs = [(); 2].map(|()| set.fresh(kind, 1));
        let [a, b] = inputs.each_ref().map(Encrypted::from);
        let single = OPERATIONS.iter().map(|operation| (operation.lazy)(kind, &a, &b));
        let chosen = [&a, &b].map(|own| own.is_odd().select(own * own, own));
        let shifted = [(&a, 1), (&b, 2)]
            .map(|(own, low)| own.is_odd().select((own * own) << 6 | low, own << 6 | low));
        let composed = [
            &a - &a,
            (&a + &b) - (&b + &a),
            &a * &a - &b * &b,
            &chosen[0] - &chosen[1],
            chosen[0].lt(&chosen[1]),
            chosen[0].max(&chosen[1]),
            [&a, &!&b].repeat(20).into_iter().sum(),
            (&a << 8) * 0xfffd,
            (&a & &b) - (&a & &b) + (&a ^ 0x5555) - (&b ^ 0x5555),
            Encrypted::concat([a.is_odd(), b.is_odd()]).any(),
            Encrypted::concat([a.is_odd(), b.is_even()]).all(),
            Encrypted::concat([a.is_odd(), a.is_even(), a.lt(9), !b.lt(9)]).any(),
            shifted[0].min(&shifted[1]),
        ];
        let machine = Machine::new(set, &inputs, &Vec::from_iter(single.chain(composed)));
        let masks = uniform::<u64>(1, set.width(kind));
        let other = masks.iter().map(|mask| mask.wrapping_mul(sign)).collect();
        for (index, result) in machine.masks(&[masks, other]).iter().enumerate() {
            assert!(!result.contains(&0), "result {index} under {set:?}, with the sign {sign}");
        }
    }
}

#[test]
fn long_sums_and_chains_are_right() {
    let kind = Kind::both(16)[1];
    for set in sets() {
        let (input, rng) = (set.fresh(kind, 300), &mut rng(1));
        let values = Vec::from_iter((0..300).map(|_| kind.wrap(rng.r#gen())));
        let terms = Vec::from_iter((0..300).map(|index| Encrypted::from(&input).get(index)));
        let chain = terms.iter().fold(kind.constant(7), |so_far, term| term - so_far);
        let results = [Encrypted::from(&input).sum(), terms.iter().sum(), chain];
        let got =
            Machine::new(set, from_ref(&input), &results).values(&[blocks(set, kind, &values)]);
        let sum = kind.wrap(values.iter().sum());
        assert_eq!(
            got.concat(),
            [sum, sum, kind.wrap(values.iter().fold(7, |so_far, term| term - so_far))]
        );
    }
}

#[test]
fn a_chain_of_a_hundred_thousand_operations_fits_the_stack() {
    let kind = Kind::both(2)[0];
    let input = WAVES.fresh(kind, 1);
    let chain = (0..100_001).fold(Encrypted::from(&input), |so_far, _| !so_far);
    assert_eq!(Machine::new(WAVES, from_ref(&input), &[chain]).values(&[vec![1]]), [[2]]);
}

#[test]
fn a_batch_that_a_loop_rebuilds_is_right() {
    let (kind, len) = (Kind::both(2)[0], 300);
    let input = WAVES.fresh(kind, len);
    let rotated = (0..len + 1).fold(Encrypted::from(&input), |batch, _| {
        Encrypted::concat([batch.slice(1..), !batch.get(0)])
    });
    let values = Vec::from_iter((0..len as u64).map(|index| index % 4));
    let got = Machine::new(WAVES, from_ref(&input), &[rotated]).values(&[values]);
    let expected = (1..len as i128).map(|index| 3 - index % 4).chain([0]);
    assert_eq!(got, [Vec::from_iter(expected)]);
}

#[test]
fn a_key_may_allow_any_noise() {
    let kind = Kind::both(8)[0];
    for set in [Fewest::Waves, Fewest::Bootstraps].map(|fewest| Set([4, 4, u64::MAX], fewest)) {
        let input = set.fresh(kind, 1);
        let a = Encrypted::from(&input);
        let machine = Machine::new(set, from_ref(&input), &[(&a * &a + &a) / (&a - 7)]);
        assert_eq!(machine.values(&[blocks(set, kind, &[10])]), [[110 / 3]]);
    }
}

#[test]
fn full_waves_bound_the_intermediate_results() {
    let kind = Kind::both(16)[0];
    for set in [WAVES, BOOTSTRAPS] {
        let slots = |len| {
            let inputs: [Integers; 2] = [set.fresh(kind, len), set.fresh(kind, 1)];
            // The shared factor makes the whole batch one component.
            let products = Encrypted::from(&inputs[0]) * (Encrypted::from(&inputs[1]) + 1);
            Machine::with_max_wave(set, &inputs, &[products], 200).slots()
        };
        assert!(slots(400) < slots(100) * 5 / 4 && slots(400) < 1000, "{} slots", slots(400));
    }
}
