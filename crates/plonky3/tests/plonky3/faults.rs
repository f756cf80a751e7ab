//! A full device gives an error, a panic of the AIR reaches the caller, and threads may share a prover.

use std::thread;

use limbwise_plonky3::{Config, Error, Hashes, Keccak256, Privacy, Prover, Result, prove};
use limbwise_plonky3_airs::{Seeded, Shape, WithLookups};
use limbwise_runtime::{Error as RuntimeError, testing};
use p3_air::{Air, AirBuilder, BaseAir};
use p3_field::PrimeCharacteristicRing;
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::dense::RowMajorMatrix;
use rayon::prelude::*;

use crate::compare::{Batch, assert_same, config, full, prover, usual, verified};

/// Fails every `step`-th allocation of a job in turn. The job must then work, and leak nothing.
fn fail_allocations<H: Hashes, P: Privacy<H>>(
    config: &Config<H, P>,
    step: usize,
    job: impl Fn(&Prover<H, P>) -> Result<()>,
) -> Result<()> {
    let gpu = testing::private_device();
    let prover = Prover::new(&gpu, config)?;
    job(&prover)?;
    let (held, (_, count)) = (
        testing::bytes_held(&gpu)?,
        testing::with_failing_allocations(&gpu, 0..0, || job(&prover)),
    );
    for first in (0..count).step_by(step) {
        let (result, _) = testing::with_failing_allocations(&gpu, first..u64::MAX, || job(&prover));
        assert!(
            matches!(result, Err(Error::Runtime(RuntimeError::OutOfMemory { .. }))),
            "allocation {first} of {count}: {result:?}"
        );
    }
    job(&prover)?;
    assert_eq!(testing::bytes_held(&gpu)?, held);
    Ok(())
}

fn fail_both_provers(step: usize) -> Result<()> {
    let config = config(Keccak256::<Goldilocks>::default());
    let air = Seeded::new(0, full(4));
    fail_allocations(&config.clone().hiding(), step, |prover| verified(prover, &air).map(drop))?;
    let batch = Batch::new(WithLookups::pairs(0, [Shape::wide(2)]));
    fail_allocations(&config, step, |prover| batch.prove(prover).map(drop))
}

#[test]
fn a_full_device_gives_an_error() -> Result<()> {
    fail_both_provers(7)
}

#[test]
#[ignore = "needs a GPU"]
fn large_every_allocation_may_fail() -> Result<()> {
    fail_both_provers(1)
}

#[test]
fn threads_share_a_prover() -> Result<()> {
    let (prover, airs) = (prover(&usual()), [1, 3, 2, 3].map(|log| Seeded::new(0, full(log))));
    let proofs = thread::scope(|scope| {
        let threads = airs.each_ref().map(|air| scope.spawn(|| verified(&prover, air)));
        threads.map(|thread| thread.join().unwrap())
    });
    for (proof, air) in proofs.into_iter().zip(&airs) {
        assert_same(&proof?, &verified(&prover, air)?);
    }
    Ok(())
}

/// The upload of two traces asks the pool for a helper, while each of its workers is in a proof.
#[test]
fn every_worker_of_rayons_pool_may_prove_at_once() -> Result<()> {
    let (prover, batch) = (prover(&usual()), Batch::new(WithLookups::pairs(0, [full(1)])));
    let (expected, jobs) = (batch.prove(&prover)?, 0..2 * rayon::current_num_threads());
    jobs.into_par_iter().try_for_each(|_| {
        assert_same(&batch.prove(&prover)?, &expected);
        Ok(())
    })
}

struct Unfinished;

impl BaseAir<KoalaBear> for Unfinished {
    fn width(&self) -> usize {
        1
    }
}

impl<AB: AirBuilder<F = KoalaBear>> Air<AB> for Unfinished {
    fn eval(&self, _builder: &mut AB) {
        panic!("the AIR's own message");
    }
}

#[test]
#[should_panic = "the AIR's own message"]
fn a_panic_of_the_air_reaches_the_caller() {
    let trace = RowMajorMatrix::new_col(KoalaBear::zero_vec(4));
    let _ = prove(&prover(&usual()), &Unfinished, &trace, &[]);
}
