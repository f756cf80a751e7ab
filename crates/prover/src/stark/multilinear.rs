//! Multilinear polynomials, and the layers and sums of GKR.

use ark_ff::{AdditiveGroup, Field};
use limbwise_field_cuda::{M31, QM31, log_len};
use limbwise_runtime::{Buffer, Device, Error, Launch, Program, Result, View, kernels, source};

use super::total::{self, Total};
use super::{THREADS, tensor, thread_each};

/// Enough to outweigh the sum over a warp.
const GATES_PER_THREAD: usize = 8;

kernels! {
    pub(super) struct Kernels {
        fn fix_first_variable(fixed: *mut QM31, base: *const M31, extension: *const QM31, to: QM31, len: u32);
        fn multiply_pairs(products: *mut QM31, factors: *const QM31, len: u32);
        fn add_pairs(
            sum_numerators: *mut QM31,
            sum_denominators: *mut QM31,
            base: *const M31,
            extension: *const QM31,
            denominators: *const QM31,
            len: u32,
        );
        fn sum_gates(
            totals: *mut Total,
            eq: *const QM31,
            base: *const M31,
            extension: *const QM31,
            factors: *const QM31,
            logup: u32,
            lambda: QM31,
            len: u32,
        );
    }
}

pub(super) fn program() -> Program {
    super::program(source!("stark/multilinear.cu"))
}

/// A multilinear polynomial's values on the hypercube. The first variable is the index's top bit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Values<'a> {
    /// In the base field.
    M31(View<'a, M31>),
    /// In the extension.
    QM31(View<'a, QM31>),
}

/// A layer of a GKR circuit, whose gates each take two neighbouring values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Layer<'a> {
    /// Factors of a grand product.
    Product(View<'a, QM31>),
    /// Fractions of a logup sum.
    Sum {
        /// `None` if all are one.
        numerators: Option<Values<'a>>,
        /// As many.
        denominators: View<'a, QM31>,
        /// In sumcheck, a gate is its numerator plus this times its denominator.
        lambda: QM31,
    },
}

/// Operations on multilinear polynomials over QM31, as [`Values`].
#[derive(Clone, Debug)]
pub struct Multilinear {
    device: Device,
    kernels: Kernels,
    tensor: tensor::Kernels,
}

impl Multilinear {
    /// Compiles the kernels for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::load(device, &program())?,
            tensor: tensor::Kernels::load(device, &tensor::program())?,
        })
    }

    /// `scale · eq(x, y)` for each `x` of the hypercube. `y[0]` goes with the top bit.
    pub fn eq_table(&self, y: &[QM31], scale: QM31) -> Result<Buffer<QM31>> {
        let pairs: Vec<_> = y.iter().rev().map(|&y| [QM31::ONE - y, y]).collect();
        self.tensor.product(&self.device, &pairs, scale)
    }

    /// The polynomial in the other variables that is left when the first is `to`.
    pub fn fix_first_variable(&self, values: Values, to: QM31) -> Result<Buffer<QM31>> {
        let len = share(values.len(), 2)?;
        let (mut fixed, (base, extension)) =
            (self.device.alloc(len)?, pointers(Some(values), 2 * len)?);
        let launch = thread_each(&self.device, len);
        // SAFETY: there are two values for each result.
        unsafe {
            self.kernels.fix_first_variable(launch, &mut fixed, base, extension, to, len as u32)?
        };
        Ok(fixed)
    }

    /// The next layer of a grand product.
    pub fn multiply_pairs<'a>(&self, factors: impl Into<View<'a, QM31>>) -> Result<Buffer<QM31>> {
        let factors = factors.into();
        let len = share(factors.len(), 2)?;
        let (mut products, launch) = (self.device.alloc(len)?, thread_each(&self.device, len));
        // SAFETY: there are two factors for each product.
        unsafe { self.kernels.multiply_pairs(launch, &mut products, factors, len as u32)? };
        Ok(products)
    }

    /// The numerators and the denominators of the next layer of a logup sum. `None` is all ones.
    pub fn add_pairs<'a>(
        &self,
        numerators: Option<Values>,
        denominators: impl Into<View<'a, QM31>>,
    ) -> Result<[Buffer<QM31>; 2]> {
        let denominators = denominators.into();
        let len = share(denominators.len(), 2)?;
        let (base, extension) = pointers(numerators, 2 * len)?;
        let (mut above, mut below) = (self.device.alloc(len)?, self.device.alloc(len)?);
        let launch = thread_each(&self.device, len);
        // SAFETY: there are two fractions for each sum.
        unsafe {
            self.kernels.add_pairs(
                launch,
                &mut above,
                &mut below,
                base,
                extension,
                denominators,
                len as u32,
            )?;
        }
        Ok([above, below])
    }

    /// Waits for a round of sumcheck: the sums of `eq[i]` times gate `i`, with the layer's first
    /// variable at 0 and at 2. `eq` has an entry for every four values of the layer.
    pub fn round_sums<'a>(&self, layer: Layer, eq: impl Into<View<'a, QM31>>) -> Result<[QM31; 2]> {
        let (numerators, factors, logup, lambda) = match layer {
            Layer::Product(factors) => (None, factors, 0, QM31::ZERO),
            Layer::Sum { numerators, denominators, lambda } => {
                (numerators, denominators, 1, lambda)
            }
        };
        let (eq, len) = (eq.into(), share(factors.len(), 4)?);
        Error::check_len("eq table", len, eq.len())?;
        let (base, extension) = pointers(numerators, 4 * len)?;
        let mut totals = self.device.zeros(2)?;
        let launch =
            Launch::covering(&self.device, len.div_ceil(GATES_PER_THREAD), len.clamp(32, THREADS));
        // SAFETY: there are four values for each entry of the table, and blocks are whole warps.
        unsafe {
            self.kernels.sum_gates(
                launch,
                &mut totals,
                eq,
                base,
                extension,
                factors,
                logup,
                lambda,
                len as u32,
            )?;
        }
        total::download(&totals).map(|sums| [sums[0], sums[1]])
    }
}

impl Values<'_> {
    fn len(self) -> usize {
        match self {
            Self::M31(values) => values.len(),
            Self::QM31(values) => values.len(),
        }
    }
}

type Pointers<'a> = (Option<View<'a, M31>>, Option<View<'a, QM31>>);

/// `len` values, as the kernels take them.
fn pointers(values: Option<Values>, len: usize) -> Result<Pointers> {
    Error::check_len("numerators", len, values.map_or(len, Values::len))?;
    Ok(match values {
        None => (None, None),
        Some(Values::M31(values)) => (Some(values), None),
        Some(Values::QM31(values)) => (None, Some(values)),
    })
}

/// The length of each of `parts` equal parts of a polynomial's values.
fn share(len: usize, parts: usize) -> Result<usize> {
    log_len("values of a multilinear polynomial", len)?;
    if len < parts {
        let expected = format_args!("at least {parts}");
        return Err(Error::invalid("values of a multilinear polynomial", expected, len));
    }
    Ok(len / parts)
}
