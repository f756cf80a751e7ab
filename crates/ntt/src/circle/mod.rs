//! The circle FFT over M31.
#![expect(unsafe_code, reason = "lengths are checked here, for the launches")]

mod butterflies;
mod cache;
mod short;
mod table;

use std::sync::Arc;

use butterflies::{Butterflies, Tiling};
use cache::Cache;
use limbwise_field_cuda::{CircleDomain, M31, log_len};
use limbwise_runtime::{Device, Error, Result, Variant, View, ViewMut};
pub use table::Twiddles;
use tracing::debug_span;

/// The direction of a circle FFT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From coefficients to evaluations.
    Evaluate,
    /// From evaluations to coefficients.
    Interpolate,
}

/// The circle FFT, between the coefficients of polynomials and their evaluations on a
/// [`CircleDomain`].
///
/// It is the transform of Haböck, Levit and Papini, [Circle
/// STARKs](https://eprint.iacr.org/2024/278) (2024). The basis polynomial of coefficient `i` is the
/// product of y, x, 2x² − 1 and so on, with one factor for each set bit of `i`, starting at the
/// lowest. Evaluations are in the domain's row order. Both conventions match stwo's `CpuBackend`.
///
/// A call takes any number of columns, such as those of a [`Matrix`](limbwise_field_cuda::Matrix),
/// and queues its work on the stream of the first column that it writes.
///
/// Twiddles are computed on the device on first use, and clones share them. A domain's twiddles
/// take two bytes per row for each direction. They also serve the domain's doublings and prefixes.
///
/// # Errors
///
/// Any method that returns a `Result` can fail with [`Error::OutOfMemory`] or [`Error::Faulted`],
/// and with [`Error::NoNvrtc`] when it has to compile a kernel.
///
/// # Examples
///
/// ```
/// use limbwise_ntt::CircleFft;
/// use limbwise_ntt::field_cuda::{CircleDomain, M31, Matrix};
///
/// # let gpu = limbwise_runtime::testing::device();
/// // The polynomial y has the coefficients 0, 1, 0, 0.
/// let mut matrix = Matrix::upload(&gpu, &[[0, 1, 0, 0].map(M31::from)])?;
/// let domain = CircleDomain::canonic(2)?;
/// CircleFft::new(&gpu)?.evaluate(domain, &mut matrix.view_mut())?;
/// assert_eq!(matrix.download()?[0][3], domain.point(3).y);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CircleFft {
    device: Device,
    short: short::Kernels,
    butterflies: Butterflies,
    cache: Arc<Cache>,
}

/// A transform whose lengths have been checked.
struct Job<'a, 'b> {
    direction: Direction,
    /// The twiddles of a domain of `2^log_size` rows.
    twiddles: Twiddles,
    /// At least one column, each of the domain's size.
    targets: &'a mut [ViewMut<'b, M31>],
    /// One column of `2^layers` rows for each target, or no columns for a transform in place.
    sources: &'a [View<'a, M31>],
    log_size: u32,
    /// The number of layers to run. It is less than `log_size` in a low-degree extension.
    layers: u32,
}

impl CircleFft {
    /// The size of the twiddle cache in bytes, unless [`Self::set_cache_limit`] changes it.
    pub const DEFAULT_CACHE_LIMIT: usize = 1 << 30;

    /// Compiles the kernels for a device, or loads them from the kernel cache. The kernels for more
    /// than 2^21 coefficients are loaded on first use.
    pub fn new(device: &Device) -> Result<Self> {
        let cache = Arc::new(Cache::new(device, Self::DEFAULT_CACHE_LIMIT)?);
        let short = short::Kernels::load(device, &short::program())?;
        let butterflies = Butterflies::new(device, Tiling::SMALL)?;
        Ok(Self { device: device.clone(), short, butterflies, cache })
    }

    /// Returns the programs that [`Self::new`] loads, for [`Device::load_all`].
    pub fn programs() -> Vec<Variant> {
        vec![
            butterflies::Kernels::variant("m31 small", Tiling::SMALL.program()),
            short::Kernels::variant("m31", short::program()),
            table::Kernels::variant("m31", table::program()),
        ]
    }

    /// Sets the tile shape for columns of up to 2^21 coefficients, for tuning. A tile has
    /// `2^tile_bits` rows, clamped to 2^13 or 2^14. A strided pass runs `strided_layers` layers,
    /// clamped to between 1 and 10.
    pub fn with_tiling(self, tile_bits: u32, strided_layers: u32) -> Result<Self> {
        let (small, large) = (Tiling::SMALL, Tiling::LARGE);
        let tiling = Tiling {
            tile_bits: tile_bits.clamp(small.tile_bits, large.tile_bits),
            strided_layers: strided_layers.clamp(1, large.strided_layers),
        };
        Ok(Self { butterflies: Butterflies::new(&self.device, tiling)?, ..self })
    }

    /// Limits the twiddle cache to `bytes`, evicting the least recently used tables first. A table
    /// that exceeds the limit by itself is recomputed for each call.
    pub fn set_cache_limit(&self, bytes: usize) {
        self.cache.set_limit(bytes);
    }

    /// Returns a domain's twiddles, or their inverses for [`Direction::Interpolate`], for use in
    /// other kernels.
    pub fn twiddles(&self, domain: CircleDomain, direction: Direction) -> Result<Twiddles> {
        self.cache.get(domain, direction)
    }

    /// Replaces each column of coefficients by its evaluations.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a column's length is not the domain's size.
    pub fn evaluate(&self, domain: CircleDomain, columns: &mut [ViewMut<M31>]) -> Result<()> {
        self.transform(Direction::Evaluate, domain, columns, None, domain.log_size())
    }

    /// Replaces each column of evaluations by its coefficients.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a column's length is not the domain's size.
    pub fn interpolate(&self, domain: CircleDomain, columns: &mut [ViewMut<M31>]) -> Result<()> {
        self.transform(Direction::Interpolate, domain, columns, None, domain.log_size())
    }

    /// Evaluates polynomials into `values`. With fewer coefficients than the domain has rows, this
    /// is a low-degree extension, and no work is spent on the missing zeros.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless there is one column of the domain's size for each polynomial, and
    /// all polynomials have the same power-of-two length, at most the domain's size.
    pub fn evaluate_into(
        &self,
        domain: CircleDomain,
        values: &mut [ViewMut<M31>],
        coefficients: &[View<M31>],
    ) -> Result<()> {
        let len = coefficients.first().map_or(1, View::len);
        let layers = log_len("coefficients of a polynomial", len)?;
        Error::check_range("coefficients of a polynomial", 1..=domain.size(), len)?;
        self.transform(Direction::Evaluate, domain, values, Some(coefficients), layers)
    }

    /// Interpolates `values` into `coefficients`, and leaves `values` unchanged.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the two lists differ in length, or a column's length is not the
    /// domain's size.
    pub fn interpolate_into(
        &self,
        domain: CircleDomain,
        coefficients: &mut [ViewMut<M31>],
        values: &[View<M31>],
    ) -> Result<()> {
        self.transform(
            Direction::Interpolate,
            domain,
            coefficients,
            Some(values),
            domain.log_size(),
        )
    }

    fn transform(
        &self,
        direction: Direction,
        domain: CircleDomain,
        targets: &mut [ViewMut<M31>],
        sources: Option<&[View<M31>]>,
        layers: u32,
    ) -> Result<()> {
        let (log_size, columns) = (domain.log_size(), targets.len());
        let _span = debug_span!("circle_fft", ?direction, log_size, columns).entered();
        for target in &*targets {
            Error::check_len("column on a domain", domain.size(), target.len())?;
        }
        if let Some(sources) = sources {
            Error::check_len("list of source columns", columns, sources.len())?;
            for source in sources {
                Error::check_len("source column", 1 << layers, source.len())?;
            }
        }
        if columns == 0 {
            return Ok(());
        }
        let (twiddles, sources) = (self.twiddles(domain, direction)?, sources.unwrap_or_default());
        let job = Job { direction, twiddles, targets, sources, log_size, layers };
        if log_size < self.butterflies.tiling.tile_bits {
            self.short.run(job)
        } else if layers <= Tiling::SMALL.max_two_pass_layers() {
            self.butterflies.run(job)
        } else {
            Butterflies::new(&self.device, Tiling::LARGE)?.run(job)
        }
    }
}

pub(crate) fn variants() -> Vec<Variant> {
    let large = butterflies::Kernels::variant("m31 large", Tiling::LARGE.program());
    [CircleFft::programs(), vec![large]].concat()
}
