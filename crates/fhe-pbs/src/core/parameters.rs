//! The parameters of keys. Each is validated once, by its constructor.
//!
//! As in the literature, n is the LWE dimension, k the GLWE dimension and N the polynomial size.

use limbwise_runtime::{Error, Result};

use crate::core::check::in_range;

/// The largest LWE dimension, which is the length of a ciphertext's mask.
pub(crate) const MAX_DIMENSION: usize = 1 << 20;
/// Kernels index one GGSW ciphertext with 32 bits.
const MAX_GGSW_WORDS: u128 = 1 << 31;

/// The parameters of a gadget decomposition, which splits the top `base_log * levels` bits of a
/// word into `levels` signed digits in base B = 2^`base_log`.
///
/// They are TFHE-rs' `DecompositionBaseLog` and `DecompositionLevelCount`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decomposition {
    pub(crate) base_log: u32,
    pub(crate) levels: u32,
}

impl Decomposition {
    /// Creates a decomposition into `levels` digits of `base_log` bits.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if either number is zero, a digit has over 31 bits, or all digits
    /// together have over 63.
    pub fn new(base_log: u32, levels: u32) -> Result<Self> {
        in_range("base log of a decomposition", base_log, 1..=31)?;
        in_range("levels of a decomposition", levels, 1..=63 / base_log)?;
        Ok(Self { base_log, levels })
    }

    /// Creates a decomposition of 128-bit words, for a [`WideBootstrapKey`](crate::WideBootstrapKey)
    /// or a [`PackingKey::wide`](crate::PackingKey::wide). Keys with 32-bit or 64-bit words still
    /// enforce the limits of [`Self::new`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if either number is zero, a digit has over 63 bits, or all digits
    /// together have over 127.
    pub fn wide(base_log: u32, levels: u32) -> Result<Self> {
        in_range("base log of a decomposition", base_log, 1..=63)?;
        in_range("levels of a decomposition", levels, 1..=127 / base_log)?;
        Ok(Self { base_log, levels })
    }

    pub(crate) fn check_narrow(&self) -> Result<()> {
        Self::new(self.base_log, self.levels).map(drop)
    }

    /// The number of bits in a digit: the base-2 logarithm of the base.
    pub fn base_log(&self) -> u32 {
        self.base_log
    }

    /// The number of digits, or decomposition levels.
    pub fn levels(&self) -> u32 {
        self.levels
    }

    /// The number of a word's top bits that the digits represent.
    pub(crate) fn bits(&self) -> u32 {
        self.base_log * self.levels
    }
}

/// How the modulus switch rounds an LWE ciphertext to a smaller modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModulusSwitch {
    /// Rounds each word to the nearest value of the new modulus.
    Plain,
    /// TFHE-rs' `CenteredMeanNoiseReduction`. Before rounding, it adds half the sum of the mask's
    /// rounding errors to the body, and subtracts half a step of the new modulus. Under a binary
    /// key, this halves the variance of the error.
    ///
    /// See de Ruijter, D'Anvers and Verbauwhede, [Don't be mean: Reducing Approximation Noise in
    /// TFHE through Mean Compensation](https://eprint.iacr.org/2025/809), 2025.
    CentredMean,
}

/// The blind rotation algorithm of a programmable bootstrap (PBS).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlindRotation {
    /// The classic PBS, which takes one CMUX for each bit of the LWE key, after this modulus
    /// switch.
    Classic(ModulusSwitch),
    /// The multi-bit PBS with this grouping factor, which is 2, 3 or 4. It takes one external
    /// product for each group of key bits, and needs a larger bootstrapping key.
    MultiBit(u32),
}

impl BlindRotation {
    /// The grouping factor: the number of key bits that one step of the blind rotation consumes.
    pub(crate) fn group(self) -> usize {
        match self {
            Self::Classic(_) => 1,
            Self::MultiBit(group) => group as usize,
        }
    }

    /// The number of exponents of X ("powers") that the modulus switch derives from one ciphertext:
    /// one for each nonempty subset of each group of mask words, and one for the body.
    pub(crate) fn powers(self, dimension: usize) -> usize {
        dimension / self.group() * ((1 << self.group()) - 1) + 1
    }
}

/// The devices on which a PBS is reproducible bit for bit, for the same key and input. The decrypted
/// value is the same on all devices in either mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Determinism {
    /// On all GPUs of one architecture, each of which runs its fastest kernels.
    #[default]
    PerArchitecture,
    /// On every GPU, with every version of NVRTC, and on the emulator. All of them run the same
    /// sequence of IEEE 754 operations, which is slower on a Hopper GPU.
    Everywhere,
}

/// The parameters of a [`BootstrapKey`](crate::BootstrapKey).
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{BlindRotation, BootstrapParameters, Decomposition};
///
/// let digits = Decomposition::new(22, 1)?;
/// let parameters = BootstrapParameters::new(920, 1, 2048, digits, BlindRotation::MultiBit(4))?;
/// assert_eq!(parameters.output_dimension(), 2048);
/// // Each of the 230 groups has 16 GGSW ciphertexts of 4 polynomials.
/// assert_eq!(parameters.key_len(), 230 * 16 * 4 * 2048);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BootstrapParameters {
    pub(crate) lwe_dimension: usize,
    pub(crate) glwe_dimension: usize,
    pub(crate) log_size: u32,
    pub(crate) decomposition: Decomposition,
    pub(crate) rotation: BlindRotation,
}

impl BootstrapParameters {
    /// Describes a PBS whose inputs are LWE ciphertexts of dimension `lwe_dimension`, and whose
    /// outputs have dimension `glwe_dimension * polynomial_size`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless all of these hold:
    ///
    /// - Both dimensions are from 1 to 2^20.
    /// - The polynomial size is a power of two from 256 to 16,384.
    /// - A multi-bit grouping factor is 2, 3 or 4, and divides the LWE dimension.
    /// - A GGSW ciphertext has at most 2^31 words.
    pub fn new(
        lwe_dimension: usize,
        glwe_dimension: usize,
        polynomial_size: usize,
        decomposition: Decomposition,
        rotation: BlindRotation,
    ) -> Result<Self> {
        let log_size = log_size(polynomial_size)?;
        in_range("LWE dimension", lwe_dimension, 1..=MAX_DIMENSION)?;
        in_range("GLWE dimension", glwe_dimension, 1..=MAX_DIMENSION >> log_size)?;
        if let BlindRotation::MultiBit(group) = rotation {
            in_range("multi-bit group", group, 2..=4)?;
            if !lwe_dimension.is_multiple_of(group as usize) {
                let expected = format_args!("a multiple of the group, {group}");
                return Err(Error::invalid("LWE dimension", expected, lwe_dimension));
            }
        }
        let parameters = Self { lwe_dimension, glwe_dimension, log_size, decomposition, rotation };
        let ggsw_words = (parameters.entries() as u128) << log_size;
        in_range("words of a GGSW ciphertext", ggsw_words, 0..=MAX_GGSW_WORDS)?;
        Ok(parameters)
    }

    /// The LWE dimension n of an input, which is the length of its mask.
    pub fn input_dimension(&self) -> usize {
        self.lwe_dimension
    }

    /// The LWE dimension kN of an output, which is the length of its mask.
    pub fn output_dimension(&self) -> usize {
        self.glwe_dimension << self.log_size
    }

    /// The number N of coefficients in a polynomial.
    pub fn polynomial_size(&self) -> usize {
        1 << self.log_size
    }

    /// The number of words in a bootstrapping key, as
    /// [`BootstrapKey::new`](crate::BootstrapKey::new) takes it.
    pub fn key_len(&self) -> usize {
        (self.steps() * self.ggsws() * self.entries()) << self.log_size
    }

    /// The number of GGSW ciphertexts that a key has for each step.
    pub(crate) fn ggsws(&self) -> usize {
        if self.is_classic() { 1 } else { 1 << self.rotation.group() }
    }

    /// Checks that a keyswitch between these dimensions turns PBS outputs into PBS inputs.
    pub(crate) fn check_keyswitch(&self, from: usize, to: usize) -> Result<()> {
        let (large, small) = (self.output_dimension(), self.input_dimension());
        if (from, to) == (large, small) {
            return Ok(());
        }
        let expected = format_args!("{large} to {small}, the reverse of the bootstrap");
        Err(Error::invalid("dimensions of the keyswitch", expected, format_args!("{from} to {to}")))
    }

    pub(crate) fn is_classic(&self) -> bool {
        matches!(self.rotation, BlindRotation::Classic(_))
    }

    /// The number of external products in a blind rotation.
    pub(crate) fn steps(&self) -> usize {
        self.lwe_dimension / self.rotation.group()
    }

    /// The number k + 1 of polynomials in a GLWE ciphertext: TFHE-rs' `GlweSize`.
    pub(crate) fn polys(&self) -> usize {
        self.glwe_dimension + 1
    }

    /// The number of rows in a GGSW ciphertext, each of which is a GLWE ciphertext.
    pub(crate) fn rows(&self) -> usize {
        self.decomposition.levels as usize * self.polys()
    }

    /// The number of polynomials in a GGSW ciphertext.
    pub(crate) fn entries(&self) -> usize {
        self.rows() * self.polys()
    }

    /// The number of complex values in a spectrum, which is a polynomial in the Fourier domain.
    pub(crate) fn points(&self) -> usize {
        self.polynomial_size() / 2
    }

    /// The number of complex values that one blind rotation reads: one Fourier GGSW ciphertext for
    /// each step.
    pub(crate) fn rotation_len(&self) -> usize {
        self.steps() * self.entries() * self.points()
    }

    pub(crate) fn powers(&self) -> usize {
        self.rotation.powers(self.lwe_dimension)
    }
}

/// Checks a polynomial size, and returns its base-2 logarithm.
pub(crate) fn log_size(size: usize) -> Result<u32> {
    if size.is_power_of_two() && (256..=16_384).contains(&size) {
        return Ok(size.ilog2());
    }
    Err(Error::invalid("polynomial size", "a power of two from 256 to 16384", size))
}
