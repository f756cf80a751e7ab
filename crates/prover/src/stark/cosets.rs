//! Selectors, out-of-domain evaluation and DEEP quotients on the cosets of two-adic subgroups.
//!
//! Evaluation is by the barycentric formula: Berrut and Trefethen, "Barycentric Lagrange
//! Interpolation" (2004).

use std::collections::hash_map::{Entry, HashMap};
use std::iter::successors;

use ark_ff::{FftField, Field};
use limbwise_field_cuda::{Extension, ExtensionOut, Matrix, MatrixViewMut, log_len};
use limbwise_runtime::{Buffer, Device, Error, Program, Result, View, kernels, source};

use super::two_adic::root_of_unity;
use super::{Deep, thread_each};

kernels! {
    pub(super) struct Kernels<E: Extension> {
        fn selectors(
            columns: *mut E::Base,
            last: E::Base,
            log_height: u32,
            shift: E::Base,
            root: E::Base,
            log_size: u32,
        );
        fn barycentric_weights(
            weights: *mut E,
            point: E,
            scale: E,
            shift: E::Base,
            root: E::Base,
            log_size: u32,
        );
        fn add_quotients(
            sums: ExtensionOut<E>,
            partials: *const *const E::Base,
            count: u32,
            poles: *const E,
            points: u32,
            shift: E::Base,
            root: E::Base,
            log_size: u32,
        );
    }
}

pub(super) fn program<E: Extension>() -> Program {
    super::program::<E>(source!("stark/cosets.cu"))
}

/// Columns of one height, and the out-of-domain points at which they are opened.
#[derive(Clone, Debug)]
pub struct OpenedAt<'a, E: Extension> {
    /// The low-degree extensions of some polynomials.
    pub columns: Vec<View<'a, E::Base>>,
    /// Points outside the coset.
    pub points: Vec<E>,
}

/// The values of the columns of an [`OpenedAt`], at each of its points in turn.
pub type PointValues<E> = Vec<Vec<E>>;

/// The steps of a STARK that need the points of a coset `g · H`, where `g` is the base field's
/// generator and `H` a two-adic subgroup. Rows are in bit-reversed order, so a smaller coset is a
/// prefix of a larger one. The results equal those of Plonky3 0.8.
///
/// # Examples
///
/// ```
/// use ark_ff::FftField;
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
/// use limbwise_prover::stark::{Cosets, OpenedAt};
///
/// # let gpu = limbwise_runtime::testing::device();
/// // The column is the polynomial X, at g and at −g.
/// let column = gpu.upload(&[KoalaBear::GENERATOR, -KoalaBear::GENERATOR])?;
/// let opened = OpenedAt { columns: vec![column.view()], points: vec![KoalaBear4::from(10)] };
/// let cosets = Cosets::new(&gpu)?;
/// let values = cosets.sample(&[opened.clone()], 0)?;
/// assert_eq!(values[0], [[KoalaBear4::from(10)]]);
///
/// // Its quotient is (10 − X) / (10 − X).
/// let (mut sums, one) = (Matrix::zeros(&gpu, 2, 4)?, KoalaBear4::from(1));
/// cosets.add_quotients(&mut sums, &[(&opened, &values[0])], one, one)?;
/// assert_eq!(sums.download()?[0], [KoalaBear::from(1); 2]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cosets<E> {
    device: Device,
    deep: Deep<E>,
    kernels: Kernels<E>,
}

impl<E: Extension> Cosets<E> {
    const SHIFT: E::Base = E::Base::GENERATOR;

    /// Compiles the kernels for a device, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        let kernels = Kernels::load(device, &program::<E>())?;
        Ok(Self { device: device.clone(), deep: Deep::new(device)?, kernels })
    }

    /// Evaluates the selectors of a trace of `2^log_height` rows on the coset of `2^log_size` points.
    ///
    /// Let Z be the trace's vanishing polynomial, and ℓ the point of its last row. The columns are
    /// Z / (X − 1) for the first row, Z / (X − ℓ) for the last row, and X − ℓ for transitions.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a size is above 2^30, or the field has no subgroup of that size.
    pub fn selectors(&self, log_height: u32, log_size: u32) -> Result<Matrix<E::Base>> {
        let root = root_of_unity::<E::Base>(log_size)?;
        let last = root_of_unity::<E::Base>(log_height)?.pow([(1 << log_height) - 1]);
        let mut matrix = Matrix::alloc(&self.device, 1 << log_size, 3)?;
        let (launch, columns) = (thread_each(&self.device, 1 << log_size), matrix.values_mut());
        // SAFETY: the matrix has three columns of `2^log_size` rows.
        unsafe {
            self.kernels.selectors(
                launch,
                columns,
                last,
                log_height,
                Self::SHIFT,
                root,
                log_size,
            )?;
        }
        Ok(matrix)
    }

    /// Evaluates each matrix at its points, with one transfer. Every column is `2^log_blowup` times as
    /// long as its polynomial has coefficients.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the columns of each matrix have one height, which is a power of two,
    /// no less than the blow-up, and the size of a coset.
    pub fn sample(&self, matrices: &[OpenedAt<E>], log_blowup: u32) -> Result<Vec<PointValues<E>>> {
        let count = matrices.iter().map(|matrix| matrix.columns.len() * matrix.points.len()).sum();
        let (mut evaluations, mut weights) = (self.deep.evaluations(count)?, HashMap::new());
        for OpenedAt { columns, points } in matrices {
            let Some(rows) = columns.first().map(View::len) else { continue };
            let log_rows = log_len("column to sample", rows)?;
            Error::check_range("log blow-up", 0..=log_rows, log_blowup)?;
            let prefixes = columns.iter().map(|column| {
                Error::check_len("column to sample", rows, column.len())?;
                column.slice(..rows >> log_blowup)
            });
            let prefixes = prefixes.collect::<Result<Vec<_>>>()?;
            for &point in points {
                let weights = match weights.entry((point, log_rows)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(self.weights(point, log_rows - log_blowup)?),
                };
                evaluations.push_weighted(&prefixes, &*weights)?;
            }
        }
        let mut values = evaluations.download()?.into_iter();
        let of_matrix = |OpenedAt { columns, points }: &OpenedAt<E>| {
            points.iter().map(|_| values.by_ref().take(columns.len()).collect()).collect()
        };
        Ok(matrices.iter().map(of_matrix).collect())
    }

    /// Adds `scale · Σ αⁱ · (pᵢ(zᵢ) − pᵢ(X)) / (zᵢ − X)` to `sums`. The index `i` counts through the
    /// matrices, in each through its points, and for each point through the columns.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `sums` has `E::DEGREE` columns on a coset, every other column has the
    /// same height, and there is a value for each column at each point.
    pub fn add_quotients<'a>(
        &self,
        sums: impl Into<MatrixViewMut<'a, E::Base>>,
        matrices: &[(&OpenedAt<E>, &PointValues<E>)],
        alpha: E,
        mut scale: E,
    ) -> Result<()> {
        let mut sums = sums.into();
        let rows = sums.height()?;
        sums.check_shape("sums of quotients", rows, E::DEGREE)?;
        let (stream, log_size) = (sums[0].device(), log_len("rows of a quotient", rows)?);
        let root = root_of_unity::<E::Base>(log_size)?;
        let widest = matrices.iter().map(|(matrix, _)| matrix.columns.len()).max().unwrap_or(0);
        let powers = successors(Some(E::ONE), |&power| Some(power * alpha));
        let powers = Vec::from_iter(powers.take(widest + 1));

        // A matrix is read once, whatever its number of points. Each pole is laid out as in `cosets.cu`.
        let (mut partials, mut poles) = (Vec::new(), Vec::<Vec<E>>::new());
        for (index, (OpenedAt { columns, points }, values)) in matrices.iter().enumerate() {
            let mut partial = Matrix::alloc(stream, rows, E::DEGREE)?;
            self.deep.combine(&mut partial, columns, &powers[..columns.len()], E::ZERO)?;
            partials.push(partial);
            Error::check_len("points with values", points.len(), values.len())?;
            for (&point, values) in points.iter().zip(*values) {
                Error::check_len("values at a point", columns.len(), values.len())?;
                let position =
                    poles.iter().position(|pole| pole[0] == point).unwrap_or_else(|| {
                        poles.push([vec![point], vec![E::ZERO; 1 + matrices.len()]].concat());
                        poles.len() - 1
                    });
                let combined: E = values.iter().zip(&powers).map(|(&y, power)| y * power).sum();
                poles[position][1] += scale * combined;
                poles[position][2 + index] += scale;
                scale *= powers[columns.len()];
            }
        }
        let partials = Vec::from_iter(partials.iter().flat_map(Matrix::view));
        // SAFETY: the sums and the partial numerators have `rows` rows, and each pole has its entries.
        unsafe {
            self.kernels.add_quotients(
                thread_each(stream, rows),
                &mut sums[..],
                &partials[..],
                matrices.len() as u32,
                &poles.concat()[..],
                poles.len() as u32,
                Self::SHIFT,
                root,
                log_size,
            )
        }
    }

    /// Returns the barycentric weights of a point on the coset of `2^log_size` points.
    fn weights(&self, point: E, log_size: u32) -> Result<Buffer<E>> {
        let (root, size) = (root_of_unity::<E::Base>(log_size)?, 1u64 << log_size);
        let shift_power = E::from_base_prime_field(Self::SHIFT.pow([size]));
        let scale = (point.pow([size]) - shift_power) / (shift_power * E::from(size));
        let mut weights = self.device.alloc(1 << log_size)?;
        let (launch, shift) = (thread_each(&self.device, weights.len()), Self::SHIFT);
        // SAFETY: there is room for `2^log_size` weights.
        unsafe {
            self.kernels.barycentric_weights(
                launch,
                &mut weights,
                point,
                scale,
                shift,
                root,
                log_size,
            )?;
        }
        Ok(weights)
    }
}
