//! Proofs of seeded AIRs under seeded parameters equal Plonky3's.

use std::ops::Range;

use limbwise_fixtures::rng;
use limbwise_plonky3::field_cuda::Matrix;
use limbwise_plonky3::{
    Blake3, Config, Instance, Keccak, Keccak256, Poseidon2, ProverData, Result,
};
use limbwise_plonky3::{Trace, prove, prove_batch};
use limbwise_plonky3_airs::{Lookups, Seeded, Shape, WithLookups};
use p3_baby_bear::BabyBear;
use p3_challenger::CanObserve;
use p3_field::{PrimeCharacteristicRing, PrimeField64};
use p3_fri::FriParameters;
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use rand::Rng;

use crate::compare::{Batch, assert_same, check, check_batch, config, full, prover};
use crate::compare::{random_config, usual, verified};

#[test]
fn smoke_a_batch_with_every_feature() -> Result<()> {
    check_batch!(usual(), WithLookups::pairs(0, [full(3)]), 0);
    Ok(())
}

#[test]
fn from_the_least_height_up() -> Result<()> {
    (0..=4).try_for_each(|log_height| check(&usual(), &Seeded::new(0, full(log_height))))
}

#[test]
fn tables_of_different_heights_from_the_least_up() -> Result<()> {
    check_batch!(usual(), WithLookups::pairs(0, [2, 0, 4, 1].map(Shape::wide)), 0);
    Ok(())
}

#[test]
fn a_budget_packs_more_lookups_into_a_column() -> Result<()> {
    let mut config = usual();
    config.fri.log_blowup = 3;
    check_batch!(config, WithLookups::pairs(0, [Shape::wide(2)]), 6);
    Ok(())
}

#[test]
fn a_challenger_may_have_observed_something() -> Result<()> {
    // The pending input takes each position before the nonce, the last one included.
    for observed in [1, 7, 15] {
        let mut config = usual();
        config.challenger.observe_slice(&vec![KoalaBear::TWO; observed]);
        check(&config, &Seeded::new(0, full(1)))?;
    }
    Ok(())
}

fn random_airs<H: limbwise_plonky3::Hashes>(
    hashes: H,
    seeds: Range<u64>,
    max_log: usize,
) -> Result<()>
where
    p3_air::SymbolicExpressionExt<H::Val, crate::compare::Challenge<H>>:
        p3_field::Algebra<crate::compare::Challenge<H>>,
{
    for seed in seeds {
        let rng = &mut rng(seed);
        let shape = Shape::random(rng.gen_range(0..=max_log), rng);
        let config = random_config(hashes.clone(), shape.log_height, rng);
        println!("seed {seed}: {shape:?}, {:?}", config.fri);
        check(&config, &Seeded::new(seed as usize, shape))?;
    }
    Ok(())
}

macro_rules! random_batches {
    ($hashes:expr, $seeds:expr, $max_log:expr) => {
        for seed in $seeds {
            let rng = &mut rng(seed);
            let log_heights = Vec::from_iter((0..=seed % 3).map(|_| rng.gen_range(0..=$max_log)));
            let config = random_config($hashes, *log_heights.iter().min().unwrap(), rng);
            let shapes = Vec::from_iter(log_heights.iter().map(|&log| Shape::random(log, rng)));
            println!("seed {seed}: {shapes:?}, {:?}", config.fri);
            check_batch!(config, WithLookups::pairs(seed as usize, shapes), 0);
        }
    };
}

/// Each set of hashes has seeds of its own.
macro_rules! random_tests {
    ($($name:ident: $hashes:expr, from $first:literal $(, $batches:ident)?;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn random_air() -> Result<()> {
                random_airs($hashes, $first..$first + 1, 4)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn large_random_airs() -> Result<()> {
                random_airs($hashes, $first + 1..$first + 12, 10)
            }

            $(mod $batches {
                use super::*;

                #[test]
                fn random_batch() -> Result<()> {
                    random_batches!($hashes, $first..$first + 1, 3);
                    Ok(())
                }

                #[test]
                #[ignore = "needs a GPU"]
                fn large_random_batches() -> Result<()> {
                    random_batches!($hashes, $first + 1..$first + 7, 8);
                    Ok(())
                }
            })?
        }
    )*};
}

random_tests! {
    koala_bear_poseidon2: Poseidon2::<KoalaBear>::with_default_constants()?, from 100, batches;
    koala_bear_keccak: Keccak::<KoalaBear>::default(), from 200;
    baby_bear_poseidon2: Poseidon2::<BabyBear, 16, 8>::with_default_constants()?, from 300;
    baby_bear_blake3: Blake3::<BabyBear>::default(), from 402, batches;
    goldilocks_poseidon2: Poseidon2::<Goldilocks, 8, 4, 8, 4>::with_default_constants()?, from 500;
    goldilocks_keccak256: Keccak256::<Goldilocks>::default(), from 600, batches;
}

#[test]
fn goldilocks_cells_need_not_be_reduced() -> Result<()> {
    let prover = prover(&config(Keccak256::<Goldilocks>::default()));
    let mut batch = Batch::<Goldilocks>::new(WithLookups::pairs(0, [Shape::wide(3)]));
    let expected = batch.prove(&prover)?;
    for cell in batch.traces.iter_mut().flat_map(|trace| &mut trace.values) {
        *cell = cell
            .as_canonical_u64()
            .checked_add(Goldilocks::ORDER_U64)
            .map_or(*cell, Goldilocks::new);
    }
    assert_same(&batch.prove(&prover)?, &expected);
    Ok(())
}

#[test]
fn smoke_traces_may_start_on_the_device() -> Result<()> {
    let (prover, batch) = (prover(&usual()), Batch::new(WithLookups::pairs(0, [full(3)])));
    let (gpu, [first, second]) = (prover.device(), [&batch.traces[0], &batch.traces[1]]);
    let rows = gpu.upload(&first.values)?;
    let columns = Matrix::from_buffer(gpu.upload(&second.transpose().values)?, 8, second.width)?;
    let (traces, public_values) = (
        [Trace::from_device_rows(&rows, first.width), (&columns).into()],
        &batch.airs[0].0.public_values(),
    );
    let instances =
        batch.airs.iter().zip(traces).map(|(air, trace)| Instance { air, trace, public_values });
    let data = ProverData::new(&prover, &batch.airs, &[3, 3])?;
    assert_same(&prove_batch(&prover, instances, &data)?, &batch.prove(&prover)?);
    Ok(())
}

/// The trace has several bands, and its transforms take the specialised kernels.
#[test]
#[ignore = "needs a GPU"]
fn large_traces_are_verified_and_equal_from_the_host_and_from_the_device() -> Result<()> {
    let prover = prover(&Config { fri: FriParameters::new_benchmark_high_arity(()), ..usual() });
    for (log_height, results) in [(14, 1200), (20, 2)] {
        let shape = Shape { results, preprocessed: 0, lookups: Lookups::None, ..full(log_height) };
        let air = Seeded::new(1, shape);
        let (trace, values) = (air.trace::<KoalaBear>(), air.public_values());
        let rows = prover.device().upload(&trace.values)?;
        let proof = prove(&prover, &air, Trace::from_device_rows(&rows, trace.width), &values)?;
        assert_same(&proof, &verified(&prover, &air)?);
    }
    Ok(())
}
