//! FRI's folds.

use ark_ff::Field;
use limbwise_field_cuda::{CircleDomain, Columns, Coordinates, CoordinatesMut, M31, QM31};
use limbwise_ntt::{CircleFft, Direction};
use limbwise_runtime::{Buffer, Device, Error, Program, Result, kernels, source};

use super::{check_rows, rows_to_write, thread_each};

/// In one launch.
const MOST_STEPS: u32 = 4;

kernels! {
    pub(super) struct Kernels {
        fn fold(
            folded: [*mut M31; 4],
            values: [*const M31; 4],
            table: *const u32,
            first_row: u32,
            first_layer: u32,
            steps: u32,
            alpha: QM31,
            accumulate: u32,
            rows: u32,
        );
    }
}

pub(super) fn program() -> Program {
    super::program(source!("stark/fri.cu")).define("MOST_STEPS", MOST_STEPS)
}

/// Folds of QM31 columns. A step turns each pair of rows `(a, b)` into `a + b + α(a − b)/t`, where
/// `t` is the y of `a` on a circle and its x on a line.
#[derive(Clone, Debug)]
pub struct Fri {
    kernels: Kernels,
    fft: CircleFft,
}

/// Some steps from a layer of the circle FFT on.
#[derive(Clone, Copy)]
struct Steps {
    domain: CircleDomain,
    first_layer: u32,
    count: u32,
    alpha: QM31,
    accumulate: bool,
}

impl Fri {
    /// Compiles the kernels, or finds them in the cache. It shares the twiddles of `fft`.
    pub fn new(device: &Device, fft: &CircleFft) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(device, &program())?, fft: fft.clone() })
    }

    /// Folds values on a domain into values on its line, the x-coordinates of its pairs of rows.
    pub fn fold_circle(
        &self,
        domain: CircleDomain,
        folded: CoordinatesMut,
        values: Coordinates,
        alpha: QM31,
    ) -> Result<()> {
        self.fold(
            folded,
            values,
            Steps { domain, first_layer: 0, count: 1, alpha, accumulate: false },
        )
    }

    /// `line = line · α² + f′`, where `f′` is what [`Self::fold_circle`] gives.
    pub fn accumulate_circle(
        &self,
        domain: CircleDomain,
        line: CoordinatesMut,
        values: Coordinates,
        alpha: QM31,
    ) -> Result<()> {
        self.fold(line, values, Steps { domain, first_layer: 0, count: 1, alpha, accumulate: true })
    }

    /// Folds values on a domain's line `steps` times, with α, α², α⁴ and so on. That leaves values
    /// on the line of the domain doubled as often.
    pub fn fold_line(
        &self,
        domain: CircleDomain,
        folded: CoordinatesMut,
        values: Coordinates,
        alpha: QM31,
        steps: u32,
    ) -> Result<()> {
        if !(1..domain.log_size()).contains(&steps) {
            let expected = format_args!(
                "at least 1, and at most the line's log size {}",
                domain.log_size() - 1
            );
            return Err(Error::invalid("steps of a fold", expected, steps));
        }
        self.fold(
            folded,
            values,
            Steps { domain, first_layer: 1, count: steps, alpha, accumulate: false },
        )
    }

    fn fold(&self, folded: CoordinatesMut, values: Coordinates, steps: Steps) -> Result<()> {
        let Steps { domain, first_layer, count, alpha, accumulate } = steps;
        let (len, rows) = (domain.size() >> first_layer, domain.size() >> first_layer >> count);
        check_rows("column to fold", len, values)?;
        Error::check_len("folded column", rows, rows_to_write(&folded)?)?;
        let stream = folded[0].device();
        if count > MOST_STEPS {
            let mut between = Columns::alloc(stream, len >> MOST_STEPS)?;
            self.fold(
                between.each_mut().map(Buffer::view_mut),
                values,
                Steps { count: MOST_STEPS, ..steps },
            )?;
            let (first_layer, alpha) = (first_layer + MOST_STEPS, alpha.pow([1 << MOST_STEPS]));
            let rest = Steps { first_layer, count: count - MOST_STEPS, alpha, ..steps };
            return self.fold(folded, between.each_ref().map(Buffer::view), rest);
        }
        let inverses = self.fft.twiddles(domain, Direction::Interpolate)?;
        // SAFETY: each of `rows` results reads `2^count` values, and the twiddles of their layers.
        unsafe {
            self.kernels.fold(
                thread_each(stream, rows),
                folded,
                values,
                inverses.table(),
                inverses.first_row(),
                first_layer,
                count,
                alpha,
                u32::from(accumulate),
                rows as u32,
            )
        }
    }
}
