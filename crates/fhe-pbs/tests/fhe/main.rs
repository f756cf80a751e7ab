//! Tests the kernels against `host-ref`, and whole operations against TFHE-rs.

mod arithmetic;
mod bootstrap;
mod fourier;
mod hopper;
mod interop;
mod keys;
mod keyswitch;
mod memory;
mod noise;
mod operations;
mod oracle;
mod packing;
mod pairs;
mod polynomials;
mod programs;
mod ptx;
mod refusals;
mod sequence;
mod sets;
mod shifts;
mod stored;
mod tables;
mod torus;
mod trust;
mod wide;

// `operations` is a part of the unit tests too, so it takes these from its parent.
use limbwise_fhe_pbs::{Encrypted, Shift, Signedness};
use limbwise_host_ref::tfhe::torus::Word as HostWord;

/// A word type that both `fhe-pbs` and `host-ref` accept.
trait Word: limbwise_fhe_pbs::Word + HostWord {}
impl Word for u32 {}
impl Word for u64 {}

fn bits<W: Word>() -> u32 {
    <W as HostWord>::BITS
}

/// The polynomial sizes to test: all of them for `u64`, and only the first for `u32`.
fn sizes<W: Word>(all: &[usize]) -> impl Iterator<Item = usize> {
    all.iter().copied().take(if bits::<W>() == 64 { all.len() } else { 1 })
}

fn words<W: Word>(seed: u64, len: usize) -> Vec<W> {
    let words = limbwise_fixtures::torus_words(seed, len, bits::<W>());
    words.into_iter().map(|word| W::wrap(word.into())).collect()
}

/// The largest distance on the torus between corresponding words.
fn distance<W: Word>(a: &[W], b: &[W]) -> u128 {
    let differences = limbwise_host_ref::tfhe::torus::add_multiple(a, -1, b);
    differences.iter().map(|word| word.signed().unsigned_abs()).max().unwrap_or(0)
}

/// Declares two tests for each generic function. The `u32` test is small enough for the sanitizers,
/// and the `u64` test also covers every size.
macro_rules! for_both_words {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn smoke_u32() -> limbwise_runtime::Result<()> {
                super::$check::<u32>()
            }

            #[test]
            fn full_u64() -> limbwise_runtime::Result<()> {
                super::$check::<u64>()
            }
        }
    )*};
}
use for_both_words;
