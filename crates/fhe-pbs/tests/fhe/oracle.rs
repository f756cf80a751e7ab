//! Runs the same lines of code on TFHE-rs' integers and on `Encrypted`, and compares the results.

use limbwise_fhe_pbs::{Encrypted, Export, ServerKey};
use limbwise_fixtures::rng;
use limbwise_runtime::{Device, Result, testing};
use rand::Rng;
use rand::seq::SliceRandom;
use tfhe::prelude::*;
use tfhe::shortint::atomic_pattern::AtomicPatternParameters as Set;
use tfhe::shortint::parameters::v1_8::{
    V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as GROUP_4,
    V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as CLASSIC,
};
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, Seed};

use crate::keys::{TOY, seed_tfhe};
use crate::programs::CHOICES;

/// Both libraries under one key. TFHE-rs has it on the thread that made this.
struct Sides {
    client: ClientKey,
    key: ServerKey,
}

impl Sides {
    fn new(device: &Device, set: impl Into<Set>) -> Result<Self> {
        seed_tfhe(1);
        let config = ConfigBuilder::with_custom_parameters(set.into());
        let client = ClientKey::generate_with_seed(config, Seed(1));
        let compressed = CompressedServerKey::new(&client);
        tfhe::set_server_key(compressed.decompress());
        Ok(Self { key: ServerKey::from_tfhe(device, compressed)?, client })
    }
}

/// Declares the checks of one type. `lines` are its own operations, beside those of every type.
macro_rules! checks {
    ($name:ident: $theirs:ident, $clear:ident, |$a:ident, $b:ident| $($lines:expr),*) => {
        checks!(@all $name: $theirs, $clear, |$a, $b| $($lines,)*
            $a + $b, $a - $b, $a * $b, $a / $b, $a % $b, $a & $b, $a | $b, $a ^ $b, -$a, !$a,
            $a.eq($b), $a.ne($b), $a.lt($b), $a.le($b), $a.gt($b), $a.ge($b), $a.min($b), $a.max($b),
            $a.ge($b).if_then_else($a, $b),
            $a.overflowing_add($b).1, $a.overflowing_sub($b).1, $a.overflowing_mul($b).1,
            $a.overflowing_neg().1, $a.overflowing_add(100 as $clear).1,
            $a + 100 as $clear, 100 as $clear - $a, $a * 107 as $clear, $a.gt(100 as $clear),
            $a / 7 as $clear, $a % 7 as $clear, $a / $clear::MAX, $a / 8 as $clear,
            $a << 3u8, $a >> 3u8, $a.rotate_left(3u8), $a.reverse_bits(), $a.is_even(),
            $a.leading_zeros(), $a.leading_ones(), $a.trailing_zeros(), $a.trailing_ones(),
            $a.count_ones(), $a.count_zeros(), $a.ilog2(), $a.checked_ilog2().1,
            $a.fused_mul_scalar_div($b, 7 as $clear),
            $a.fused_scalar_mul_scalar_div(100 as $clear, 7 as $clear)
        );
    };
    (@all $name:ident: $theirs:ident, $clear:ident, |$a:ident, $b:ident| $($line:expr),*) => {
        #[allow(unused_variables, dead_code, reason = "not every line or test needs everything")]
        mod $name {
            use tfhe::$theirs;

            use super::*;

            type Line<T> = fn(&T, &T) -> T;

            const LINES: &[(&str, Line<$theirs>, Line<Encrypted>)] = &[$((
                stringify!($line),
                |$a, $b| $theirs::cast_from($line),
                |$a, $b| $line.cast_to::<$clear>(),
            )),*];

            fn decrypt(sides: &Sides, integers: &[$theirs]) -> Vec<$clear> {
                integers.iter().map(|integer| integer.decrypt(&sides.client)).collect()
            }

            /// Compares results with `expected`, under both choices of circuits.
            fn compare(sides: &Sides, results: &[(&str, Encrypted, Vec<$clear>)]) -> Result<()> {
                for key in CHOICES.map(|fewest| sides.key.with_fewest(fewest)) {
                    let computed = key.plan(results.iter().map(|(_, handle, _)| handle))?.run()?;
                    for ((name, _, expected), got) in results.iter().zip(computed) {
                        let got = decrypt(sides, &got?.to_tfhe(Export::Conformant)?);
                        assert_eq!(&got, expected, "{name} of {}", stringify!($clear));
                    }
                }
                Ok(())
            }

            /// Checks every line on these pairs. TFHE-rs runs its circuits on trivial ciphertexts,
            /// which takes no bootstraps.
            pub(super) fn on_pairs(sides: &Sides, pairs: &[[$clear; 2]]) -> Result<()> {
                let [a, b] = [0, 1].map(|side| {
                    let values = pairs.iter().map(|pair| $theirs::encrypt(pair[side], &sides.client));
                    Encrypted::from_tfhe(&sides.key, &Vec::from_iter(values))
                });
                let result = |&(name, theirs, ours): &(_, Line<$theirs>, Line<_>)| {
                    let trivial = pairs.iter().map(|pair| pair.map($theirs::encrypt_trivial));
                    let expected = Vec::from_iter(trivial.map(|[a, b]| theirs(&a, &b)));
                    (name, ours(&a, &b), decrypt(sides, &expected))
                };
                compare(sides, &Vec::from_iter(LINES.iter().map(result)))
            }

            pub(super) fn on_edge_values(sides: &Sides) -> Result<()> {
                let top_bit: $clear = 1 << ($clear::BITS - 1);
                let edges = [0, 1, !0, top_bit, !top_bit];
                let pairs = edges.iter().flat_map(|&a| edges.map(|b| [a, b]));
                on_pairs(sides, &Vec::from_iter(pairs))
            }

            /// Both libraries compute on the same ciphertexts, each line on earlier results.
            pub(super) fn on_a_random_program(sides: &Sides, seed: u64, steps: usize) -> Result<()> {
                let rng = &mut rng(seed);
                let mut theirs = Vec::from_iter((0..4).map(|_| $theirs::encrypt(rng.r#gen::<$clear>(), &sides.client)));
                let inputs = Encrypted::from_tfhe(&sides.key, &theirs);
                let mut ours = Vec::from_iter((0..4).map(|index| ("an input", inputs.get(index))));
                for _ in 0..steps {
                    let (name, their_line, our_line) = LINES.choose(rng).unwrap();
                    let [a, b, c] = [(); 3].map(|()| rng.gen_range(0..theirs.len()));
                    // The sum keeps booleans and counts from making all later values small.
                    theirs.push(their_line(&theirs[a], &theirs[b]) + &theirs[c]);
                    ours.push((name, our_line(&ours[a].1, &ours[b].1) + &ours[c].1));
                }
                let all = Encrypted::concat(ours.iter().map(|(_, handle)| handle));
                let (each, odd) = (theirs.iter().cloned(), theirs.iter().map($theirs::is_odd));
                let reductions = [
                    ("sum", all.sum(), theirs.iter().sum()),
                    ("reduce_min", all.reduce_min(), each.clone().reduce(|a, b| a.min(&b)).unwrap()),
                    ("reduce_max", all.reduce_max(), each.reduce(|a, b| a.max(&b)).unwrap()),
                    ("any", all.is_odd().any(), odd.clone().reduce(|a, b| a | b).unwrap().cast_into()),
                    ("all", all.is_odd().all(), odd.reduce(|a, b| a & b).unwrap().cast_into()),
                    (
                        "contains",
                        all.slice(1..).contains(all.get(0)),
                        $theirs::contains(&theirs[1..], &theirs[0]).cast_into(),
                    ),
                ];
                for (name, our_result, their_result) in reductions {
                    ours.push((name, our_result.cast_to::<$clear>()));
                    theirs.push(their_result);
                }

                let results = ours.into_iter().zip(decrypt(sides, &theirs));
                compare(sides, &Vec::from_iter(results.map(|((name, handle), value)| (name, handle, vec![value]))))
            }
        }
    };
}

checks!(bytes: FheUint8, u8, |a, b| a << b, a >> b, a.rotate_left(b), a.rotate_right(b), a.is_odd().if_then_zero(b));
checks!(signed_bytes: FheInt8, i8, |a, b| a.abs(), a / -1i8, a / -7i8, a % -7i8, a / i8::MIN);
checks!(words: FheUint32, u32, |a, b| a << b, a >> b, a.rotate_left(b), a.rotate_right(b), a.is_odd().if_then_zero(b));
checks!(signed_words: FheInt32, i32, |a, b| a.abs(), a / -1i32, a / -7i32, a % -7i32, a / i32::MIN);

#[test]
fn unsigned_lines_agree_on_zero_and_on_the_maximum() -> Result<()> {
    bytes::on_pairs(&Sides::new(&testing::device(), TOY)?, &[[0, 255], [255, 0]])
}

#[test]
fn signed_lines_agree_on_a_zero_divisor_and_on_the_minimum() -> Result<()> {
    signed_bytes::on_pairs(&Sides::new(&testing::device(), TOY)?, &[[-128, -1], [-5, 0], [0, 0]])
}

#[test]
fn short_random_programs_agree() -> Result<()> {
    let sides = Sides::new(&testing::device(), TOY)?;
    bytes::on_a_random_program(&sides, 1, 8)?;
    signed_bytes::on_a_random_program(&sides, 2, 8)
}

#[test]
#[ignore = "needs a GPU"]
fn edge_values_of_bytes_agree_under_a_large_key() -> Result<()> {
    let sides = Sides::new(&testing::gpu(), GROUP_4)?;
    bytes::on_edge_values(&sides)?;
    signed_bytes::on_edge_values(&sides)
}

fn check_with_a_whole_key(set: impl Into<Set>, seed: u64) -> Result<()> {
    let sides = Sides::new(&testing::gpu(), set)?;
    bytes::on_edge_values(&sides)?;
    signed_bytes::on_edge_values(&sides)?;
    words::on_edge_values(&sides)?;
    signed_words::on_edge_values(&sides)?;
    bytes::on_a_random_program(&sides, seed, 40)?;
    signed_bytes::on_a_random_program(&sides, seed + 1, 40)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_edge_values_and_random_programs_agree_under_the_classic_set() -> Result<()> {
    check_with_a_whole_key(CLASSIC, 3)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_edge_values_and_random_programs_agree_under_the_multi_bit_set() -> Result<()> {
    check_with_a_whole_key(GROUP_4, 5)
}
