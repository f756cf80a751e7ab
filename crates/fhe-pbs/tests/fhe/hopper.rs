//! The kernels for Hopper cards, which a batch chooses by its ciphertexts for each multiprocessor.

use limbwise_fhe_pbs::BlindRotation::{self, Classic, MultiBit};
use limbwise_fhe_pbs::ModulusSwitch::{CentredMean, Plain};
use limbwise_fhe_pbs::{BootstrapKey, BootstrapParameters, Decomposition, Workspace};
use limbwise_fixtures::uniform;
use limbwise_runtime::{Result, testing};

use crate::bootstrap::check;

#[test]
fn classic_words_are_those_of_the_exact_bootstrap() -> Result<()> {
    let gpu = testing::private_hopper();
    check::<u64>(&gpu, 1, 2048, (10, 1), Classic(CentredMean), (5, 3))?;
    check::<u32>(&gpu, 1, 2048, (1, 1), Classic(Plain), (3, 1))
}

/// A key goes up 16 steps at a time.
#[test]
fn multi_bit_words_are_those_of_the_exact_bootstrap() -> Result<()> {
    let gpu = testing::private_hopper();
    for count_and_steps in [(9, 1), (1, 17)] {
        check::<u64>(&gpu, 1, 2048, (8, 1), MultiBit(4), count_and_steps)?;
    }
    Ok(())
}

/// Under a key of full words, a single rounding that differs changes a whole output. `counts` takes
/// the number of multiprocessors, and starts with the largest.
fn check_batches(rotation: BlindRotation, n: usize, counts: fn(usize) -> Vec<usize>) -> Result<()> {
    let gpu = testing::private_hopper();
    let counts = counts(gpu.info().multiprocessors);
    let parameters = BootstrapParameters::new(n, 1, 2048, Decomposition::new(22, 1)?, rotation)?;
    let key = BootstrapKey::new(&gpu, parameters, &uniform(1, parameters.key_len()))?;
    let inputs = gpu.upload(&uniform::<u64>(2, counts[0] * (n + 1)))?;
    let table = gpu.upload(&uniform(3, 2048))?;

    // The last ciphertexts, so that each has another place in every batch, and finds the bundles of
    // another in the workspace.
    let last = |count: usize, workspace: &mut Workspace| {
        let mut outputs = gpu.alloc(count * 2049)?;
        let inputs = inputs.slice((counts[0] - count) * (n + 1)..)?;
        key.bootstrap(&mut outputs, inputs, &table, &[0], Some(workspace))?;
        outputs.download()
    };
    let memory = key.memory(counts[0]);
    let mut workspace = Workspace::new(&gpu, memory.workspace)?;
    let all = last(counts[0], &mut workspace)?;
    for &count in &counts[1..] {
        assert!(all.ends_with(&last(count, &mut workspace)?), "a batch of {count} differs");
    }
    assert!(all.ends_with(&last(2, &mut Workspace::new(&gpu, memory.least_workspace)?)?));
    Ok(())
}

#[test]
fn classic_bits_are_the_same_in_every_batch() -> Result<()> {
    check_batches(Classic(CentredMean), 5, |all| vec![2 * all + 1, 2 * all, all + 1, all, 1, 0])
}

#[test]
fn multi_bit_bits_are_the_same_in_every_batch() -> Result<()> {
    check_batches(MultiBit(4), 8, |all| vec![7 * all + 1, 7 * all - 1, 3 * all + 1, all + 1, 1, 0])
}

/// It waits for eight steps at a time.
#[test]
fn a_rotation_follows_its_bundles_over_many_steps() -> Result<()> {
    check_batches(MultiBit(4), 4 * 9, |all| vec![all, all / 2, 1])
}

/// Only on a card do the two kernels overlap. With half of it, the rotation is the faster one.
#[test]
#[ignore = "needs a GPU"]
fn a_rotation_waits_for_the_bundles_of_a_large_key() -> Result<()> {
    check_batches(MultiBit(4), 920, |all| [7 * all].into_iter().chain(1..=all / 2 + 1).collect())
}
