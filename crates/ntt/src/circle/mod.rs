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

/// Which way a circle FFT goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From coefficients to values.
    Evaluate,
    /// From values to coefficients.
    Interpolate,
}

/// Transforms between the coefficients of polynomials and their values on a [`CircleDomain`].
///
/// Coefficient `i` is that of the product of y, x, 2x² − 1, and so on, for each bit of `i` that is
/// set, the lowest first. Values are in the domain's order of rows. Both are as in stwo's
/// `CpuBackend`. A call takes any number of columns, and queues its work on the stream of the first
/// that it writes.
///
/// Twiddles are made on the device when first needed, and clones share them. A domain's take two
/// bytes a row for each direction, and also serve its doubles and prefixes.
#[derive(Clone, Debug)]
pub struct CircleFft {
    device: Device,
    short: short::Kernels,
    butterflies: Butterflies,
    cache: Arc<Cache>,
}

/// A transform whose lengths have been checked, for the launches.
struct Job<'a, 'b> {
    direction: Direction,
    /// Of a domain of `2^log_size` rows.
    twiddles: Twiddles,
    /// At least one, each of the domain's size.
    targets: &'a mut [ViewMut<'b, M31>],
    /// None to work in place, or else one of `2^layers` rows for each target.
    sources: &'a [View<'a, M31>],
    log_size: u32,
    /// The log size, or less in an extension.
    layers: u32,
}

impl CircleFft {
    /// The bytes of twiddles that are kept, unless [`Self::set_cache_limit`] says otherwise.
    pub const DEFAULT_CACHE_LIMIT: usize = 1 << 30;

    /// Compiles the kernels for a device, or finds them in the cache. Those for more than 2^21
    /// coefficients follow on first use.
    pub fn new(device: &Device) -> Result<Self> {
        let cache = Arc::new(Cache::new(device, Self::DEFAULT_CACHE_LIMIT)?);
        let short = short::Kernels::load(device, &short::program())?;
        let butterflies = Butterflies::new(device, Tiling::SMALL)?;
        Ok(Self { device: device.clone(), short, butterflies, cache })
    }

    /// With other passes for small columns, so that tests reach what large ones take.
    #[doc(hidden)]
    pub fn with_tiling(self, tile_bits: u32, strided_layers: u32) -> Result<Self> {
        let (small, large) = (Tiling::SMALL, Tiling::LARGE);
        let tiling = Tiling {
            tile_bits: tile_bits.clamp(small.tile_bits, large.tile_bits),
            strided_layers: strided_layers.clamp(1, large.strided_layers),
        };
        Ok(Self { butterflies: Butterflies::new(&self.device, tiling)?, ..self })
    }

    /// Bounds the bytes of twiddles that are kept. The least recently used go first, and a table
    /// that is larger by itself is made anew for each call.
    pub fn set_cache_limit(&self, bytes: usize) {
        self.cache.set_limit(bytes);
    }

    /// The twiddles of a domain, for the kernels of other crates.
    #[doc(hidden)]
    pub fn twiddles(&self, domain: CircleDomain, direction: Direction) -> Result<Twiddles> {
        self.cache.get(domain, direction)
    }

    /// Replaces each column of coefficients by its values.
    pub fn evaluate(&self, domain: CircleDomain, columns: &mut [ViewMut<M31>]) -> Result<()> {
        self.transform(Direction::Evaluate, domain, columns, None, domain.log_size())
    }

    /// Replaces each column of values by its coefficients.
    pub fn interpolate(&self, domain: CircleDomain, columns: &mut [ViewMut<M31>]) -> Result<()> {
        self.transform(Direction::Interpolate, domain, columns, None, domain.log_size())
    }

    /// Writes the values of polynomials. They may have fewer coefficients than the domain has
    /// rows, the same power of two each: that extends them, with no work on the missing zeros.
    pub fn evaluate_into(
        &self,
        domain: CircleDomain,
        values: &mut [ViewMut<M31>],
        coefficients: &[View<M31>],
    ) -> Result<()> {
        let len = coefficients.first().map_or(1, View::len);
        let layers = log_len("coefficients of a polynomial", len)?;
        if layers > domain.log_size() {
            let most = format_args!("at most the domain's {} rows", domain.size());
            return Err(Error::invalid("coefficients of a polynomial", most, len));
        }
        self.transform(Direction::Evaluate, domain, values, Some(coefficients), layers)
    }

    /// Writes the coefficients of polynomials, and leaves their values as they are.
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
        } else if layers <= Tiling::SMALL.reach() {
            self.butterflies.run(job)
        } else {
            Butterflies::new(&self.device, Tiling::LARGE)?.run(job)
        }
    }
}

pub(crate) fn variants() -> Vec<Variant> {
    vec![
        butterflies::Kernels::variant("m31 small", Tiling::SMALL.program()),
        butterflies::Kernels::variant("m31 large", Tiling::LARGE.program()),
        short::Kernels::variant("m31", short::program()),
        table::Kernels::variant("m31", table::program()),
    ]
}
