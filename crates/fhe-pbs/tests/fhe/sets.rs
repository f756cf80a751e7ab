//! Tests TFHE-rs' parameter sets.
//!
//! Every set runs with a short LWE key, which the emulator can afford. The two default sets also
//! run with whole keys in every GPU run. The `study` tests give every set a whole key, and compare
//! its noise with that of TFHE-rs on the CPU, which takes minutes.
//!
//! Generating a whole key takes seconds, so one test makes all the checks that need the same key.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use limbwise_runtime::{Device, testing};
use tfhe::shortint::atomic_pattern::AtomicPatternParameters as Set;
use tfhe::shortint::parameters::PBSParameters;
use tfhe::shortint::parameters::v1_8::{
    V1_8_PARAM_GPU_MULTI_BIT_GROUP_2_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as GROUP_2,
    V1_8_PARAM_GPU_MULTI_BIT_GROUP_3_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as GROUP_3,
    V1_8_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as GROUP_4,
    V1_8_PARAM_MESSAGE_1_CARRY_1_KS_PBS_TUNIFORM_2M128 as CLASSIC_1_1,
    V1_8_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as CLASSIC,
    V1_8_PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128 as KS32,
    V1_8_PARAM_MESSAGE_3_CARRY_3_KS_PBS_TUNIFORM_2M128 as CLASSIC_3_3,
};

use crate::keys::Keys;
use crate::sequence::{self, ALL_OPERATIONS, GPU_OPERATIONS};
use crate::{arithmetic, noise, programs, shifts, tables, trust};

/// Shortens the LWE key to six steps of a classic blind rotation, or three of a multi-bit one.
fn shortened(set: impl Into<Set>) -> Set {
    let mut set = set.into();
    match &mut set {
        Set::Standard(PBSParameters::PBS(set)) => set.lwe_dimension.0 = 6,
        Set::Standard(PBSParameters::MultiBitPBS(set)) => {
            set.lwe_dimension.0 = 3 * set.grouping_factor.0
        }
        Set::KeySwitch32(set) => set.lwe_dimension.0 = 6,
    }
    set
}

/// Checks what differs between sets: the PBS, the edges of LUT boxes, the padding bit and samples.
fn check_briefly(keys: &Keys) -> Result<()> {
    tables::check(keys, 4)?;
    tables::check_box_edges(keys)?;
    programs::check_several_samples(keys)?;
    Ok(arithmetic::check_padding_bit(keys)?)
}

#[test]
fn the_default_sets_run_on_hopper_with_a_short_key() -> Result<()> {
    for set in [shortened(CLASSIC), shortened(GROUP_4)] {
        let keys = Keys::new(&testing::private_hopper(), set)?;
        tables::check(&keys, 8)?;
        tables::check_box_edges(&keys)?;
        programs::check_four_samples(&keys, 8)?;
    }
    Ok(())
}

#[test]
fn the_classic_set_looks_up_every_value_and_shifts_with_a_short_key() -> Result<()> {
    let keys = Keys::new(&testing::device(), shortened(CLASSIC))?;
    tables::check(&keys, keys.values())?;
    Ok(shifts::check(&keys, 8, 4, 2)?)
}

/// These seeded bootstraps give a variance of at most 7.5e-11, or at least 1.0e-10 if the rotation
/// rounds all ties up. The Hopper kernels give at most 6.2e-11, or at least 7.7e-11.
#[test]
fn rounding_ties_leave_no_bias_in_a_large_sample() -> Result<()> {
    let mut keys = Keys::new(&testing::private_min_spec(), shortened(GROUP_4))?;
    for gpu in [testing::private_min_spec(), testing::private_hopper()] {
        keys.move_to(&gpu)?;
        let is_emulated = gpu.info().multiprocessors <= 2;
        let variance = noise::ours(&keys, if is_emulated { 96 } else { 400 }, 1)?;
        let max = if gpu.info().capability.major == 9 { 7e-11 } else { 9e-11 };
        assert!(variance < max, "{variance:e}");
    }
    Ok(())
}

/// Checks every batch regime and every integer operation, on the GPU's own kernels and then on the
/// general ones. TFHE-rs only encrypts and decrypts.
fn check_default_set(set: impl Into<Set>) -> Result<Keys> {
    let mut keys = Keys::new(&testing::gpu(), set)?;
    let check = |keys: &Keys| -> Result<()> {
        // On Hopper, the number of ciphertexts for each SM selects the kernel.
        let sms = keys.gpu.device().info().multiprocessors as u64;
        for count in [3, sms.div_ceil(2).max(3), sms + 2, 3 * sms + 1, 7 * sms + 1] {
            tables::check(keys, count)?;
            programs::check_four_samples(keys, count)?;
        }
        // The ratio of two of these variances has a standard error of 2.2%.
        let [first, others @ ..] = noise::of_samples(keys, 8448)?;
        println!(
            "further samples have {:.2?} of the first one's variance",
            others.map(|own| own / first)
        );
        assert!(others.iter().all(|&own| own < 1.1 * first));
        arithmetic::check(keys)?;
        programs::check_reductions(keys, 77, 64)?;
        shifts::check(keys, 64, 4, 16)?;
        sequence::of_u64(keys, 2 * GPU_OPERATIONS, GPU_OPERATIONS)?;
        Ok(sequence::of_i32(keys, 4 * GPU_OPERATIONS, GPU_OPERATIONS)?)
    };
    check(&keys)?;
    keys.move_to(&testing::min_spec_gpu())?;
    check(&keys)?;
    keys.move_to(&testing::gpu())?;
    Ok(keys)
}

#[test]
#[ignore = "needs a GPU"]
fn the_classic_set_works_with_its_large_key() -> Result<()> {
    let keys = check_default_set(CLASSIC)?;
    // TFHE-rs bootstraps on the CPU in these two checks, so they use 8-bit integers.
    sequence::of_i8(&keys, ALL_OPERATIONS, ALL_OPERATIONS)?;
    trust::check_results_are_encrypted(keys)
}

#[test]
#[ignore = "needs a GPU"]
fn the_multi_bit_set_works_with_its_large_key() -> Result<()> {
    check_default_set(GROUP_4).map(drop)
}

#[test]
#[ignore = "needs a GPU, and minutes of CPU time"]
fn study_a_thousand_operations_mixed_with_tfhe_rs() -> Result<()> {
    let keys = Keys::new(&testing::gpu(), GROUP_4)?;
    sequence::of_u64(&keys, 300, ALL_OPERATIONS)?;
    sequence::of_i32(&keys, 700, ALL_OPERATIONS)?;
    trust::check_results_are_encrypted(keys)
}

/// Checks LUTs, arithmetic, every shift amount and the noise under a whole key, on each device.
fn study(set: Set, devices: &[fn() -> Device]) -> Result<()> {
    // One set keeps all CPU cores busy, and its workspace takes gigabytes of GPU memory.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let (mut keys, batch, rounds) = (Keys::new(&testing::gpu(), set)?, 4224, 24);
    // Under 3_3, a PBS on the CPU takes seven times as long.
    let theirs = noise::theirs(&keys, if keys.values() > 16 { batch / 4 } else { batch });
    for gpu in devices.iter().map(|open| open()) {
        keys.move_to(&gpu)?;
        tables::check(&keys, 8 * keys.values())?;
        arithmetic::check(&keys)?;
        let widths: &[usize] = if keys.values() == 16 { &[2, 4, 8, 64, 256] } else { &[16] };
        for &bits in widths {
            shifts::check(&keys, bits, shifts::CASES, if bits == 256 { 4 } else { bits + 2 })?;
        }
        let (ratio, count) = (noise::ours(&keys, batch, rounds)? / theirs, batch * rounds);
        let capability = gpu.info().capability;
        println!("on {capability}, the variance of {count} bootstraps is {ratio:.3} of TFHE-rs'");
        assert!(ratio <= 1.1);
    }
    Ok(())
}

macro_rules! sets {
    ($($name:ident: $set:ident on $($device:ident)+,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn with_a_short_key() -> Result<()> {
                check_briefly(&Keys::new(&testing::device(), shortened($set))?)
            }

            #[test]
            #[ignore = "needs a GPU, and minutes of CPU time"]
            fn study_with_a_whole_key() -> Result<()> {
                study($set.into(), &[$(testing::$device),+])
            }
        }
    )*};
}

// Sets that have their own kernels on Hopper also run on the general ones, through `min_spec_gpu`.
sets! {
    classic: CLASSIC on gpu min_spec_gpu,
    ks32: KS32 on gpu min_spec_gpu,
    group_2: GROUP_2 on gpu,
    group_3: GROUP_3 on gpu,
    group_4: GROUP_4 on gpu min_spec_gpu,
    classic_1_1: CLASSIC_1_1 on gpu,
    classic_3_3: CLASSIC_3_3 on gpu,
}
