//! The NTT over a 256-bit field on the int8 tensor cores, with one pass for each digit of the index.
#![expect(unsafe_code, reason = "kernel launches")]

mod factors;
mod pass;

use std::sync::OnceLock;

use limbwise_field_cuda::Field;
use limbwise_runtime::{
    Buffer, Device, DeviceInfo, Headers, Launch, Program, Result, Variant, ViewMut, kernels, source,
};

use self::factors::{Factors, Matrix};
use self::pass::{Pass, divide_into_passes};
use crate::network::{Direction, Job, get_or_make};
use crate::tables::Scaling;

/// The layers of a pass. With more, their matrices would not fit in shared memory.
const DIGIT_BITS: u32 = 6;
const POSITIONS: usize = 1 << DIGIT_BITS;
/// The lines of a tile, which are the rows of an MMA.
const LINES: usize = 16;
/// A block has two teams, so that one computes while the other waits.
const TEAMS: usize = 2;
const THREADS: usize = TEAMS * 256;
/// The size of `Tile` in `tensor/tile.cuh`.
const TILE_BYTES: usize =
    32 * LINES * (POSITIONS + 1) + 16 * POSITIONS * (LINES + 1) + size_of::<Matrix>();
const SHARED_BYTES: usize = (POSITIONS - 1) * size_of::<Matrix>() + TEAMS * TILE_BYTES;

macro_rules! passes {
    ($($name:ident)*) => {
        kernels! {
            struct Kernels<F: Field> {
                $(fn $name(
                    values: *mut F,
                    source: *const F,
                    twiddles: *const Matrix,
                    tile_twists: *const Matrix,
                    line_twists: *const F,
                    scale_low: *const F,
                    scale_high: *const F,
                    pass: Pass,
                );)*
            }
        }
    };
}
passes!(top_digit high_digit second_digit lowest_digit lowest_digit_contiguous);

fn headers() -> Headers {
    Headers::warps().include([source!("tensor/quarter.cuh" in "limbwise")])
}

fn program<F: Field>(merges: bool) -> Program {
    let files = [
        source!("tensor/lines.cuh" in "limbwise"),
        source!("tensor/mover.cuh" in "limbwise"),
        source!("tensor/rounds.cuh" in "limbwise"),
        source!("tensor/tile.cuh" in "limbwise"),
    ];
    Program::new(source!("tensor/passes.cu"))
        .with(Scaling::<F>::headers().include(files))
        .with(headers())
        .define("SPLIT", !merges)
        .define("DIGIT_BITS", DIGIT_BITS)
        .define("TEAMS", TEAMS)
        .define("SHARED_BYTES", SHARED_BYTES)
}

pub(crate) fn variants<F: Field>(label: &str) -> [Variant; 3] {
    [
        Kernels::<F>::variant(&format!("{label} split"), program::<F>(false)),
        Kernels::<F>::variant(&format!("{label} merge"), program::<F>(true)),
        factors::Kernels::<F>::variant(label, factors::program::<F>()),
    ]
}

/// Whether the modulus reaches into all eight words of an element.
pub(crate) fn supports<F: Field>() -> bool {
    size_of::<F>() == 32 && F::MODULUS_BIT_SIZE > 224
}

/// Whether these kernels can run transforms of this size on this GPU.
pub(crate) fn can_run<F: Field>(gpu: &DeviceInfo, log_size: u32) -> bool {
    supports::<F>() && gpu.shared_memory >= SHARED_BYTES && log_size >= DIGIT_BITS
}

/// Whether `len` elements keep most SMs busy. With fewer, the other kernels finish sooner.
pub(crate) fn fills(gpu: &DeviceInfo, len: usize) -> bool {
    len / (TEAMS * LINES * POSITIONS) >= (gpu.multiprocessors * 3).div_ceil(4)
}

/// The kernels and factors for one size and root of unity. Both are made on first use, as a plan of
/// a small size needs them only for large batches.
#[derive(Debug)]
pub(crate) struct Butterflies<F> {
    device: Device,
    log_size: u32,
    root: F,
    /// The kernels that split, and those that merge.
    kernels: [OnceLock<Kernels<F>>; 2],
    /// The forward and the inverse factors.
    factors: OnceLock<[Factors<F>; 2]>,
}

impl<F: Field> Butterflies<F> {
    /// `root` must have order `2^log_size`, and [`can_run`] must be true.
    pub(crate) fn new(device: &Device, log_size: u32, root: F) -> Self {
        let (kernels, factors) = Default::default();
        Self { device: device.clone(), log_size, root, kernels, factors }
    }

    /// Makes the factors now, so that no transform has to allocate them.
    pub(crate) fn prepared(self) -> Result<Self> {
        self.factors()?;
        Ok(self)
    }

    fn factors(&self) -> Result<&[Factors<F>; 2]> {
        let Self { device, log_size, root, .. } = self;
        get_or_make(&self.factors, || {
            let kernels = factors::Kernels::load(device, &factors::program::<F>())?;
            let of = |root| kernels.factors(device, *log_size, root);
            Ok([of(*root)?, of(root.pow([(1 << log_size) - 1]))?])
        })
    }

    fn kernels(&self, merges: bool) -> Result<&Kernels<F>> {
        let slot = &self.kernels[usize::from(merges)];
        get_or_make(slot, || Kernels::load(&self.device, &program::<F>(merges)))
    }

    /// # Safety
    ///
    /// `values` must hold a whole number of polynomials, and the job's source equally many of its
    /// own size. The job's scaling must be for this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let (device, kernels) = (values.device().clone(), self.kernels(job.merges())?);
        let Factors { twiddles, tile_twists, line_twists } =
            &self.factors()?[usize::from(job.direction == Direction::Inverse)];
        let ((mut source, _), [low, high]) = (job.source(self.log_size), job.tables());
        let passes = divide_into_passes(&job, self.log_size, values.len());
        for (number, pass) in passes.into_iter().enumerate() {
            let (mut of_tiles, mut of_lines) = (None, None);
            let kernel = match pass.digit() {
                _ if pass.is_top() => Kernels::top_digit,
                0 if pass.stride == 1 => Kernels::lowest_digit_contiguous,
                0 => Kernels::lowest_digit,
                1 => {
                    of_lines = line_twists.as_ref().map(Buffer::view);
                    Kernels::second_digit
                }
                digit => {
                    of_tiles = Some(tile_twists[digit - 2].view());
                    Kernels::high_digit
                }
            };
            let blocks = device.info().multiprocessors.min(pass.steps());
            let launch = Launch::new(&device, blocks, THREADS)
                .shared_bytes(SHARED_BYTES)
                .programmatic_launch(number > 0);
            let (values, source) = (&mut *values, source.take());
            // SAFETY: the kernel stops at the last line of each set, and the factors are for this
            // size. The caller guarantees the other views' lengths.
            unsafe {
                kernel(
                    kernels, launch, values, source, twiddles, of_tiles, of_lines, low, high, pass,
                )?
            };
        }
        Ok(())
    }
}
