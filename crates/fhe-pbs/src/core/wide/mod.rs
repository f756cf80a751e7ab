//! The PBS into the modulus 2^128.
#![expect(unsafe_code, reason = "kernel launches")]

mod limbs;

use limbwise_runtime::{
    Buffer, Device, Error, Headers, Launch, Program, Result, View, ViewMut, kernels, source,
};

use self::limbs::Limbs;
use crate::core::check::{count_items, in_range};
use crate::core::key_spectra::{CHUNK, KeyLayout, Transformer};
use crate::core::workspace::{Arena, Chunks, aligned_bytes, chunk_ranges, scaled};
use crate::core::{BootstrapParameters, Complex, Memory, THREADS, Torus, Word, Workspace, roots};

/// The number of positions of a spectrum that a thread block multiplies: one cache line.
const TILE: usize = 8;
/// The limbs and the fraction of the last one must fit a word.
const MAX_BITS: u32 = 80;

kernels! {
    pub(crate) struct Kernels {
        fn split_key(limbs: *mut u64, words: *const u128);
        fn transform_accumulators(
            outputs: *mut u128,
            spectra: *mut Complex,
            accumulators: *mut u128,
            table: *const u128,
            powers: *const u32,
            roots: *const Complex,
            step: u32,
            steps: u32,
        );
        fn multiply_spectra(
            spectra: *mut Complex,
            key: *const Complex,
            powers: *const u32,
            unit_roots: *const Complex,
            count: u32,
            step: u32,
            steps: u32,
        );
    }
}

/// Includes `word.cuh`, and defines `WORD` as its type.
pub(crate) fn headers() -> Headers {
    let files = [source!("core/torus.cuh"), source!("core/wide/word.cuh")];
    Headers::default().include(files).define("WORD", "Wide")
}

/// The compile-time constants of `rotation.cu`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    parameters: BootstrapParameters,
    limbs: Limbs,
}

impl Shape {
    pub(crate) fn new(parameters: BootstrapParameters) -> Self {
        Self { parameters, limbs: Limbs::new(&parameters) }
    }

    /// Checks the limits of [`WideBootstrapKey::new`].
    pub(crate) fn check(&self, device: &Device) -> Result<()> {
        let digits = self.parameters.decomposition;
        in_range("base log of a 128-bit bootstrap", digits.base_log, 1..=31)?;
        in_range("decomposed bits of a 128-bit bootstrap", digits.bits(), 1..=MAX_BITS)?;
        let bytes = self.state_bytes().max(self.tile_bytes());
        let available = 0..=device.info().shared_memory;
        Error::check_range("shared memory of a 128-bit bootstrap", available, bytes)
    }

    pub(crate) fn program(&self) -> Program {
        let Self { parameters, limbs } = self;
        Program::new(source!("core/wide/rotation.cu"))
            .with(headers().include([source!("core/wide/limbs.cuh")]))
            .with(roots::fft_headers(parameters.log_size, THREADS))
            .define("POLYS", parameters.polys())
            .define("BASE_LOG", parameters.decomposition.base_log)
            .define("LEVELS", parameters.decomposition.levels)
            .define("GROUP", parameters.rotation.group())
            .define("LIMBS", limbs.count)
            .define("LIMB_BITS", limbs.bits)
            .define("FRACTION_BITS", limbs.fraction_bits)
            .define("TILE", TILE)
            .define("STATE_BYTES", self.state_bytes())
    }

    /// The number of complex values in the spectra of one polynomial of an accumulator.
    fn spectra_len(&self) -> usize {
        self.limbs.count.max(self.parameters.decomposition.levels as usize)
            * self.parameters.points()
    }

    fn state_bytes(&self) -> usize {
        self.spectra_len() * size_of::<Complex>()
            + self.parameters.polynomial_size() * size_of::<u128>()
    }

    fn tile_bytes(&self) -> usize {
        self.parameters.entries() * self.limbs.count * TILE * size_of::<Complex>()
    }
}

/// A bootstrapping key with the ciphertext modulus 2^128, on a GPU. Its PBS is the *noise squashing*
/// of TFHE-rs, which leaves so little noise that a threshold decryption can flood it.
///
/// The key's words are cut into limbs, and each limb has an `f64` FFT of its own. The products of the
/// upper limbs round to exact integers. So under TFHE-rs' sets, four FFTs give 105 bits. The bits of
/// a result are the same on every GPU.
///
/// See Dahl et al., [Noah's Ark: Efficient Threshold-FHE Using Noise
/// Flooding](https://eprint.iacr.org/2023/815), 2023.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{
///     BlindRotation, BootstrapParameters, Decomposition, ModulusSwitch, WideBootstrapKey,
/// };
///
/// # let gpu = limbwise_runtime::testing::device();
/// // All-zero GGSW ciphertexts are a noiseless key for the LWE secret key [0, 0].
/// let rotation = BlindRotation::Classic(ModulusSwitch::Plain);
/// let parameters = BootstrapParameters::new(2, 2, 256, Decomposition::wide(24, 3)?, rotation)?;
/// let key = WideBootstrapKey::new(&gpu, parameters, &vec![0; parameters.key_len()])?;
///
/// // The phase 5 / 2N selects coefficient 5 of the LUT.
/// let lut = gpu.upload(&Vec::from_iter((0..256u128).map(|x| (x * x) << 112)))?;
/// let (input, mut output) = (gpu.upload(&[0, 0, 5u64 << 55])?, gpu.alloc(513)?);
/// key.bootstrap(&mut output, &input, &lut, None)?;
/// assert_eq!(output.download()?[512], 25 << 112);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct WideBootstrapKey {
    shape: Shape,
    spectra: Buffer<Complex>,
    roots: Buffer<Complex>,
    unit_roots: Buffer<Complex>,
    kernels: Kernels,
}

impl WideBootstrapKey {
    /// Uploads a standard key, in the layout of [`BootstrapKey::new`](crate::BootstrapKey::new), and
    /// converts it to the Fourier domain. Under TFHE-rs' sets, that doubles its size.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] unless `words` has [`BootstrapParameters::key_len`] elements, a digit
    ///   has at most 31 bits, all digits have at most 80, and a polynomial's limbs fit in shared
    ///   memory. TFHE-rs' sets fit on every GPU.
    /// - [`Error::OutOfMemory`] if the key does not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device, parameters: BootstrapParameters, words: &[u128]) -> Result<Self> {
        let (shape, log_size) = (Shape::new(parameters), parameters.log_size);
        shape.check(device)?;
        Error::check_len("bootstrapping key", parameters.key_len(), words.len())?;
        let (kernels, count) = (Kernels::load(device, &shape.program())?, shape.limbs.count);
        let transformer = Transformer::new(device, &parameters, KeyLayout::General)?;
        let mut spectra = device.alloc(words.len() * count / 2)?;
        for (index, chunk) in words.chunks(CHUNK).enumerate() {
            let (chunk, mut limbs) = (device.upload(chunk)?, device.alloc(chunk.len() * count)?);
            let launch = Launch::new(device, limbs.len() >> log_size, THREADS);
            // SAFETY: each thread block has a whole polynomial, and room for one of its limbs.
            unsafe { kernels.split_key(launch, &mut limbs, &chunk)? };
            transformer.run(spectra.slice_mut(index * CHUNK * count / 2..)?, limbs)?;
        }
        let roots = device.upload(&roots::pass_table(log_size))?;
        let unit_roots = device.upload(&roots::monomial_table(log_size))?;
        Ok(Self { shape, spectra, roots, unit_roots, kernels })
    }

    /// The parameters of the key.
    pub fn parameters(&self) -> &BootstrapParameters {
        &self.shape.parameters
    }

    /// The memory that [`Self::bootstrap`] needs for `count` ciphertexts.
    pub fn memory(&self, count: usize) -> Memory {
        self.chunks(count).memory(0)
    }

    /// Bootstraps a batch of LWE ciphertexts through one LUT of N coefficients, as
    /// [`BootstrapKey::bootstrap`](crate::BootstrapKey::bootstrap) does.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if an array has the wrong length, an argument is on another device, or
    ///   the workspace is smaller than [`Memory::least_workspace`].
    /// - [`Error::OutOfMemory`] if not even the smallest workspace can be allocated.
    pub fn bootstrap<'a, W: Word>(
        &self,
        outputs: impl Into<ViewMut<'a, u128>>,
        inputs: impl Into<View<'a, W>>,
        table: impl Into<View<'a, u128>>,
        workspace: Option<&mut Workspace>,
    ) -> Result<()> {
        let (mut outputs, inputs, table) = (outputs.into(), inputs.into(), table.into());
        let parameters = self.parameters();
        let (input_words, output_words) =
            (parameters.input_dimension() + 1, parameters.output_dimension() + 1);
        let count = count_items("ciphertexts to bootstrap", inputs.len(), input_words)?;
        Error::check_len("bootstrapped ciphertexts", count * output_words, outputs.len())?;

        let torus = Torus::new(self.spectra.device())?;
        self.chunks(count).run(outputs.device(), workspace, |size, mut arena| {
            chunk_ranges(0..count, size).try_for_each(|chunk| {
                let mut arena = arena.reborrow();
                let mut powers = arena.take(chunk.len() * parameters.powers())?;
                let inputs = inputs.slice(scaled(&chunk, input_words))?;
                torus.powers_for((&mut powers).into(), inputs, parameters)?;
                let outputs = outputs.slice_mut(scaled(&chunk, output_words))?;
                self.rotate(outputs, powers.view(), table, arena)
            })
        })
    }

    fn chunks(&self, count: usize) -> Chunks {
        let powers = |size| aligned_bytes::<u32>(size * self.parameters().powers());
        Chunks::new(self.spectra.device(), count, |size| powers(size) + self.bytes(size))
    }

    /// The largest number of ciphertexts that go through the steps together. Their polynomials fill
    /// the SMs once, and their spectra stay in the L2 cache.
    fn max_round(&self) -> usize {
        (2 * self.spectra.device().info().multiprocessors).div_ceil(self.parameters().polys())
    }

    /// The lengths of the spectra and of the accumulators, for a batch of `count` ciphertexts.
    fn lens(&self, count: usize) -> (usize, usize) {
        let polys = count.min(self.max_round()) * self.parameters().polys();
        (polys * self.shape.spectra_len(), polys * self.parameters().polynomial_size())
    }

    /// The number of bytes that `rotate` takes from its arena for `count` ciphertexts.
    pub(crate) fn bytes(&self, count: usize) -> usize {
        let (spectra, accumulators) = self.lens(count);
        aligned_bytes::<Complex>(spectra) + aligned_bytes::<u128>(accumulators)
    }

    /// Runs the blind rotation and the sample extraction, on the output of a modulus switch.
    pub(crate) fn rotate(
        &self,
        mut outputs: ViewMut<u128>,
        powers: View<u32>,
        table: View<u128>,
        mut arena: Arena,
    ) -> Result<()> {
        let (parameters, stream) = (self.parameters(), outputs.device());
        Error::check_len("table", parameters.polynomial_size(), table.len())?;
        let count = powers.len() / parameters.powers();
        let (spectra, accumulators) = self.lens(count);
        let (mut spectra, mut accumulators) = (arena.take(spectra)?, arena.take(accumulators)?);
        let steps = parameters.steps() as u32;
        let launch = |blocks, bytes| {
            Launch::new(stream, blocks, THREADS).shared_bytes(bytes).programmatic_launch(true)
        };
        for round in chunk_ranges(0..count, count.div_ceil(count.div_ceil(self.max_round()).max(1)))
        {
            let mut outputs =
                outputs.slice_mut(scaled(&round, parameters.output_dimension() + 1))?;
            let (powers, len) = (powers.slice(scaled(&round, parameters.powers()))?, round.len());
            let tiles = len.div_ceil(THREADS / TILE) * parameters.points() / TILE;
            let (polynomials, tiles) = (
                launch(len * parameters.polys(), self.shape.state_bytes()),
                launch(tiles, self.shape.tile_bytes()),
            );
            for step in 0..=steps {
                // SAFETY: each ciphertext of the round has its powers, its output, its spectra and
                // its accumulator, and the key has a GGSW ciphertext for each step.
                unsafe {
                    self.kernels.transform_accumulators(
                        polynomials,
                        &mut outputs,
                        &mut spectra,
                        &mut accumulators,
                        table,
                        powers,
                        &self.roots,
                        step,
                        steps,
                    )?;
                    if step < steps {
                        self.kernels.multiply_spectra(
                            tiles,
                            &mut spectra,
                            &self.spectra,
                            powers,
                            &self.unit_roots,
                            len as u32,
                            step,
                            steps,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}
