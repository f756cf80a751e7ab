//! Every operator gives the results of circom's own arithmetic, over every prime.

use limbwise_fixtures::rng;
use limbwise_witness::{Arithmetic, Options};
use num_bigint::{BigInt, BigUint};
use rand::Rng;
use serde_json::json;

use crate::sample::{Sample, run, wtns};

/// Returns a value of any length and sign, which is often next to a power of two.
fn random_value(rng: &mut impl Rng) -> String {
    let lengths: [u32; 4] =
        [rng.gen_range(1..10), rng.gen_range(28..36), rng.gen_range(1..=256), 256];
    let bits = lengths[rng.gen_range(0..lengths.len())];
    let magnitude: BigInt = if rng.gen_ratio(1, 3) {
        (BigInt::from(1) << bits) + rng.gen_range(-2..=2)
    } else {
        (BigUint::from_bytes_le(&rng.r#gen::<[u8; 32]>()) >> (256 - bits)).into()
    };
    if rng.gen_ratio(1, 3) { -magnitude } else { magnitude }.to_string()
}

/// snarkjs judges the edge values. The module's own code, which is what snarkjs runs, judges random
/// ones.
fn check_rewritten(prime: &str, seed: u64) {
    let sample = Sample::new(&format!("operators-{prime}"));
    let fast = sample.program();
    let original = sample.open(Options::default().arithmetic(Arithmetic::Original));
    assert_eq!(
        (fast.arithmetic(), original.arithmetic()),
        (Arithmetic::Fast, Arithmetic::Original)
    );
    sample.check(&fast);
    let mut rng = rng(seed);
    let values = Vec::from_iter((0..30).map(|_| random_value(&mut rng)));
    let json = sample.input_with(json!({ "count": 20, "in": values }));
    let [ours, circoms] = [&fast, &original].map(|program| wtns(&run(program, &json).unwrap()));
    assert!(ours == circoms, "the witnesses differ for {json}");
}

#[test]
fn over_bn128() {
    check_rewritten("bn128", 1);
}

#[test]
fn over_bls12381() {
    check_rewritten("bls12381", 2);
}

#[test]
fn over_bls12377() {
    check_rewritten("bls12377", 3);
}

#[test]
fn over_grumpkin() {
    check_rewritten("grumpkin", 4);
}

#[test]
fn over_pallas() {
    check_rewritten("pallas", 5);
}

#[test]
fn over_vesta() {
    check_rewritten("vesta", 6);
}

#[test]
fn the_other_primes_keep_their_own_arithmetic() {
    for name in ["operators-secq256r1", "operators-goldilocks"] {
        let sample = Sample::new(name);
        let program = sample.program();
        assert_eq!(program.arithmetic(), Arithmetic::Original);
        sample.check(&program);
    }
}
