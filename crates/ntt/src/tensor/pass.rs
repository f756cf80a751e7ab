//! The parameters of each pass of a tensor-core NTT.

use limbwise_field_cuda::Field;
use limbwise_runtime::Plain;

use super::{DIGIT_BITS, LINES, TEAMS};
use crate::network::{Direction, Job};

/// Mirrors `Pass` in `tensor/lines.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pass {
    pub(super) stride: u64,
    width: u32,
    lines_in_set: u32,
    steps_in_set: u32,
    log_size: u32,
    base: u32,
    set_bits: u32,
    skipped: u32,
    source_log_size: u32,
    source_mask: u32,
    scales_input: u32,
    scales_output: u32,
    scales_twists: u32,
    reversed: u32,
    is_last: u32,
}

// SAFETY: its fields are integers, with no padding between them.
#[expect(unsafe_code, reason = "a kernel's argument")]
unsafe impl Plain for Pass {}

impl Pass {
    /// The digit of the index whose layers the pass runs, counted from the lowest.
    pub(super) fn digit(&self) -> usize {
        self.base.div_ceil(DIGIT_BITS) as usize
    }

    pub(super) fn is_top(&self) -> bool {
        self.set_bits == 0
    }

    pub(super) fn steps(&self) -> usize {
        (self.steps_in_set as usize) << self.set_bits
    }
}

/// Divides a job on `len` elements into passes, in launch order.
pub(super) fn divide_into_passes<F: Field>(job: &Job<F>, log_size: u32, len: usize) -> Vec<Pass> {
    let (source, source_log_size) = job.source(log_size);
    let all_digits = log_size.div_ceil(DIGIT_BITS);
    // The layers of the top digit would only copy a source that does not reach into it.
    let top_copies = all_digits > 1 && source_log_size <= (all_digits - 1) * DIGIT_BITS;
    let digits = all_digits - u32::from(top_copies);
    let (forward, width) = (job.direction == Direction::Forward, job.batch.stride(len >> log_size));
    // The low factors of a scaling become part of the twists of digit 1, if it has twists.
    let scales_twists = all_digits > 2 && job.scaling.is_some();
    let scales_values = !scales_twists || job.scaling.is_some_and(|all| all.high.is_some());

    let pass = |number: u32| {
        let digit = if job.merges() { number } else { digits - 1 - number };
        let end = log_size.min((digit + 1) * DIGIT_BITS);
        let (base, set_bits) = (end - DIGIT_BITS, DIGIT_BITS.min(log_size - end));
        let lines_in_set = len >> (DIGIT_BITS + set_bits);
        let scales = job.scales(number as usize, digits as usize) && scales_values;
        let (source_log_size, period_bits) = match source {
            Some(_) if number == 0 => (source_log_size, end),
            _ => (log_size, log_size),
        };
        Pass {
            stride: (width as u64) << base,
            width: width as u32,
            lines_in_set: lines_in_set as u32,
            steps_in_set: lines_in_set.div_ceil(TEAMS * LINES) as u32,
            log_size,
            base,
            set_bits,
            skipped: digit * DIGIT_BITS - base,
            source_log_size,
            source_mask: u32::MAX >> (u32::BITS - period_bits),
            scales_input: u32::from(scales && forward),
            scales_output: u32::from(scales && !forward),
            scales_twists: u32::from(scales_twists),
            reversed: u32::from(job.merges() == forward),
            is_last: u32::from(number + 1 == digits),
        }
    };
    (0..digits).map(pass).collect()
}
