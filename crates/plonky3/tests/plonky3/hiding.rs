//! Hiding proofs, which Plonky3's verifiers judge.

use limbwise_fixtures::rng;
use limbwise_plonky3::{Config, Hiding, Keccak256, Result};
use limbwise_plonky3_airs::{Seeded, Shape, WithLookups};
use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_field::PrimeCharacteristicRing;
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::dense::RowMajorMatrix;
use rand::Rng;
use serde::Serialize;
use serde_json::Value;

use crate::compare::{Batch, config, full, prover, random_config, usual, verified};

#[test]
fn smoke_a_hiding_batch_is_accepted() -> Result<()> {
    let batch = Batch::<KoalaBear>::new(WithLookups::pairs(0, [full(5)]));
    batch.verified(&prover(&usual().hiding()), 0).map(drop)
}

#[test]
fn other_numbers_of_salts_and_codewords_are_accepted() -> Result<()> {
    let config = Config { cap_height: 1, ..config(Keccak256::<Goldilocks>::default()) };
    let prover = prover(&config.with_privacy(Hiding::<2> { random_codewords: 3 }));
    verified(&prover, &Seeded::new(0, full(4))).map(drop)
}

/// Returns the field elements of a part of a proof.
fn numbers(part: &impl Serialize) -> Vec<u64> {
    fn walk(value: &Value) -> Vec<u64> {
        match value {
            Value::Array(items) => items.iter().flat_map(walk).collect(),
            Value::Object(fields) => fields.values().flat_map(walk).collect(),
            _ => value.as_u64().into_iter().collect(),
        }
    }
    walk(&serde_json::to_value(part).unwrap())
}

/// This AIR's trace is constant and its quotient is zero, so any value that lacks a mask repeats.
#[test]
fn every_opened_value_is_masked() -> Result<()> {
    struct Tautology;
    impl<F> BaseAir<F> for Tautology {
        fn width(&self) -> usize {
            2
        }
    }
    impl<AB: AirBuilder> Air<AB> for Tautology {
        fn eval(&self, builder: &mut AB) {
            let cell = builder.main().current_slice()[0];
            builder.assert_eq(cell, cell);
        }
    }

    let config = config(Keccak256::<Goldilocks>::default()).hiding();
    let (prover, mut values) = (prover(&config), Vec::new());
    let trace = RowMajorMatrix::new(vec![Goldilocks::ONE; 2 << 10], 2);
    let mut salts = Vec::new();
    for _ in 0..2 {
        let proof = limbwise_plonky3::prove(&prover, &Tautology, &trace, &[])?;
        p3_uni_stark::verify(&config.stock(), &Tautology, &proof, &[]).unwrap();
        let (random_codewords, fri) = &proof.opening_proof;
        values.extend(numbers(&(&proof.opened_values, random_codewords)));
        // Two queries may coincide, so only the first is taken.
        salts.extend(fri.input_openings.iter().flat_map(|tree| numbers(&tree.opening_proof.0[0])));
        // The last tree is left out, as a query may fall on a chunk's own coset, where its mask vanishes.
        values.extend(
            fri.input_openings[..2].iter().flat_map(|tree| numbers(&tree.opened_values[0])),
        );
        salts.extend(
            fri.commit_phase_openings.iter().flat_map(|layer| numbers(&layer.opening_proof.0[0])),
        );
    }
    // There are four matrices, and a FRI layer for each bit of the masked height.
    assert_eq!(salts.len(), 2 * 4 * (4 + 11));
    values.extend(salts);
    let count = values.len();
    values.sort_unstable();
    values.dedup();
    assert_eq!(values.len(), count);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_random_hiding_batches_are_accepted() -> Result<()> {
    for seed in 700..708 {
        let rng = &mut rng(seed);
        let config = random_config(usual().hashes, 5, rng).hiding();
        let shapes = [(); 2].map(|()| Shape::random(rng.gen_range(5..=14), rng));
        Batch::new(WithLookups::pairs(seed as usize, shapes)).verified(&prover(&config), 0)?;
    }
    Ok(())
}
