//! The general blind rotation, which serves every parameter set on every GPU. Its kernel is
//! compiled for the shape of the key.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{
    Buffer, Device, Headers, Launch, Program, Result, View, ViewMut, kernels, source,
};

use crate::core::bundles::Bundler;
use crate::core::jobs::{Jobs, Layout, Rotate};
use crate::core::roots::{self, RADIX};
use crate::core::workspace::{Arena, aligned_bytes};
use crate::core::{BootstrapParameters, Complex, WARP, word};

/// With this many threads on an SM, each gets as many registers as it can use, which is worth more
/// than higher occupancy.
const RESIDENT_THREADS: usize = 256;
/// In a larger thread block, a thread would have too few registers for a pass of the FFT.
const MAX_THREADS: usize = 512;
/// Up to this many decomposed bits, the accumulator has 32-bit words. That rounding adds about 1%
/// or less to the variance of the decomposition's own rounding.
const MAX_NARROW_BITS: u32 = 28;
/// Loops over more GGSW rows than this are not unrolled.
const MAX_UNROLLED_ROWS: usize = 5;

kernels! {
    pub(crate) struct Kernels {
        fn blind_rotate(
            outputs: *mut u64,
            jobs: *const u64,
            tables: *const u64,
            layout: Layout,
            powers: *const u32,
            ggsws: *const Complex,
            steps: u32,
            roots: *const Complex,
            scratch: *mut u8,
        );
    }
}

/// The compile-time constants of `rotation.cu`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    parameters: BootstrapParameters,
    /// The width of the accumulator's words.
    word_bits: u32,
    threads: usize,
    /// The number of GGSW columns that one thread multiplies: all of them, or one.
    columns: usize,
    /// The size of a thread block's accumulator and spectra.
    state_bytes: usize,
    /// Whether that state is in shared memory, and not in the workspace.
    in_shared: bool,
}

impl Shape {
    pub(crate) fn new(parameters: BootstrapParameters, shared_memory: usize) -> Self {
        let (polys, rows, points) = (parameters.polys(), parameters.rows(), parameters.points());
        let word_bits = if parameters.decomposition.bits() <= MAX_NARROW_BITS { 32 } else { 64 };
        let threads = (rows * points / RADIX).next_multiple_of(WARP).min(MAX_THREADS);
        let columns = if polys * roots::leaf(parameters.log_size) <= RADIX { polys } else { 1 };
        let arrays = if columns == polys { rows } else { rows + polys };
        let accumulator = polys * parameters.polynomial_size() * word_bits as usize / 8;
        let state_bytes = accumulator + arrays * points * size_of::<Complex>();
        let in_shared = state_bytes <= shared_memory;
        Self { parameters, word_bits, threads, columns, state_bytes, in_shared }
    }

    pub(crate) fn program(&self) -> Program {
        let parameters = &self.parameters;
        let unroll = if parameters.rows() <= MAX_UNROLLED_ROWS { "UNROLL" } else { "NO_UNROLL" };
        Program::new(source!("core/rotation.cu"))
            .with(
                word::headers(self.word_bits)
                    .include([source!("core/job.cuh"), source!("core/ptx.cuh")]),
            )
            .with(Headers::warps())
            .with(roots::fft_headers(parameters.log_size, self.threads))
            .define("POLYS", parameters.polys())
            .define("BASE_LOG", parameters.decomposition.base_log)
            .define("LEVELS", parameters.decomposition.levels)
            .define("GROUP", parameters.rotation.group())
            .define("COLUMNS", self.columns)
            .define("STATE_BYTES", self.state_bytes)
            .define("IN_SHARED", self.in_shared)
            .define("RESIDENT_BLOCKS", (RESIDENT_THREADS / self.threads).max(1))
            .define("UNROLL_ROWS", unroll)
    }
}

#[derive(Debug)]
pub(crate) struct Rotator {
    shape: Shape,
    bundler: Option<Bundler>,
    roots: Buffer<Complex>,
    kernels: Kernels,
}

impl Rotator {
    pub(crate) fn new(device: &Device, parameters: BootstrapParameters) -> Result<Self> {
        let shape = Shape::new(parameters, device.info().shared_memory);
        Ok(Self {
            shape,
            bundler: (!parameters.is_classic())
                .then(|| Bundler::new(device, parameters))
                .transpose()?,
            roots: device.upload(&roots::pass_table(parameters.log_size))?,
            kernels: Kernels::load(device, &shape.program())?,
        })
    }

    /// The workspace for `count` ciphertexts: the complex values of their key bundles, and the
    /// bytes of their states.
    fn lens(&self, count: usize) -> (usize, usize) {
        let bundles = self.bundler.as_ref().map_or(0, |bundler| bundler.len(count));
        (bundles, if self.shape.in_shared { 0 } else { count * self.shape.state_bytes })
    }
}

impl Rotate for Rotator {
    fn bytes(&self, count: usize) -> usize {
        let (bundles, states) = self.lens(count);
        aligned_bytes::<Complex>(bundles) + aligned_bytes::<u8>(states)
    }

    fn run(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
        mut arena: Arena,
    ) -> Result<()> {
        let Shape { parameters, threads, state_bytes, in_shared, .. } = self.shape;
        let (count, (jobs, tables, layout)) = (jobs.len(), jobs.arguments(parameters.log_size));
        let powers = powers.slice(..count * parameters.powers())?;
        let (bundles, states) = self.lens(count);
        let mut bundles = arena.take(bundles)?;
        let ggsws = match &self.bundler {
            Some(bundler) => {
                bundler.run((&mut bundles).into(), key, powers)?;
                bundles.view()
            }
            None => key.slice(..parameters.rotation_len())?,
        };
        let launch = Launch::new(outputs.device(), count, threads);
        // SAFETY: each thread block has its powers, its GGSW ciphertexts and its state, and `Jobs`
        // guarantees the LUT and the output.
        unsafe {
            self.kernels.blind_rotate(
                launch.shared_bytes(if in_shared { state_bytes } else { 0 }),
                outputs,
                jobs,
                tables,
                layout,
                powers,
                ggsws,
                parameters.steps() as u32,
                &self.roots,
                arena.take::<u8>(states)?,
            )
        }
    }
}
