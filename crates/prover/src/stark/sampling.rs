//! Many polynomials at a point.

use std::iter::successors;

use ark_ff::{AdditiveGroup, Field, Zero};
use limbwise_field_cuda::{CircleDomain, CirclePoint, M31, QM31, log_len};
use limbwise_ntt::{CircleFft, Direction};
use limbwise_runtime::{
    Buffer, Device, Error, Launch, Program, Result, View, ViewMut, kernels, source,
};

use super::total::{self, Total};
use super::{THREADS, check_on_circle, tensor, thread_each};

/// The coefficients that a thread takes.
const STEPS: usize = 128;
const BLOCK_COLUMNS: usize = 4;
const BLOCK_ROWS: usize = 32 * THREADS;

kernels! {
    pub(super) struct Kernels {
        fn sample_coefficients(
            totals: *mut Total,
            columns: *const *const M31,
            tables: *const QM31,
            digits: u32,
            rows: u32,
        );
        fn barycentric_weights(
            weights: *mut QM31,
            x: QM31,
            y: QM31,
            scale: QM31,
            table: *const u32,
            first_row: u32,
            rows: u32,
        );
        fn inner_products(
            totals: *mut Total,
            columns: *const *const M31,
            weights: *const QM31,
            count: u32,
            rows: u32,
        );
    }
}

pub(super) fn program() -> Program {
    super::program(source!("stark/sampling.cu"))
        .define("STEPS", STEPS)
        .define("BLOCK_COLUMNS", BLOCK_COLUMNS)
        .define("BLOCK_ROWS", BLOCK_ROWS)
}

/// What a column holds of its polynomial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// Its coefficients, in the basis of [`CircleFft`].
    Coefficients,
    /// Its values on a canonic domain, outside which the point must lie.
    Values,
}

/// Polynomials of one form and size, and where to evaluate them.
#[derive(Clone, Copy, Debug)]
pub struct Polynomials<'a> {
    /// What the columns hold.
    pub form: Form,
    /// A column for each polynomial, all of one power of two of rows.
    pub columns: &'a [View<'a, M31>],
    /// The point of the circle at which all are evaluated.
    pub point: CirclePoint<QM31>,
}

/// Evaluates polynomials at points of QM31.
#[derive(Clone, Debug)]
pub struct Sampler {
    device: Device,
    kernels: Kernels,
    fft: CircleFft,
}

impl Sampler {
    /// Compiles the kernels, or finds them in the cache. It shares the twiddles of `fft`.
    pub fn new(device: &Device, fft: &CircleFft) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::load(device, &program())?,
            fft: fft.clone(),
        })
    }

    /// Waits for the values of all, in their order and in one transfer.
    pub fn evaluate(&self, batches: &[Polynomials]) -> Result<Vec<QM31>> {
        let mut totals =
            self.device.zeros(batches.iter().map(|batch| batch.columns.len()).sum())?;
        let mut rest = totals.view_mut();
        for &Polynomials { form, columns, point } in batches {
            let Some(rows) = columns.first().map(View::len) else { continue };
            let log_size = log_len("column to sample", rows)?;
            let own;
            (own, rest) = rest.split_at(columns.len())?;
            match form {
                Form::Coefficients => self.add_coefficients(own, columns, log_size, point)?,
                Form::Values => {
                    self.add_products(own, columns, self.value_weights(log_size, point)?.view())?
                }
            }
        }
        total::download(&totals)
    }

    /// The barycentric weights of values on the canonic domain of `2^log_size` rows.
    #[doc(hidden)]
    pub fn value_weights(&self, log_size: u32, point: CirclePoint<QM31>) -> Result<Buffer<QM31>> {
        let domain = CircleDomain::canonic(log_size)?;
        check_on_circle(point)?;
        // The domain is where x, doubled this often, vanishes.
        let doublings = log_size as usize - 1;
        let vanishing = doubles(point.x).nth(doublings).unwrap_or_default();
        if vanishing.is_zero() {
            return Err(Error::invalid("x of a sampled point", "one outside the domain", point.x));
        }
        // Its derivative along the circle, which is the same in all rows but for the sign.
        let first = domain.point(0);
        let chain_rule: M31 = doubles(first.x).take(doublings).map(|x| x * M31::from(4)).product();
        let scale = vanishing / QM31::from_base_prime_field(-first.y.double() * chain_rule);

        let (rows, points) = (domain.size(), self.fft.twiddles(domain, Direction::Evaluate)?);
        let mut weights = self.device.alloc(rows)?;
        // SAFETY: there is a weight and a point for each row.
        unsafe {
            self.kernels.barycentric_weights(
                thread_each(&self.device, rows),
                &mut weights,
                point.x,
                point.y,
                scale,
                points.table(),
                points.first_row(),
                rows as u32,
            )?;
        }
        Ok(weights)
    }

    /// Waits for the inner product of each column with the weights, in one transfer.
    #[doc(hidden)]
    pub fn inner_products<'a>(
        &self,
        columns: &[View<M31>],
        weights: impl Into<View<'a, QM31>>,
    ) -> Result<Vec<QM31>> {
        let mut totals = self.device.zeros(columns.len())?;
        self.add_products(totals.view_mut(), columns, weights.into())?;
        total::download(&totals)
    }

    /// There is a total for each column.
    fn add_coefficients(
        &self,
        totals: ViewMut<Total>,
        columns: &[View<M31>],
        log_size: u32,
        point: CirclePoint<QM31>,
    ) -> Result<()> {
        let rows = 1 << log_size;
        check_columns(columns, rows)?;
        check_on_circle(point)?;
        let factors = [point.y].into_iter().chain(doubles(point.x)).take(log_size as usize);
        let pairs: Vec<_> = factors.map(|factor| [QM31::ONE, factor]).collect();
        let (tables, digits) = tensor::tables(&pairs, QM31::ONE);
        let blocks = columns.len() * rows.div_ceil(THREADS * STEPS);
        let launch = Launch::new(&self.device, blocks, rows.clamp(32, THREADS));
        // SAFETY: every column has `rows` rows, each of which has a weight, and blocks are whole warps.
        unsafe {
            self.kernels.sample_coefficients(
                launch,
                totals,
                columns,
                &tables[..],
                digits,
                rows as u32,
            )
        }
    }

    /// There is a total for each column.
    fn add_products(
        &self,
        totals: ViewMut<Total>,
        columns: &[View<M31>],
        weights: View<QM31>,
    ) -> Result<()> {
        let rows = weights.len();
        log_len("weights", rows)?;
        let count = check_columns(columns, rows)?;
        let blocks = columns.len().div_ceil(BLOCK_COLUMNS) * rows.div_ceil(BLOCK_ROWS);
        let launch = Launch::new(&self.device, blocks, rows.clamp(32, THREADS));
        // SAFETY: every column has `rows` rows, and blocks are whole warps.
        unsafe { self.kernels.inner_products(launch, totals, columns, weights, count, rows as u32) }
    }
}

/// Returns their number.
fn check_columns(columns: &[View<M31>], rows: usize) -> Result<u32> {
    columns
        .iter()
        .try_for_each(|column| Error::check_len("column to sample", rows, column.len()))?;
    let too_many = |_| Error::invalid("columns", "fewer than 2^31", columns.len());
    Ok(i32::try_from(columns.len()).map_err(too_many)? as u32)
}

/// The x of a point, of its double, of the double of that, and so on.
fn doubles<F: Field>(x: F) -> impl Iterator<Item = F> {
    successors(Some(x), |x| Some(x.square().double() - F::ONE))
}
