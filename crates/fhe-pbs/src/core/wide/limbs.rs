//! Chooses the limbs into which `limbs.cuh` cuts a key of 128-bit words.

use crate::core::BootstrapParameters;

/// The `f64` FFT product has a relative standard error of 2^-51.3. So if a limb's product has a
/// variance of at most 2^91, an error of 1/2 is 28 standard deviations, and rounding is exact.
const MAX_LOG_VARIANCE: u32 = 91;
/// The variance of the last limb's product may exceed the square of the decomposition's precision by
/// a factor of 2^93. Its error then has 1/64 of the variance of the decomposition's own rounding.
const MAX_LOG_EXCESS: u32 = 93;

/// The compile-time constants of `limbs.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Limbs {
    pub(super) count: usize,
    /// The width of each limb but the last.
    pub(super) bits: u32,
    /// The number of bits below the point that the last limb's product keeps.
    pub(super) fraction_bits: u32,
}

impl Limbs {
    pub(super) fn new(parameters: &BootstrapParameters) -> Self {
        // A coefficient of a product sums this many terms. Each is a uniform digit times a uniform
        // limb, and has a variance of B² / 144 turns.
        let terms = parameters.rows() * parameters.polynomial_size() * parameters.ggsws();
        let digits = parameters.decomposition;
        let log_variance = terms.div_ceil(144).next_power_of_two().ilog2() + 2 * digits.base_log;

        let bits = MAX_LOG_VARIANCE.saturating_sub(log_variance).max(2) / 2;
        let too_much = (log_variance + 2 * digits.bits()).saturating_sub(MAX_LOG_EXCESS);
        let exact = too_much.div_ceil(2 * bits);
        // An `i64` then has room for 45 standard deviations.
        let fraction_bits = (bits + 12).min(128u32.saturating_sub(exact * bits));
        Self { count: exact as usize + 1, bits, fraction_bits }
    }
}

#[cfg(test)]
mod tests {
    use limbwise_runtime::Result;

    use super::*;
    use crate::core::BlindRotation::{Classic, MultiBit};
    use crate::core::{Decomposition, ModulusSwitch};

    #[test]
    fn the_sets_of_tfhe_rs_take_four_limbs() -> Result<()> {
        for (base_log, rotation, bits) in
            [(24, Classic(ModulusSwitch::CentredMean), 18), (23, MultiBit(4), 17)]
        {
            let digits = Decomposition::wide(base_log, 3)?;
            let limbs = Limbs::new(&BootstrapParameters::new(920, 2, 2048, digits, rotation)?);
            assert_eq!(limbs, Limbs { count: 4, bits, fraction_bits: bits + 12 });
        }
        Ok(())
    }
}
