//! Tests each operation by itself.

use limbwise_fixtures::rng;
use rand::Rng;
use rand::seq::{IteratorRandom, SliceRandom};
use rayon::prelude::*;

use super::clear::{Machine, Set};
use super::operations::{BINARY, Kind, OPERATIONS, Operation, UNARY};
use super::{BOOTSTRAPS, WAVES, sets};
use crate::integer::{Bounds, Encrypted, Fewest};

#[derive(Clone, Debug)]
enum Side {
    Encrypted(Vec<Bounds>),
    Clear(i128),
}

impl Side {
    fn fresh(set: Set, kind: Kind) -> Self {
        Self::Encrypted(set.fresh(kind, 1).blocks().bounds().to_vec())
    }

    fn bounds(&self) -> &[Bounds] {
        if let Self::Encrypted(bounds) = self { bounds } else { &[] }
    }
}

/// Some operations on two operands of given bounds.
struct Case<'a> {
    set: Set,
    operations: &'a [Operation],
    kind: Kind,
    sides: [Side; 2],
    machine: Machine,
}

impl<'a> Case<'a> {
    fn new(set: Set, operations: &'a [Operation], kind: Kind, sides: [Side; 2]) -> Self {
        let inputs = sides.each_ref().map(|side| set.input(kind, side.bounds().to_vec()));
        let [a, b] = [0, 1].map(|side| match sides[side] {
            Side::Encrypted(_) => Encrypted::from(&inputs[side]),
            Side::Clear(value) => kind.constant(value),
        });
        let results = operations.iter().map(|operation| (operation.lazy)(kind, &a, &b));
        let machine = Machine::new(set, &inputs, &Vec::from_iter(results));

        // A result that depends on an encrypted block has only encrypted blocks.
        let mask = |bounds: &Bounds| rand::random::<u64>() * bounds.noise.min(1);
        let masks = sides.each_ref().map(|side| Vec::from_iter(side.bounds().iter().map(mask)));
        let is_masked = masks.each_ref().map(|masks| masks.iter().any(|&mask| mask != 0));
        for (operation, result) in operations.iter().zip(machine.masks(&masks)) {
            let reads_b = BINARY.iter().any(|own| own.name == operation.name);
            let is_masked = is_masked[0] || is_masked[1] && reads_b;
            assert_eq!(!result.contains(&0), is_masked, "{} of {sides:?}, {set:?}", operation.name);
        }
        Self { set, operations, kind, sides, machine }
    }

    /// Checks the results on these operand blocks. A clear operand has an empty list.
    fn check(&self, blocks: &[Vec<u64>; 2]) {
        let Self { set, operations, kind, sides, machine } = self;
        let [a, b] = [0, 1].map(|side| match sides[side] {
            Side::Clear(value) => value,
            Side::Encrypted(_) => {
                let join = |high, &low| high * i128::from(set.base()) + i128::from(low);
                kind.wrap(blocks[side].iter().rfold(0, join))
            }
        });
        for (index, (operation, got)) in operations.iter().zip(machine.values(blocks)).enumerate() {
            let expected = machine.kind(index).wrap((operation.clear)(*kind, a, b));
            let name = operation.name;
            assert_eq!(got, [expected], "{name} of {kind:?} {a} and {b}, in {sides:?} and {set:?}");
        }
    }

    /// Checks the results on every combination of blocks that the bounds allow.
    fn check_all(&self) {
        let mut blocks = self.sides.each_ref().map(|side| vec![0; side.bounds().len()]);
        loop {
            self.check(&blocks);
            let bounds = self.sides.iter().flat_map(Side::bounds);
            let counted = blocks.iter_mut().flatten().zip(bounds).any(|(block, bounds)| {
                *block = (*block + 1) % (bounds.degree + 1);
                *block > 0
            });
            if !counted {
                return;
            }
        }
    }
}

fn values(kind: Kind) -> impl Iterator<Item = i128> {
    (0..1 << kind.bits).map(move |bits| kind.wrap(bits))
}

fn each_set_and_kind(
    sets: &[Set],
    bits: impl Iterator<Item = usize>,
    check: impl Fn(Set, Kind) + Sync,
) {
    let cases = bits.flat_map(Kind::both).flat_map(|kind| sets.iter().map(move |&set| (set, kind)));
    Vec::from_iter(cases).into_par_iter().for_each(|(set, kind)| check(set, kind));
}

#[test]
fn every_pair_of_bytes() {
    each_set_and_kind(&[WAVES, BOOTSTRAPS], 8..=8, |set, kind| {
        let fresh = Side::fresh(set, kind);
        Case::new(set, BINARY, kind, [fresh.clone(), fresh.clone()]).check_all();
        Case::new(set, UNARY, kind, [fresh, Side::Clear(0)]).check_all();
    });
}

#[test]
fn every_pair_of_bytes_with_each_side_clear() {
    each_set_and_kind(&[WAVES, BOOTSTRAPS], 8..=8, check_each_side_clear);
}

#[test]
fn every_input_of_up_to_five_bits_under_every_set() {
    each_set_and_kind(&sets(), 1..=5, |set, kind| {
        Case::new(set, OPERATIONS, kind, [(); 2].map(|()| Side::fresh(set, kind))).check_all();
        check_each_side_clear(set, kind);
    });
}

fn check_each_side_clear(set: Set, kind: Kind) {
    for (side, value) in values(kind).flat_map(|value| [(0, value), (1, value)]) {
        let mut sides = [(); 2].map(|()| Side::fresh(set, kind));
        sides[side] = Side::Clear(value);
        Case::new(set, BINARY, kind, sides).check_all();
    }
}

#[test]
fn every_cast_of_up_to_nine_bits() {
    each_set_and_kind(&sets(), 1..=9, |set, kind| {
        let (input, targets) =
            ([set.fresh(kind, 1)], Vec::from_iter((1..=9).chain([64]).flat_map(Kind::both)));
        let casts = Vec::from_iter(targets.iter().map(|to| to.cast(&Encrypted::from(&input[0]))));
        let machine = Machine::new(set, &input, &casts);
        for value in values(kind) {
            let got = machine.values(&[set.digits(kind, value).collect()]).concat();
            assert_eq!(got, Vec::from_iter(targets.iter().map(|to| to.wrap(value))));
        }
    });
}

/// The reciprocal is closest to failing just below a multiple of the divisor, at the ends of the type.
#[test]
fn division_by_a_clear_value_is_exact_around_its_multiples() {
    (0..600).into_par_iter().for_each(|seed| {
        let (set, rng) = (sets()[seed % sets().len()], &mut rng(seed as u64));
        let kind = [13, 32, 64].into_iter().flat_map(Kind::both).choose(rng).unwrap();
        let divisor = kind.wrap(rng.r#gen::<i128>() >> rng.gen_range(127 - kind.bits..127))
            | i128::from(seed % 5 > 0);
        let case =
            Case::new(set, &OPERATIONS[3..5], kind, [Side::fresh(set, kind), Side::Clear(divisor)]);
        for end in [0, -1, 1 << (kind.bits - 1), (1 << (kind.bits - 1)) - 1, rng.r#gen()] {
            let multiple = kind.wrap(end) - kind.wrap(end).checked_rem(divisor).unwrap_or(0);
            for dividend in [multiple - 1, multiple, multiple + 1, end] {
                case.check(&[set.digits(kind, dividend).collect(), Vec::new()]);
            }
        }
    });
}

/// Draws an operand: a clear value, or blocks with any bounds that the key allows.
fn any_side(set: Set, kind: Kind, rng: &mut impl Rng) -> Side {
    let Set([base, carries, max_noise], _) = set;
    let max = rng.gen_range(0..base * carries);
    match rng.gen_range(0..4) {
        0 => Side::Clear(kind.wrap(rng.r#gen::<i128>() >> rng.gen_range(0..128))),
        1 => Side::fresh(set, kind),
        _ => {
            let bounds =
                |_| Bounds::new(rng.gen_range(max / 2..=max), rng.gen_range(0..=max_noise));
            Side::Encrypted((0..set.width(kind)).map(bounds).collect())
        }
    }
}

/// Draws blocks that mostly repeat or complement those of `other`, so that carries and ties cross
/// many blocks. They may end in zeros, so that a quotient has many digits.
fn blocks_beside(other: &[u64], side: &Side, base: u64, rng: &mut impl Rng) -> Vec<u64> {
    let (alike, flip) =
        (*[0.0, 0.9, 0.97, 1.0].choose(rng).unwrap(), rng.gen_range(0..2) * (base - 1));
    let len = rng.gen_range(0..=3 * side.bounds().len());
    let block = |(index, bounds): (usize, &Bounds)| match rng.gen_bool(alike) {
        _ if index >= len => 0,
        true => bounds.degree.min(other.get(index).map_or(0, |block| block % base) ^ flip),
        false => rng.gen_range(0..=bounds.degree),
    };
    side.bounds().iter().enumerate().map(block).collect()
}

#[test]
fn any_bounds_on_up_to_100_bits() {
    (0..3000).into_par_iter().for_each(|seed| {
        let (set, rng) = (sets()[seed % sets().len()], &mut rng(seed as u64));
        let widths = (1..=100).chain([16, 32, 64].repeat(20));
        let kind = widths.flat_map(Kind::both).choose(rng).unwrap();
        let operation = OPERATIONS.chunks(1).choose(rng).unwrap();
        let case = Case::new(set, operation, kind, [(); 2].map(|()| any_side(set, kind, rng)));
        // A ripple-carry adder would take one wave for each block.
        let (levels, name) = (kind.bits.next_power_of_two().ilog2() as usize, operation[0].name);
        let is_long =
            set.1 == Fewest::Bootstraps || name.contains(['/', '%']) || name.contains("rotate");
        assert!(is_long || case.machine.cost().1 <= 8 * levels + 20, "{name} of {kind:?}, {set:?}");

        let clear = case
            .sides
            .iter()
            .find_map(|side| if let Side::Clear(value) = side { Some(*value) } else { None });
        let clear = Vec::from_iter(set.digits(kind, clear.unwrap_or(0)));
        for _ in 0..16 {
            let a = blocks_beside(&clear, &case.sides[0], set.base(), rng);
            let b = blocks_beside(
                if a.is_empty() { &clear } else { &a },
                &case.sides[1],
                set.base(),
                rng,
            );
            case.check(&[a, b]);
        }
    });
}
