//! Many polynomials at a point.

use std::iter::successors;

use ark_ff::{AdditiveGroup, Field, Zero};
use limbwise_field_cuda::{CircleDomain, CirclePoint, M31, QM31, log_len};
use limbwise_ntt::{CircleFft, Direction};
use limbwise_runtime::{Buffer, Device, Error, Launch, Program, Result, View, kernels, source};

use super::total::{self, Total};
use super::{THREADS, tensor, thread_each};

const BLOCK_COLUMNS: usize = 4;
const BLOCK_ROWS: usize = 32 * THREADS;

kernels! {
    pub(super) struct Kernels {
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
        .define("BLOCK_COLUMNS", BLOCK_COLUMNS)
        .define("BLOCK_ROWS", BLOCK_ROWS)
}

/// Evaluates polynomials at a point outside their domain: make the weights for the form that they
/// are in, and take the inner products.
#[derive(Clone, Debug)]
pub struct Sampler {
    device: Device,
    kernels: Kernels,
    tensor: tensor::Kernels,
    fft: CircleFft,
}

impl Sampler {
    /// Compiles the kernels, or finds them in the cache. It shares the twiddles of `fft`.
    pub fn new(device: &Device, fft: &CircleFft) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::load(device, &program())?,
            tensor: tensor::Kernels::load(device, &tensor::program())?,
            fft: fft.clone(),
        })
    }

    /// The weights of `2^log_size` coefficients: the basis of [`CircleFft`] at the point.
    pub fn coefficient_weights(
        &self,
        log_size: u32,
        point: CirclePoint<QM31>,
    ) -> Result<Buffer<QM31>> {
        log_len(
            "coefficients of a polynomial",
            1usize.checked_shl(log_size).unwrap_or(usize::MAX),
        )?;
        let factors = [point.y].into_iter().chain(doubles(point.x)).take(log_size as usize);
        let pairs: Vec<_> = factors.map(|factor| [QM31::ONE, factor]).collect();
        self.tensor.product(&self.device, &pairs, QM31::ONE)
    }

    /// The barycentric weights of values on the canonic domain of `2^log_size` rows.
    pub fn value_weights(&self, log_size: u32, point: CirclePoint<QM31>) -> Result<Buffer<QM31>> {
        let domain = CircleDomain::canonic(log_size)?;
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
    pub fn inner_products<'a>(
        &self,
        columns: &[View<M31>],
        weights: impl Into<View<'a, QM31>>,
    ) -> Result<Vec<QM31>> {
        let weights = weights.into();
        let rows = weights.len();
        log_len("weights", rows)?;
        columns
            .iter()
            .try_for_each(|column| Error::check_len("column to sample", rows, column.len()))?;
        let count = i32::try_from(columns.len())
            .map_err(|_| Error::invalid("columns", "fewer than 2^31", columns.len()))?;
        let mut totals = self.device.zeros(columns.len())?;
        let blocks = columns.len().div_ceil(BLOCK_COLUMNS) * rows.div_ceil(BLOCK_ROWS);
        let launch = Launch::new(&self.device, blocks, rows.clamp(32, THREADS));
        // SAFETY: every column has `rows` rows and a total, and blocks are whole warps.
        unsafe {
            self.kernels.inner_products(
                launch,
                &mut totals,
                columns,
                weights,
                count as u32,
                rows as u32,
            )?
        };
        total::download(&totals)
    }
}

/// The x of a point, of its double, of the double of that, and so on.
fn doubles<F: Field>(x: F) -> impl Iterator<Item = F> {
    successors(Some(x), |x| Some(x.square().double() - F::ONE))
}
