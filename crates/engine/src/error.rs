//! Sorts the errors of the lower crates by what a caller can do about them.

use std::io::ErrorKind;

use limbwise_circom::{Error as FileError, TestKey, WitnessError};
use limbwise_host_ref::Rejection;
use limbwise_prover::Error as ProverError;
use limbwise_runtime::Error as DeviceError;
use limbwise_witness::Error as ProgramError;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file was not read, or a proof was not made or accepted.
///
/// A [`Prover`](crate::Prover) stays usable after every variant but [`Error::DeviceLost`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read or is malformed, or a value belongs to another protocol or curve.
    #[error(transparent)]
    BadInput(FileError),

    /// The witness has the wrong length for the key, or does not satisfy the circuit.
    #[error(transparent)]
    BadWitness(WitnessError),

    /// The input of a circuit is malformed, does not fit its signals, or fails one of its assertions.
    #[error(transparent)]
    BadSignals(ProgramError),

    /// A witness program cannot be loaded, has crashed, or has reached a limit.
    #[error(transparent)]
    WitnessProgram(ProgramError),

    /// The key's trusted set-up has had no contribution, and the call refuses such keys.
    #[error(transparent)]
    TestKey(#[from] TestKey),

    /// The proof does not prove the public signals under the key.
    #[error(transparent)]
    Rejected(Rejection),

    /// A GPU or the host has too little memory. The call may succeed once some is freed.
    #[error(transparent)]
    OutOfMemory(Shortage),

    /// A GPU has faulted. CUDA refuses every later call of this process, so the process must exit.
    #[error(transparent)]
    DeviceLost(DeviceError),

    /// A GPU that was asked for by its number cannot be opened.
    #[error("cuda:{ordinal}")]
    #[non_exhaustive]
    DeviceUnavailable {
        /// The number of the GPU.
        ordinal: usize,
        /// What the driver, the GPU or NVRTC lacks.
        source: DeviceError,
    },

    /// The driver or the kernel compiler refused a call for any other reason.
    #[error(transparent)]
    Device(DeviceError),

    /// The witness satisfies the circuit, and yet its new proof does not verify.
    #[error("the new proof does not verify, so the key is damaged, or the device miscomputed")]
    InvalidProof(#[source] Rejection),

    /// A GPU computed a wrong result in [`self_test`](crate::self_test()).
    #[error("its results differ from the CPU's; check the card's health with nvidia-smi")]
    SelfTestFailed,
}

/// The work that ran out of memory.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Shortage {
    /// The contents of a file do not fit in host memory.
    #[error(transparent)]
    Reading(FileError),
    /// Loading a key or proving needs more device memory or pinned host memory than is free.
    #[error(transparent)]
    Proving(ProverError),
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Witness(cause) => cause.into(),
            FileError::OutOfMemory { .. } => Self::OutOfMemory(Shortage::Reading(error)),
            FileError::Io(ref cause) if cause.kind() == ErrorKind::OutOfMemory => {
                Self::OutOfMemory(Shortage::Reading(error))
            }
            _ => Self::BadInput(error),
        }
    }
}

impl From<WitnessError> for Error {
    fn from(error: WitnessError) -> Self {
        match error {
            WitnessError::TestKey(cause) => Self::TestKey(cause),
            _ => Self::BadWitness(error),
        }
    }
}

impl From<ProgramError> for Error {
    fn from(error: ProgramError) -> Self {
        if error.is_input_fault() { Self::BadSignals(error) } else { Self::WitnessProgram(error) }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::OutOfMemory { .. } | DeviceError::OutOfHostMemory { .. } => {
                Self::OutOfMemory(Shortage::Proving(error.into()))
            }
            DeviceError::Faulted { .. } => Self::DeviceLost(error),
            _ => Self::Device(error),
        }
    }
}

impl From<ProverError> for Error {
    fn from(error: ProverError) -> Self {
        match error {
            ProverError::Witness(cause) => cause.into(),
            ProverError::TestKey(cause) => cause.into(),
            ProverError::Device(cause) => cause.into(),
            ProverError::DoesNotFit { .. } => Self::OutOfMemory(Shortage::Proving(error)),
            _ => Self::Device(DeviceError::invalid("proving", "a proof", error)),
        }
    }
}
