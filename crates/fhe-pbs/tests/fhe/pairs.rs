//! Checks every operation on ciphertexts against clear arithmetic, for up to all pairs of bytes.

use limbwise_fhe_pbs::Signedness::Unsigned;
use limbwise_fhe_pbs::{Encrypted, Fewest};
use limbwise_runtime::{Result, testing};
use tfhe::shortint::parameters::v1_8::V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as GROUP_4;

use crate::keys::Keys;
use crate::operations::{BINARY, Kind, OPERATIONS, Operation, UNARY};
use crate::programs::CHOICES;

/// A batch of operands.
#[derive(Clone)]
struct Side {
    /// The batch as unsigned and as signed integers.
    handles: [Encrypted; 2],
    patterns: Vec<u8>,
}

impl Side {
    fn encrypted(keys: &Keys, patterns: impl IntoIterator<Item = u8>, bits: usize) -> Result<Self> {
        let patterns = Vec::from_iter(patterns);
        let batch = keys.lazy(&Vec::from_iter(patterns.iter().map(|&own| own.into())), bits)?;
        Ok(Self { handles: Kind::both(bits).map(|kind| kind.cast(&batch)), patterns })
    }

    fn clear(byte: u8) -> Self {
        let handles = [Encrypted::encrypt_trivial(byte), Encrypted::encrypt_trivial(byte as i8)];
        Self { handles, patterns: vec![byte] }
    }

    /// A batch of one is broadcast.
    fn value(&self, kind: Kind, index: usize) -> i128 {
        kind.wrap(self.patterns[index % self.patterns.len()].into())
    }
}

/// Starts operations on each pair of batches. The function that it returns checks their results.
fn start(
    keys: &Keys,
    fewest: Fewest,
    operations: &[Operation],
    bits: usize,
    pairs: Vec<[Side; 2]>,
) -> Result<impl FnOnce() -> Result<()>> {
    let (mut cases, mut results) = (Vec::new(), Vec::new());
    for (pair, [a, b]) in pairs.iter().enumerate() {
        for ((kind, a), b) in Kind::both(bits).into_iter().zip(&a.handles).zip(&b.handles) {
            cases.extend(operations.iter().map(|operation| (pair, kind, operation)));
            results.extend(operations.iter().map(|operation| (operation.lazy)(kind, a, b)));
        }
    }
    let results = keys.gpu.with_fewest(fewest).plan(results)?.run()?;
    Ok(move || {
        for ((pair, kind, operation), result) in cases.into_iter().zip(results) {
            let (result, [a, b], name) = (result?, &pairs[pair], operation.name);
            assert_eq!(result.len(), a.patterns.len().max(b.patterns.len()), "{name}");
            let pattern = Kind { bits: result.bits(), signedness: Unsigned };
            for (index, got) in keys.bits_of(&result)?.into_iter().enumerate() {
                let (a, b) = (a.value(kind, index), b.value(kind, index));
                let expected = pattern.wrap((operation.clear)(kind, a, b));
                assert_eq!(i128::from(got), expected, "{name} of {kind:?} {a} and {b}, {fewest:?}");
            }
        }
        Ok(())
    })
}

#[test]
fn every_operation_on_a_few_nibbles() -> Result<()> {
    let keys = Keys::toy()?;
    let pair = [Side::encrypted(&keys, [13, 8], 4)?, Side::encrypted(&keys, [3, 13], 4)?];
    CHOICES
        .into_iter()
        .try_for_each(|fewest| start(&keys, fewest, OPERATIONS, 4, vec![pair.clone()])?())
}

#[test]
fn every_operation_on_a_byte_and_a_clear_value() -> Result<()> {
    let keys = Keys::toy()?;
    let (byte, clear) = (Side::encrypted(&keys, [201], 8)?, Side::clear(11));
    let pairs = vec![[byte.clone(), clear.clone()], [clear, byte]];
    start(&keys, Fewest::Bootstraps, BINARY, 8, pairs)?()
}

/// Which side of a pair is clear.
#[derive(Clone, Copy)]
enum Clear {
    Neither,
    EachInTurn,
}

/// Checks every byte paired with each of the 32 bytes from `first` on, in up to 90 s on an H100.
fn check_pairs_of_bytes(first: u8, clear: Clear, fewest: Fewest) -> Result<()> {
    let keys = Keys::new(&testing::gpu(), GROUP_4)?;
    let (all, others) = (Side::encrypted(&keys, 0..=u8::MAX, 8)?, first..=first + 31);
    let pairs: Vec<_> = match clear {
        Clear::Neither => {
            start(&keys, fewest, UNARY, 8, vec![[all.clone(), Side::clear(0)]])?()?;
            let pair = |byte| Ok([all.clone(), Side::encrypted(&keys, [byte], 8)?]);
            others.map(pair).collect::<Result<_>>()?
        }
        Clear::EachInTurn => {
            let on_the_right = others.map(|byte| [all.clone(), Side::clear(byte)]);
            on_the_right.clone().chain(on_the_right.map(|[a, b]| [b, a])).collect()
        }
    };
    // The results of a run take some gigabytes, and are checked while the next run computes.
    let mut runs = pairs.chunks(8).map(|pairs| start(&keys, fewest, BINARY, 8, pairs.to_vec()));
    let mut check = runs.next().expect("there are pairs")?;
    for next in runs {
        std::mem::replace(&mut check, next?)()?;
    }
    check()
}

macro_rules! study_every_pair_of_bytes {
    ($($name:ident: $first:literal),*) => {
        mod study_every_pair_of_bytes {$(
            mod $name {
                study_every_pair_of_bytes!(@from $first,
                    encrypted_in_the_fewest_waves: Neither, Waves;
                    encrypted_in_the_fewest_bootstraps: Neither, Bootstraps;
                    one_clear_in_the_fewest_waves: EachInTurn, Waves;
                    one_clear_in_the_fewest_bootstraps: EachInTurn, Bootstraps
                );
            }
        )*}
    };
    (@from $first:literal, $($name:ident: $clear:ident, $fewest:ident);*) => {
        use crate::pairs::*;
        $(
            #[test]
            #[ignore = "needs a GPU"]
            fn $name() -> Result<()> {
                check_pairs_of_bytes($first, Clear::$clear, Fewest::$fewest)
            }
        )*
    };
}
study_every_pair_of_bytes!(
    from_0: 0, from_32: 32, from_64: 64, from_96: 96, from_128: 128, from_160: 160, from_192: 192,
    from_224: 224
);
