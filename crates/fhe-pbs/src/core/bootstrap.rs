//! The programmable bootstrap (PBS): a modulus switch, a blind rotation and a sample extraction.

use limbwise_runtime::{Buffer, Device, Error, Result, View, ViewMut};

use crate::core::check::{at_least, broadcast, count_items, described};
use crate::core::jobs::{Jobs, Rotate, job};
use crate::core::key_spectra::{CHUNK, KeyLayout, Transformer};
use crate::core::rotation::Rotator;
use crate::core::workspace::{Arena, Chunks, aligned_bytes, chunk_ranges, scaled};
use crate::core::{
    BootstrapParameters, Complex, Determinism, Memory, Torus, Word, Workspace, hopper,
};

/// A bootstrapping key on a GPU, in the Fourier domain.
///
/// A programmable bootstrap (PBS) evaluates a lookup table (LUT) on an LWE ciphertext, and gives a
/// result whose noise does not depend on the input's. The algorithms are from:
///
/// - Chillotti, Gama, Georgieva and Izabachène (CGGI), [TFHE: Fast Fully Homomorphic Encryption
///   over the Torus](https://doi.org/10.1007/s00145-019-09319-x), 2020, for the classic blind
///   rotation.
/// - Chillotti, Joye and Paillier, *Programmable Bootstrapping Enables Efficient Homomorphic
///   Inference of Deep Neural Networks*, 2021, for LUTs.
/// - Zhou, Yang, Liu, Zhang and Li, *Faster Bootstrapping with Multiple Addends*, 2018, and Joye
///   and Paillier, *Blind Rotation in Fully Homomorphic Encryption with Extended Keys*, 2022, for
///   the multi-bit blind rotation.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{
///     BlindRotation, BootstrapKey, BootstrapParameters, Decomposition, ModulusSwitch,
/// };
///
/// # let gpu = limbwise_runtime::testing::device();
/// // All-zero GGSW ciphertexts are a noiseless key for the LWE secret key [0, 0].
/// let rotation = BlindRotation::Classic(ModulusSwitch::Plain);
/// let parameters = BootstrapParameters::new(2, 1, 256, Decomposition::new(23, 1)?, rotation)?;
/// let key = BootstrapKey::new(&gpu, parameters, &vec![0; parameters.key_len()])?;
///
/// // The phase 5 / 2N selects coefficient 5 of the LUT.
/// let lut = gpu.upload(&Vec::from_iter((0..256u64).map(|x| (x * x) << 48)))?;
/// let (input, mut output) = (gpu.upload(&[0, 0, 5u64 << 55])?, gpu.alloc(257)?);
/// key.bootstrap(&mut output, &input, &lut, &[0], None)?;
/// assert_eq!(output.download()?[256], 25 << 48);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct BootstrapKey {
    parameters: BootstrapParameters,
    spectra: Buffer<Complex>,
    rotator: Box<dyn Rotate>,
}

impl BootstrapKey {
    /// Uploads a standard key, in the layout of TFHE-rs' `LweBootstrapKey` or
    /// `LweMultiBitBootstrapKey`, and converts it to the Fourier domain.
    ///
    /// `words` is a list of GGSW ciphertexts under a GLWE key of k polynomials. For each level from
    /// the least significant, a GGSW ciphertext has k + 1 GLWE ciphertexts of k + 1 polynomials.
    ///
    /// A classic key has one GGSW ciphertext for each bit of the LWE key. A multi-bit key has 2^g
    /// for each group of g bits. Number j of them encrypts 1 if the group's bits spell j, with the
    /// first bit as the highest, and otherwise 0.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] unless `words` has [`BootstrapParameters::key_len`] elements, and the
    ///   decomposition is within the limits of [`Decomposition::new`](crate::Decomposition::new).
    /// - [`Error::OutOfMemory`] if the key does not fit on the device.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device, parameters: BootstrapParameters, words: &[u64]) -> Result<Self> {
        Self::with_determinism(device, parameters, words, Determinism::default())
    }

    /// Uploads a key as [`Self::new`] does, with a choice of where its results have the same bits.
    ///
    /// # Errors
    ///
    /// Those of [`Self::new`].
    pub fn with_determinism(
        device: &Device,
        parameters: BootstrapParameters,
        words: &[u64],
        determinism: Determinism,
    ) -> Result<Self> {
        parameters.decomposition.check_narrow()?;
        Error::check_len("bootstrapping key", parameters.key_len(), words.len())?;
        let is_tuned = determinism == Determinism::PerArchitecture
            && hopper::runs_on(device.info())
            && hopper::supports(&parameters);
        let (layout, rotator): (_, Box<dyn Rotate>) = match is_tuned {
            true => (KeyLayout::Hopper, hopper::rotator(device, parameters)?),
            false => (KeyLayout::General, Box::new(Rotator::new(device, parameters)?)),
        };
        let mut spectra = device.alloc(words.len() / 2)?;
        let transformer = Transformer::new(device, &parameters, layout)?;
        for (index, chunk) in words.chunks(CHUNK).enumerate() {
            transformer.run(spectra.slice_mut(index * CHUNK / 2..)?, device.upload(chunk)?)?;
        }
        Ok(Self { parameters, spectra, rotator })
    }

    /// The parameters of the key.
    pub fn parameters(&self) -> &BootstrapParameters {
        &self.parameters
    }

    /// The memory that [`Self::bootstrap`] needs for `count` ciphertexts. Under a multi-bit key,
    /// the fastest workspace can be gigabytes.
    pub fn memory(&self, count: usize) -> Memory {
        self.chunks(count).memory(0)
    }

    /// Bootstraps a batch of LWE ciphertexts.
    ///
    /// Each input is switched to the modulus 2N. The blind rotation then multiplies a LUT by
    /// X^−phase, and the output encrypts the constant term of that product.
    ///
    /// `tables` holds the LUTs as polynomials of N coefficients. `choices` has either one index
    /// into `tables` for the whole batch, or one for each input. If `workspace` is `None`, the call
    /// allocates its own.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if an array or `choices` has the wrong length, a choice is not an index
    ///   of `tables`, an argument is on another device, or the workspace is smaller than
    ///   [`Memory::least_workspace`].
    /// - [`Error::OutOfMemory`] if not even the smallest workspace can be allocated.
    pub fn bootstrap<'a, W: Word>(
        &self,
        outputs: impl Into<ViewMut<'a, u64>>,
        inputs: impl Into<View<'a, W>>,
        tables: impl Into<View<'a, u64>>,
        choices: &[usize],
        workspace: Option<&mut Workspace>,
    ) -> Result<()> {
        let (mut outputs, inputs, tables) = (outputs.into(), inputs.into(), tables.into());
        let (size, input_words) =
            (self.parameters.polynomial_size(), self.parameters.lwe_dimension + 1);
        let count = count_items("ciphertexts to bootstrap", inputs.len(), input_words)?;
        let output_words = count * (self.parameters.output_dimension() + 1);
        Error::check_len("bootstrapped ciphertexts", output_words, outputs.len())?;
        let table_count = count_items("tables", tables.len(), size)?;
        for &choice in choices {
            at_least("tables", 1, table_count)?;
            let check = Error::check_range("table", 0..=table_count - 1, choice);
            described(check, format_args!("one of {table_count}"))?;
        }
        let jobs = broadcast("choices of a table", choices, count)?.enumerate();
        let jobs: Vec<_> = jobs.map(|(output, &table)| job(table, output)).collect();

        let torus = Torus::new(self.device())?;
        self.chunks(count).run(outputs.device(), workspace, |chunk_size, mut arena| {
            chunk_ranges(0..count, chunk_size).try_for_each(|chunk| {
                let inputs = inputs.slice(scaled(&chunk, input_words))?;
                let mut arena = arena.reborrow();
                let mut uploaded = arena.take(chunk.len())?;
                let mut powers = arena.take(chunk.len() * self.parameters.powers())?;
                torus.powers_for((&mut powers).into(), inputs, &self.parameters)?;
                uploaded.write(&jobs[chunk])?;
                #[expect(unsafe_code, reason = "the kernel follows the jobs")]
                // SAFETY: the choices were checked, and each input has its own output.
                let jobs = unsafe { Jobs::new(uploaded.view(), tables, size, 1) };
                self.rotate((&mut outputs).into(), powers.view(), jobs, arena)
            })
        })
    }

    fn chunks(&self, count: usize) -> Chunks {
        let lists = |size| {
            aligned_bytes::<u64>(size) + aligned_bytes::<u32>(size * self.parameters.powers())
        };
        Chunks::new(self.device(), count, |size| lists(size) + self.bytes(size))
    }

    pub(crate) fn device(&self) -> &Device {
        self.spectra.device()
    }

    /// The number of bytes that `rotate` takes from its arena for `count` ciphertexts.
    pub(crate) fn bytes(&self, count: usize) -> usize {
        self.rotator.bytes(count)
    }

    /// Runs the blind rotation and the sample extraction, on the output of a modulus switch.
    pub(crate) fn rotate(
        &self,
        outputs: ViewMut<u64>,
        powers: View<u32>,
        jobs: Jobs,
        arena: Arena,
    ) -> Result<()> {
        self.rotator.run(outputs, jobs, powers, self.spectra.view(), arena)
    }
}
