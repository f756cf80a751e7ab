//! Element-wise operations on torus words, the gadget decomposition and the modulus switch.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Device, Error, Launch, Program, Result, View, ViewMut, kernels, source};

use crate::core::check::{count_items, in_range};
use crate::core::parameters::MAX_DIMENSION;
use crate::core::{
    BlindRotation, BootstrapParameters, Decomposition, ModulusSwitch, THREADS, Word, word,
};

kernels! {
    pub(crate) struct Kernels<W: Word> {
        fn affine(values: *mut W, others: *const W, len: u64, own: W, other: W, constant: W);
        fn round_words(values: *mut W, len: u64, bits: u32);
        fn decompose(digits: *mut W, values: *const W, len: u64, base_log: u32, levels: u32);
        fn switch_modulus(
            powers: *mut u32,
            ciphertexts: *const W,
            dimension: u32,
            log_modulus: u32,
            group: u32,
            centred: u32,
        );
    }
}

pub(crate) fn program<W: Word>() -> Program {
    Program::new(source!("core/torus.cu")).with(word::headers(W::BITS)).define("THREADS", THREADS)
}

/// Element-wise wrapping arithmetic on arrays of torus words, such as batches of polynomials or of
/// LWE or GLWE ciphertexts.
///
/// Encryption is linear, so these operations also add, subtract, negate and scale ciphertexts under
/// one key. To copy an array, use [`ViewMut::copy_from`].
///
/// # Errors
///
/// Every method that takes arrays fails with [`Error::Invalid`] if one of them is on another
/// device, and with [`Error::Driver`] or [`Error::Faulted`] if the launch fails. Each method lists
/// any further errors.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::Torus;
///
/// # let gpu = limbwise_runtime::testing::device();
/// let torus = Torus::<u32>::new(&gpu)?;
/// let mut values = gpu.upload(&[1, 2, u32::MAX])?;
/// torus.add(&mut values, &gpu.upload(&[10, 20, 30])?)?;
/// torus.mul_constant(&mut values, 2)?;
/// assert_eq!(values.download()?, [22, 44, 58]);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Torus<W> {
    kernels: Kernels<W>,
}

impl<W: Word> Torus<W> {
    /// Compiles the kernels for a device, or loads them from the kernel cache.
    ///
    /// # Errors
    ///
    /// [`Error::NoNvrtc`] if they are not cached and there is no compiler.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { kernels: Kernels::load(device, &program::<W>())? })
    }

    /// Computes `values += others`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lengths differ.
    pub fn add<'a>(
        &self,
        values: impl Into<ViewMut<'a, W>>,
        others: impl Into<View<'a, W>>,
    ) -> Result<()> {
        self.affine(values.into(), 1.into(), Some((others.into(), 1.into())), 0.into())
    }

    /// Computes `values -= others`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the lengths differ.
    pub fn sub<'a>(
        &self,
        values: impl Into<ViewMut<'a, W>>,
        others: impl Into<View<'a, W>>,
    ) -> Result<()> {
        self.affine(values.into(), 1.into(), Some((others.into(), W::MINUS_ONE)), 0.into())
    }

    /// Computes `values = -values`.
    pub fn neg<'a>(&self, values: impl Into<ViewMut<'a, W>>) -> Result<()> {
        self.mul_constant(values, W::MINUS_ONE)
    }

    /// Adds a constant to every word.
    pub fn add_constant<'a>(&self, values: impl Into<ViewMut<'a, W>>, constant: W) -> Result<()> {
        self.affine(values.into(), 1.into(), None, constant)
    }

    /// Subtracts a constant from every word.
    pub fn sub_constant<'a>(&self, values: impl Into<ViewMut<'a, W>>, constant: W) -> Result<()> {
        self.add_constant(values, constant.negated())
    }

    /// Multiplies every word by a constant.
    pub fn mul_constant<'a>(&self, values: impl Into<ViewMut<'a, W>>, constant: W) -> Result<()> {
        self.affine(values.into(), constant, None, 0.into())
    }

    /// Sets every element to `word`.
    pub fn fill<'a>(&self, values: impl Into<ViewMut<'a, W>>, word: W) -> Result<()> {
        self.affine(values.into(), 0.into(), None, word)
    }

    /// Rounds each word to its top `bits` bits, as TFHE-rs' `closest_representable` does. Ties
    /// round up.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `bits` is at least 1 and less than the width of a word.
    pub fn round<'a>(&self, values: impl Into<ViewMut<'a, W>>, bits: u32) -> Result<()> {
        let (values, bits) = (values.into(), in_range("bits to keep", bits, 1..=W::BITS - 1)?);
        let (launch, len) = each_word(&values);
        // SAFETY: the kernel accesses only the first `len` words.
        unsafe { self.kernels.round_words(launch, values, len, bits) }
    }

    /// Computes the signed gadget decomposition of each word, after rounding it to the decomposed
    /// bits.
    ///
    /// Digits lie from −B/2 to B/2, in two's complement, and ties are broken as in TFHE-rs.
    /// `digits` receives one array as long as `values` for each level, the least significant first.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `digits` has another length, or if the decomposition does not have
    /// fewer bits than a word.
    pub fn decompose<'a>(
        &self,
        digits: impl Into<ViewMut<'a, W>>,
        values: impl Into<View<'a, W>>,
        decomposition: Decomposition,
    ) -> Result<()> {
        let (digits, values) = (digits.into(), values.into());
        let Decomposition { base_log, levels } = decomposition;
        decomposition.check_narrow()?;
        in_range("bits of a decomposition", decomposition.bits(), 1..=W::BITS - 1)?;
        Error::check_len("digits", values.len() * levels as usize, digits.len())?;
        let (launch, len) =
            (Launch::covering(digits.device(), values.len(), THREADS), values.len());
        // SAFETY: `digits` has room for every level of every word.
        unsafe { self.kernels.decompose(launch, digits, values, len as u64, base_log, levels) }
    }

    /// Switches LWE ciphertexts of `dimension + 1` words to the modulus 2^`log_modulus`. The
    /// results equal those of TFHE-rs bit for bit.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `dimension` is not from 1 to 2^20, `log_modulus` is not from 1 to 31,
    /// `ciphertexts` ends in a partial ciphertext, or `switched` has another length.
    pub fn switch_modulus<'a>(
        &self,
        switched: impl Into<ViewMut<'a, u32>>,
        ciphertexts: impl Into<View<'a, W>>,
        dimension: usize,
        log_modulus: u32,
        kind: ModulusSwitch,
    ) -> Result<()> {
        in_range("LWE dimension", dimension, 1..=MAX_DIMENSION)?;
        in_range("bits of the new modulus", log_modulus, 1..=31)?;
        let rotation = BlindRotation::Classic(kind);
        self.powers(switched.into(), ciphertexts.into(), dimension, log_modulus, rotation)
    }

    /// Runs the modulus switch of a PBS, which gives the exponents of X for the blind rotation.
    /// `switch_modulus` in `torus.cu` describes their order.
    pub(crate) fn powers_for(
        &self,
        powers: ViewMut<u32>,
        ciphertexts: View<W>,
        &BootstrapParameters { lwe_dimension, log_size, rotation, .. }: &BootstrapParameters,
    ) -> Result<()> {
        self.powers(powers, ciphertexts, lwe_dimension, log_size + 1, rotation)
    }

    fn powers(
        &self,
        powers: ViewMut<u32>,
        ciphertexts: View<W>,
        dimension: usize,
        log_modulus: u32,
        rotation: BlindRotation,
    ) -> Result<()> {
        let count = count_items("LWE ciphertexts", ciphertexts.len(), dimension + 1)?;
        Error::check_len("switched words", count * rotation.powers(dimension), powers.len())?;
        let centred = rotation == BlindRotation::Classic(ModulusSwitch::CentredMean);
        // SAFETY: each thread block has a whole ciphertext, and room for its powers.
        unsafe {
            self.kernels.switch_modulus(
                Launch::new(powers.device(), count, THREADS),
                powers,
                ciphertexts,
                dimension as u32,
                log_modulus,
                rotation.group() as u32,
                u32::from(centred),
            )
        }
    }

    /// Computes `values = own * values + factor * array + constant`, where `others` has the array
    /// and its factor.
    fn affine(
        &self,
        values: ViewMut<W>,
        own: W,
        others: Option<(View<W>, W)>,
        constant: W,
    ) -> Result<()> {
        let ((launch, len), (others, other)) = (each_word(&values), others.unzip());
        others.map_or(Ok(()), |others| Error::check_len("operand", values.len(), others.len()))?;
        let other = other.unwrap_or(0.into());
        // SAFETY: the lengths are equal, and a missing operand has the factor zero.
        unsafe { self.kernels.affine(launch, values, others, len, own, other, constant) }
    }
}

fn each_word<'a, W: Word>(values: &ViewMut<'a, W>) -> (Launch<'a>, u64) {
    (Launch::covering(values.device(), values.len(), THREADS), values.len() as u64)
}
