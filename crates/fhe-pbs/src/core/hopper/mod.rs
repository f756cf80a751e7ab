//! The blind rotation tuned for Hopper GPUs (sm_90), for the shape of TFHE-rs' default parameters:
//! k = 1, N = 2,048, one level, and a classic key or a grouping factor of 4.
//!
//! The crate's README explains the design, and lists which kernel runs which batch.

mod multi_bit;
mod roots;
mod rotation;

use limbwise_runtime::{Device, DeviceInfo, Headers, Program, Result, Source, Variant, source};

use self::multi_bit::MultiBit;
use self::rotation::Rotator;
use crate::core::jobs::Rotate;
use crate::core::{BlindRotation, BootstrapParameters, Complex, WARP, word};

const LOG_SIZE: u32 = 11;
/// An external product with a random key has a standard deviation of 5.3 B turns of the torus, and
/// the kernels need it below 2^31. Digits of this size leave a margin of 24 deviations. A key
/// bundle is the sum of 16 GGSW ciphertexts, and so allows two bits fewer.
const MAX_CLASSIC_BASE_LOG: u32 = 24;
/// The size of a team: the four warps that work on one ciphertext.
const TEAM: usize = 4 * WARP;
/// The size of one polynomial's spectrum, in bytes.
const SPECTRUM: usize = size_of::<Complex>() << (LOG_SIZE - 1);
/// A rotation that overlaps the key bundle kernel polls its progress once for this many steps.
const STEPS_PER_POLL: usize = 8;

pub(crate) fn runs_on(gpu: &DeviceInfo) -> bool {
    gpu.capability.major == 9
}

/// Whether these kernels can run a key with these parameters.
pub(crate) fn supports(parameters: &BootstrapParameters) -> bool {
    let BootstrapParameters { glwe_dimension, log_size, decomposition, rotation, .. } = *parameters;
    let max_base_log = match rotation {
        BlindRotation::Classic(_) => MAX_CLASSIC_BASE_LOG,
        BlindRotation::MultiBit(4) => MAX_CLASSIC_BASE_LOG - 2,
        BlindRotation::MultiBit(_) => return false,
    };
    (glwe_dimension, log_size, decomposition.levels) == (1, LOG_SIZE, 1)
        && decomposition.base_log <= max_base_log
}

pub(crate) fn rotator(device: &Device, parameters: BootstrapParameters) -> Result<Box<dyn Rotate>> {
    Ok(match parameters.is_classic() {
        true => Box::new(Rotator::new(device, parameters)?),
        false => Box::new(MultiBit::new(device, parameters)?),
    })
}

pub(crate) fn variants(label: &str, parameters: &BootstrapParameters) -> Vec<Variant> {
    let rotation = rotation::Kernels::variant(label, rotation::program(parameters));
    let bundling = (!parameters.is_classic()).then(|| multi_bit::variants(label, parameters));
    [rotation].into_iter().chain(bundling.into_iter().flatten()).collect()
}

fn program(main: Source, parameters: &BootstrapParameters) -> Program {
    let headers = [
        source!("core/job.cuh"),
        source!("core/ptx.cuh"),
        source!("core/hopper/accumulator.cuh"),
        source!("core/hopper/batch.cuh"),
        source!("core/hopper/bundle.cuh"),
        source!("core/hopper/layout.cuh"),
        source!("core/hopper/sixteen.cuh"),
        source!("core/hopper/team.cuh"),
    ];
    Program::new(main)
        .with(word::headers(32).include(headers))
        .with(Headers::warps())
        .with(crate::core::roots::headers(LOG_SIZE))
        .define("BASE_LOG", parameters.decomposition.base_log)
        .define("GROUP", parameters.rotation.group())
        .define("SIXTEENTH_COSINES", roots::sixteenth_cosines())
        .define("STEPS_PER_POLL", STEPS_PER_POLL)
}

/// The number of thread blocks for `count` ciphertexts, with up to `max` in each. It is rounded up
/// to a multiple of the SM count, so that all SMs get equal work.
fn blocks(device: &Device, count: usize, max: usize) -> usize {
    count.div_ceil(max).next_multiple_of(device.info().multiprocessors).min(count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::{Decomposition, ModulusSwitch};

    #[test]
    fn a_base_is_supported_if_products_have_a_margin_of_twenty_deviations() -> Result<()> {
        for (rotation, keys) in [
            (BlindRotation::Classic(ModulusSwitch::Plain), 1.0),
            (BlindRotation::MultiBit(4), 16.0),
        ] {
            for base_log in 1..=31 {
                let digits = Decomposition::new(base_log, 1)?;
                let parameters = BootstrapParameters::new(4, 1, 2048, digits, rotation)?;
                // A coefficient sums 4,096 terms, each a uniform digit times a sum of uniform
                // words.
                let deviation = f64::sqrt(4096.0 * keys) * 2f64.powi(base_log as i32) / 12.0;
                assert_eq!(supports(&parameters), 20.0 * deviation < 2f64.powi(31), "{base_log}");
            }
        }
        Ok(())
    }
}
