//! The LWE keyswitch, as an exact matrix product on int8 tensor cores.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{
    Buffer, Device, Error, Headers, Launch, Program, Result, View, ViewMut, kernels, source,
};

use crate::core::check::{count_items, in_range};
use crate::core::parameters::MAX_DIMENSION;
use crate::core::workspace::{Arena, Chunks, aligned_bytes, chunk_ranges, scaled};
use crate::core::{Decomposition, Memory, THREADS, WARP, Word, Workspace, word};

// One MMA instruction multiplies `STEP` digits of `TILE` ciphertexts into `WORDS` output words, as
// in `keyswitch.cu`.
const STEP: usize = 32;
const WORDS: usize = 16;
const TILE: usize = 8;
/// The number of tiles that a warp computes. With 64-bit words, their accumulators take half of a
/// thread's registers.
const WARP_TILES: usize = 4;
/// The largest number of steps whose products cannot overflow an `i32` accumulator.
const MAX_RUN: usize = i32::MAX as usize / (STEP * 255 * 128);
/// The occupancy that hides the latency of loading the key.
const WARPS_PER_SM: usize = 16;

/// Mirrors `Shape` in `keyswitch.cu`.
type Shape = [u32; 6];

kernels! {
    pub(crate) struct Kernels<W: Word> {
        fn pack_keyswitch_key(key: *mut [u32; 4], words: *const W, shape: Shape);
        fn keyswitch_decompose(
            digits: *mut i8,
            outputs: *mut W,
            inputs: *const u64,
            count: u32,
            shape: Shape,
        );
        fn keyswitch_gemm(
            outputs: *mut W,
            key: *const [u32; 4],
            digits: *const i8,
            count: u32,
            run: u32,
            shape: Shape,
        );
    }
}

pub(crate) fn program<W: Word>() -> Program {
    Program::new(source!("core/keyswitch.cu"))
        .with(word::headers(W::BITS))
        .with(Headers::warps())
        .define("THREADS", THREADS)
        .define("WARP_TILES", WARP_TILES)
}

/// An LWE keyswitching key on a GPU. It turns ciphertexts of 64-bit words under one secret key into
/// ciphertexts of `W` under another, and its results equal those of TFHE-rs bit for bit.
///
/// `KeyswitchKey<u32>` is TFHE-rs' KS32. The algorithm is that of Chillotti, Gama, Georgieva and
/// Izabachène, [TFHE: Fast Fully Homomorphic Encryption over the
/// Torus](https://doi.org/10.1007/s00145-019-09319-x), 2020.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Decomposition, KeyswitchKey};
///
/// # let gpu = limbwise_runtime::testing::device();
/// // A noiseless key from the secret key [1] to the secret key [0], with one digit of 8 bits.
/// let key = KeyswitchKey::<u64>::new(&gpu, 1, 1, Decomposition::new(8, 1)?, &[0, 1 << 56])?;
///
/// // The mask is 3 and the body is 10, so the plaintext is 7.
/// let (input, mut output) = (gpu.upload(&[3 << 56, 10 << 56])?, gpu.alloc(2)?);
/// key.keyswitch(&mut output, &input, None)?;
/// assert_eq!(output.download()?, [0, 7 << 56]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct KeyswitchKey<W> {
    input_dimension: usize,
    output_dimension: usize,
    steps: usize,
    shape: Shape,
    fragments: Buffer<[u32; 4]>,
    kernels: Kernels<W>,
}

impl<W: Word> KeyswitchKey<W> {
    /// Uploads a key in the layout of TFHE-rs' `LweKeyswitchKey`.
    ///
    /// For each element of the input secret key, and for each level from the least significant,
    /// `words` has one LWE ciphertext of `output_dimension + 1` words.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a dimension is not from 1 to 2^20, the decomposition has more bits
    ///   than `W`, or `words` has the wrong length.
    /// - [`Error::OutOfMemory`] if the key does not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(
        device: &Device,
        input_dimension: usize,
        output_dimension: usize,
        decomposition: Decomposition,
        words: &[W],
    ) -> Result<Self> {
        in_range("input dimension of a keyswitch", input_dimension, 1..=MAX_DIMENSION)?;
        in_range("output dimension of a keyswitch", output_dimension, 1..=MAX_DIMENSION)?;
        decomposition.check_narrow()?;
        in_range("bits of a decomposition", decomposition.bits(), 1..=W::BITS)?;
        let (base_log, levels) = (decomposition.base_log as usize, decomposition.levels as usize);
        let output_words = output_dimension + 1;
        Error::check_len("keyswitching key", input_dimension * levels * output_words, words.len())?;

        // A digit can be as large as +B/2 or −B/2, so it needs one bit more than `base_log`.
        let digit_bytes = (base_log + 1).div_ceil(8);
        let steps = levels * digit_bytes * input_dimension.div_ceil(STEP);
        let shape = [input_dimension, output_words, base_log, levels, digit_bytes, steps];
        let (shape, warps) = (shape.map(|n| n as u32), output_words.div_ceil(WORDS) * steps);
        let kernels = Kernels::load(device, &program::<W>())?;
        let (mut fragments, words) =
            (device.alloc(warps * size_of::<W>() * WARP)?, device.upload(words)?);
        // SAFETY: `words` matches the shape, and each warp has room for one fragment of each byte
        // plane.
        unsafe {
            kernels.pack_keyswitch_key(
                Launch::new(device, warps, WARP),
                &mut fragments,
                &words,
                shape,
            )?
        };
        Ok(Self { input_dimension, output_dimension, steps, shape, fragments, kernels })
    }

    /// The LWE dimension of an input, which is the length of its mask.
    pub fn input_dimension(&self) -> usize {
        self.input_dimension
    }

    /// The LWE dimension of an output, which is the length of its mask.
    pub fn output_dimension(&self) -> usize {
        self.output_dimension
    }

    /// The memory that [`Self::keyswitch`] needs for `count` ciphertexts.
    pub fn memory(&self, count: usize) -> Memory {
        self.chunks(count).memory(0)
    }

    /// Keyswitches a batch of LWE ciphertexts, each of which is a mask followed by a body. If
    /// `workspace` is `None`, the call allocates its own.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if the arrays do not hold the same whole number of ciphertexts, an
    ///   argument is on another device, or the workspace is smaller than
    ///   [`Memory::least_workspace`].
    /// - [`Error::OutOfMemory`] if not even the smallest workspace can be allocated.
    pub fn keyswitch<'a>(
        &self,
        outputs: impl Into<ViewMut<'a, W>>,
        inputs: impl Into<View<'a, u64>>,
        workspace: Option<&mut Workspace>,
    ) -> Result<()> {
        let (mut outputs, inputs) = (outputs.into(), inputs.into());
        let (input_words, output_words) = (self.input_dimension + 1, self.output_dimension + 1);
        let count = count_items("ciphertexts to keyswitch", inputs.len(), input_words)?;
        Error::check_len("keyswitched ciphertexts", count * output_words, outputs.len())?;

        self.chunks(count).run(outputs.device(), workspace, |size, mut arena| {
            chunk_ranges(0..count, size).try_for_each(|chunk| {
                let outputs = outputs.slice_mut(scaled(&chunk, output_words))?;
                let inputs = inputs.slice(scaled(&chunk, input_words))?;
                self.run(outputs, inputs, arena.reborrow())
            })
        })
    }

    fn chunks(&self, count: usize) -> Chunks {
        Chunks::new(self.device(), count, |size| self.bytes(size))
    }

    pub(crate) fn device(&self) -> &Device {
        self.fragments.device()
    }

    /// The number of bytes that `run` takes from its arena for `count` ciphertexts.
    pub(crate) fn bytes(&self, count: usize) -> usize {
        aligned_bytes::<i8>(self.digits_len(count))
    }

    fn digits_len(&self, count: usize) -> usize {
        count.next_multiple_of(TILE) * self.steps * STEP
    }

    pub(crate) fn run(
        &self,
        mut outputs: ViewMut<W>,
        inputs: View<u64>,
        mut arena: Arena,
    ) -> Result<()> {
        let (stream, count) = (outputs.device(), inputs.len() / (self.input_dimension + 1));
        Error::check_len("keyswitched words", count * (self.output_dimension + 1), outputs.len())?;
        let mut digits = arena.take(self.digits_len(count))?;

        // Split-K: a small batch fills the GPU by dividing the inner dimension into runs of steps.
        let tasks = count.div_ceil(TILE * WARP_TILES) * (self.output_dimension + 1).div_ceil(WORDS);
        let busy = stream.info().multiprocessors * WARPS_PER_SM;
        let run = (self.steps * tasks).div_ceil(busy).clamp(1, MAX_RUN.min(self.steps));
        let decomposition = Launch::new(stream, count.next_multiple_of(TILE), THREADS);
        let product = Launch::covering(stream, tasks * self.steps.div_ceil(run) * WARP, THREADS);
        let (kernels, key, shape) = (&self.kernels, &self.fragments, self.shape);
        let (count, run) = (count as u32, run as u32);
        // SAFETY: inputs and outputs hold `count` ciphertexts of this shape, and `digits` holds
        // whole tiles.
        unsafe {
            kernels.keyswitch_decompose(
                decomposition,
                &mut digits,
                &mut outputs,
                inputs,
                count,
                shape,
            )?;
            kernels.keyswitch_gemm(product, &mut outputs, key, &digits, count, run, shape)
        }
    }
}
