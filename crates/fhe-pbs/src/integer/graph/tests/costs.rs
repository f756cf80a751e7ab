//! Pins the bootstraps and the waves that `docs/tfhe.md` lists.

use super::clear::{Machine, Set};
use super::operations::Kind;
use super::{BOOTSTRAPS, Shift, WAVES};
use crate::integer::Signedness::{Signed, Unsigned};
use crate::integer::{Bounds, Encrypted};

const CLEAR: u64 = 0x1e37_79b9_7f4a_7c15;

type Program = fn([&Encrypted; 3]) -> Vec<Encrypted>;

fn cost(set: Set, len: usize, program: Program) -> (usize, usize) {
    let inputs = [(); 3].map(|()| set.fresh(Kind::both(64)[0], len));
    Machine::new(set, &inputs, &program(inputs.each_ref().map(Encrypted::from).each_ref())).cost()
}

/// Each line has the results, and their cost for the fewest waves and for the fewest bootstraps.
macro_rules! assert_costs {
    ($len:expr, |$a:ident, $b:ident, $c:ident| $([$($result:expr),*] => $waves:expr, $bootstraps:expr;)*) => {
        #[allow(unused_variables, reason = "not every program reads all three")]
        let (got, expected): (Vec<_>, Vec<_>) = [$({
            let (program, name): (Program, _) = (|[$a, $b, $c]| vec![$($result),*], stringify!($($result),*));
            let got = [WAVES, BOOTSTRAPS].map(|set| cost(set, $len, program));
            ((name, got), (name, [$waves, $bootstraps]))
        }),*].into_iter().filter(|(got, expected)| got != expected).unzip();
        assert_eq!(got, expected);
    };
}

fn signed(integers: &Encrypted) -> Encrypted {
    integers.cast(64, Signed)
}

fn byte_table() -> Vec<u8> {
    limbwise_fixtures::uniform::<u64>(1, 256).into_iter().map(|entry| entry as u8).collect()
}

fn transfer([from, to, amount]: [&Encrypted; 3]) -> [Encrypted; 2] {
    let moved = from.ge(amount).select(amount, 0);
    [from - &moved, to + &moved]
}

#[test]
fn single_operations() {
    assert_costs! { 1, |a, b, c|
        [a + b] => (132, 4), (33, 33);
        [a - b] => (132, 4), (33, 33);
        [a + CLEAR] => (117, 4), (32, 32);
        [a.overflowing_add(b).0, a.overflowing_add(b).1] => (136, 4), (34, 33);
        [a * b] => (1792, 10), (1675, 32);
        [a * CLEAR] => (393, 9), (268, 32);
        [a.overflowing_mul(b).0, a.overflowing_mul(b).1] => (3688, 14), (3444, 65);
        [a / b] => (8458, 187), (2397, 1183);
        [a / b, a % b] => (8865, 188), (2463, 1184);
        [signed(a) / signed(b)] => (8877, 197), (2563, 1251);
        [a / 1_000_003] => (523, 10), (384, 59);
        [a % 1_000_003] => (852, 17), (567, 70);
        [a / CLEAR] => (404, 10), (328, 58);
        [a.fused_mul_scalar_div(b, 1_000_003)] => (5037, 22), (4591, 158);
        [a ^ b] => (32, 1), (32, 1);
        [a ^ CLEAR] => (17, 1), (17, 1);
        [!a] => (0, 0), (0, 0);
        [a.gt(b)] => (43, 4), (33, 33);
        [signed(a).gt(signed(b))] => (43, 4), (35, 33);
        [a.eq(b)] => (43, 4), (32, 32);
        [a.gt(CLEAR)] => (21, 3), (21, 3);
        [a.max(b)] => (107, 6), (97, 35);
        [a.max(CLEAR)] => (53, 4), (53, 4);
        [c.is_odd().select(a, b)] => (65, 3), (65, 3);
        [signed(a).abs()] => (150, 6), (66, 35);
        [a << b] => (411, 8), (251, 8);
        [a.count_ones()] => (54, 7), (48, 6);
        [a.leading_zeros()] => (172, 11), (97, 36);
        [a.ilog2()] => (176, 11), (99, 37);
        [a.cast(8, Unsigned).look_up(&byte_table())] => (160, 4), (160, 4);
    }
}

#[test]
fn clear_shifts_and_casts_share_one_bootstrap_for_their_fill() {
    assert_costs! { 1, |a, b, c|
        [a << 7] => (30, 1), (30, 1);
        [a << 8] => (1, 1), (1, 1);
        [a >> 64] => (1, 1), (1, 1);
        [signed(a) >> 7] => (29, 1), (29, 1);
        [signed(a) >> 8] => (1, 1), (1, 1);
        [signed(a) >> u64::MAX] => (1, 1), (1, 1);
        [a.rotate_left(7)] => (32, 1), (32, 1);
        [a.shift(Shift::RotateRight, 130)] => (0, 0), (0, 0);
        [a.cast(100, Unsigned)] => (1, 1), (1, 1);
        [signed(a).cast(100, Signed)] => (1, 1), (1, 1);
        [a | !0xffu64] => (28, 1), (28, 1);
    }
}

#[test]
fn programs_share_waves_and_work() {
    assert_costs! { 1, |a, b, c|
        [Encrypted::concat(transfer([a, b, c]))] => (338, 8), (131, 67);
        // Independent operations of any width share their waves.
        [a + b, b.gt(c), a.cast(8, Unsigned) * c.cast(8, Unsigned)] => (203, 5), (89, 33);
        // Repeated work is done once.
        [a + b, a + b] => (132, 4), (33, 33);
        [a.min(b), a.max(b), a.lt(b)] => (171, 6), (161, 35);
        [a + b, a.overflowing_add(b).1] => (136, 4), (34, 33);
        // The borrow of a ripple-carry subtraction is the comparison.
        [a - b, a.lt(b)] => (175, 4), (34, 33);
        // Unused work is dropped, down to single blocks.
        [Encrypted::concat([a * b, a ^ b]).get(1)] => (32, 1), (32, 1);
        [(a + b).cast(2, Unsigned)] => (1, 1), (2, 2);
        // Carries wait until something needs them, and are then not propagated again.
        [a + b + c + a + b] => (194, 6), (95, 33);
        [(a + b).gt(c).if_then_zero(c) + (a + b)] => (338, 12), (131, 69);
        [a + Encrypted::encrypt_trivial(0u64), a * Encrypted::encrypt_trivial(1u64)] => (0, 0), (0, 0);
    }
}

#[test]
fn reductions() {
    assert_costs! { 1000, |a, b, c|
        [a.sum()] => (20890, 12), (20761, 37);
    }
    assert_costs! { 256, |a, b, c|
        [a.reduce_max()] => (20501, 44), (18163, 273);
        [a.contains(b.get(0))] => (11074, 8), (8258, 36);
    }
}

/// Propagating carries costs as much as an addition, and only the blocks that are kept pay for it.
#[test]
fn stored_carries() {
    let input = [WAVES.input(Kind::both(64)[0], vec![Bounds::new(6, 2); 32])];
    let cost = |by: u32| Machine::new(WAVES, &input, &[Encrypted::from(&input[0]) << by]).cost();
    assert_eq!([cost(0), cost(62)], [(132, 4), (2, 1)]);
}
