//! The packing keyswitch, from many LWE ciphertexts to one GLWE ciphertext.
#![expect(unsafe_code, reason = "kernel launches")]

use std::fmt::Debug;
use std::ops::Range;

use limbwise_runtime::{
    Buffer, Device, Error, Headers, Launch, Plain, Program, Result, View, ViewMut, kernels, source,
};

use crate::core::check::in_range;
use crate::core::parameters::{MAX_DIMENSION, log_size};
use crate::core::workspace::{Arena, Chunks, aligned_bytes, chunk_ranges, scaled};
use crate::core::{Decomposition, KeyswitchKey, Memory, THREADS, Workspace, wide};

/// The number of ciphertexts that share each load of a key of 128-bit words.
const TILE: usize = 8;
/// A seeded key is k + 1 times smaller than the key, so this limit bounds what a small file can ask for.
const MAX_GLWE_WORDS: usize = 1 << 16;

/// Mirrors `Shape` in `packing.cu`.
type Shape = [u32; 5];

kernels! {
    pub(crate) struct Kernels<W: Plain> {
        fn round_masks(masks: *mut W, inputs: *const W, shape: Shape);
        fn multiply_rows(rows: *mut W, key: *const W, inputs: *const W, count: u32, shape: Shape);
        fn add_rows(
            glwes: *mut W,
            rows: *const W,
            inputs: *const W,
            starts: *const u32,
            first: u32,
            end: u32,
            shape: Shape,
        );
    }
}

pub(crate) fn program<W>() -> Program {
    let word = if size_of::<W>() == size_of::<u64>() { "u64" } else { "Wide" };
    Program::new(source!("core/packing.cu"))
        .with(wide::headers())
        .with(Headers::default().define("WORD", word))
        .define("THREADS", THREADS)
        .define("TILE", TILE)
}

/// The parameters of a [`PackingKey`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackingParameters {
    pub(crate) input_dimension: usize,
    pub(crate) glwe_dimension: usize,
    pub(crate) polynomial_size: usize,
    pub(crate) decomposition: Decomposition,
}

impl PackingParameters {
    /// Describes a keyswitch from LWE ciphertexts of dimension `input_dimension`, to GLWE ciphertexts
    /// whose masks have `glwe_dimension` polynomials.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the polynomial size is a power of two from 256 to 16,384, the input
    /// dimension is from 1 to 2^20, and a GLWE ciphertext has a mask and at most 2^16 words.
    pub fn new(
        input_dimension: usize,
        glwe_dimension: usize,
        polynomial_size: usize,
        decomposition: Decomposition,
    ) -> Result<Self> {
        let max_polys = MAX_GLWE_WORDS >> log_size(polynomial_size)?;
        in_range("input dimension of a keyswitch", input_dimension, 1..=MAX_DIMENSION)?;
        in_range("GLWE dimension", glwe_dimension, 1..=max_polys - 1)?;
        Ok(Self { input_dimension, glwe_dimension, polynomial_size, decomposition })
    }

    /// The number (k + 1) N of words in a GLWE ciphertext.
    pub fn output_len(&self) -> usize {
        (self.glwe_dimension + 1) * self.polynomial_size
    }

    /// The number of words in a key.
    pub fn key_len(&self) -> usize {
        self.input_dimension * self.decomposition.levels as usize * self.output_len()
    }

    fn shape(&self) -> Shape {
        let Decomposition { base_log, levels } = self.decomposition;
        let lens = [self.input_dimension, self.output_len(), self.polynomial_size];
        let [input_dimension, output_words, size] = lens.map(|len| len as u32);
        [input_dimension, output_words, size, base_log, levels]
    }
}

/// A packing keyswitching key on a GPU, for words of 64 or of 128 bits. It turns up to N LWE
/// ciphertexts into one GLWE ciphertext, whose coefficient i has the plaintext of input i. Its
/// results equal those of TFHE-rs bit for bit.
///
/// This is the public functional keyswitch of Chillotti, Gama, Georgieva and Izabachène, [TFHE: Fast
/// Fully Homomorphic Encryption over the Torus](https://doi.org/10.1007/s00145-019-09319-x), 2020.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Decomposition, PackingKey, PackingParameters};
///
/// # let gpu = limbwise_runtime::testing::device();
/// // All-zero GLWE ciphertexts are a noiseless key for the LWE secret key [0].
/// let parameters = PackingParameters::new(1, 1, 256, Decomposition::new(4, 3)?)?;
/// let key = PackingKey::new(&gpu, parameters, &vec![0; parameters.key_len()])?;
///
/// let (inputs, mut glwe) = (gpu.upload(&[9, 10, 9, 20])?, gpu.alloc(512)?);
/// key.pack(&mut glwe, &inputs, &[2], None)?;
/// assert_eq!(glwe.download()?[256..259], [10, 20, 0]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct PackingKey<W> {
    parameters: PackingParameters,
    rows: Rows<W>,
    kernels: Kernels<W>,
}

/// The key, in the form that switches each LWE ciphertext to a GLWE ciphertext of its own: its row.
#[derive(Debug)]
enum Rows<W> {
    /// A row of 64-bit words is an LWE keyswitch, which runs on tensor cores.
    Keyswitch(KeyswitchKey<u64>),
    Words(Buffer<W>),
}

impl PackingKey<u64> {
    /// Uploads a key in the layout of TFHE-rs' `LwePackingKeyswitchKey`. For each element of the input
    /// secret key, and for each level from the least significant, `words` has one GLWE ciphertext.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] unless `words` has [`PackingParameters::key_len`] elements, and the
    ///   decomposition is within the limits of [`Decomposition::new`].
    /// - [`Error::OutOfMemory`] if the key does not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device, parameters: PackingParameters, words: &[u64]) -> Result<Self> {
        let PackingParameters { input_dimension, decomposition, .. } = parameters;
        let dimension = parameters.output_len() - 1;
        let key = KeyswitchKey::new(device, input_dimension, dimension, decomposition, words)?;
        Self::with_rows(device, parameters, Rows::Keyswitch(key))
    }
}

impl PackingKey<u128> {
    /// Uploads a key with the ciphertext modulus 2^128, in the layout of [`PackingKey::new`].
    ///
    /// # Errors
    ///
    /// Those of [`PackingKey::new`], except that any decomposition will do.
    pub fn wide(device: &Device, parameters: PackingParameters, words: &[u128]) -> Result<Self> {
        Error::check_len("keyswitching key", parameters.key_len(), words.len())?;
        Self::with_rows(device, parameters, Rows::Words(device.upload(words)?))
    }
}

impl<W: Plain + Debug> PackingKey<W> {
    fn with_rows(device: &Device, parameters: PackingParameters, rows: Rows<W>) -> Result<Self> {
        Ok(Self { parameters, rows, kernels: Kernels::load(device, &program::<W>())? })
    }

    /// The parameters of the key.
    pub fn parameters(&self) -> &PackingParameters {
        &self.parameters
    }

    /// The memory that [`Self::pack`] needs for `count` LWE ciphertexts.
    pub fn memory(&self, count: usize) -> Memory {
        self.chunks(count).memory(0)
    }

    /// Packs a batch of LWE ciphertexts into one GLWE ciphertext for each entry of `counts`, which
    /// takes the next that many. If `workspace` is `None`, the call allocates its own.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a count is above N, an array has the wrong length, an argument is on
    ///   another device, or the workspace is smaller than [`Memory::least_workspace`].
    /// - [`Error::OutOfMemory`] if not even the smallest workspace can be allocated.
    pub fn pack<'a>(
        &self,
        outputs: impl Into<ViewMut<'a, W>>,
        inputs: impl Into<View<'a, W>>,
        counts: &[usize],
        workspace: Option<&mut Workspace>,
    ) -> Result<()> {
        let (mut outputs, inputs) = (outputs.into(), inputs.into());
        let (starts, words) = (self.starts(counts)?, self.parameters.input_dimension + 1);
        let count = starts[counts.len()] as usize;
        Error::check_len("ciphertexts to pack", count * words, inputs.len())?;
        let output_words = counts.len() * self.parameters.output_len();
        Error::check_len("packed ciphertexts", output_words, outputs.len())?;

        self.chunks(count).run(outputs.device(), workspace, |size, mut arena| {
            outputs.zero()?;
            chunk_ranges(0..count, size).try_for_each(|chunk| {
                let inputs = inputs.slice(scaled(&chunk, words))?;
                self.add((&mut outputs).into(), inputs, chunk, &starts, arena.reborrow())
            })
        })
    }

    /// The index of each GLWE ciphertext's first input, followed by the number of inputs.
    pub(crate) fn starts(&self, counts: &[usize]) -> Result<Vec<u32>> {
        let (mut starts, mut total) = (vec![0], 0);
        for &count in counts {
            total += in_range("ciphertexts in a GLWE", count, 0..=self.parameters.polynomial_size)?;
            starts.push(in_range("ciphertexts to pack", total, 0..=u32::MAX as usize)? as u32);
        }
        Ok(starts)
    }

    fn chunks(&self, count: usize) -> Chunks {
        let device = match &self.rows {
            Rows::Keyswitch(key) => key.device(),
            Rows::Words(words) => words.device(),
        };
        Chunks::new(device, count, |size| self.bytes(size))
    }

    /// The number of bytes that `add` takes from its arena for `count` ciphertexts.
    pub(crate) fn bytes(&self, count: usize) -> usize {
        let rows = aligned_bytes::<W>(count * self.parameters.output_len());
        let Rows::Keyswitch(key) = &self.rows else { return rows };
        rows + aligned_bytes::<W>(count * (key.input_dimension() + 1)) + key.bytes(count)
    }

    /// Adds one `chunk` of a batch, which `inputs` holds, to the GLWE ciphertexts of the whole batch.
    /// `starts` must come from [`Self::starts`].
    pub(crate) fn add(
        &self,
        mut glwes: ViewMut<W>,
        inputs: View<W>,
        chunk: Range<usize>,
        starts: &[u32],
        mut arena: Arena,
    ) -> Result<()> {
        let (stream, shape, count) = (glwes.device(), self.parameters.shape(), chunk.len());
        let (words, row_len) = (self.parameters.input_dimension + 1, self.parameters.output_len());
        Error::check_len("ciphertexts to pack", count * words, inputs.len())?;
        let mut rows = arena.take(count * row_len)?;
        match &self.rows {
            Rows::Keyswitch(key) => {
                let (mut masks, launch) =
                    (arena.take(inputs.len())?, Launch::new(stream, count, THREADS));
                // SAFETY: each thread block has a whole ciphertext, and room for its copy.
                unsafe { self.kernels.round_masks(launch, &mut masks, inputs, shape)? };
                key.run(ViewMut::from(&mut rows).cast()?, masks.view().cast()?, arena)?;
            }
            Rows::Words(key) => {
                let launch = Launch::covering(stream, count.div_ceil(TILE) * row_len, THREADS);
                // SAFETY: the arrays match the shape, and THREADS divides the length of a row.
                unsafe {
                    self.kernels.multiply_rows(
                        launch,
                        &mut rows,
                        key,
                        inputs,
                        count as u32,
                        shape,
                    )?
                };
            }
        }

        let [first, end] = [chunk.start, chunk.end].map(|index| index as u32);
        let touched = starts.partition_point(|&start| start <= first) - 1
            ..starts.partition_point(|&start| start < end);
        let (glwes, starts) =
            (glwes.slice_mut(scaled(&touched, row_len))?, &starts[touched.start..=touched.end]);
        let launch = Launch::covering(stream, glwes.len(), THREADS);
        // SAFETY: each thread has a word and two starts, and reads only the rows of this chunk.
        unsafe {
            self.kernels.add_rows(launch, glwes, rows.view(), inputs, starts, first, end, shape)
        }
    }
}
