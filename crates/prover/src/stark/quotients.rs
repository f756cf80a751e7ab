//! The quotients that tie columns to their samples.

use ark_ff::{AdditiveGroup, Zero};
use limbwise_field_cuda::{CircleDomain, CirclePoint, Columns, Coordinates, CoordinatesMut};
use limbwise_field_cuda::{M31, QM31, log_len};
use limbwise_ntt::{CircleFft, Direction};
use limbwise_runtime::{Device, Error, Program, Result, View, kernels, source};

use super::{check_on_circle, rows_to_write, thread_each};

kernels! {
    pub(super) struct Kernels {
        fn combine_columns(
            sums: [*mut M31; 4],
            columns: *const *const M31,
            weights: *const QM31,
            count: u64,
            constant: QM31,
            rows: u32,
        );
        fn sum_quotients(
            sums: [*mut M31; 4],
            partials: *const *const M31,
            log_ratios: *const u32,
            poles: *const [QM31; 3],
            count: u64,
            table: *const u32,
            first_row: u32,
            rows: u32,
        );
    }
}

pub(super) fn program() -> Program {
    super::program(source!("stark/quotients.cu"))
}

/// The claim that a column's polynomial has a value at some point.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The polynomial's values on a domain.
    pub column: View<'a, M31>,
    /// Its value at the point.
    pub value: QM31,
    /// The random factor of this claim in the sum of all.
    pub weight: QM31,
}

/// The numerator `partial − slope · y` of all samples at a point. Both parts are additive.
#[derive(Clone, Copy, Debug)]
pub struct Numerator<'a> {
    /// Where the samples were taken.
    pub point: CirclePoint<QM31>,
    /// What [`Quotients::partial_numerator`] wrote.
    pub partial: Coordinates<'a>,
    /// What it returned.
    pub slope: QM31,
}

/// Accumulates quotients in two steps, so that each column is read at its own size.
///
/// If a polynomial `f` over M31 has the value `v` at `p`, then it has `v̄` at `p̄`, where the bar
/// negates u. So `c·f − a·y − b` vanishes at both, for `a = v̄ − v`, `c = p̄.y − p.y` and
/// `b = c·v − a·p.y`, and the line through the two points divides it.
#[derive(Clone, Debug)]
pub struct Quotients {
    kernels: Kernels,
    fft: CircleFft,
}

impl Quotients {
    /// Compiles the kernels, or finds them in the cache. It shares the twiddles of `fft`.
    pub fn new(device: &Device, fft: &CircleFft) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(device, &program())?, fft: fft.clone() })
    }

    /// Writes the weighted sum of `c·f − b` over samples at one point, and returns that of `a`.
    pub fn partial_numerator(
        &self,
        partial: CoordinatesMut,
        point: CirclePoint<QM31>,
        samples: &[Sample],
    ) -> Result<QM31> {
        let rows = rows_to_write(&partial)?;
        log_len("rows of a numerator", rows)?;
        check_point(point)?;
        let to_conjugate = |z: QM31| QM31::new(Zero::zero(), -z.c1.double());
        let (c, mut slope, mut values) = (to_conjugate(point.y), QM31::ZERO, QM31::ZERO);
        for sample in samples {
            Error::check_len("sampled column", rows, sample.column.len())?;
            slope += sample.weight * to_conjugate(sample.value);
            values += sample.weight * sample.value;
        }
        let (columns, weights): (Vec<_>, Vec<_>) =
            samples.iter().map(|sample| (sample.column, sample.weight * c)).unzip();
        let (launch, constant) =
            (thread_each(partial[0].device(), rows), slope * point.y - c * values);
        // SAFETY: every column has `rows` rows, and a weight.
        unsafe {
            self.kernels.combine_columns(
                launch,
                partial,
                &columns[..],
                &weights[..],
                samples.len() as u64,
                constant,
                rows as u32,
            )?;
        }
        Ok(slope)
    }

    /// Writes the sum of the numerators' quotients on a domain. A partial numerator with fewer rows
    /// is lifted: each pair of its rows is repeated.
    pub fn sum(
        &self,
        domain: CircleDomain,
        sums: CoordinatesMut,
        numerators: &[Numerator],
    ) -> Result<()> {
        let rows = domain.size();
        Error::check_len("column on a domain", rows, rows_to_write(&sums)?)?;
        let log_ratio = |numerator: &Numerator| {
            check_point(numerator.point)?;
            let len = Columns::rows(numerator.partial)?;
            if !(2..=rows).contains(&len) {
                return Err(Error::invalid(
                    "rows of a numerator",
                    format_args!("2 to {rows}"),
                    len,
                ));
            }
            Ok(domain.log_size() - log_len("rows of a numerator", len)?)
        };
        let log_ratios: Vec<u32> = numerators.iter().map(log_ratio).collect::<Result<_>>()?;
        let partials: Vec<_> = numerators.iter().flat_map(|numerator| numerator.partial).collect();
        let poles: Vec<_> = numerators.iter().map(|n| [n.point.x, n.point.y, n.slope]).collect();
        let points = self.fft.twiddles(domain, Direction::Evaluate)?;
        // SAFETY: each of the domain's rows lifts from a row of every numerator.
        unsafe {
            self.kernels.sum_quotients(
                thread_each(sums[0].device(), rows),
                sums,
                &partials[..],
                &log_ratios[..],
                &poles[..],
                numerators.len() as u64,
                points.table(),
                points.first_row(),
                rows as u32,
            )
        }
    }
}

fn check_point(point: CirclePoint<QM31>) -> Result<()> {
    if point.y.c1.is_zero() {
        return Err(Error::invalid("y of a sampled point", "one outside CM31", point.y));
    }
    check_on_circle(point)
}
