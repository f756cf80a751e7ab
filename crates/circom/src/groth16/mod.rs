//! Groth16's keys and proofs, as snarkjs 0.7 and ark-groth16 have them.
//!
//! Row i of a circuit requires `(A z)_i (B z)_i = (C z)_i` of the witness z. After the constraints,
//! the constant and each public signal have a row of their own in A.

#[cfg(feature = "ark-groth16")]
mod arkworks;
mod matrix;
mod proof;
mod proving_key;
mod verification_key;
mod zkey;

pub use matrix::Matrix;
pub(crate) use proof::File as ProofFile;
pub use proof::Proof;
pub use proving_key::{KeyParts, ProvingKey, Reduction};
pub use verification_key::VerificationKey;
