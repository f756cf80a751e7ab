//! Every device operation of a prime field, called from a user's own kernel, against arkworks.

use ark_ff::BigInteger;
use limbwise_field_cuda::{Element, Field};
use limbwise_fixtures::{edge_values, uniform};
use limbwise_runtime::{Launch, Program, Source, kernels, testing};

const OPERATIONS: usize = 19;
/// Powers take hundreds of products, so they are tested on only one pair in this many.
const SLOW_STRIDE: usize = 23;

kernels! {
    struct Scalar<E: Element> {
        fn apply_all(results: *mut E, operands: *const E, words: *const u32, pairs: u64);
    }
}

fn expected<F: Field>(index: usize, [a, b]: [F; 2], word: u32) -> [(&'static str, F); OPERATIONS] {
    let (two, integer) = (F::from(2u8), a.into_bigint());
    let number =
        |bits: &[bool]| bits.iter().rfold(F::ZERO, |high, &bit| high.double() + F::from(bit));
    let offset = word as usize % (8 * size_of::<F>());
    let digit: Vec<_> = (offset..=offset + index % 31).map(|bit| integer.get_bit(bit)).collect();
    let squarings = F::TWO_ADICITY as usize - index % (F::TWO_ADICITY as usize + 1);
    let slow = |value: &dyn Fn() -> F| if index.is_multiple_of(SLOW_STRIDE) { value() } else { a };
    [
        ("add", a + b),
        ("sub", a - b),
        ("neg", -a),
        ("double", a + a),
        ("halve", a / two),
        ("mul", a * b),
        ("square", a * a),
        ("wide sum", a * b + a * a + b * b),
        ("wide difference", a * a - a * b - b * b),
        ("small multiple", a * F::from(word)),
        ("small multiple of a constant", F::from(256u32)),
        ("round trip", a),
        ("comparisons", number(&[a == b, a != b, a < b, a.is_zero(), integer.is_odd()])),
        ("digit", number(&digit)),
        ("root", (0..squarings).fold(F::TWO_ADIC_ROOT_OF_UNITY, |root, _| root.square())),
        ("inverse size", F::ONE / two.pow([index as u64 % 40])),
        ("small power", slow(&|| a.pow([u64::from(word).pow(2)]))),
        ("power", slow(&|| a.pow(b.into_bigint()))),
        ("inverse", a.inverse().unwrap_or_default()),
    ]
}

pub(crate) fn matches_arkworks<F: Field, E: Element + From<F>>() {
    let edges = edge_values::<F>();
    let mut pairs: Vec<[F; 2]> =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    pairs.extend(uniform::<F>(1, 4000).as_chunks().0);
    let mut words = uniform::<u32>(2, pairs.len());
    let edge_words = [0, 1, (1 << 31) - 1, 1 << 31, u32::MAX].into_iter().cycle();
    words.iter_mut().step_by(2).zip(edge_words).for_each(|(word, edge)| *word = edge);

    let gpu = testing::device();
    let program = Program::new(Source::new("scalar.cu", include_str!("scalar.cu")))
        .with(E::headers())
        .define("OPERATIONS", OPERATIONS)
        .define("SLOW_STRIDE", SLOW_STRIDE);
    let kernels = Scalar::<E>::load(&gpu, &program).unwrap();
    let operands: Vec<E> = pairs.as_flattened().iter().map(|&x| x.into()).collect();
    let (operands, device_words) = (gpu.upload(&operands).unwrap(), gpu.upload(&words).unwrap());
    let mut results = gpu.alloc(OPERATIONS * pairs.len()).unwrap();
    let launch = Launch::covering(&gpu, pairs.len(), 64);
    // SAFETY: each pair has a word, and room for its results.
    unsafe {
        kernels.apply_all(launch, &mut results, &operands, &device_words, pairs.len() as u64)
    }
    .unwrap();

    for (index, results) in results.download().unwrap().chunks(OPERATIONS).enumerate() {
        let (pair, word) = (pairs[index], words[index]);
        for ((name, value), result) in expected(index, pair, word).into_iter().zip(results) {
            assert_eq!(*result, value.into(), "{name} of {pair:?} and {word}");
        }
    }
}
