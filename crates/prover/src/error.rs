//! Why there is no proof.

use limbwise_circom::WitnessError;

/// Why a proof was not made. The prover stays usable after a refused witness or a full card.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The witness does not fit the key.
    #[error(transparent)]
    Witness(#[from] WitnessError),
    /// The device refused or failed.
    #[error(transparent)]
    Device(#[from] limbwise_runtime::Error),
}
