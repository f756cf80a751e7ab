//! The TFHE primitives on arrays of torus words, like TFHE-rs' `core_crypto`: torus and polynomial
//! arithmetic, the negacyclic FFT, the keyswitch, packing and the programmable bootstrap (PBS).
//!
//! Nothing here knows how messages are encoded, or imports from `integer` or `interop`.

mod bootstrap;
mod bundles;
pub(crate) mod check;
mod fourier;
mod hopper;
pub(crate) mod jobs;
mod key_spectra;
mod keyswitch;
pub(crate) mod packing;
pub(crate) mod parameters;
mod polynomials;
pub(crate) mod registry;
mod roots;
mod rotation;
mod torus;
pub(crate) mod wide;
pub(crate) mod word;
pub(crate) mod workspace;

pub use self::bootstrap::BootstrapKey;
pub use self::fourier::{Complex, Fft};
pub use self::keyswitch::KeyswitchKey;
pub use self::packing::{PackingKey, PackingParameters};
pub use self::parameters::{
    BlindRotation, BootstrapParameters, Decomposition, Determinism, ModulusSwitch,
};
pub use self::polynomials::Polynomials;
pub use self::torus::Torus;
pub use self::wide::WideBootstrapKey;
pub use self::word::Word;
pub use self::workspace::{Memory, Workspace};

/// The threads per block of kernels whose shape does not dictate another number.
pub(crate) const THREADS: usize = 256;
const WARP: usize = 32;
