//! The error type of the provers.

use limbwise_circom::{TestKey, WitnessError};

/// For each witness of a batch, in order, its proof or what is wrong with it.
pub type Outcomes<Proof> = Vec<Result<Proof, WitnessError>>;

/// Why a proof was not made. A prover stays usable after a bad witness or after running out of
/// memory.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The witness has the wrong shape for the key, or does not satisfy the circuit.
    #[error(transparent)]
    Witness(#[from] WitnessError),
    /// A PLONK proof under the key would reveal its witness.
    #[error(transparent)]
    TestKey(#[from] TestKey),
    /// The circuit is too large for the devices, even with polynomials and bases in host memory.
    #[error(
        "the circuit needs {needed} bytes on each device, and {available} are available; \
         free some memory, raise the limit, or divide the proof among more devices"
    )]
    #[non_exhaustive]
    DoesNotFit {
        /// The minimum number of bytes with which the circuit can be proved.
        needed: usize,
        /// The free bytes of the fullest device, within its memory limit.
        available: usize,
    },
    /// A device refused a call or failed. The cause is
    /// [`OutOfMemory`](limbwise_runtime::Error::OutOfMemory) if the GPU is full, and
    /// [`Faulted`](limbwise_runtime::Error::Faulted) if it is lost.
    #[error(transparent)]
    Device(#[from] limbwise_runtime::Error),
}
